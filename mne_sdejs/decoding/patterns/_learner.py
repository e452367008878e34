"""Learn the spatial columns from training epochs, and name them.

A *single* column learns nothing from the labels. A *pattern* is a ridge regression of
the target on a whole view. It sums up an effect that is spread over many channels. It
is named after the electrodes that correlate with it most, since its weights do not
show where an effect lies (Haufe et al., 2014).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from ..._utils import Array
from ...features import (
    Bank,
    Description,
    covariance_bands,
    goes_with_target,
    tone_frequencies,
)
from .._constants import (
    BAND_PENALTIES,
    LEAST_PRESENT,
    MULTIBAND_PENALTIES,
    RHYTHM_BAND,
    WAVE_PENALTIES,
)
from ._columns import SpatialColumns
from ._fit import Task, average, fit_patterns
from ._views import Tangent, Tones, View, Waveform, scaled_waves

# A second electrode is named if it follows a pattern nearly as closely as the first.
_NEARLY = 0.7
# A waveform with a peak this fast and narrow is named by frequency, not by time.
_SLOWEST_TONE = 5.0
_MOST_TONE_TERMS = 4


class Candidates(NamedTuple):
    """Learnt columns. A pattern's ``values`` are from fits without their rows."""

    names: list[str]
    rows: list[Description]
    values: Array
    columns: SpatialColumns


