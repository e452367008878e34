"""Figures of channels and bands."""

from collections.abc import Mapping
from typing import Any

import mne
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..evaluation._ranking import channel_importance, channel_shares, split_at_selector
from ..features._settings import EEG_BANDS
from ._style import COLOUR_MAP, COLOURS, IMPORTANCE_LABEL, finish, get_axes, plain

_NAMED_SENSORS = 5


def plot_importance(
    importance: pd.Series,
    n_bars: int = 20,
    *,
    ax: Axes | None = None,
    show: bool = True,
) -> Figure:
    """Draw the importance of channels, bands or families as bars.

    Parameters
    ----------
    importance : pandas.Series
        From `~mne_sdejs.channel_importance` or its like.
    n_bars : int
        How many to draw.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    top = importance.head(n_bars)
    ax = get_axes(ax, 5.5, 1 + 0.26 * len(top))
    ax.barh(range(len(top)), 100 * top, color=COLOURS[0], tick_label=plain(top.index))
    ax.set(xlabel=IMPORTANCE_LABEL, ylim=(len(top) - 0.4, -0.6))
    return finish(ax, show)


def plot_channel_bands(
    model: Any,
    n_channels: int = 24,
    *,
    bands: Mapping[str, tuple[float, float]] | None = None,
    ax: Axes | None = None,
    show: bool = True,
) -> Figure:
    """Draw importance as a map of channels by bands.

    Parameters
    ----------
    model : estimator | pandas.DataFrame
        A fitted pipeline with an extractor, or its `~mne_sdejs.ranking_table`.
    n_channels : int
        How many of the most important channels to draw.
    bands : dict | None
        As for `~mne_sdejs.band_importance`.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    bands = EEG_BANDS if bands is None else bands
    grid = channel_shares(model, bands).pivot_table(
        "importance", "channel", "band", aggfunc="sum", fill_value=0
    )
    rest = [name for name in grid if name not in bands and grid[name].any()]
    channels = channel_importance(model).index[:n_channels]
    grid = grid.reindex(index=channels, columns=[*bands, *rest], fill_value=0)
    ax = get_axes(ax, 7, max(2.6, 1.2 + 0.22 * len(grid)))
    image = ax.imshow(100 * grid, cmap=COLOUR_MAP, vmin=0, aspect="auto")
    labels = [f"{name}\n{low:g}–{high:g} Hz" for name, (low, high) in bands.items()]
    ax.set_xticks(range(grid.shape[1]), plain(labels + rest), fontsize="small")
    ax.set_yticks(range(len(grid)), plain(grid.index), fontsize="small")
    ax.figure.colorbar(image, ax=ax, label=IMPORTANCE_LABEL)
    return finish(ax, show)


def plot_topomap(
    model: Any,
    info: mne.Info | None = None,
    *,
    ax: Axes | None = None,
    show: bool = True,
) -> Figure:
    """Draw channel importance on the head, and name the best sensors.

    Parameters
    ----------
    model : estimator | pandas.DataFrame
        A fitted pipeline with an extractor, or its `~mne_sdejs.ranking_table`.
    info : mne.Info | None
        Holds the sensor positions. None takes those of the training data.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    importance = channel_importance(model)
    if info is None:
        if isinstance(model, pd.DataFrame):
            raise ValueError("A ranking table has no sensor positions. Pass info.")
        info = [s.info_ for s in split_at_selector(model)[0] if hasattr(s, "info_")][-1]
    if obstacle := obstacle_to_topomap(importance, info):
        raise ValueError(obstacle)
    info = _pick(info, importance)
    best = importance[importance > 0].index[:_NAMED_SENSORS]
    names = plain(name if name in best else "" for name in info["ch_names"])
    ax = get_axes(ax, 5, 4)
    # Importance belongs to sensors, so it is not smoothed between them.
    image, _ = mne.viz.plot_topomap(
        100 * importance[info["ch_names"]].to_numpy(),
        info,
        names=names,
        cmap="Blues",
        vlim=(0, None),
        contours=0,
        image_interp="nearest",
        res=256,
        axes=ax,
        show=False,
    )
    for text in ax.texts:
        text.set(fontsize="small", bbox={"fc": "white", "ec": "none", "pad": 1})
    ax.figure.colorbar(image, ax=ax, label=IMPORTANCE_LABEL, shrink=0.8)
    return finish(ax, show)


def obstacle_to_topomap(importance: pd.Series, info: mne.Info) -> str | None:
    """Say why these channels cannot be drawn on a head, if they cannot."""
    located = {
        channel["ch_name"]
        for channel in info["chs"]
        if np.isfinite(channel["loc"][:3]).all() and channel["loc"][:3].any()
    }
    if missing := [name for name in importance.index if name not in located]:
        return (
            f"{len(missing)} channels, such as {missing[0]!r}, have no position. Set a "
            "montage, as in epochs.set_montage('standard_1020'), or draw bars with "
            "plot_importance."
        )
    types = set(_pick(info, importance).get_channel_types())
    if len(importance) < 3 or types not in ({"eeg"}, {"csd"}, {"mag"}):
        return "A topomap needs three or more sensors, all EEG or all magnetometers."
    return None


def _pick(info: mne.Info, importance: pd.Series) -> mne.Info:
    picks = mne.pick_channels(info["ch_names"], list(importance.index), ordered=False)
    return mne.pick_info(info, picks)
