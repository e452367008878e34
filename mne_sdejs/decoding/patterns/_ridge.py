"""Ridge regression on several training sets that share most of their rows."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..._utils import Array


def ridge_weights(
    entries: Array,
    targets: Array,
    weights: Array,
    tests: Sequence[Array],
    penalties: Sequence[float],
) -> Iterator[list[Array]]:
    """Yield the coefficients at each penalty, without each test set and then with all.

    The ``tests`` share out all rows. ``entries`` should be about centred, and the
    intercept is free. A ridge is the penalty times the mean squared length of the rows.
    """
    lengths = np.einsum("ij,ij->i", entries, entries)
    ridges = np.multiply(penalties, np.average(lengths, weights=weights) or 1.0)
    solve = _by_rows if entries.shape[1] > 0.8 * len(entries) else _by_columns
    return solve(entries, targets, weights, tests, ridges)


def solve_ridged(matrix: Array, ridge: Array | float, right: Array) -> Array:
    """Solve a Gram matrix plus a diagonal, in the matrix's own precision."""
    ridged = matrix.copy()
    ridged[np.diag_indices_from(ridged)] += ridge
    factor = cho_factor(ridged.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right.astype(matrix.dtype), check_finite=False)


def _by_rows(
    entries: Array,
    targets: Array,
    weights: Array,
    tests: Sequence[Array],
    ridges: Array,
) -> Iterator[list[Array]]:
    products = entries @ entries.T
    for test in *tests, np.empty(0, int):
        train = np.delete(np.arange(len(entries)), test)
        shares = (weights[train] / weights[train].sum()).astype(entries.dtype)
        kernel = products[train][:, train]
        means = kernel @ shares
        kernel -= means + (means - means @ shares)[:, None]
        centred = targets[train] - shares @ targets[train]
        duals = np.zeros((len(ridges), *targets.shape), entries.dtype)
        for dual, ridge in zip(duals, ridges, strict=True):
            dual[train] = solve_ridged(kernel, ridge / weights[train], centred)
        yield list((duals.mT @ entries).mT)


def _by_columns(
    entries: Array,
    targets: Array,
    weights: Array,
    tests: Sequence[Array],
    ridges: Array,
) -> Iterator[list[Array]]:
    size = 1 + entries.shape[1]
    parts, penalised = [], np.arange(size) > 0
    for test in tests:
        columns = np.ones((len(test), 1)), entries[test], targets[test]
        rows = np.hstack(columns, dtype=entries.dtype)
        rows *= np.sqrt(weights[test], dtype=entries.dtype)[:, None]
        parts.append(rows.T @ rows)
    total = reduce(np.add, parts)
    for products in *(np.subtract(total, part, out=part) for part in parts), total:
        gram, cross = products[:size, :size], products[:size, size:]
        yield [solve_ridged(gram, ridge * penalised, cross)[1:] for ridge in ridges]
