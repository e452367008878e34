"""The ReliefF baseline."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar

from ..._utils import Array
from .._base import RankingSelector
from .._narrowing import best_first
from .._neighbours import relief_scores
from .._target import Target


@dataclass(repr=False, eq=False, kw_only=True)
class ReliefFSelector(RankingSelector):
    """Rank features by how they separate near neighbours (Kononenko, 1994).

    Every sample is compared with every other, so time grows with their square.

    Parameters
    ----------
    n_features_to_select, class_weight, target
        As for `SDEJSSelector`, but a quantity is refused.
    n_neighbors : int
        The neighbours in each class, or all of a smaller class.

    Attributes
    ----------
    ranking_, scores_, support_ : ndarray, shape (n_features,)
        As for `SDEJSSelector`. The scores are ReliefF's weights.
    """

    n_neighbors: int = 10
    class_weight: str | None = "balanced"
    target: str = "auto"

    def _rank(self, columns: Array, target: Target) -> tuple[Array, Array]:
        if target.continuous:
            raise ValueError(
                "ReliefF needs classes, and the target is continuous. Use "
                "SDEJSSelector, or pass target='classes' if the numbers are codes."
            )
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        columns /= np.ptp(columns, axis=1, keepdims=True)
        every = np.arange(columns.shape[1])
        weights = target.weights(self.class_weight)
        scores = relief_scores(columns, every, target.codes, weights, self.n_neighbors)
        return best_first(scores), scores
