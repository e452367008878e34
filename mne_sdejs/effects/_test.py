"""Test one contrast over all features."""

from typing import NamedTuple

import numpy as np

from .._utils import Array
from ..design import Contrast, Rearrangements
from ._estimates import estimate, standardised
from ._maxima import Tiers
from ._nulls import Nulls
from ._observations import basis, observe


class Outcome(NamedTuple):
    """The results by feature, and the relabellings behind them."""

    effects: Array
    t: Array
    p: Array
    p_family: Array
    n_draws: int
    exact: bool
    least_p: float
    nulls: list[str]


def run_test(
    X: Array,
    undefined: Array | None,
    covariates: Array,
    contrast: Contrast,
    tiers: Tiers,
    alpha: float,
    n_draws: int,
    rng: np.random.Generator,
) -> Outcome | None:
    """Return the outcome, or None if no feature can be tested."""
    if len(contrast.units) < 2:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = observe(X, undefined, covariates, contrast)
        found = estimate(observed, contrast)
    if np.isnan(found.t).all():
        return None
    moves = Rearrangements(observed.regressor, contrast.paired, contrast.blocks)
    nulls = Nulls(found, basis(observed.nuisance), moves, tiers, n_draws, rng)
    p_values = nulls.p_values(observed.noise, has_classes=contrast.lower is not None)
    least_p = nulls.least_p()
    return Outcome(
        standardised(found, contrast, alpha),
        found.t,
        found.p,
        np.max(list(p_values.values()), axis=0).clip(least_p),
        min(moves.total(), n_draws),
        nulls.exact,
        least_p,
        list(p_values),
    )
