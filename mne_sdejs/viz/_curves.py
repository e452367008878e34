"""ROC and calibration curves."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import auc, roc_curve

from ._style import COLOURS, finish, get_axes, plain, style

_FEWEST_IN_A_BIN, _MOST_BINS = 8, 10


def plot_roc(
    predictions: pd.DataFrame, *, ax: Axes | None = None, show: bool = True
) -> Figure:
    """Draw the ROC curve of each class against the others. Two classes share one.

    Parameters
    ----------
    predictions : pandas.DataFrame
        The ``predictions`` or ``subject_predictions`` of a study or an evaluation.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    is_class, probabilities = _classes(predictions)
    ax = _unit_square(ax, "1 − specificity", "Sensitivity")
    for index, name in enumerate(_drawn(is_class)):
        false, true, _ = roc_curve(is_class[name], probabilities[name])
        (label,) = plain([f"{name} (AUC {auc(false, true):.2f})"])
        ax.plot(false, true, color=COLOURS[index], label=label)
    ax.legend(loc="lower right", frameon=False, fontsize="small")
    return finish(ax, show)


def plot_calibration(
    predictions: pd.DataFrame, *, ax: Axes | None = None, show: bool = True
) -> Figure:
    """Draw how often each class is true, against its predicted probability.

    A model's probabilities assume that all classes are equally common. They are first
    weighted by the shares that the classes have in ``predictions``.

    Parameters
    ----------
    predictions : pandas.DataFrame
        As for `plot_roc`.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    is_class, probabilities = _classes(predictions)
    weighted = probabilities.clip(lower=1e-12) * is_class.mean()
    weighted = weighted.div(weighted.sum(axis=1), axis=0)
    n_bins = int(np.clip(len(predictions) // _FEWEST_IN_A_BIN, 2, _MOST_BINS))
    ax = _unit_square(ax, "Predicted probability", "Observed share")
    for index, name in enumerate(_drawn(is_class)):
        observed, predicted = calibration_curve(
            is_class[name], weighted[name], n_bins=n_bins, strategy="quantile"
        )
        ax.plot(predicted, observed, **style(index), label=plain([name])[0])
    ax.legend(loc="upper left", frameon=False, fontsize="small")
    return finish(ax, show)


def _classes(predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return, for each class that occurs, where it is true and its probabilities."""
    is_class = pd.get_dummies(predictions["true"])
    names = [f"probability_{name}" for name in is_class]
    if len(names) < 2 or not set(names) <= set(predictions):
        raise ValueError("A curve needs two classes or more, with their probabilities.")
    return is_class, predictions[names].set_axis(is_class.columns, axis=1)


def _drawn(is_class: pd.DataFrame) -> pd.Index:
    """Return the second of two classes, or as many as there are colours."""
    names = is_class.columns
    return names[1:] if len(names) == 2 else names[: len(COLOURS)]


def _unit_square(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = get_axes(ax, 3.8, 3.8)
    ax.plot([0, 1], [0, 1], color="grey", linestyle="--", linewidth=0.8)
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return ax
