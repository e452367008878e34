"""Arithmetic on spans of samples: arrays of [start, stop) rows."""

import numpy as np


def merge(spans: np.ndarray, gap: float = 0) -> np.ndarray:
    """Sort spans and unite those less than ``gap`` apart. To touch is to be 0 apart."""
    if not len(spans):
        return spans
    starts, stops = spans[np.lexsort(spans.T[::-1])].T
    reached = np.maximum.accumulate(stops)
    apart = starts[1:] - reached[:-1] >= gap
    return np.column_stack([starts[np.r_[True, apart]], reached[np.r_[apart, True]]])


def complement(holes: np.ndarray, n_times: int) -> np.ndarray:
    """Return the spans between ``holes``. An empty hole still makes a cut."""
    spans = np.r_[0, merge(holes).ravel(), n_times].reshape(-1, 2)
    return spans[spans[:, 0] < spans[:, 1]]


def within(spans: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Return the parts of sorted, disjoint ``spans`` from ``start`` to ``stop``."""
    first = np.searchsorted(spans[:, 1], start, side="right")
    last = np.searchsorted(spans[:, 0], stop)
    return spans[first:last].clip(start, stop)


def window_starts(start: int, stop: int, size: int, step: int) -> range:
    """Return the first samples of the windows that fit in a span."""
    return range(start, stop - size + 1, step)


def runs_of(flags: np.ndarray, shortest: int = 1) -> np.ndarray:
    """Return the spans in which ``flags`` is true for at least ``shortest`` samples."""
    spans = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return spans[spans[:, 1] - spans[:, 0] >= shortest]


def crosses(starts: np.ndarray, stops: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """Tell which spans overlap a hole, or have an empty one inside them."""
    holes = merge(holes)
    next_hole = np.searchsorted(holes[:, 1], starts, side="right")
    return np.append(holes[:, 0], np.iinfo(int).max)[next_hole] < stops
