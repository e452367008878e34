from . import datasets, viz
from .cohort import Account, extract_cohort
from .decoding import SDEJSClassifier, SDEJSRegressor
from .design import Design, group_correlated_epochs
from .effects import find_effects, summarize_effects
from .evaluation import (
    Score,
    compare_selectors,
    selection_frequency,
    stability_index,
    summarize_comparison,
)
from .events import (
    Detections,
    EventRules,
    EventScore,
    EventSettings,
    annotate,
    find_events,
    score_detections,
    score_events,
    tune_events,
)
from .features import FeatureExtractor, list_features
from .inspection import (
    band_importance,
    channel_importance,
    family_importance,
    ranking_table,
    selection_map,
)
from .io import read_label_table
from .model import Model, read_model
from .prepare import Recipe, make_labeled_epochs
from .selection import (
    ChannelSelector,
    EJSSelector,
    MRMRSelector,
    ReliefFSelector,
    SDEJSSelector,
    SDEJSSelectorCV,
    SVMRFESelector,
    solve_l21,
)
from .solver import L21Solution
from .study import Study, make_report, run_study
from .table import FeatureTable

__all__ = [
    "Account",
    "ChannelSelector",
    "Design",
    "Detections",
    "EJSSelector",
    "EventRules",
    "EventScore",
    "EventSettings",
    "FeatureExtractor",
    "FeatureTable",
    "L21Solution",
    "MRMRSelector",
    "Model",
    "Recipe",
    "ReliefFSelector",
    "SDEJSClassifier",
    "SDEJSRegressor",
    "SDEJSSelector",
    "SDEJSSelectorCV",
    "SVMRFESelector",
    "Score",
    "Study",
    "annotate",
    "band_importance",
    "channel_importance",
    "compare_selectors",
    "datasets",
    "extract_cohort",
    "family_importance",
    "find_effects",
    "find_events",
    "group_correlated_epochs",
    "list_features",
    "make_labeled_epochs",
    "make_report",
    "ranking_table",
    "read_label_table",
    "read_model",
    "run_study",
    "score_detections",
    "score_events",
    "selection_frequency",
    "selection_map",
    "solve_l21",
    "stability_index",
    "summarize_comparison",
    "summarize_effects",
    "tune_events",
    "viz",
]
