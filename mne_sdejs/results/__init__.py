"""What a study found, as numbers and in words."""

from ._results import Results
from ._words import cautions, rival_explanations, verdict

__all__ = ["Results", "cautions", "rival_explanations", "verdict"]
