"""Signed effects of every feature, with the error rate controlled over all."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control
from sklearn.utils import check_scalar

from .._utils import Array, check_number, logger
from ..cohort import as_table
from ..design import Contrast, plan_contrasts
from ..features import FeatureExtractor
from ..table import FeatureTable
from ._measures import tiers_of
from ._test import Outcome, run_test

# The default resolves this many steps below the level of each contrast.
_DRAWS_BELOW_LEVEL, _FEWEST_DRAWS = 20, 2000


def find_effects(
    data: Any,
    *,
    target: str | None = None,
    covariates: Sequence[str] = (),
    extractor: FeatureExtractor | None = None,
    alpha: float = 0.05,
    correction: str = "fwer",
    n_permutations: int | None = None,
    groups: Any = "auto",
    kind: str = "auto",
    versus: Any = None,
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    random_state: int = 0,
) -> pd.DataFrame:
    """Test every feature against the target, by permuting independent units.

    The design decides the test: see :doc:`/findings`. If there are too few units for
    any feature to be significant, a warning says so.

    Parameters
    ----------
    data : mne.Epochs | list of mne.Epochs | FeatureTable
        The labelled epochs, or the result of `extract_cohort`.
    target : str | None
        The metadata column of the classes or the quantity. None takes the event names
        or labels.
    covariates : list of str
        Metadata columns to adjust for, such as age or site.
    extractor : FeatureExtractor | None
        The features, if ``data`` are Epochs. None takes the default bank.
    alpha : float
        The error rate. Intervals cover ``1 - alpha``, each on its own.
    correction : "fwer" | "fdr"
        Control the chance of any false finding, or the share of false findings.
    n_permutations : int | None
        For each contrast. None takes 2,000, or more for a low ``alpha`` or many
        contrasts. If there are no more than this in all, each is used once.
    groups, kind, versus, categorical, numeric
        The roles of the columns, as for `run_study`.
    random_state : int
        The seed of the permutations.

    Returns
    -------
    effects : pandas.DataFrame
        The extractor's ``feature_info_``, once for each ``contrast``, with:

        ``effect``, ``effect_low``, ``effect_high``
            Cohen's d between units, d_z within them, or a correlation. In the contrast
            "b vs a" it is positive if the feature is higher in b, which sorts last.
        ``t``, ``p``
            The uncorrected test. NaN for a feature that cannot be tested.
        ``p_corrected``, ``significant``
            Corrected over all rows, and whether that is at most ``alpha``.

        ``effects.attrs`` describes the tests.

    Examples
    --------
    >>> from mne_sdejs.datasets import simulate_epochs
    >>> epochs = simulate_epochs(60, 4)  # a rhythm at C3 in one class
    >>> effects = find_effects(epochs)
    >>> effects["channel"][effects["effect"].idxmax()]
    'C3'
    """
    check_number(alpha, "alpha", below=1)
    if correction not in ("fwer", "fdr"):
        raise ValueError(f"correction must be 'fwer' or 'fdr', got {correction!r}.")
    if n_permutations is not None:
        check_scalar(n_permutations, "n_permutations", Integral, min_val=2)
    table = as_table(
        data,
        target=target,
        covariates=covariates,
        groups=groups,
        kind=kind,
        versus=versus,
        categorical=categorical,
        numeric=numeric,
        extractor=extractor,
    )
    logger.info("\n".join(table.design.describe()))
    effects = effects_of(table, alpha, correction, n_permutations, random_state)
    for obstacle in effects.attrs["obstacles"]:
        warnings.warn(obstacle, stacklevel=2)
    return effects


def effects_of(
    table: FeatureTable,
    alpha: float = 0.05,
    correction: str = "fwer",
    n_draws: int | None = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Do what `find_effects` does, but leave obstacles to the result's ``attrs``."""
    design, columns = table.design, table.columns
    contrasts, tiers = plan_contrasts(design), tiers_of(columns)
    if not contrasts:
        raise ValueError(f"The target {design.target!r} needs two classes or more.")
    if n_draws is None:
        n_draws = max(_FEWEST_DRAWS, round(_DRAWS_BELOW_LEVEL * len(contrasts) / alpha))
    rng = np.random.default_rng(random_state)
    data = table.X, table.undefined, design.covariate_values.to_numpy(float)
    outcomes = [run_test(*data, each, tiers, alpha, n_draws, rng) for each in contrasts]
    n_tested = sum(outcome is not None for outcome in outcomes)
    effect, low, high, t, p, p_family = np.hstack(
        [_numbers(outcome, len(columns)) for outcome in outcomes]
    )
    p_corrected = _corrected(p, np.minimum(1, n_tested * p_family), correction)
    effects = pd.concat(
        [columns.assign(contrast=each.name) for each in contrasts], ignore_index=True
    ).assign(
        effect=effect,
        effect_low=low,
        effect_high=high,
        t=t,
        p=p,
        p_corrected=p_corrected,
        significant=p_corrected <= alpha,
    )
    pairs = list(zip(contrasts, outcomes, strict=True))
    obstacles = [_obstacle(*pair, n_tested, alpha, design.covariates) for pair in pairs]
    effects.attrs = {
        "alpha": alpha,
        "correction": correction,
        "covariates": [str(name) for name in design.covariates],
        "tests": {pair[0].name: _describe(*pair) for pair in pairs},
        "obstacles": [f"{text} {design.advice}".strip() for text in obstacles if text],
        "design": design.describe(),
    }
    return effects


def _numbers(outcome: Outcome | None, n_features: int) -> Array:
    if outcome is None:
        return np.full((6, n_features), np.nan)
    return np.vstack([outcome.effects, outcome.t, outcome.p, outcome.p_family])


def _corrected(p: Array, p_family: Array, correction: str) -> Array:
    # A correction never lowers a p-value.
    corrected, tested = np.maximum(p, p_family), np.isfinite(p)
    if correction == "fdr" and tested.any():
        # Far tails of t are not to be trusted, so the permutations must find something.
        least = corrected[tested].min()
        corrected[tested] = np.maximum(false_discovery_control(p[tested]), least)
    return corrected


def _describe(contrast: Contrast, outcome: Outcome | None) -> dict[str, Any]:
    return {
        "higher": contrast.higher,
        "lower": contrast.lower,
        "unit": contrast.unit,
        "counted": contrast.counted(),
        "n_units": len(contrast.units),
        "n_paired": int(contrast.paired.sum()),
        "in_sequence": contrast.times is not None,
        "n_permutations": 0 if outcome is None else outcome.n_draws,
        "exact": outcome is not None and outcome.exact,
        "nulls": [] if outcome is None else outcome.nulls,
    }


def _obstacle(
    contrast: Contrast,
    outcome: Outcome | None,
    n_tested: int,
    alpha: float,
    covariates: Sequence[str],
) -> str | None:
    units = contrast.counted()
    if outcome is None:
        cause = f"too few independent units vary ({units})"
        if covariates:
            names = ", ".join(map(str, covariates))
            cause = f"it cannot be told apart from {names}, or {cause}"
        return f"The effect of {contrast.name} cannot be tested: {cause}."
    least = min(1, n_tested * outcome.least_p)
    if least <= alpha:
        return None
    cause = units if outcome.exact else f"{outcome.n_draws} permutations"
    return (
        f"{cause} are too few to test {contrast.name}: no corrected p can fall below "
        f"{least:.2g}, so no feature can be significant at {alpha:g}."
    )
