"""Figures of rankings and comparisons, and the report that holds them."""

from ._comparison import plot_accuracy, plot_sensitivity, plot_stability
from ._features import plot_distributions, plot_layers, plot_ranking
from ._importance import plot_channel_bands, plot_importance, plot_topomap
from ._report import make_report

__all__ = [
    "make_report",
    "plot_accuracy",
    "plot_channel_bands",
    "plot_distributions",
    "plot_importance",
    "plot_layers",
    "plot_ranking",
    "plot_sensitivity",
    "plot_stability",
    "plot_topomap",
]
