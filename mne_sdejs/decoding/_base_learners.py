"""The base learners on the plain columns, and their held-out predictions."""

from collections.abc import Callable

import numpy as np

from .._utils import Array
from ._constants import (
    FOLD_LANDMARKS,
    FOLD_NARROWING,
    HEADS,
    KERNEL_RIDGE,
    LINEAR_RIDGE,
)
from ._predictor import kernel
from ._scaling import Scaling
from .patterns._fit import Task
from .patterns._ridge import solve_ridged


def fit_linear(values: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
    """Return the slopes and intercepts of a ridge regression on each of `HEADS`.

    See Hoerl and Kennard (1970).
    """
    mean, covariance, cross = _moments(values, targets, weights)
    slopes = np.zeros((len(HEADS), *cross.shape))
    for coef, head in zip(slopes, HEADS, strict=True):
        coef[:head] = solve_ridged(covariance[:head, :head], LINEAR_RIDGE, cross[:head])
    return slopes, -mean @ slopes


def fit_kernel(
    values: Array, targets: Array, weights: Array, n_landmarks: int
) -> tuple[Array, Array]:
    """Return the landmarks and coefficients of a kernel ridge regression.

    With more rows than landmarks it uses the subset of regressors (Rasmussen and
    Williams, 2006, section 8.3.1).
    """
    targets = targets - np.average(targets, axis=0, weights=weights)
    if len(values) <= n_landmarks:
        near = kernel(values, values)
        return values, solve_ridged(near, KERNEL_RIDGE / weights, targets)
    # Evenly spaced by weight, so that a rare class has its share.
    marks = (np.arange(n_landmarks) + 0.5) / n_landmarks * weights.sum()
    landmarks = values[np.unique(np.searchsorted(weights.cumsum(), marks))]
    root = np.sqrt(weights)[:, None]
    near = kernel(values, landmarks)
    near *= root
    system = near.T @ near + KERNEL_RIDGE * kernel(landmarks, landmarks)
    return landmarks, solve_ridged(system, 1e-7, near.T @ (targets * root))


def predict_folds(task: Task, pool: Callable[[int], Array], count: int) -> Array:
    """Return the held-out predictions of each linear learner, and then the kernel's.

    ``pool(fold)`` gives columns that were screened without that fold. They are also
    selected without it, since otherwise the predictions would be too good.
    """
    held_out = np.empty((len(HEADS) + 1, *task.targets.shape))
    for fold, (train, test) in enumerate(task.folds):
        values, rest = pool(fold), (task.targets[train], task.weights[train])
        values = Scaling.learn(values[train])(values)
        values = values[:, _quick_order(values[train], *rest)[:count]]
        slopes, intercepts = fit_linear(values[train], *rest)
        held_out[:-1, test] = values[test] @ slopes + intercepts[:, None]
        landmarks, heights = fit_kernel(values[train], *rest, FOLD_LANDMARKS)
        held_out[-1, test] = kernel(values[test], landmarks) @ heights
    return held_out


def _quick_order(values: Array, targets: Array, weights: Array) -> Array:
    """Rank by narrowing ridge regressions: a cheap stand-in for the stack."""
    _, covariance, cross = _moments(values.astype(np.float32), targets, weights)
    order, scores = np.arange(len(cross)), np.zeros(len(cross))
    width = len(order)
    while width > 2:
        alive = order[:width]
        coef = solve_ridged(
            covariance[alive][:, alive], np.sqrt(width / 25), cross[alive]
        )
        scores[alive] = scores[alive] / 2 + np.linalg.norm(coef, axis=1)
        order[:width] = alive[np.argsort(-scores[alive], kind="stable")]
        width = int(width * FOLD_NARROWING)
    return order


def _moments(values: Array, targets: Array, weights: Array) -> tuple[Array, ...]:
    shares = (weights / weights.sum()).astype(values.dtype)
    mean, root = shares @ values, np.sqrt(shares)[:, None]
    centred = (values - mean) * root
    return mean, centred.T @ centred, centred.T @ (targets * root).astype(values.dtype)
