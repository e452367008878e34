"""The figure of detections along recordings."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..events import Detections
from ._style import BESIDE, COLOURS, finish, get_axes, plain

MOST_RECORDINGS = 12


def plot_detections(
    detections: Detections,
    names: Mapping[Any, str] | None = None,
    *,
    ax: Axes | None = None,
    show: bool = True,
) -> Figure:
    """Draw true and found events along the first twelve recordings that have any.

    Parameters
    ----------
    detections : Detections
        Those of a `~mne_sdejs.Study`, or from `~mne_sdejs.score_detections`.
    names : dict | None
        A name for each ``source``.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    lanes = {"True": detections.truth, "Found": detections.found}
    sources = sorted(set(pd.concat(lanes)["source"]))[:MOST_RECORDINGS]
    ax = get_axes(ax, 9, 1.3 + 0.45 * len(sources))
    for lane, (label, events) in enumerate(lanes.items()):
        for row, source in enumerate(sources):
            spans = events.loc[events["source"] == source, ["onset", "duration"]] / 60
            # The edge keeps an event of seconds visible among hours.
            ax.broken_barh(
                spans.to_numpy().tolist(),
                (row - 0.35 + 0.37 * lane, 0.33),
                color=COLOURS[lane],
                linewidth=0.8,
                label=None if row else label,
            )
    ax.set_yticks(range(len(sources)), plain((names or {}).get(s, s) for s in sources))
    ax.set(xlabel="Time (minutes)", xlim=(0, None), ylim=(len(sources) - 0.5, -0.5))
    ax.legend(frameon=False, **BESIDE)
    return finish(ax, show)
