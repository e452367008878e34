"""The XML of the National Sleep Research Resource, and Compumedics' form of it."""

from pathlib import Path

import numpy as np
import pandas as pd

from .._recording import Recording
from ._stages import UNSCORED

_CODES = {"0": "Wake", "5": "REM sleep"} | {n: f"Stage {n} sleep" for n in "1234"}


def fits(path: Path, head: str) -> bool:
    """Tell whether a file is of this format."""
    return "<PSGAnnotation" in head or "<CMPStudyConfig" in head


def read(path: Path, recording: Recording) -> pd.DataFrame:
    """Return the stages, and the events that lie among them."""
    from defusedxml import ElementTree

    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise ValueError(f"its XML is damaged: {error}") from error
    rows = []
    for event in root.iter("ScoredEvent"):
        # A concept is a name and a code, as in "Stage 2 sleep|2".
        concept = event.findtext("EventConcept") or event.findtext("Name") or "n/a"
        text = concept.partition("|")[0].strip()
        # This one spans the night, and is no class.
        is_start = text == "Recording Start Time"
        duration = 0.0 if is_start else float(event.findtext("Duration") or 0)
        rows.append((float(event.findtext("Start") or np.nan), duration, text))
    length = float(root.findtext("EpochLength") or 30)
    for number, stage in enumerate(root.iter("SleepStage")):
        rows.append((number * length, length, _CODES.get(stage.text, UNSCORED)))
    return pd.DataFrame(rows, columns=["onset", "duration", "text"])
