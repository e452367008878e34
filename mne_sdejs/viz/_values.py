"""The values behind an effect, with one line or point for each independent unit."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from .._utils import Array
from ..effects import (
    AMPLITUDE,
    BAND_POWER,
    SPECTRUM,
    in_units,
    measures,
    thirds,
    unit_values,
)
from ..table import FeatureTable
from ._style import draw_points, finish, get_axes, label_columns, plain, style

# More lines than this only hide each other.
_MOST_LINES = 100


def plot_spectra(
    table: FeatureTable,
    channel: str | None = None,
    *,
    ax: Axes | None = None,
    show: bool = True,
) -> Figure:
    """Draw a channel's spectrum in each class, with a thin line for each unit.

    A continuous target is cut into thirds.

    Parameters
    ----------
    table : FeatureTable
        Such as ``study.table``. Its design gives the classes and the units.
    channel : str | None
        None takes the first.
    ax, show
        As for `plot_ranking`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    columns = _columns(table, SPECTRUM, channel)
    hertz = (columns["fmin"] + columns["fmax"]).to_numpy() / 2
    ax = _draw_curves(table, columns, hertz, ax)
    ax.set_xlabel("Frequency (Hz)")
    return finish(ax, show)


def plot_time_courses(
    table: FeatureTable,
    channel: str | None = None,
    *,
    ax: Axes | None = None,
    show: bool = True,
) -> Figure:
    """Draw a channel's amplitude over time in each class, in its shortest windows.

    Parameters
    ----------
    table, channel, ax, show
        As for `plot_spectra`.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    columns = _columns(table, AMPLITUDE, channel)
    lengths = (columns["tmax"] - columns["tmin"]).round(6)
    columns = columns[lengths == lengths.min()]
    times = 500 * (columns["tmin"] + columns["tmax"]).to_numpy()
    ax = _draw_curves(table, columns, times, ax)
    ax.axhline(0, color="grey", linewidth=0.8)
    ax.set_xlabel("Time (ms)")
    return finish(ax, show)


def plot_feature(
    table: FeatureTable, name: str, *, ax: Axes | None = None, show: bool = True
) -> Figure:
    """Draw one feature against the target, with a point for each unit.

    Lines join a unit's points, and bars are the classes' means. With a continuous
    target, a unit has a point for each of its values.

    Parameters
    ----------
    table, ax, show
        As for `plot_spectra`.
    name : str
        The feature, as in ``effects["name"]``.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    if len(position := np.flatnonzero(table.columns["name"] == name)):
        values = _by_unit(table, position, cut=False)[0]
        values, label = _in_units(table, table.columns.iloc[position], values)
    else:
        # Pooled features and standard measures are not columns of the table.
        name, unit, values = next(unit_values(table, [name], cut=False))
        values = values.groupby(level=[0, -1], observed=True).mean()
        values, label = values.rename_axis(["target", "unit"]), unit or "Value"
    sides, ax = values.index.get_level_values("target"), get_axes(ax, 4, 3.4)
    if table.design.continuous:
        draw_points(ax, sides.to_numpy(), values.to_numpy())
        ax.set_xlabel(plain([table.design.target])[0])
    else:
        _draw_classes(ax, values)
    ax.set_title(plain([name])[0], fontsize="medium", wrap=True)
    ax.set_ylabel(label)
    return finish(ax, show)


def _columns(table: FeatureTable, measure: str, channel: str | None) -> pd.DataFrame:
    columns = table.columns[measures(table.columns) == measure]
    if columns.empty:
        raise ValueError(f"The table holds no feature of the {measure}.")
    channels = list(columns["channel"].unique())
    channel = channels[0] if channel is None else channel
    if channel not in channels:
        raise ValueError(f"channel must be one of {channels}, got {channel!r}.")
    return columns[columns["channel"] == channel]


def _in_units(
    table: FeatureTable, columns: pd.DataFrame, values: Any
) -> tuple[Any, str]:
    """Return one channel's values of one measure in the usual unit, and their label."""
    values, unit = in_units(table, columns.iloc[0], values)
    what = {AMPLITUDE: "Amplitude", BAND_POWER: "Power", SPECTRUM: "Power"}
    label = what.get(measures(columns)[0], "Value")
    return values, f"{label} ({unit})" if unit else label


def _by_unit(table: FeatureTable, columns: Array, cut: bool = True) -> pd.DataFrame:
    """Average some columns over the epochs that share their target and unit."""
    design, values = table.design, table.X[:, columns]
    if table.undefined is not None:
        values = np.where(table.undefined[:, columns], np.nan, values)
    target = design.y
    if design.continuous and cut:
        target = thirds(pd.Series(target)).cat.rename_categories(
            lambda name: f"{design.target} {name}"
        )
    keys = [
        pd.Series(target, name="target"),
        pd.Series(design.independent, name="unit"),
    ]
    return pd.DataFrame(values).groupby(keys, observed=True).mean()


def _draw_curves(
    table: FeatureTable, columns: pd.DataFrame, x: Array, ax: Axes | None
) -> Axes:
    curves, label = _in_units(table, columns, _by_unit(table, columns.index))
    ax, means, names = get_axes(ax, 6, 3.4), [], []
    classes = curves.groupby("target", observed=True)
    for index, (name, units) in enumerate(classes):
        colour = style(index)["color"]
        if len(curves) <= 2 * _MOST_LINES:
            lines = [np.column_stack([x, line]) for line in units.to_numpy()]
            look = {"linewidth": 0.5, "alpha": 0.25}
            ax.add_collection(LineCollection(lines, color=colour, **look))
        else:
            quartiles = units.quantile([0.25, 0.75]).to_numpy()
            ax.fill_between(x, *quartiles, color=colour, alpha=0.15, linewidth=0)
        means += ax.plot(x, units.mean(), color=colour, linewidth=2, zorder=3)
        names.append(name)
    ax.legend(means, plain(names), frameon=False, fontsize="small", loc="upper right")
    ax.set_title(plain(columns["channel"][:1])[0], fontsize="medium")
    ax.set_ylabel(label)
    ax.margins(x=0)
    return ax


def _draw_classes(ax: Axes, values: pd.Series) -> None:
    grid = values.unstack("target")
    jitter = np.random.default_rng(0).uniform(-0.15, 0.15, len(grid))
    across = np.arange(grid.shape[1]) + jitter[:, None]
    if len(grid) <= _MOST_LINES:
        lines = np.stack([across, grid.to_numpy()], axis=2)
        ax.add_collection(LineCollection(list(lines), color="0.75", linewidth=0.5))
    for index, name in enumerate(grid):
        has = grid[name].notna().to_numpy()
        draw_points(ax, across[has, index], grid[name][has], style(index)["color"])
    places = np.arange(grid.shape[1])
    ax.hlines(grid.mean(), places - 0.25, places + 0.25, color="black", zorder=3)
    label_columns(ax, grid.columns)
    ax.set_xlim(-0.5, len(places) - 0.5)
