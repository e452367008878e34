"""One test of a whole term, where a factor has more than two levels."""

from collections.abc import Callable

import numpy as np
from scipy.special import fdtrc

from .._utils import Array, blocks
from ..design import Overall, basis, members
from ._estimates import ROUNDING, patterns
from ._observations import weighted_sums


def overall_test(
    means: Array, overall: Overall, extend: Callable[[Array], Array]
) -> Array:
    """Return F, its two degrees of freedom and p, as rows with a value a feature.

    Both statistics allow for unequal spreads. Between units, F is Welch's. With several
    levels within units, it is that of a repeated-measures ANOVA, with the correction of
    Greenhouse and Geisser (1959).
    """
    models, kinds = overall.models, overall.kinds
    values = np.array([extend(weighted_sums(each.weights, means)) for each in models])
    numbers = np.full((3, values.shape[2]), np.nan)
    for rows, columns in patterns(np.isfinite(values).all(axis=0)):
        fits = [_fit(each.tested[rows], each.nuisance[rows]) for each in models]
        groups = members(kinds[rows])
        if any(fit is None for fit in fits) or min(map(len, groups), default=0) < 2:
            continue
        width = len(models) * models[0].tested.shape[1]
        for part in blocks(len(columns), max(len(rows), width) * width):
            own = values[:, rows[:, None], columns[part]]
            numbers[:, columns[part]] = _statistic(own, fits, groups)  # type: ignore[arg-type]
    return np.vstack([numbers, fdtrc(numbers[1], numbers[2], numbers[0])])


def _fit(tested: Array, nuisance: Array) -> tuple[Array, Array] | None:
    """Return the matrix that gives the slopes, and a basis of the whole model."""
    known = basis(nuisance)
    x = tested - known @ (known.T @ tested)
    span = np.hstack([known, basis(x)])
    if span.shape[1] < known.shape[1] + x.shape[1] or span.shape[1] >= len(x):
        return None
    return np.linalg.pinv(x), span


def _statistic(
    values: Array, fits: list[tuple[Array, Array]], groups: list[Array]
) -> Array:
    slopes, parts = [], []
    for own, (solve, span) in zip(values, fits, strict=True):
        slopes.append(solve @ own)
        rest = own - span @ (span.T @ own)
        rest[np.abs(rest) < ROUNDING * np.abs(own)] = 0
        leverage = np.minimum((span**2).sum(axis=1), 1 - 1e-6)
        parts.append(rest.T[:, None] * (solve / np.sqrt(1 - leverage)))
    # Each unit's part in the error of each slope: (n_features, n_slopes, n_units).
    errors = np.concatenate(parts, axis=1)
    sizes = np.sqrt(np.sum(errors**2, axis=(1, 2)))
    varies, numbers = sizes > 0, np.full((3, len(sizes)), np.nan)
    test = _welch_james if len(fits) == 1 else _anova_type
    scaled = np.vstack(slopes).T[varies] / sizes[varies, None]
    numbers[:, varies] = test(
        scaled, errors[varies] / sizes[varies, None, None], groups
    )
    return numbers


def _welch_james(slopes: Array, errors: Array, groups: list[Array]) -> list[Array]:
    """Use the test of Johansen (1980), which for one factor is that of Welch (1951)."""
    n_slopes = slopes.shape[1]
    inverse = np.linalg.inv(errors @ errors.mT + 1e-12 * np.eye(n_slopes))
    wald, excess = np.vecdot(slopes, np.matvec(inverse, slopes)), np.zeros(len(slopes))
    for rows in groups:
        # A group's errors all point one way, unless there are covariates.
        own = errors[..., rows]
        excess += np.sum(own * (inverse @ own), axis=(1, 2)) ** 2 / (len(rows) - 1)
    divisor = n_slopes + 2 * excess - 6 * excess / (n_slopes + 2)
    return [
        wald / divisor,
        np.full(len(wald), n_slopes),
        n_slopes * (n_slopes + 2) / (3 * excess),
    ]


def _anova_type(slopes: Array, errors: Array, groups: list[Array]) -> list[Array]:
    """Use the statistic of Brunner et al. (1997), for errors of total size 1."""

    def square(errors: Array) -> Array:
        return np.sum((errors @ errors.mT) ** 2, axis=(1, 2))

    by_group = sum(square(errors[..., rows]) / (len(rows) - 1) for rows in groups)
    return [np.sum(slopes**2, axis=1), 1 / square(errors), 1 / np.asarray(by_group)]
