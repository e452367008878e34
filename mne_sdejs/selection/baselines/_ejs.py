"""The single-layer baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._utils import Array, check_number
from ...solver import Problem, matmul
from .._base import RankingSelector
from .._layer import solve_layer
from .._sdejs import SDEJSSelector
from .._target import Target

# Telling the thetas apart needs only rough predictions.
_TUNING_TOL = 1e-2


@dataclass(repr=False, eq=False, kw_only=True)
class EJSSelector(RankingSelector):
    """Rank features with one exact jointly sparse regression (Nie et al., 2010).

    Parameters
    ----------
    n_features_to_select, class_weight, target
        As for `SDEJSSelector`.
    theta : "auto" | float | list of float
        The price of a feature. "auto" is a fifth of the value at which nothing
        would be kept. From a list, five-fold cross-validation takes the value
        whose regression predicts best.
    tol : float
        The relative duality gap to solve to.

    Attributes
    ----------
    ranking_, scores_, support_ : ndarray, shape (n_features,)
        As for `SDEJSSelector`. The scores are the row norms.
    theta_ : "auto" | float
        The value that was used.
    """

    theta: float | str | Sequence[float] = "auto"
    class_weight: str | None = "balanced"
    tol: float = 1e-4
    target: str = "auto"

    def _rank(self, columns: Array, target: Target) -> tuple[Array, Array]:
        self.theta_ = self._tune(columns, target) if np.ndim(self.theta) else self.theta
        layer = SDEJSSelector.published(
            theta=self.theta_,
            theta_ratio=0.2,
            n_layers=1,
            class_weight=self.class_weight,
            tol=self.tol,
        )
        stack = layer._make_stack(columns, target)
        (order,) = stack.run()
        return order, stack.scores

    def _tune(self, columns: Array, target: Target) -> float:
        thetas = np.sort(np.asarray(self.theta, dtype=float))[::-1]
        for theta in thetas:
            check_number(theta, "theta")
        weights, errors = target.weights(self.class_weight), np.zeros(len(thetas))
        for train, test in target.tuning_splits():
            X, Y, solution = columns[:, train].T, target.values[train], None
            for index, theta in enumerate(thetas):
                problem = Problem(X, Y, theta, weights[train], True)
                solution = solve_layer(problem, _TUNING_TOL, 500, solution)
                outputs = matmul(solution.coef.T, columns[:, test]).T
                outputs += solution.intercept
                predicted = outputs[:, 0] if target.continuous else outputs.argmax(1)
                errors[index] += target.error(predicted, test, weights)
        return float(thetas[errors.round(9).argmin()])
