"""Held-out predictions beside the truth."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._style import draw_points, finish, get_axes, label_columns, plain

_MOST_CLASSES_COUNTED = 10


def plot_predictions(
    predictions: pd.DataFrame, *, ax: Axes | None = None, show: bool = True
) -> Figure:
    """Draw the confusion of classes, or predicted against true values.

    Parameters
    ----------
    predictions : pandas.DataFrame
        ``study.predictions``, of which the first ``repeat`` is drawn.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    if "repeat" in predictions:
        predictions = predictions[predictions["repeat"] == predictions["repeat"].min()]
    true = predictions["true"].to_numpy()
    predicted = predictions["predicted"].to_numpy()
    ax = get_axes(ax, 4.8, 3.8)
    if f"probability_{true[0]}" in predictions:
        _draw_confusion(ax, true, predicted)
    else:
        draw_points(ax, true, predicted)
        ax.axline((true.mean(),) * 2, slope=1, color="grey", linestyle="--")
        ax.set(xlabel="True", ylabel="Predicted")
    return finish(ax, show)


def _draw_confusion(ax: Axes, true: np.ndarray, predicted: np.ndarray) -> None:
    classes = np.union1d(true, predicted)
    counts = pd.crosstab(true, predicted).reindex(columns=classes, fill_value=0)
    shares = 100 * counts.div(counts.sum(axis=1), axis=0).to_numpy()
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=100, interpolation="none")
    if len(classes) <= _MOST_CLASSES_COUNTED:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 55 else "black"
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    label_columns(ax, classes)
    ax.set_yticks(range(len(counts)), plain(counts.index))
    ax.set(xlabel="Predicted", ylabel="True")
    ax.figure.colorbar(image, ax=ax, label="Share of the true class (%)", shrink=0.8)
