"""Figures of held-out scores."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._style import COLOUR_MAP, finish, get_axes, plain, style


def plot_accuracy(
    summary: pd.DataFrame,
    *,
    classifier: str | None = None,
    metric: str = "balanced_accuracy",
    chance: float | None = None,
    ax: Axes | None = None,
    show: bool = True,
) -> Figure:
    """Draw each selector's score against k, with its 95% interval.

    Parameters
    ----------
    summary : pandas.DataFrame
        From `~mne_sdejs.compare_selectors`.
    classifier : str | None
        Whose scores to draw. None takes the first.
    metric : str
        ``"balanced_accuracy"`` or ``"accuracy"``, or either with ``"_difference"``.
    chance : float | None
        A level, from 0 to 1, to mark as chance.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    names = list(summary["classifier"].unique())
    classifier = names[0] if classifier is None else classifier
    if classifier not in names:
        raise ValueError(f"classifier must be one of {names}, got {classifier!r}.")
    if f"{metric}_low" not in summary:
        raise ValueError(f"The summary has no metric {metric!r} with an interval.")
    ax = get_axes(ax)
    rows = summary[summary["classifier"] == classifier]
    for index, (_, curve) in enumerate(rows.groupby("selector", sort=False)):
        low, high = (100 * curve[f"{metric}_{end}"] for end in ("low", "high"))
        colour = style(index)["color"]
        ax.fill_between(curve["k"], low, high, color=colour, alpha=0.12, linewidth=0)
    if chance is not None:
        ax.axhline(100 * chance, color="grey", linestyle="--")
        across = ax.get_yaxis_transform()
        ax.text(
            0.01, 100 * chance, "chance", color="grey", va="bottom", transform=across
        )
    _draw_curves(ax, rows.assign(value=100 * rows[metric]))
    ax.set_ylabel(f"{metric.replace('_', ' ').capitalize()} (%)")
    ax.set_title(plain([classifier])[0])
    return finish(ax, show)


def plot_stability(
    summary: pd.DataFrame, *, ax: Axes | None = None, show: bool = True
) -> Figure:
    """Draw how alike each selector's top k features are between splits.

    Parameters
    ----------
    summary, ax, show
        As for `plot_accuracy`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    ax = get_axes(ax)
    rows = summary.drop_duplicates(["selector", "k"])
    _draw_curves(ax, rows.assign(value=rows["stability"]))
    ax.set_ylabel("Stability (0 is random, 1 is identical)")
    ax.set_ylim(min(0, rows["stability"].min()) - 0.02, 1.02)
    return finish(ax, show)


def plot_sensitivity(
    scores: pd.DataFrame, *, ax: Axes | None = None, show: bool = True
) -> Figure:
    """Draw mean accuracy as a map of theta by the number of layers.

    Parameters
    ----------
    scores : pandas.DataFrame
        Sensitivity rows of `~mne_sdejs.evaluation.protocol.read_results`.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    grid = 100 * scores.pivot_table("accuracy", "theta", "n_layers")
    ax = get_axes(ax)
    image = ax.imshow(grid, cmap=COLOUR_MAP, aspect="auto", origin="lower")
    ax.set_xticks(range(grid.shape[1]), [f"{count:g}" for count in grid.columns])
    ax.set_yticks(range(len(grid)), [f"{theta:g}" for theta in grid.index])
    ax.set(xlabel="Layers", ylabel="θ")
    ax.figure.colorbar(image, ax=ax, label="Accuracy (%)")
    return finish(ax, show)


def _draw_curves(ax: Axes, rows: pd.DataFrame) -> None:
    curves = rows.groupby("selector", sort=False)
    lines = [
        ax.plot(curve["k"], curve["value"], markersize=4, **style(index))[0]
        for index, (_, curve) in enumerate(curves)
    ]
    if len(lines) > 1:
        ax.legend(
            lines, plain(rows["selector"].unique()), frameon=False, fontsize="small"
        )
    ax.set_xlabel("Number of features")
