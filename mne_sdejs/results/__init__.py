"""What a study found, as numbers and in words."""

from ._results import Results

__all__ = ["Results"]
