from ._bank import Bank, Measured
from ._catalogue import FAMILIES, list_features
from ._extractor import FeatureExtractor
from ._names import Description
from ._settings import EEG_BANDS, holds_mains, mains_frequencies
from ._source import AnonymousEstimator
from ._undefined import fill_undefined, goes_with_target, typical_values, warn_of_faults
from .families.spatial import covariance_bands, tone_frequencies

__all__ = [
    "EEG_BANDS",
    "FAMILIES",
    "AnonymousEstimator",
    "Bank",
    "Description",
    "FeatureExtractor",
    "Measured",
    "covariance_bands",
    "fill_undefined",
    "goes_with_target",
    "holds_mains",
    "list_features",
    "mains_frequencies",
    "tone_frequencies",
    "typical_values",
    "warn_of_faults",
]
