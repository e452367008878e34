"""Reduce the cells of a contrast to one observation for each independent unit."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from .._utils import Array, blocks
from ..design import Contrast, basis
from ._cells import nan_mean


def observe(
    means: Array, contrast: Contrast, extend: Callable[[Array], Array]
) -> Array:
    """Return the values (n_units, n_features), NaN where a unit does not define one.

    ``extend`` turns the columns of the cells' ``means`` into those that are tested.
    """
    weights, paired = contrast.weights, contrast.paired
    if contrast.along is not None:
        means = extend(means)
        values = np.empty((len(paired), means.shape[1]))
        for unit, cells in enumerate(np.split(weights.indices, weights.indptr[1:-1])):
            for part in blocks(means.shape[1], len(cells)):
                own = means[cells, part], contrast.along[cells]
                values[unit, part] = _correlation(*own)
        return values
    values = extend(weighted_sums(weights, means))
    if paired.any() and not paired.all():
        # People differ far more from each other than from themselves.
        _even_out(values, paired)
    return values


def weighted_sums(weights: csr_array, means: Array) -> Array:
    """Return ``weights @ means``, in which a constant feature's change is exactly 0."""
    values = weights @ means
    changes = np.abs(weights.sum(axis=1)) < 1e-9
    if changes.any():
        firsts = means[weights.indices[weights.indptr[:-1]]]
        values[np.abs(values) < 1e-12 * np.abs(firsts)] = 0
    return values


def _correlation(epochs: Array, along: Array) -> Array:
    """Return each column's partial correlation with the first column of ``along``."""
    known = basis(np.column_stack([np.ones(len(along)), along[:, 1:]]))
    both = np.column_stack([along[:, 0], epochs - np.nan_to_num(epochs[0])])
    both -= nan_mean(both)
    both = np.nan_to_num(both / np.sqrt(nan_mean(both**2)))
    both -= known @ (known.T @ both)
    sizes = np.linalg.norm(both, axis=0)
    sizes[sizes < 1e-6] = np.nan
    return both[:, 0] @ both[:, 1:] / (sizes[0] * sizes[1:])


def _even_out(values: Array, paired: Array) -> None:
    """Give the paired and the single units the same spread, in place."""
    single = values[~paired] - nan_mean(values[~paired])
    values[~paired] = single / np.sqrt(nan_mean(single**2))
    values[paired] /= np.sqrt(nan_mean(values[paired] ** 2))
