"""Family-wise p-values by the step-down max-t test (Westfall and Young, 1993)."""

from typing import NamedTuple

import numpy as np

from .._utils import Array

# Features in one step of the step-down test.
_STEP, _FEWEST_STEPS = 256, 16
# Equal statistics differ by this much in single precision.
_TIE = 1e-4


class Tiers(NamedTuple):
    """Each feature's tier, and each tier's share of the error rate."""

    numbers: Array
    shares: Array


class Maxima(NamedTuple):
    """One tier of one contrast.

    Its ``columns`` are sorted by their ``observed`` statistics, and cut into steps of
    these ``sizes``. ``drawn`` (n_steps, n_draws) has each step's largest statistic in
    each draw. The first draw is the data's own.
    """

    columns: Array
    sizes: Array
    observed: Array
    drawn: Array
    share: float


def step_sizes(n_features: int) -> Array:
    """Return the number of features in each step."""
    size = np.clip(n_features // _FEWEST_STEPS, 1, _STEP)
    return np.diff(np.r_[0:n_features:size, n_features])


def step_down(tiers: list[Maxima], alpha: float) -> tuple[list[Array], Array]:
    """Compare each feature with the permuted maxima of itself and all weaker ones.

    Returns the p-values of each tier's columns, and the statistic that a lone effect
    needs in each tier.
    """
    middle, high = np.quantile(
        [t.drawn.max(axis=0) for t in tiers], [0.5, 0.95], axis=1
    )
    # Scaled maxima have a tail near exp(-score), so adding log(share) weights them.
    scales = np.maximum(high - middle, _TIE * np.abs(high) + 1e-12) / 2.6
    offsets = np.log([tier.share for tier in tiers]) - middle / scales
    counts, n_steps = np.transpose([(len(t.columns), len(t.sizes)) for t in tiers])
    scores = np.concatenate([tier.observed for tier in tiers])
    scores = (scores - _TIE * np.abs(scores)) / scales.repeat(counts) + offsets.repeat(
        counts
    )
    nulls = np.vstack([tier.drawn for tier in tiers])
    nulls /= scales.repeat(n_steps)[:, None]
    nulls += offsets.repeat(n_steps)[:, None]
    sizes = np.concatenate([tier.sizes for tier in tiers])
    weakest = scores[sizes.cumsum() - sizes]
    order, rising, p = np.argsort(weakest), np.argsort(scores), np.empty(len(scores))
    nulls = np.sort(np.maximum.accumulate(nulls[order]), axis=1)
    ends = np.searchsorted(scores[rising], weakest[order])
    for null, places in zip(nulls, np.split(rising, ends[1:]), strict=True):
        p[places] = 1 - np.searchsorted(null.astype(float), scores[places]) / len(null)
    p[rising[::-1]] = np.maximum.accumulate(p[rising[::-1]])
    critical = (np.quantile(nulls[-1], 1 - alpha) - offsets) * scales
    return np.split(p, counts.cumsum()[:-1]), critical
