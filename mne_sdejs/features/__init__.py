"""Named features of epoched signals."""

from ._catalogue import list_features
from ._cohort import extract_cohort
from ._extractor import FeatureExtractor
from ._table import FeatureTable

__all__ = ["FeatureExtractor", "FeatureTable", "extract_cohort", "list_features"]
