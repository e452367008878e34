"""Family-wise p-values by the step-down max-t test (Westfall and Young, 1993)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._utils import Array
from ._estimates import error_weights

# Features in one step of the step-down test. Their statistics stay in the cache.
_STEP, _FEWEST_STEPS = 256, 16
_BATCH_VALUES = 2**19
# Equal statistics differ by this much in single precision.
_TIE = 1e-4


class Tiers(NamedTuple):
    """Each feature's tier, and each tier's share of the error rate."""

    numbers: Array
    shares: Array


def batch_size(n_units: int) -> int:
    """Return how many relabellings to work on at once."""
    return int(np.clip(_BATCH_VALUES // n_units, 64, 512))


def family_wise_p(
    residuals: Array,
    t: Array,
    tiers: Tiers,
    draws: Iterable[Array],
    known: Array | None,
    gain: float | None = None,
) -> Array:
    """Return step-down p-values, NaN where ``t`` is.

    ``draws`` yields batches of permuted regressors, the true one first. The statistic
    is the robust t if ``known``, a basis of the nuisance, is given. Otherwise it is the
    dot product, which ranks sign flips as t does. If ``gain`` is given, we multiply the
    permuted statistics by it and compare them with ``t`` itself.
    """
    steps = list(_steps(t, tiers.numbers))
    parts = [residuals[step] for step in steps]
    observed = np.full(len(t), np.nan)
    batches: list[Array] = []
    for regressors in draws:
        terms = _terms(regressors, known)
        maxima = np.empty((len(steps), len(regressors)))
        for index, part in enumerate(parts):
            statistics = _statistics(part, *terms)
            maxima[index] = statistics.max(axis=0)
            if not batches:
                observed[steps[index]] = statistics[:, 0]
        batches.append(maxima)
    if gain is None:
        return _step_down(observed, np.hstack(batches), steps, tiers)
    return _step_down(np.abs(t), gain * np.hstack(batches), steps, tiers)


def _steps(t: Array, tiers: Array) -> Iterator[Array]:
    """Sort each tier's features by their absolute t, and cut them into steps."""
    for tier in np.unique(tiers):
        columns = np.flatnonzero((tiers == tier) & np.isfinite(t))
        columns = columns[np.argsort(np.abs(t[columns]))]
        size = np.clip(len(columns) // _FEWEST_STEPS, 1, _STEP)
        for start in range(0, len(columns), size):
            yield columns[start : start + size]


def _terms(regressors: Array, known: Array | None) -> list[Array]:
    if known is None:
        return [regressors.T.astype(np.float32)]
    regressors = regressors / np.linalg.norm(regressors[0])
    x = regressors - regressors @ known @ known.T
    x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-6)
    weights = error_weights(x, known)
    terms = x.T, weights.T, -2 * (weights * x).T, (weights * x**2).sum(axis=1)
    return [term.astype(np.float32) for term in terms]


def _statistics(residuals: Array, x: Array, *variance_terms: Array) -> Array:
    """Return absolute statistics of shape (n_features, n_draws)."""
    slopes = residuals @ x
    if variance_terms:
        # The weighted sum of (residual - slope * x) ** 2, multiplied out.
        squares, products, constant = variance_terms
        variances = slopes * constant
        variances += residuals @ products
        variances *= slopes
        variances += residuals**2 @ squares
        np.maximum(variances, 1e-5 / len(x), out=variances)
        slopes /= np.sqrt(variances, out=variances)
    return np.abs(slopes, out=slopes)


def _step_down(
    observed: Array, maxima: Array, steps: list[Array], tiers: Tiers
) -> Array:
    """Compare each feature with the permuted maxima of itself and all weaker ones."""
    scores = observed * (1 - _TIE)
    step_tiers = tiers.numbers[[step[0] for step in steps]]
    for tier in np.unique(step_tiers):
        # Scaled maxima have a tail near exp(-score), so adding log(share) weights them.
        rows, columns = step_tiers == tier, tiers.numbers == tier
        middle, high = np.quantile(maxima[rows].max(axis=0), [0.5, 0.95])
        scale = max(high - middle, _TIE * high, 1e-12) / 2.6
        offset = np.log(tiers.shares[tier])
        maxima[rows] = (maxima[rows] - middle) / scale + offset
        scores[columns] = (scores[columns] - middle) / scale + offset
    weakest = np.array([scores[step].min() for step in steps])
    order = np.argsort(weakest)
    nulls = np.sort(np.maximum.accumulate(maxima[order]), axis=1)
    tested = np.concatenate(steps)
    tested = tested[np.argsort(scores[tested])]
    ends = np.searchsorted(scores[tested], weakest[order])
    p = np.full(len(observed), np.nan)
    for null, columns in zip(nulls, np.split(tested, ends[1:]), strict=True):
        p[columns] = 1 - np.searchsorted(null, scores[columns]) / len(null)
    p[tested[::-1]] = np.maximum.accumulate(p[tested[::-1]])
    return p
