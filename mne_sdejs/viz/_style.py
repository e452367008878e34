"""What all figures share."""

from collections.abc import Iterable
from functools import cache
from typing import Any, cast

import matplotlib.pyplot as plt
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from .._utils import Array

# Okabe and Ito's palette, which stays distinct with any colour vision.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
FAMILY_COLOURS = (*COLOURS, "#F0E442", "#999999")
MARKERS = "osD^vP*X"
COLOUR_MAP = "viridis"
IMPORTANCE_LABEL = "Share of what the model uses (%)"
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
_MOST_POINTS = 500
# Matplotlib's own font has no Chinese, Japanese or Korean.
_FALLBACK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")


def style(index: int) -> dict[str, Any]:
    """Return the colour and marker of a series."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
    }


def get_axes(ax: Axes | None, width: float = 6.4, height: float = 4.0) -> Axes:
    """Return the given axes, or those of a new figure."""
    if ax is None:
        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(names: Iterable[Any]) -> list[str]:
    """Return users' names so that Matplotlib does not take them for mathematics."""
    return [str(name).replace("$", r"\$") for name in names]


def draw_points(ax: Axes, x: Array, y: Array, colour: str = COLOURS[0]) -> None:
    """Draw a scatter, as an image if a vector file of it would be large."""
    many = len(x) > _MOST_POINTS
    look: dict[str, Any] = {
        "markersize": 2 if many else 4,
        "alpha": 0.3 if many else 0.7,
    }
    ax.plot(x, y, "o", color=colour, markeredgewidth=0, rasterized=many, **look)


def label_columns(ax: Axes, names: Iterable[Any]) -> None:
    """Name the places 0, 1, ... across the axes, at a slant if they are crowded."""
    labels = plain(names)
    crowded = len(labels) * max(map(len, labels)) > 36
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if crowded else {}
    ax.set_xticks(range(len(labels)), labels, **slant)


def finish(ax: Axes, show: bool) -> Figure:
    """Return the figure, after showing it if asked."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    for text in cast(list[Text], ax.findobj(Text)):
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *_installed_fallbacks()])
    if show and figure.canvas.required_interactive_framework is not None:
        plt.show()
    return figure


@cache
def _installed_fallbacks() -> list[str]:
    installed = font_manager.get_font_names()
    return [name for name in _FALLBACK_FONTS if name in installed]
