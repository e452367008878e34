"""The HTML page of a study, and its figures."""

from ._external import render_evaluation
from ._figures import FIGURE_NAMES, figures
from ._page import render

__all__ = ["FIGURE_NAMES", "figures", "render", "render_evaluation"]
