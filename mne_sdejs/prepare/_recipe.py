"""All that happens between a recording and its windows, as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import mne
import numpy as np

from .._utils import Array
from ..io import (
    ELECTRODES,
    Position,
    Recording,
    break_spans,
    list_markers,
    match_labels,
    open_recording,
    read_markers,
)
from ._filter import Band
from ._fit import check_fit
from ._plan import make_grid, plan_markers, tile
from ._preparation import Preparation
from ._windows import count_samples


class Channel(NamedTuple):
    """A channel's standard name, its type, and its place in head coordinates."""

    name: str
    kind: str
    position: Position | None


class Windows(NamedTuple):
    """Some prepared windows of a recording.

    ``data`` has shape (n_windows, n_channels, n_times). ``starts`` are seconds from
    the first sample, pauses included, or NaN for epoched data. ``rows`` count the
    recording's windows, markers or epochs, dropped ones too. Where a channel is
    ``missing`` from a window, its samples are zero. ``breaks`` holds the times of all
    the recording's joins and pauses.
    """

    data: Array
    starts: Array
    rows: Array
    missing: Array
    breaks: Array


@dataclass(frozen=True)
class Recipe:
    """How recordings become windows. It is settled once, from a whole cohort.

    Attributes
    ----------
    channels : tuple
        Each channel's name, type and position.
    sfreq : float
        The rate to which every recording is brought, in Hz.
    passband : tuple of float
        The band that all recordings have after filtering, in Hz.
    n_times, step : int
        The samples in a window, and from one window to the next.
    tmin : float
        The time of a window's first sample, from its marker.
    locked : bool
        Whether windows lie at markers, or merely fill the time.
    markers : tuple of str
        The names of those markers.
    baseline : tuple of int | None
        The start and stop of the samples whose mean is subtracted.
    band_pass : tuple
        The edges of the filter that was asked for, or None.
    common_band : tuple
        The edges of a steep filter that makes unlike files alike, or None.
    mains : tuple of float
        The frequencies whose harmonics are regressed out of each window.
    reference : tuple of str
        The channels whose mean is subtracted from the electrodes.
    reject : float | None
        The largest swing, in volts, that an electrode may have in a window.
    picked : tuple of str
        The channels that are used even where they are marked as bad.
    simulated : bool
        Whether the data said that they were simulated.
    """

    channels: tuple[Channel, ...]
    sfreq: float
    passband: tuple[float, float]
    n_times: int
    step: int
    tmin: float = 0.0
    locked: bool = False
    markers: tuple[str, ...] = ()
    baseline: tuple[int, int] | None = None
    band_pass: Band = (None, None)
    common_band: Band = (None, None)
    mains: tuple[float, ...] = ()
    reference: tuple[str, ...] = ()
    reject: float | None = None
    picked: tuple[str, ...] = ()
    simulated: bool = False

    @property
    def ch_names(self) -> list[str]:
        """The names of the channels, in the order of the windows."""
        return [channel.name for channel in self.channels]

    @property
    def duration(self) -> float:
        """The length of a window in seconds."""
        return self.n_times / self.sfreq

    def info(self) -> mne.Info:
        """Describe the prepared windows.

        Returns
        -------
        info : mne.Info
            Channels, positions, rate, pass band and mains, and nothing personal.
        """
        kinds = [channel.kind for channel in self.channels]
        info = mne.create_info(self.ch_names, self.sfreq, kinds)
        places = {c.name: c.position for c in self.channels if c.position}
        electrodes = [c.name for c in self.channels if c.kind in ELECTRODES]
        if placed := {name: places[name] for name in electrodes if name in places}:
            montage = mne.channels.make_dig_montage(placed, coord_frame="head")
            info.set_montage(montage, on_missing="ignore", verbose="error")
        for channel in info["chs"]:
            channel["loc"][:3] = places.get(channel["ch_name"], np.nan)
        info["line_freq"] = self.mains[0] if len(self.mains) == 1 else None
        info["description"] = "Simulated data" if self.simulated else None
        return mne.Info(info, highpass=self.passband[0], lowpass=self.passband[1])

    def to_dict(self) -> dict[str, Any]:
        """Return the recipe in a form for JSON.

        Returns
        -------
        fields : dict
            Numbers, strings and sequences of them.
        """
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Rebuild a recipe.

        Parameters
        ----------
        fields : dict
            As from `to_dict`, also after a trip through JSON.

        Returns
        -------
        recipe : Recipe
            Equal to the original.
        """
        values = {name: _as_tuples(value) for name, value in fields.items()}
        values["channels"] = tuple(Channel(*each) for each in values["channels"])
        return cls(**values)

    def narrow(self, ch_names: Sequence[str]) -> Self:
        """Keep only some channels. Those of the reference are still read.

        Parameters
        ----------
        ch_names : list of str
            Some of `ch_names`, in the order wanted.

        Returns
        -------
        recipe : Recipe
            It gives the same samples for those channels.
        """
        channels = tuple(self.channels[self.ch_names.index(name)] for name in ch_names)
        return replace(self, channels=channels)

    def replay(self, source: Any, overlap: float | None = None) -> Iterator[Windows]:
        """Prepare another recording in the same way, a few windows at a time.

        Parameters
        ----------
        source : path-like | mne.io.Raw | mne.Epochs
            Of any rate, channel order and spelling. It is not changed.
        overlap : float | None
            The seconds that successive windows share. None keeps the recipe's.

        Yields
        ------
        windows : tuple
            Their ``data``, ``starts``, ``rows`` and ``missing`` channels. Bad, dead
            and rejected windows are left out.
        """
        recording = open_recording(source)
        check_fit(self, recording)
        starts = self._starts(recording, overlap)
        seconds = recording.clock.to_wall(starts / self.sfreq)
        if recording.epochs is not None:
            seconds = np.full(len(starts), np.nan)
        joins = break_spans(recording.annotations, self.sfreq)[:, 0]
        breaks = recording.clock.to_wall(joins / self.sfreq)
        for part in Preparation(self, recording, recording.data).read(starts):
            if len(rows := part.rows[part.reasons == ""]):
                yield Windows(part.data, seconds[rows], rows, part.missing, breaks)

    def describe(self) -> str:
        """Say how the data were prepared.

        Returns
        -------
        text : str
            For a methods paragraph.
        """
        low, high = self.passband
        kinds = "/".join(sorted({channel.kind.upper() for channel in self.channels}))
        noun = "channels" if len(self.channels) > 1 else "channel"
        count = f"{len(self.channels)} {kinds} {noun}"
        band = f"{low:.3g}-{high:.4g} Hz"
        is_filtered = any(self.band_pass + self.common_band)
        steps = [
            f"filtered to {band} (zero-phase FIR)"
            if is_filtered
            else f"taken in their recorded band of {band}"
        ]
        if len(self.reference) > 2:
            steps.append(f"referenced to the mean of {len(self.reference)} electrodes")
        elif self.reference:
            steps.append(f"referenced to {' and '.join(self.reference)}")
        if self.locked:
            tmax = self.tmin + (self.n_times - 1) / self.sfreq
            steps.append(f"cut from {self.tmin:.3g} to {tmax:.3g} s around each event")
        else:
            shared = (self.n_times - self.step) / self.sfreq
            overlap = f" that overlap by {shared:.3g} s" if shared else ""
            steps.append(f"cut into windows of {self.duration:.3g} s{overlap}")
        text = f"Signals ({count}, {self.sfreq:.5g} Hz) were {', then '.join(steps)}."
        if hum := [f"{hertz:g}" for hertz in self.mains if 2 * hertz <= self.sfreq]:
            text += f" Hum at {' and '.join(hum)} Hz and harmonics was regressed out."
        if self.baseline:
            start, stop = self.tmin + (np.array(self.baseline) - [0, 1]) / self.sfreq
            text += f" The mean from {start:.3g} to {stop:.3g} s was subtracted."
        large = f" or swung by over {1e6 * self.reject:g} µV" if self.reject else ""
        return f"{text} Epochs were dropped if they were flat{large}."

    def _starts(self, recording: Recording, overlap: float | None) -> Array:
        if recording.epochs is not None:
            return np.arange(len(recording.epochs.names))
        step = self.step
        if overlap is not None:
            step = count_samples(self.sfreq, self.duration, overlap)[1]
        grid = make_grid(recording, self.sfreq, self.n_times, step)
        if not self.locked:
            return tile(recording, grid)
        markers = read_markers(recording)
        chosen = match_labels(dict.fromkeys(self.markers, ""), markers["text"])
        if not chosen:
            raise ValueError(
                f"It has none of the markers {list(self.markers)}. Its markers are: "
                f"{list_markers(markers['text']) or 'none'}."
            )
        plan = plan_markers(recording, grid, markers, chosen, self.tmin)
        return plan["start"][plan["reason"] == ""].to_numpy()


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
