from . import datasets, viz
from .continuous import annotate, make_labeled_epochs
from .evaluation import (
    ChannelSelector,
    band_importance,
    channel_importance,
    compare_selectors,
    family_importance,
    ranking_table,
    selection_frequency,
    selection_map,
    stability_index,
    summarize_comparison,
)
from .features import FeatureExtractor, FeatureTable, extract_cohort, list_features
from .grouping import group_correlated_epochs
from .label_table import read_label_table
from .selection import (
    EJSSelector,
    MRMRSelector,
    ReliefFSelector,
    SDEJSSelector,
    SDEJSSelectorCV,
    SVMRFESelector,
    solve_l21,
)
from .solver import L21Solution
from .viz import make_report

__all__ = [
    "ChannelSelector",
    "EJSSelector",
    "FeatureExtractor",
    "FeatureTable",
    "L21Solution",
    "MRMRSelector",
    "ReliefFSelector",
    "SDEJSSelector",
    "SDEJSSelectorCV",
    "SVMRFESelector",
    "annotate",
    "band_importance",
    "channel_importance",
    "compare_selectors",
    "datasets",
    "extract_cohort",
    "family_importance",
    "group_correlated_epochs",
    "list_features",
    "make_labeled_epochs",
    "make_report",
    "ranking_table",
    "read_label_table",
    "selection_frequency",
    "selection_map",
    "solve_l21",
    "stability_index",
    "summarize_comparison",
    "viz",
]
