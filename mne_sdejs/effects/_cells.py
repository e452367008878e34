"""Summarise the epochs of each cell. Every test starts from these summaries."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .._utils import Array, blocks
from ..design import Cells, crossed, members
from ..table import FeatureTable

_FEWEST_FOR_FENCES = 5


class Summary(NamedTuple):
    """``means`` (n_cells, n_features) are NaN where no epoch defines them.

    ``noise`` is proportional to the variance that the scatter of epochs gives a mean.
    It is 0 where that is unknown.
    """

    means: Array
    noise: Array


def summarise(table: FeatureTable, cells: Cells, columns: Array) -> Summary:
    """Average some of the table's columns over each cell, with outliers clipped."""
    means, noise = np.empty((len(cells.rows), len(columns))), np.zeros(len(columns))
    is_whole = len(columns) == table.X.shape[1]

    def read(rows: Array, part: slice) -> Array:
        index = (rows, part) if is_whole else np.ix_(rows, columns[part])
        epochs = table.X[index].astype(float, copy=False)
        if table.undefined is not None:
            epochs[table.undefined[index]] = np.nan
        return epochs

    single = np.flatnonzero(cells.sizes == 1)
    for part in blocks(len(columns), len(single) + 1):
        means[single, part] = read(cells.firsts[single], part)
    clipped, slack = _are_clipped(cells), np.zeros(len(columns))
    if cells.conditions is not None and cells.conditions.max() > 1 and clipped.any():
        for cell in np.flatnonzero(cells.sizes > 1):
            means[cell] = nan_mean(read(cells.rows[cell], slice(None)))
        slack = _widest_shift(means, cells.units, cells.conditions)
    for own in members(cells.units):
        sizes = cells.sizes[own]
        if sizes.max() == 1 and not clipped[own[0]]:
            continue
        rows = np.concatenate([cells.rows[cell] for cell in own])
        for part in blocks(len(columns), len(rows)):
            epochs = read(rows, part)
            if clipped[own[0]]:
                _clip(epochs, slack[part])
            means[own, part], scatter = _moments(epochs, sizes)
            noise[part] += scatter * np.mean(1 / sizes)
    return Summary(means, noise)


def nan_mean(values: Array) -> Array:
    """Return each column's mean without its NaN."""
    means = values.mean(axis=0)
    gaps = np.isnan(means)
    if gaps.any():
        some = values[:, gaps]
        means[gaps] = np.nansum(some, axis=0) / np.isfinite(some).sum(axis=0)
    return means


def _are_clipped(cells: Cells) -> Array:
    """Tell which cells belong to a unit that has enough epochs to show its outliers."""
    if cells.conditions is None:
        # Events differ in length by class, so clipping would bias skewed features.
        return np.zeros(len(cells.rows), bool)
    n_epochs = cells.totals(cells.sizes)
    is_first = ~pd.Index(crossed(cells.units, cells.conditions)).duplicated()
    # One epoch for each condition is usually an average already.
    return (n_epochs >= _FEWEST_FOR_FENCES) & (n_epochs > cells.totals(is_first))


def _moments(epochs: Array, sizes: Array) -> tuple[Array, Array | float]:
    """Return the means of successive cells, and the variance within those cells."""
    if sizes.max() == 1:
        return epochs, 0.0
    # Subtracting the first epoch makes a constant feature's means exactly equal.
    first = np.nan_to_num(epochs[0])
    epochs -= first
    means = np.array([nan_mean(cell) for cell in np.split(epochs, sizes.cumsum()[:-1])])
    epochs -= means.repeat(sizes, axis=0)
    scatter = nan_mean(np.square(epochs, out=epochs)) / (1 - len(sizes) / len(epochs))
    return means + first, np.nan_to_num(scatter)


def _quantiles(values: Array, *shares: float) -> list[Array]:
    """Return order statistics of each column, without its NaN. They round outwards."""
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    columns = np.arange(values.shape[1])
    places = [(np.ceil if q > 0.5 else np.floor)(q * last).astype(int) for q in shares]
    return [ordered[place, columns] for place in places]


def _clip(epochs: Array, slack: Array) -> None:
    """Clip one unit's values to the fences of Tukey (1977) plus ``slack``, in place.

    The fences ignore the labels. A median of each class would be biased where one
    class has fewer epochs and the feature is skewed.
    """
    low, high = _quantiles(epochs, 0.25, 0.75)
    reach = np.where(high > low, 1.5 * (high - low) + slack, np.inf)
    np.clip(epochs, low - reach, high + reach, out=epochs)


def _widest_shift(means: Array, units: Array, conditions: Array) -> Array:
    """Return how far apart the conditions lie in the median unit.

    The fences are widened by this. Otherwise they would shrink a strong effect most in
    the group with the fewest epochs of a condition, and so make an interaction.
    """
    centred = means.copy()
    for own in members(units):
        centred[own] -= nan_mean(means[own])
    middles = [_quantiles(centred[own], 0.5, 0.5 + 1e-9) for own in members(conditions)]
    return np.ptp(np.nan_to_num(np.mean(middles, axis=1)), axis=0)