@dataclass
class SpatialLearner:
    """The views of some training epochs, and the columns that are made of them."""

    spatial: Array
    bank: Bank
    task: Task

    def __post_init__(self) -> None:
        scale, self._fields = self.spatial["scale"], self.spatial.dtype.names or ()
        self._flat_by_class = goes_with_target(scale == 0, self.task.targets)
        used = (np.mean(scale > 0, axis=0) >= LEAST_PRESENT) & ~self._flat_by_class
        # Each channel counts in its own typical size, so sensor types can be mixed.
        gains = np.zeros(len(used))
        gains[used] = 1 / np.median(scale[:, used], axis=0)
        self._bands = covariance_bands(self.bank.settings, self.bank.n_times)
        self._narrow: list[Tangent] = []
        self._broad: list[Tangent] = []
        if "covariances" in self._fields and used.sum() > 1:
            numbers = np.arange(len(self._bands))
            self._narrow = [
                Tangent.learn(self.spatial, i, gains) for i in numbers[:, None]
            ]
            inside = (self._bands == np.clip(self._bands, *RHYTHM_BAND)).all(axis=1)
            if inside.sum() > 1:
                self._broad = [Tangent.learn(self.spatial, numbers[inside], gains)]
        self._waves: list[Waveform] = []
        if "waves" in self._fields and used.any():
            self._waves = Waveform.learn(self.spatial, gains)
        views: list[View] = [*self._narrow, *self._broad]
        self._entries = {view: view(self.spatial) for view in views}

    def singles(self) -> Iterator[Candidates]:
        """Yield the whitened powers of each band, and the canonical correlations."""
        for view in self._narrow:
            used = np.flatnonzero(view.gains)
            weights = view.electrode_weights()[:, used].astype(np.float32)
            rows = [
                self._describe(view, "whitened_power", self._span([view]), [channel])
                for channel in used
            ]
            columns = SpatialColumns({view: weights}, np.zeros(len(used)))
            yield self._candidates(rows, self._entries[view] @ weights, columns)
        # These mix all channels, and so would show which are flat.
        if "tones" in self._fields and not self._flat_by_class.any():
            yield self._tones()

    def patterns(self) -> Iterator[Candidates]:
        """Yield a pattern for each band, for all bands, and for the waveform."""
        for view in self._broad + self._narrow:
            yield self._covariance_pattern([view], "covariance_pattern", BAND_PENALTIES)
        if len(self._narrow) > 1:
            views = self._narrow
            yield self._covariance_pattern(
                views, "multiband_pattern", MULTIBAND_PENALTIES
            )
        if self._waves:
            yield self._waveform_pattern()

    def _covariance_pattern(
        self, views: list[Tangent], statistic: str, penalties: Sequence[float]
    ) -> Candidates:
        entries = {view: self._entries[view] for view in views}
        fits = list(fit_patterns(entries, self.task, penalties))
        columns, held_out = average(fits)
        fitted = sum(entries[view] @ columns.weights[view] for view in views)
        closeness = np.max(
            [_closeness(fitted, view.log_powers(self.spatial)) for view in views],
            axis=0,
        )
        rows = [
            self._describe(views[0], statistic, self._span(views), _leading(each))
            for each in closeness
        ]
        return self._candidates(rows, held_out, columns, self.task.labels)

    def _waveform_pattern(self) -> Candidates:
        fits = [
            fit
            for view in self._waves
            for fit in fit_patterns(
                {view: view(self.spatial)}, self.task, WAVE_PENALTIES
            )
        ]
        columns, held_out = average(fits)
        (best,) = max(fits, key=lambda fit: fit.merit).columns.weights.items()
        rows = list(self._describe_waves(*best))
        return self._candidates(rows, held_out, columns, self.task.labels)

    def _tones(self) -> Candidates:
        freqs = tone_frequencies(self.bank.settings, self.bank.n_times)
        tones, n_channels = self.spatial["tones"], len(self.bank.ch_names)
        rows = []
        # The epochs in which a tone stands out say where it is strongest.
        emphases = np.square(np.square(np.square(tones)))
        for hertz, emphasis, channels in zip(
            freqs, emphases.T, self.spatial["tone_channels"].T, strict=True
        ):
            votes = np.bincount(channels, emphasis, n_channels)
            band = hertz - 0.125, hertz + 0.125
            rows.append(self._describe(Tones(), Tones.feature, band, [votes.argmax()]))
        weights = np.eye(len(freqs), dtype=np.float32)
        columns = SpatialColumns({Tones(): weights}, np.zeros(len(freqs)))
        return self._candidates(rows, tones, columns)

    def _describe_waves(self, view: Any, weights: Array) -> Iterator[Description]:
        """Find when or at which frequency the weights peak, and where that shows."""
        settings, n_times = self.bank.settings, self.bank.n_times
        waves = scaled_waves(self.spatial, view.gains) - view.mean
        sizes = np.sqrt(np.einsum("ijk,ijk->i", waves, waves)) + 1e-20
        contrasts = (self.task.targets.T * self.task.weights / sizes).astype(np.float32)
        differences = np.tensordot(contrasts, waves, 1) * view.term_gains
        for difference, column in zip(differences, weights.T, strict=True):
            terms = column.reshape(-1, len(view.term_gains))
            channels = _leading(np.linalg.norm(difference @ terms.T, axis=1))
            row = self._describe(view, "waveform_pattern", settings.passband, channels)
            extent = _extent_of_peak(terms, 0.7)
            fmin, fmax = (extent - 0.5) * settings.sfreq / n_times / 2
            if fmin >= _SLOWEST_TONE and np.ptp(extent) <= _MOST_TONE_TERMS:
                yield row._replace(fmin=fmin, fmax=fmax)
            else:
                courses = fft.idct(terms, n=n_times, norm="ortho")
                extent = _extent_of_peak(courses, 0.02 * settings.sfreq)
                tmin, tmax = settings.tmin + extent / settings.sfreq
                yield row._replace(tmin=tmin, tmax=tmax)

    def _span(self, views: Sequence[Tangent]) -> tuple[float, float]:
        bands = self._bands[np.concatenate([view.bands for view in views])]
        return bands.min(), bands.max()

    def _describe(
        self, view: View, statistic: str, band: Sequence[float], channels: Any
    ) -> Description:
        channel, partner, *_ = *(self.bank.ch_names[i] for i in channels), ""
        fmin, fmax = band
        return Description(
            channel, "spatial", view.feature, statistic, fmin, fmax, partner
        )

    def _candidates(
        self,
        rows: list[Description],
        values: Array,
        columns: SpatialColumns,
        labels: Sequence[str] = (),
    ) -> Candidates:
        names = [
            "+".join(filter(None, [row.channel, row.partner]))
            + f" {row.label(self.bank.settings.passband)}"
            for row in rows
        ]
        if len(labels) > 1:
            names = [f"{a} ({b})" for a, b in zip(names, labels, strict=True)]
        return Candidates(names, rows, values, columns)


def describe_candidates(parts: Sequence[Candidates]) -> pd.DataFrame:
    """Return the rows that some learnt columns add to a ``feature_info_``."""
    rows = [
        (name, *row)
        for part in parts
        for name, row in zip(part.names, part.rows, strict=True)
    ]
    return pd.DataFrame(rows, columns=["name", *Description._fields])


def _closeness(values: Any, powers: Array) -> Array:
    """Return each column's absolute correlation with each power, up to a factor."""
    present = np.isfinite(powers)
    powers = np.where(present, powers, 0)
    powers = (
        powers - powers.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    ) * present
    return np.abs(values.T @ powers) / (np.linalg.norm(powers, axis=0) + 1e-12)


def _leading(strengths: Array) -> list[int]:
    best = np.argsort(-strengths, kind="stable")[:2]
    return [i for i in best if strengths[i] >= _NEARLY * strengths.max()]


def _extent_of_peak(rows: Array, smoothing: float) -> Array:
    """Return the start and stop of the run that has over half the peak's energy."""
    energy = gaussian_filter1d((rows**2).sum(axis=0), smoothing)
    weak, peak = np.flatnonzero(energy < energy.max() / 2), energy.argmax()
    start = weak[weak < peak].max(initial=-1) + 1
    return np.array([start, weak[weak > peak].min(initial=len(energy))])
