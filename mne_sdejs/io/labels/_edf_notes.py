"""An EDF+ file that holds only annotations, such as Sleep-EDF's hypnograms."""

from pathlib import Path

import pandas as pd

from .._recording import Recording
from ..formats import _edf
from ._clock import DAY, clock_seconds, start_by_the_clock
from ._names import is_named_as_labels


def fits(path: Path, head: str) -> bool:
    """Tell whether a file is of this format."""
    if path.suffix.lower() not in _edf.SUFFIXES:
        return False
    try:
        return not _edf.Header.read(path).signals
    except (OSError, ValueError):
        return is_named_as_labels(path)


def read(path: Path, recording: Recording) -> pd.DataFrame:
    """Return the annotations, moved by as much as they start after the recording."""
    header = _edf.Header.read(path)
    notes = _edf.decode_texts(header.read_notes()[0])
    started = start_by_the_clock(recording)
    if started is None or not (own := clock_seconds(header.start_time)):
        return notes
    delay = (own - started + DAY / 2) % DAY - DAY / 2
    return notes.assign(onset=notes["onset"] + delay)
