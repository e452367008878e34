"""Clip and standardise columns, so that an artefact cannot dominate a fit."""

from typing import NamedTuple, Self

import numpy as np

from .._utils import Array
from ..selection import outlier_limits
from ._constants import SCALING_LIMIT_ROWS


class Scaling(NamedTuple):
    """Each column's limits, and its mean and inverse spread within them."""

    low: Array
    high: Array
    mean: Array
    gain: Array

    @classmethod
    def learn(cls, values: Array) -> Self:
        low, high = outlier_limits(values[:: -(-len(values) // SCALING_LIMIT_ROWS)].T)
        # Differences from one row keep a constant column exactly constant.
        clipped = np.clip(values, low, high, dtype=float)
        first = clipped[0].copy()
        clipped -= first
        spread = clipped.std(axis=0)
        gain = 1 / np.where(spread > 0, spread, np.inf)
        return cls(low, high, first + clipped.mean(axis=0), gain)

    def widened(self, n_columns: int) -> Self:
        """Append columns that pass unchanged."""
        extra = np.ones(n_columns - len(self.mean))
        neutral = np.outer([-np.inf, np.inf, 0, 1], extra)
        return type(self)(*np.hstack([self, neutral]))

    def __call__(self, values: Array) -> Array:
        return (values.clip(self.low, self.high, dtype=float) - self.mean) * self.gain
