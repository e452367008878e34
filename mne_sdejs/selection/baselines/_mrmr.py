"""The minimum-redundancy, maximum-relevance baseline."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from ..._utils import Array, blocks, jit
from ...solver import matmul
from .._base import RankingSelector
from .._narrowing import best_first
from .._target import Target

_LEAST_GREEDY_STEPS = 100

# Each column's relevance, and a function for its redundancy with one column.
Criterion = tuple[Array, Callable[[int], Array]]


@dataclass(repr=False, eq=False, kw_only=True)
class MRMRSelector(RankingSelector):
    """Pick features that are relevant and not redundant (Peng et al., 2005).

    The first 100 features, or ``n_features_to_select`` if that is more, are picked
    one by one. The rest follow by the criterion of the last step.

    Parameters
    ----------
    n_features_to_select, target
        As for `SDEJSSelector`.
    criterion : "mutual_information" | "f_test"
        Mutual information with the target, less its mean with the picked features,
        on about ``n_samples ** (1 / 3)`` equally filled bins. Or the F statistic
        over the mean absolute correlation with the picked features.

    Attributes
    ----------
    ranking_, scores_, support_ : ndarray, shape (n_features,)
        As for `SDEJSSelector`. The scores are the criterion at each pick.
    """

    criterion: str = "mutual_information"
    target: str = "auto"

    def _rank(self, columns: Array, target: Target) -> tuple[Array, Array]:
        if self.criterion not in _CRITERIA:
            raise ValueError(
                f"criterion must be one of {list(_CRITERIA)}, got {self.criterion!r}."
            )
        prepare, combine = _CRITERIA[self.criterion]
        relevance, redundancy_with = prepare(columns, target)
        scores, redundancy = relevance.copy(), np.zeros(len(columns))
        left, picked = np.ones(len(columns), bool), []
        n_steps = max(_LEAST_GREEDY_STEPS, self.n_features_to_select)
        for _ in range(min(n_steps, len(columns))):
            # Counts give exact ties, which rounding should not decide.
            picked.append(int(np.where(left, scores.round(10), -np.inf).argmax()))
            left[picked[-1]] = False
            redundancy += redundancy_with(picked[-1])
            scores[left] = combine(relevance, redundancy / len(picked))[left]
        rest = best_first(scores.round(10))
        return np.append(picked, rest[left[rest]]), scores


def _f_test(columns: Array, target: Target) -> Criterion:
    n = len(target.codes)
    n_terms = 2 if target.continuous else target.values.shape[1]
    share = target.explained_variance(columns)
    f = share / np.maximum(1 - share, 1e-12) * max(1, n - n_terms) / (n_terms - 1)

    def correlation(column: int) -> Array:
        return np.maximum(np.abs(matmul(columns[[column]], columns.T)[0]) / n, 1e-3)

    return f, correlation


def _mutual_information(columns: Array, target: Target) -> Criterion:
    n = len(target.codes)
    n_bins = int(np.clip(round(n ** (1 / 3)), 2, 16))
    bins = _equally_filled(columns, n_bins)
    codes = target.codes
    if target.continuous:
        codes = _equally_filled(target.values.T, n_bins)[0]
    shares = np.arange(n + 1) / n
    terms = -xlogy(shares, shares)
    own = _joint_entropies(bins, n_bins, np.zeros(n, np.int64), terms)

    def information(other: Array) -> Array:
        joint = _joint_entropies(bins, n_bins, other.astype(np.int64), terms)
        return own + terms[np.bincount(other)].sum() - joint

    return information(codes), lambda column: information(bins[column])


def _equally_filled(columns: Array, n_bins: int) -> Array:
    """Return each value's bin within its column."""
    bins = np.zeros(columns.shape, np.uint8)
    firsts = np.arange(1, n_bins) * columns.shape[1] // n_bins
    for block in blocks(*columns.shape):
        ordered = np.sort(columns[block], axis=1)
        for edge in ordered[:, firsts].T:
            # Values tied at the bottom get a bin of their own.
            edge = np.maximum(edge, np.nextafter(ordered[:, 0], np.inf))
            bins[block] += columns[block] >= edge[:, None]
    return bins


@jit
def _joint_entropies(bins: Array, n_bins: int, other: Array, terms: Array) -> Array:
    offsets = (other * n_bins).astype(np.uint32)
    counts = np.zeros(offsets.max() + n_bins, np.uint32)
    entropies = np.empty(len(bins))
    for row in range(len(bins)):
        for i in range(len(offsets)):
            counts[offsets[i] + bins[row, i]] += 1
        total = 0.0
        for cell in range(len(counts)):
            total += terms[counts[cell]]
            counts[cell] = 0
        entropies[row] = total
    return entropies


_CRITERIA = {
    "mutual_information": (_mutual_information, np.subtract),
    "f_test": (_f_test, np.divide),
}
