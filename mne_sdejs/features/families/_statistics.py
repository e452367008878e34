"""Row statistics that several families use. Inputs have shape (n_rows, n_times)."""

from typing import NamedTuple

import numpy as np

from ..._utils import Array, jit


def moments(rows: Array) -> Array:
    """Return mean square, variance, skewness, kurtosis and mean absolute deviation."""
    result = np.empty((5, len(rows)))
    _moments(rows, result)
    return result


@jit
def _moments(rows: Array, result: Array) -> None:
    n_rows, n = rows.shape
    for row in range(n_rows):
        mean = 0.0
        for i in range(n):
            mean += rows[row, i]
        mean /= n
        first = second = third = fourth = 0.0
        for i in range(n):
            deviation = rows[row, i] - mean
            square = deviation * deviation
            first += abs(deviation)
            second += square
            third += square * deviation
            fourth += square * square
        # The shape of rounding noise is undefined.
        variance = second / n if second > 1e-24 * n else np.nan
        result[0, row] = second / n + mean * mean
        result[1, row] = second / n
        result[2, row] = third / (n * variance * np.sqrt(variance))
        result[3, row] = fourth / (n * variance * variance)
        result[4, row] = first / n


class Steps(NamedTuple):
    """What the steps between successive samples show, with a value for each row."""

    length: Array  # the mean absolute step
    teager: Array  # the mean absolute Teager-Kaiser energy
    squares: Array  # the sum of the squared steps
    bends: Array  # the sum of the squared changes of step
    n_crossings: Array
    n_turns: Array


def steps(rows: Array) -> Steps:
    """Describe the steps of each row."""
    result = np.empty((len(Steps._fields), len(rows)))
    _steps(rows, result)
    return Steps(*result)


@jit
def _steps(rows: Array, result: Array) -> None:
    n_rows, n = rows.shape
    for row in range(n_rows):
        here, after = rows[row, n - 2], rows[row, n - 1]
        length, squares = abs(after - here), (after - here) * (after - here)
        teager = bends = 0.0
        # A sample on the mean falls on one side, whatever the rounding.
        n_crossings, n_turns = 1 * ((here < -1e-12) != (after < -1e-12)), 0
        for i in range(n - 2):
            before, here, after = rows[row, i], rows[row, i + 1], rows[row, i + 2]
            step, bend = here - before, after - here - (here - before)
            length += abs(step)
            teager += abs(here * here - before * after)
            squares += step * step
            bends += bend * bend
            n_crossings += (before < -1e-12) != (here < -1e-12)
            n_turns += (here < before) != (after < here)
        result[0, row], result[1, row] = length / (n - 1), teager / (n - 2)
        result[2, row], result[3, row] = squares, bends
        result[4, row], result[5, row] = n_crossings, n_turns


def lagged_products(rows: Array, lags: Array, others: Array | None = None) -> Array:
    """Return the sum of ``x[i] * y[i + lag]``, where y is the row itself or another."""
    products = np.empty((len(rows), len(lags)))
    others = rows if others is None else np.ascontiguousarray(others)
    # Unlike numpy.vecdot on few rows, a compiled loop lets other threads run.
    _sum_products(rows, others, lags, products)
    return products


@jit
def _sum_products(rows: Array, others: Array, lags: Array, products: Array) -> None:
    for row in range(len(rows)):
        for index in range(len(lags)):
            later, total = others[row, lags[index] :], 0.0
            for i in range(len(later)):
                total += rows[row, i] * later[i]
            products[row, index] = total


def sorted_quantiles(rows: Array, levels: Array) -> Array:
    """Return quantiles as `numpy.quantile` does; one vectorised sort is quicker."""
    ordered = np.sort(rows, axis=1)
    below, fraction = np.divmod(levels * (rows.shape[1] - 1), 1)
    index = below.astype(int)
    return ordered[:, index] * (1 - fraction) + ordered[:, index + 1] * fraction
