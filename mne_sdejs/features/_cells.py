"""Take the standard measures of cells, such as a person's epochs of one class."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import mne
import numpy as np
import pandas as pd

from .._utils import Array, blocks, require_memory
from ._bank import Bank
from ._catalogue import Feature
from ._names import Description
from .standard._blocks import Blocks, Measure, mean_if_mostly_defined
from .standard._mirror import mirror_pairs
from .standard._segments import Segments

FEWEST_SECONDS = 10
# This share of the cells may be shorter than a block, so that one short recording does
# not make every other estimate noisier.
_SHORT_SHARE = 0.05


class StandardMeasures:
    """The standard measures of a bank, from the ``spectra`` that it kept of epochs."""

    def __init__(self, bank: Bank, info: mne.Info, knee: bool, spectra: Array) -> None:
        self._bank, self._knee, self._spectra = bank, knee, spectra
        self._freqs = Segments.of(bank.settings, bank.n_times).freqs
        self._mirrors = mirror_pairs(info, bank.ch_names)

    @cached_property
    def columns(self) -> pd.DataFrame:
        """One row a measure, in the form of ``feature_info_``."""
        names, rows = self._bank.ch_names, []
        # The columns do not depend on the samples, so any one epoch shows them.
        for feature, measure in self._run(np.zeros((1, 1), int)):
            sites = [(name, "") for name in names]
            if measure.pairs is not None:
                sites = [
                    (names[first], names[second]) for first, second in measure.pairs
                ]
            kind = feature.family, feature.name, measure.statistic, *measure.band
            label = Description("", *kind).label(self._bank.settings.passband)
            for channel, partner in sites:
                site = "~".join(filter(None, [channel, partner]))
                rows.append((f"{site} {label}", *Description(channel, *kind, partner)))
        return pd.DataFrame(rows, columns=["name", *Description._fields])

    def measure(self, cells: Sequence[Array]) -> Array:
        """Return (n_cells, n_columns), given each cell's rows. NaN means undefined.

        A fit or a ratio is biased by an amount that depends on the number of epochs.
        So each cell is the mean over blocks of epochs, and all blocks have one size.
        """
        shape = len(cells), len(self.columns)
        sizes = np.array([len(rows) for rows in cells])
        seconds = sizes * self._bank.n_times / self._bank.settings.sfreq
        usable = np.flatnonzero(seconds > FEWEST_SECONDS - 0.1)
        if not len(usable) or not shape[1]:
            return np.broadcast_to(np.nan, shape)
        require_memory(
            8 * shape[0] * shape[1],
            "A table of {:,} units by {:,} standard measures".format(*shape),
            "Pick fewer channels, or leave out the pairs.",
        )
        values = np.full(shape, np.nan)
        sizes = np.minimum(
            sizes, np.quantile(sizes[usable], _SHORT_SHARE, method="lower")
        )
        for size in np.unique(sizes[usable]):
            alike = usable[sizes[usable] == size]
            covers = [_cover(cells[cell], size) for cell in alike]
            found = self._measure_blocks(np.vstack(covers))
            for cell, cover in zip(alike, covers, strict=True):
                own = np.array([next(found) for _ in cover])
                values[cell] = mean_if_mostly_defined(own, axis=0)
        return values

    def _measure_blocks(self, rows: Array) -> Iterator[Array]:
        """Yield the columns of each block, working on several blocks at once."""
        n_channels = len(self._bank.ch_names)
        n_values = n_channels * max(n_channels, rows.shape[1] * len(self._freqs))
        for part in blocks(len(rows), n_values):
            yield from np.hstack([each.values for _, each in self._run(rows[part])])

    def _run(self, rows: Array) -> list[tuple[Feature, Measure]]:
        details = self._freqs, self._bank.settings, self._mirrors, self._knee
        some = Blocks(self._spectra, rows, *details)
        with np.errstate(divide="ignore", invalid="ignore"):
            return [
                (feature, measure)
                for feature in self._bank.entries
                if feature.standard
                for measure in feature.compute(some)
            ]


def _cover(rows: Array, size: int) -> Array:
    """Return the fewest evenly spaced runs of ``size`` rows that hold every row."""
    starts = np.linspace(0, len(rows) - size, -(-len(rows) // size)).round().astype(int)
    return rows[starts[:, None] + np.arange(size)]
