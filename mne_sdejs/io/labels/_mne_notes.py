"""Annotations that MNE saved as ``.txt`` or ``-annot.fif``."""

import re
from pathlib import Path

import mne
import pandas as pd

from .._recording import Recording, annotation_table
from .._text import decode
from . import _onsets
from ._clock import measurement_start


def fits(path: Path, head: str) -> bool:
    """Tell whether a file is of this format."""
    return _is_fif(path) or "# MNE-Annotations" in head


def read(path: Path, recording: Recording) -> pd.DataFrame:
    """Return the annotations, which count from the measurement's start."""
    if _is_fif(path):
        annotations = mne.read_annotations(path)
        notes, origin = annotation_table(annotations), annotations.orig_time
    else:
        notes = _onsets.read(path, recording, unit="s")
        found = re.search(r"# orig_time : ([\d :.-]+)", decode(path.read_bytes()))
        origin = found and pd.Timestamp(found[1], tz="UTC")
    date, cropped = measurement_start(recording)
    if origin and date:
        cropped += (date - origin).total_seconds()
    elif not origin:
        # A Raw's own annotations never lie in what was cropped from it. Those that
        # were made by hand count from the first sample.
        ends = notes["onset"] + notes["duration"]
        if notes["onset"].min() < cropped - 1e-3 and ends.max() <= recording.duration:
            return notes
    return notes.assign(onset=notes["onset"] - cropped)


def _is_fif(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith("annot.fif")
