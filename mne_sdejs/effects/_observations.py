"""Reduce the epochs of a contrast to one observation for each independent unit."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth

from .._utils import Array, blocks
from ..design import Contrast, members

_FEWEST_FOR_DRIFT = 8


class Observations(NamedTuple):
    """A regression of ``values`` (n_units, n_features) on ``regressor``.

    A paired unit holds its own difference or correlation, with a regressor of 1.
    ``noise`` is the variance of the values that comes from the scatter of epochs.
    """

    values: Array
    regressor: Array
    nuisance: Array
    noise: Array


def observe(
    X: Array, undefined: Array | None, covariates: Array, contrast: Contrast
) -> Observations:
    """Summarise each unit. A value is NaN if the unit's epochs do not define it."""
    n_units, target, paired = len(contrast.units), contrast.target, contrast.paired
    values, noise = np.empty((n_units, X.shape[1])), np.zeros(X.shape[1])
    regressor, means = np.ones(n_units), np.zeros((n_units, covariates.shape[1]))
    covariates = _standardised(covariates)
    for index, rows in enumerate(contrast.units):
        high = target[rows] == 1
        if not paired[index]:
            regressor[index] = target[rows].mean()
            means[index] = covariates[rows].mean(axis=0)
        elif contrast.lower is not None:
            means[index] = _difference(covariates[rows], high)[0]
        for columns in blocks(X.shape[1], len(rows)):
            epochs = X[rows, columns].astype(float, copy=False)
            if undefined is not None:
                epochs[undefined[rows, columns]] = np.nan
            # Events differ in length by class, so limits would bias skewed features.
            if contrast.times is None:
                _limit_outliers(epochs)
            if not paired[index]:
                values[index, columns] = _mean(epochs)
            elif contrast.lower is None:
                values[index, columns] = _correlation(
                    epochs, target[rows], covariates[rows]
                )
            else:
                values[index, columns], variance = _difference(epochs, high)
                noise[columns] += variance / n_units
    if paired.any() and not paired.all():
        # People differ far more from each other than from themselves.
        _even_out(values, paired)
        noise[:] = 0
    nuisance = np.hstack([_baselines(contrast), means])
    return Observations(values, regressor, nuisance, noise)


def basis(columns: Array) -> Array:
    """Return orthonormal columns with the same span, given columns of size near 1."""
    columns = columns[:, np.abs(columns).max(axis=0, initial=0) > 1e-9]
    return orth(columns, rcond=1e-9) if columns.size else columns


def _standardised(columns: Array) -> Array:
    centred = columns - _mean(columns)
    spread = np.sqrt(_mean(centred**2))
    return centred / np.where(spread > 0, spread, 1)


def _mean(values: Array) -> Array:
    """Return each column's mean without its NaN."""
    means = values.mean(axis=0)
    gaps = np.isnan(means)
    if gaps.any():
        some = values[:, gaps]
        means[gaps] = np.nansum(some, axis=0) / np.isfinite(some).sum(axis=0)
    return means


def _limit_outliers(epochs: Array) -> None:
    """Clip values to the fences of Tukey (1977), in place.

    The fences ignore the labels. A median of each class would be biased where one
    class has fewer epochs and the feature is skewed.
    """
    if len(epochs) < 5:
        return
    ordered = np.sort(epochs, axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    columns = np.arange(epochs.shape[1])
    low, high = ordered[last // 4, columns], ordered[last - last // 4, columns]
    reach = np.where(high > low, 1.5 * (high - low), np.inf)
    np.clip(epochs, low - reach, high + reach, out=epochs)


def _difference(epochs: Array, high: Array) -> tuple[Array, Array | float]:
    """Return the difference of two means, and its variance from the epochs' scatter."""
    if len(epochs) == 2:
        return epochs[high.argmax()] - epochs[high.argmin()], 0.0
    # Subtracting the first epoch makes a constant feature's difference exactly 0.
    epochs = epochs - np.nan_to_num(epochs[0])
    means = np.array([_mean(epochs[~high]), _mean(epochs[high])])
    scatter = _mean((epochs - means[high.astype(int)]) ** 2)
    factor = len(epochs) ** 2 / ((len(epochs) - 2) * high.sum() * (~high).sum())
    return means[1] - means[0], np.nan_to_num(factor * scatter)


def _correlation(epochs: Array, target: Array, covariates: Array) -> Array:
    """Return each column's partial correlation with the target."""
    known = basis(np.column_stack([np.ones(len(target)), covariates]))
    epochs = epochs - np.nan_to_num(epochs[0])
    both = np.nan_to_num(_standardised(np.column_stack([target, epochs])))
    both -= known @ (known.T @ both)
    sizes = np.linalg.norm(both, axis=0)
    sizes[sizes < 1e-6] = np.nan
    return both[:, 0] @ both[:, 1:] / (sizes[0] * sizes[1:])


def _even_out(values: Array, paired: Array) -> None:
    """Give the paired and the single units the same spread, in place."""
    single = values[~paired] - _mean(values[~paired])
    values[~paired] = single / np.sqrt(_mean(single**2))
    values[paired] /= np.sqrt(_mean(values[paired] ** 2))


def _baselines(contrast: Contrast) -> Array:
    """Return a constant for each block of single units, and a recording's drift."""
    single = np.flatnonzero(~contrast.paired)
    columns = [np.empty((len(contrast.units), 0))]
    for part in members(contrast.blocks[single]):
        rows = single[part]
        drifts = contrast.times is not None and len(rows) >= _FEWEST_FOR_DRIFT
        block = np.zeros((len(contrast.units), 1 + drifts))
        block[rows, 0] = 1
        if contrast.times is not None and drifts:
            block[rows, 1:] = _standardised(contrast.times[rows, None])
        columns.append(block)
    return np.hstack(columns)
