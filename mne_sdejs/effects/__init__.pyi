from ._find import effects_of, find_effects
from ._findings import (
    described_tests,
    direction,
    effect_symbol,
    leading_effect,
    summarize_effects,
)
from ._meanings import meaning
from ._measures import AMPLITUDE, BAND_POWER, SPECTRUM, band_of, measures

__all__ = [
    "AMPLITUDE",
    "BAND_POWER",
    "SPECTRUM",
    "band_of",
    "described_tests",
    "direction",
    "effect_symbol",
    "effects_of",
    "find_effects",
    "leading_effect",
    "meaning",
    "measures",
    "summarize_effects",
]
