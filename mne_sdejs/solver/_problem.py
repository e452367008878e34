"""The problem, its objective, and the dual bound that certifies a solution.

Inside the solver, targets run along the first axis: coefficients have shape
(n_targets, n_features), and residuals and duals (n_targets, n_samples).
"""

from copy import copy
from dataclasses import InitVar, dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from .._utils import Array, require_memory
from ._blas import matmul, mix_rows, row_products
from ._cones import dots, norms

# Allows for rounding in the sums behind the objective and its bound.
_ROUNDING = 1e-13
# So few values stay in cache, where one more pass over them costs little.
_CACHED_VALUES = 2**22


@dataclass(frozen=True)
class L21Solution:
    """The result of `solve_l21`.

    Attributes
    ----------
    coef : ndarray, shape (n_features, n_targets)
        The coefficients.
    intercept : ndarray, shape (n_targets,)
        The intercept, zero if none was fitted.
    objective : float
        The objective at ``coef`` and ``intercept``.
    gap : float
        A proven bound on ``(objective - optimum) / optimum``.
    n_iter : int
        The number of Newton steps and splitting rounds, or of sweeps over the features.
    dual : ndarray, shape (n_samples, n_targets)
        The feasible dual point that proves ``gap``.
    pull : ndarray, shape (n_features,)
        The row norms of ``X.T @ dual``. A feature gets weight once its pull reaches
        theta, so this orders the features that have none.
    """

    coef: Array
    intercept: Array
    objective: float
    gap: float
    n_iter: int
    dual: Array
    pull: Array


class Primal(NamedTuple):
    """Coefficients, with their residual and objective."""

    coef: Array
    intercept: Array
    residual: Array
    value: float


class Dual(NamedTuple):
    """A feasible dual point. Its value is a lower bound on the optimum."""

    point: Array
    pull: Array
    value: float


def relative_gap(upper: float, lower: float) -> float:
    """Bound the relative error of a value, given a lower bound on the optimum."""
    if upper == 0:
        return 0.0
    return max(upper / lower - 1, 0.0) + _ROUNDING if lower > 0 else np.inf


