"""The hypnograms and event lists of the DREAMS databases (Devuyst et al., 2011)."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from .._recording import Recording
from .._text import decode
from ._stages import UNSCORED

# "[Hypnogram]", or an expert, an event and a channel: "[vis1_Spindles/C3-A1]".
_TITLE = re.compile(r"\s*\[(?:(Hypnogram\w*)|(?:vis\d*_)?([^]/]+)/[^]]*)\]\s*")
_STAGES = {5: "W", 4: "REM", 3: "N1", 2: "N2", 1: "N3"}
_STAGE_SECONDS = 5.0


def fits(path: Path, head: str) -> bool:
    """Tell whether a file is of this format. The signals have a title too."""
    title = _TITLE.match(head)
    first_row = title and head[title.end() :].partition("\n")[0]
    return bool(title and (title[1] or len(str(first_row).split()) != 1))


def read(path: Path, recording: Recording) -> pd.DataFrame:
    """Return a stage for every 5 s, or the events."""
    title, numbers = _parse(path)
    if not title[1]:
        onsets, durations = numbers.reshape(-1, 2).T
        # A program's detections are not to be mixed with the experts'.
        kind = "automatic " * path.name.startswith("Automatic") + title[2]
        return pd.DataFrame({"onset": onsets, "duration": durations, "text": kind})
    seconds = len(numbers) * _STAGE_SECONDS
    if abs(seconds / recording.duration - 1) > 0.1:
        raise ValueError(
            f"its stages last {seconds:g} s, but the recording {recording.duration:g} "
            "s. Check the sampling rate, or give no --sfreq"
        )
    # By the older rules, 0 is stage 4. By the AASM's, it is unknown.
    names = _STAGES if "AASM" in title[1] + path.name else _STAGES | {0: "N3"}
    texts = [names.get(code, UNSCORED) for code in numbers]
    onsets = _STAGE_SECONDS * np.arange(len(texts))
    return pd.DataFrame({"onset": onsets, "duration": _STAGE_SECONDS, "text": texts})


def stated_duration(path: Path) -> float | None:
    """Return how long a hypnogram lasts, which is as long as its recording."""
    title, numbers = _parse(path)
    return len(numbers) * _STAGE_SECONDS if title[1] else None


def _parse(path: Path) -> tuple[re.Match[str], np.ndarray]:
    text = decode(path.read_bytes())
    title = _TITLE.match(text)
    assert title
    return title, np.array(text[title.end() :].split(), float)
