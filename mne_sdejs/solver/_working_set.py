"""Exact layers: steps on the columns that the dual asks for."""

from itertools import islice
from operator import attrgetter

import numpy as np

from .._utils import Array
from ._blas import matmul
from ._cones import norms
from ._interior_point import InteriorPoint
from ._problem import Dual, L21Solution, Primal, Problem, relative_gap
from ._projection import Projection
from ._splitting import splitting_rounds, suits_splitting

_FIRST_SIZE = 64
_MOST_ROUNDS = 20
_by_value = attrgetter("value")


def solve_exact(
    problem: Problem, tol: float, max_iter: int, start: L21Solution | None
) -> L21Solution:
    """Solve a problem with no smoothing."""
    primal, guess = problem.starting_point(start)
    dual, n_iter = problem.dual(guess), 0
    if relative_gap(primal.value, dual.value) > tol and suits_splitting(problem):
        primal, dual, n_iter = _split(problem, primal, dual, tol, max_iter)
    best, bound = primal, dual
    chosen = np.flatnonzero(norms(primal.coef))
    solver, gap_at_restart = None, np.inf
    while n_iter < max_iter and relative_gap(best.value, bound.value) > tol:
        if solver is None or _needs_other_columns(problem, primal, dual, chosen):
            chosen = _choose(dual.pull, chosen)
            solver = InteriorPoint(
                problem,
                problem.gather(chosen),
                _restrict(problem, primal, chosen),
                dual.point,
                relative_gap(primal.value, dual.value),
            )
        if not solver.step():
            # Rounding has pushed the iterate out of a cone. Start again from the best.
            gap = relative_gap(best.value, bound.value)
            if gap >= gap_at_restart:
                break
            solver, primal, dual, gap_at_restart = None, best, bound, gap
            continue
        n_iter += 1
        primal = problem.expand(solver.primal, chosen)
        dual = problem.dual(solver.dual)
        best, bound = min(best, primal, key=_by_value), max(bound, dual, key=_by_value)
    del solver
    for caution in 1e2, 1e4, 1e6:
        sparse = _sparsify(problem, best, bound, caution)
        if sparse.value <= best.value or relative_gap(sparse.value, bound.value) <= tol:
            return problem.solution(sparse, bound, n_iter)
    return problem.solution(best, bound, n_iter)


def _split(
    problem: Problem, best: Primal, bound: Dual, tol: float, max_iter: int
) -> tuple[Primal, Dual, int]:
    """Improve both points by splitting, for as long as that is the faster way."""
    # With one target the problem is a linear program, on which splitting soon stalls.
    enough = tol if len(problem.targets) > 1 else max(tol, 3e-2)
    rounds, gaps = splitting_rounds(problem, np.flatnonzero(norms(best.coef))), []
    for primal, dual in islice(rounds, min(max_iter, _MOST_ROUNDS)):
        best, bound = min(best, primal, key=_by_value), max(bound, dual, key=_by_value)
        gaps.append(relative_gap(best.value, bound.value))
        if gaps[-1] <= enough or (len(gaps) > 3 and gaps[-1] > 0.7 * gaps[-4]):
            break
    return best, bound, len(gaps)


def _needs_other_columns(
    problem: Problem, primal: Primal, dual: Dual, chosen: Array
) -> bool:
    """Tell whether much of the gap is due to the columns that were left out."""
    room = max(
        dual.pull[chosen].max() / problem.theta,
        (norms(dual.point) / problem.weights).max(),
    )
    return bool(room * (primal.value - 0.6 * (primal.value - dual.value)) < dual.value)


def _choose(pull: Array, chosen: Array) -> Array:
    """Return a larger set: the columns in use, and those that pull hardest."""
    reference = pull[chosen].max(initial=0)
    priority = pull.copy()
    priority[chosen[pull[chosen] > 0.8 * reference]] = np.inf
    wanted = int(np.count_nonzero(priority > 0.97 * reference))
    size = max(_FIRST_SIZE, len(chosen) + 10, min(wanted, 2 * len(chosen)))
    if 2 * size > len(pull):
        return np.arange(len(pull))
    return np.sort(np.argpartition(-priority, size)[:size])


def _restrict(problem: Problem, primal: Primal, chosen: Array) -> Primal:
    dropped = np.setdiff1d(np.flatnonzero(norms(primal.coef)), chosen)
    residual = primal.residual
    if len(dropped):
        residual = residual + matmul(primal.coef[:, dropped], problem.X[:, dropped].T)
    return problem.primal(primal.coef[:, chosen], primal.intercept, residual)


def _sparsify(problem: Problem, primal: Primal, dual: Dual, caution: float) -> Primal:
    """Zero the rows that only the barrier holds open, and let the rest make up."""
    sizes, n = norms(primal.coef), len(problem.X)
    slack = 1 - dual.pull / problem.theta
    # At the optimum a row has no slack or no size. Whichever is the smaller goes.
    active = np.flatnonzero(caution * problem.theta * sizes > slack * primal.value)
    active = active[sizes[active] > 0]
    if len(active) == np.count_nonzero(sizes):
        return primal
    coef, intercept, residual, _ = _restrict(problem, primal, active)
    # Samples that were fitted exactly should stay so: they get the least stretch.
    errors = norms(primal.residual) / problem.weights
    errors += 1e-16 * errors.max() + 1e-150
    stretch = np.sqrt(np.append(errors, sizes[active] / problem.theta))
    if len(active):
        columns = problem.gather(active)
        wish = np.hstack([primal.residual - residual, np.zeros_like(coef)]) / stretch
        wish -= Projection(columns, stretch, problem.fit_intercept).dual_part(wish)
        change = (wish * stretch)[:, n:]
        coef, residual = coef + change, residual - matmul(change, columns.T)
    if problem.fit_intercept:
        shift = np.average(residual - primal.residual, axis=1, weights=1 / errors)
        intercept, residual = intercept + shift, residual - shift[:, None]
    return problem.expand(problem.primal(coef, intercept, residual), active)
