from ._filter import FLAT_SHARE
from ._fit import BAND_TOLERANCE, offset_in
from ._plan import make_grid, plan_events, plan_markers, plan_whole
from ._preparation import Preparation
from ._recipe import Channel, Recipe, Windows
from ._windows import (
    WINDOW_COLUMNS,
    Grid,
    count_samples,
    lazy_epochs,
    make_labeled_epochs,
    window_samples,
)

__all__ = [
    "BAND_TOLERANCE",
    "FLAT_SHARE",
    "WINDOW_COLUMNS",
    "Channel",
    "Grid",
    "Preparation",
    "Recipe",
    "Windows",
    "count_samples",
    "lazy_epochs",
    "make_grid",
    "make_labeled_epochs",
    "offset_in",
    "plan_events",
    "plan_markers",
    "plan_whole",
    "window_samples",
]
