from ._bank import Bank, Measured
from ._catalogue import FAMILIES, list_features
from ._extractor import FeatureExtractor
from ._learnt import SpatialColumns
from ._patterns import Task
from ._ridge import solve_ridged
from ._settings import EEG_BANDS, holds_mains, mains_frequencies
from ._source import AnonymousEstimator
from ._spatial import RHYTHM_BAND, Candidates, SpatialLearner, describe_candidates
from ._undefined import (
    fill_undefined,
    goes_with_target,
    typical_values,
    warn_of_faults,
)

__all__ = [
    "EEG_BANDS",
    "FAMILIES",
    "RHYTHM_BAND",
    "AnonymousEstimator",
    "Bank",
    "Candidates",
    "FeatureExtractor",
    "Measured",
    "SpatialColumns",
    "SpatialLearner",
    "Task",
    "describe_candidates",
    "fill_undefined",
    "goes_with_target",
    "holds_mains",
    "list_features",
    "mains_frequencies",
    "solve_ridged",
    "typical_values",
    "warn_of_faults",
]
