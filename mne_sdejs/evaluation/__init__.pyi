from ._compare import compare_selectors, selection_frequency
from ._predictions import (
    HeldOut,
    metrics_for,
    permutation_p,
    predict_from_covariates,
    predict_held_out,
)
from ._scores import Score
from ._summary import stability_index, summarize_comparison

__all__ = [
    "HeldOut",
    "Score",
    "compare_selectors",
    "metrics_for",
    "permutation_p",
    "predict_from_covariates",
    "predict_held_out",
    "selection_frequency",
    "stability_index",
    "summarize_comparison",
]
