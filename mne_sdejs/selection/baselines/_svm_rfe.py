"""The SVM-RFE baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.svm import SVC, SVR

from ..._utils import Array, check_number, require_memory
from .._base import RankingSelector
from .._narrowing import best_first, falling_widths, narrow_to_the_end
from .._target import Target


@dataclass(repr=False, eq=False, kw_only=True)
class SVMRFESelector(RankingSelector):
    """Drop the features with the least weight in a linear SVM (Guyon et al., 2002).

    This ranks as `sklearn.feature_selection.RFE` does, but on the samples' Gram
    matrix, and its steps shrink as the features become few.

    Parameters
    ----------
    n_features_to_select, class_weight, target
        As for `SDEJSSelector`. A quantity takes support vector regression.
    C : float | list of float
        The SVM's cost. From a list, five-fold cross-validation on all features
        takes the smallest of the best values.
    step : float
        The share of the remaining features to drop in each round, and at least one.

    Attributes
    ----------
    ranking_, scores_, support_ : ndarray, shape (n_features,)
        As for `SDEJSSelector`. The scores are the norms of the weights.
    C_ : float
        The cost that was used.
    """

    C: float | Sequence[float] = (0.0001, 0.001, 0.01, 0.1, 1.0)
    step: float = 0.1
    class_weight: str | None = "balanced"
    target: str = "auto"

    def _rank(self, columns: Array, target: Target) -> tuple[Array, Array]:
        check_number(self.step, "step", 1, allow_zero=True)
        n_features, n_samples = columns.shape
        require_memory(
            3 * 8 * n_samples**2,
            f"SVM-RFE on {n_samples:,} samples",
            "Use fewer samples, or SDEJSSelector.",
        )
        gram, in_gram = columns.T @ columns, np.arange(n_features)
        weights, scores = target.weights(self.class_weight), np.zeros(n_features)
        self.C_ = self._tune(gram, target, weights)

        def rank(alive: Array) -> Array:
            nonlocal gram, in_gram
            leaving = columns[np.setdiff1d(in_gram, alive, assume_unique=True)]
            gram, in_gram = gram - leaving.T @ leaving, alive
            svm = _fit_svm(self.C_, gram, target, weights, slice(None))
            scores[alive] = np.linalg.norm(columns[alive] @ _duals(svm), axis=1)
            return best_first(scores[alive])

        widths = falling_widths(n_features, 2, lambda _: 1 - self.step)
        return narrow_to_the_end(np.arange(n_features), widths, rank), scores

    def _tune(self, gram: Array, target: Target, weights: Array) -> float:
        costs = np.sort(np.atleast_1d(self.C))
        if len(costs) == 1:
            return float(costs[0])
        errors = np.zeros(len(costs))
        for train, test in target.tuning_splits():
            known, new = gram[np.ix_(train, train)], gram[np.ix_(test, train)]
            for index, cost in enumerate(costs):
                svm = _fit_svm(cost, known, target, weights, train)
                errors[index] += target.error(svm.predict(new), test, weights)
        return float(costs[errors.round(9).argmin()])


def _fit_svm(
    cost: float, gram: Array, target: Target, weights: Array, rows: Array | slice
) -> SVC | SVR:
    if target.continuous:
        return SVR(kernel="precomputed", C=cost).fit(gram, target.values[rows, 0])
    return SVC(kernel="precomputed", C=cost).fit(
        gram, target.codes[rows], weights[rows]
    )


def _duals(svm: SVC | SVR) -> Array:
    """Unpack libsvm's coefficients to shape (n_samples, n_class_pairs or 1)."""
    if isinstance(svm, SVR):
        duals = np.zeros((svm.shape_fit_[0], 1))
        duals[svm.support_] = svm.dual_coef_.T
        return duals
    ends = np.cumsum([0, *svm.n_support_])
    pairs = list(combinations(range(len(svm.classes_)), 2))
    duals = np.zeros((svm.shape_fit_[0], len(pairs)))
    for pair, (first, second) in enumerate(pairs):
        for own, row in (first, second - 1), (second, first):
            vectors = slice(ends[own], ends[own + 1])
            duals[svm.support_[vectors], pair] = svm.dual_coef_[row, vectors]
    return duals
