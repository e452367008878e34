"""Douglas-Rachford steps, for wide problems that fit nearly every sample exactly.

A step shrinks each residual and each row of coefficients, and projects back onto
the regression's equations. Each round first rescales them by the root of their size
over their price, as reweighted least squares does, so that a few dozen steps on one
factorisation go as far as several Newton steps.
"""

from collections.abc import Iterator

import numpy as np

from .._utils import Array
from ._blas import matmul
from ._cones import norms
from ._problem import Dual, Primal, Problem, relative_gap
from ._projection import Projection

# How far below the largest pull theta must lie for nearly every sample to be fitted.
_CHEAP = 100
_COLUMNS_PER_SAMPLE = 3
_STRETCH, _FLOOR, _RELAXATION = 3.0, 2.0, 1.7
# While the gap is wide, the columns in use change too fast for long rounds to pay.
_WIDE_GAP, _FEW_STEPS, _MANY_STEPS = 0.1, 10, 20


def suits_splitting(problem: Problem) -> bool:
    """Tell whether columns are so many and so cheap that residuals will vanish."""
    n_samples, n_features = problem.X.shape
    if n_features <= n_samples:
        return False
    pull = problem.pull(problem.loss_gradient(problem.targets))
    return bool(pull.max() > _CHEAP * problem.theta)


def splitting_rounds(problem: Problem, used: Array) -> Iterator[tuple[Primal, Dual]]:
    """Yield a primal and a dual point after each round. ``used`` columns start in."""
    n_samples, n_features = problem.X.shape
    spread = np.linspace(0, n_features - 1, _COLUMNS_PER_SAMPLE * n_samples)
    chosen = np.union1d(used, spread[:: 2 if len(used) else 1].astype(int))
    columns = problem.gather(chosen)
    residual, coef, guess, value = _least_squares(problem, columns)
    n_steps = _FEW_STEPS
    while True:
        sparse, primal, guess = _round(
            problem, columns, np.hstack([residual, coef]), guess, value, n_steps
        )
        dual, value = problem.dual(guess), primal.value
        yield problem.expand(primal, chosen), dual

        residual, coef = sparse[:, :n_samples], np.zeros((len(sparse), n_features))
        coef[:, chosen] = sparse[:, n_samples:]
        if len(chosen) < n_features:
            chosen = _choose(dual.pull, norms(coef) > 0, n_samples)
            columns = problem.gather(chosen)
        coef = coef[:, chosen]
        is_far = relative_gap(value, dual.value) > _WIDE_GAP
        n_steps = _FEW_STEPS if is_far else _MANY_STEPS


def _choose(pull: Array, in_use: Array, n_samples: int) -> Array:
    """Return the columns in use, and fill up with those that pull hardest."""
    size = max(_COLUMNS_PER_SAMPLE * n_samples, int(1.3 * in_use.sum()))
    if size >= len(pull):
        return np.arange(len(pull))
    return np.sort(np.argpartition(np.where(in_use, -np.inf, -pull), size)[:size])


def _least_squares(
    problem: Problem, columns: Array
) -> tuple[Array, Array, Array, float]:
    """Return the residual, coefficients, dual guess and objective of a ridge fit."""
    n_samples, costs = len(columns), problem.costs(columns.shape[1])
    projection = Projection(columns, 1 / costs, problem.fit_intercept)
    weighted = projection.dual_part(_goal(problem, len(costs)) * costs)
    sizes = norms(weighted)
    # Dividing by a typical size makes the forces about as large as the prices.
    forces = weighted * costs * (sizes.sum() / (sizes @ sizes))
    residual, coef = np.hsplit(weighted / costs, [n_samples])
    return residual, coef, forces[:, :n_samples], sizes.sum()


def _round(
    problem: Problem,
    columns: Array,
    sparse: Array,
    dual: Array,
    value: float,
    n_steps: int,
) -> tuple[Array, Primal, Array]:
    """Step on from residuals and coefficients side by side, and a dual guess."""
    n_samples, costs = len(columns), problem.costs(columns.shape[1])
    forces = np.hstack([dual, matmul(dual, columns)])
    # A row that is zero gets the more room to grow, the nearer it is to its price.
    nearness = np.clip(norms(forces) / costs, 0.2, 1) ** 6
    room = _FLOOR * nearness * value / len(costs) / costs
    stretch = np.sqrt(_STRETCH * (norms(sparse) + room) / costs)
    projection = Projection(columns, stretch, problem.fit_intercept)
    goal, thresholds = _goal(problem, len(costs)) / stretch, costs * stretch
    point = sparse / stretch + forces * stretch
    for _ in range(n_steps):
        sparse = point * (1 - thresholds / np.maximum(norms(point), thresholds))
        reflected = 2 * sparse - point
        forces = projection.dual_part(goal - reflected)
        feasible = reflected + forces
        point += _RELAXATION * (feasible - sparse)
    primal = problem.evaluate(columns, feasible * stretch, stretch)
    return sparse * stretch, primal, (forces / stretch)[:, :n_samples]


def _goal(problem: Problem, n_cones: int) -> Array:
    """Return the point at which the residuals are the targets, and no row is used."""
    return np.pad(problem.targets, [(0, 0), (0, n_cones - len(problem.X))])