@dataclass(repr=False, eq=False)
class Problem:
    """Minimise a weighted sum of residual norms plus theta times the row norms."""

    X: Array
    Y: InitVar[Array]
    theta: float
    weights: Array
    fit_intercept: bool
    ridge: float = 0.0
    huber: float = 0.0

    def __post_init__(self, Y: Array) -> None:
        self._offset = np.zeros(Y.shape[1])
        if self.fit_intercept:
            self._offset = Y[0] + np.average(Y - Y[0], axis=0, weights=self.weights)
        # The solution lies in the span of the targets: c - 1 dimensions for c classes.
        centred = Y - self._offset
        _, sizes, axes = linalg.svd(centred, full_matrices=False, check_finite=False)
        self._axes = axes[: max(1, np.count_nonzero(sizes > 1e-14 * sizes[0]))]
        self.targets = matmul(self._axes, centred.T)

    def with_features(self, X: Array, theta: float, ridge: float = 0.0) -> Self:
        """Return the problem on other features, without preparing the targets again."""
        other = copy(self)
        other.X, other.theta, other.ridge = X, theta, ridge
        return other

    def primal(self, coef: Array, intercept: Array, residual: Array) -> Primal:
        """Evaluate the objective."""
        value = self.objective(norms(residual), norms(coef))
        return Primal(coef, intercept, residual, value)

    def objective(self, errors: Array, sizes: Array) -> float:
        """Return the objective, from the norms of the residuals and of the rows."""
        if self.huber:
            inner = np.minimum(errors, self.huber)
            errors = errors + inner * (inner / (2 * self.huber) - 1)
        penalty = (self.theta + self.ridge / 2 * sizes) * sizes
        return float((self.weights * errors).sum() + penalty.sum())

    def evaluate(self, columns: Array, point: Array, stretch: Array) -> Primal:
        """Evaluate rows for ``columns``, which ``point`` holds after its residuals.

        The residuals are worked out anew, and the intercept keeps closest to those
        of the point that have the least ``stretch``.
        """
        n_samples = len(columns)
        coef = point[:, n_samples:].copy()
        residual = self.targets - matmul(coef, columns.T)
        intercept = np.zeros(len(coef))
        if self.fit_intercept:
            offsets = residual - point[:, :n_samples]
            intercept = np.average(offsets, axis=1, weights=stretch[:n_samples] ** -2.0)
        return self.primal(coef, intercept, residual - intercept[:, None])

    def costs(self, n_features: int) -> Array:
        """Return the price of each sample's residual, and then of so many rows."""
        return np.append(self.weights, np.full(n_features, self.theta))

    def gather(self, chosen: Array) -> Array:
        """Return some columns, if there is the memory to factor them."""
        n, k = len(self.X), len(chosen)
        require_memory(
            8 * (n * k + (n + k + min(n, k)) * min(n, k)),
            f"An exact layer on {n:,} samples and {k:,} active features",
            "Raise theta, or use the default SDEJSSelector, whose layers need less.",
        )
        return self.X if k == self.X.shape[1] else self.X[:, chosen]

    def expand(self, primal: Primal, chosen: Array) -> Primal:
        """Give a point on the ``chosen`` columns a zero row for each of the others."""
        coef = np.zeros((len(primal.coef), self.X.shape[1]))
        coef[:, chosen] = primal.coef
        return primal._replace(coef=coef)

    def pull(self, dual: Array) -> Array:
        """Return the size of each column's product with a dual point."""
        if self.X.size < _CACHED_VALUES:
            return norms(matmul(dual, self.X))
        if self.X.flags.c_contiguous:
            return norms(mix_rows(dual, self.X))
        return norms(row_products(dual, self.X.T))

    def dual(self, guess: Array) -> Dual:
        """Make a guess feasible."""
        weights = self.weights
        if self.fit_intercept:
            guess = guess - np.outer(guess.sum(axis=1), weights / weights.sum())
        pull = self.pull(guess)
        excess = (norms(guess) / weights).max()
        excess = max(excess, 1 if self.ridge else pull.max() / self.theta) or 1
        point, pull = guess / excess, pull / excess
        value = dots(point, self.targets).sum()
        if self.ridge:
            value -= self.huber / 2 * (dots(point, point) / weights).sum()
            value -= np.square(np.maximum(pull - self.theta, 0)).sum() / (
                2 * self.ridge
            )
        return Dual(point, pull, float(value))

    def loss_gradient(self, residual: Array) -> Array:
        """Return the dual guess that belongs to a residual."""
        sizes = np.maximum(norms(residual), self.huber)
        return residual * (self.weights / np.where(sizes > 0, sizes, 1))

    def starting_point(self, start: L21Solution | None) -> tuple[Primal, Array]:
        """Return a primal point and a dual guess, from nothing or a near solution."""
        if start is None:
            coef = np.zeros((len(self.targets), self.X.shape[1]))
            primal = self.primal(coef, np.zeros(len(coef)), self.targets.copy())
            return primal, self.loss_gradient(self.targets)
        coef = matmul(self._axes, start.coef.T)
        intercept = self._axes @ (start.intercept - self._offset) * self.fit_intercept
        residual = self.targets - matmul(coef, self.X.T) - intercept[:, None]
        return self.primal(coef, intercept, residual), matmul(self._axes, start.dual.T)

    def solution(self, primal: Primal, dual: Dual, n_iter: int) -> L21Solution:
        """Return to the user's coordinates."""
        return L21Solution(
            coef=matmul(primal.coef.T, self._axes),
            intercept=primal.intercept @ self._axes + self._offset,
            objective=primal.value,
            gap=relative_gap(primal.value, dual.value),
            n_iter=n_iter,
            dual=matmul(dual.point.T, self._axes),
            pull=dual.pull,
        )
