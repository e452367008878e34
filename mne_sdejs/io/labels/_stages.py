"""Know a sleep stage by its name or code."""

import re

_WORDS = r"w|wake|awake|n-?[1-4]|n?rem ?[1-4]?|s[1-4]|r|sws"
_STAGE = re.compile(
    rf"(sleep[ _-]?)?(stage[ _-]*)?({_WORDS}|-?\d|\?)( sleep)?", re.IGNORECASE
)
UNSCORED = "?"


def is_stage(text: str) -> bool:
    """Tell whether a label could be a stage: ``N2``, ``Sleep stage R`` or ``3``."""
    return bool(_STAGE.fullmatch(text))
