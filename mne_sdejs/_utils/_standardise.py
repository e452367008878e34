"""Bring rows to zero mean and unit variance, whatever their unit."""

import numpy as np

from ._jit import jit
from ._typing import Array


def standardise(rows: Array) -> tuple[Array, Array]:
    """Return the standardised rows, and a summary of shape (5, n_rows).

    The summary holds the mean, the standard deviation, the least and the greatest
    standardised value, and the number of samples at those two. A constant row gives
    zeros throughout, and a row with NaN or inf gives NaN.
    """
    rows = np.ascontiguousarray(rows, dtype=np.float64).view()
    # Writable and read-only arrays would each be compiled for.
    rows.flags.writeable = False
    unit, summary = np.empty(rows.shape), np.empty((5, len(rows)))
    lows, highs = rows.min(axis=1), rows.max(axis=1)
    _standardise(rows, lows, highs, unit, summary)
    # A filtered constant ripples at the level of rounding.
    flat = highs <= lows + 2e-13 * np.abs(lows).clip(1e-287, 1e300)
    flat &= np.isfinite(lows)
    unit[flat] = summary[:, flat] = 0
    return unit, summary


@jit
def _standardise(
    signals: Array, lows: Array, highs: Array, unit: Array, summary: Array
) -> None:
    n_rows, n_times = signals.shape
    for row in range(n_rows):
        low, high = lows[row], highs[row]
        middle, half = low / 2 + high / 2, high / 2 - low / 2
        shrink = 1 / half
        total = squares = n_at_extremes = 0.0
        for i in range(n_times):
            sample = signals[row, i]
            unit[row, i] = value = (sample - middle) * shrink
            total += value
            squares += value * value
            n_at_extremes += (sample == low) | (sample == high)
        mean = total / n_times
        deviation = np.sqrt(squares / n_times - mean * mean)
        grow = 1 / deviation
        for i in range(n_times):
            unit[row, i] = (unit[row, i] - mean) * grow
        summary[0, row] = middle + mean * half
        summary[1, row] = deviation * half
        summary[2, row] = (-1 - mean) * grow
        summary[3, row] = (1 - mean) * grow
        summary[4, row] = n_at_extremes
