"""Tell a recording's annotations apart: breaks, lasting events and markers."""

import re
from collections.abc import Mapping, Sequence

import mne
import numpy as np
import pandas as pd

from ._recording import annotation_table

# A join has no length: an EEGLAB boundary's duration is data that is gone already.
_JOIN = re.compile(r"boundary$|new segment", re.IGNORECASE)
# MNE marks joins with "BAD boundary" and "EDGE boundary".
_BREAK = re.compile(rf"bad|edge|{_JOIN.pattern}", re.IGNORECASE)
_UNSCORED = re.compile(r"n/a|unscored|(sleep stage )?\?", re.IGNORECASE)
# TUH's and SzCORE's label for the time in which nothing happens.
BACKGROUND = "bckg"


def find_breaks(annotations: mne.Annotations) -> np.ndarray:
    """Tell which annotations mark a bad span or a join."""
    return is_break(annotation_table(annotations))


def is_break(notes: pd.DataFrame) -> np.ndarray:
    """Return `find_breaks` for a table of annotations."""
    found = {text: bool(_BREAK.match(text)) for text in set(notes["text"])}
    return np.array([found[text] for text in notes["text"]], dtype=bool)


def break_spans(notes: pd.DataFrame, sfreq: float) -> np.ndarray:
    """Return the samples of bad spans, and an empty span for each join."""
    found = is_break(notes)
    onsets, durations = (notes[key].to_numpy()[found] for key in ("onset", "duration"))
    is_join = [bool(_JOIN.match(text)) for text in notes["text"].to_numpy()[found]]
    times = np.column_stack([onsets, onsets + np.where(is_join, 0, durations)])
    # EEGLAB puts a join halfway between two samples.
    return np.floor(times * sfreq + 0.501).astype(int)


def lasting_events(
    notes: pd.DataFrame, sfreq: float, n_times: int
) -> tuple[list[str], np.ndarray]:
    """Return the descriptions and spans of events that are more than markers."""
    onsets, durations = notes["onset"].to_numpy(), notes["duration"].to_numpy()
    times = np.column_stack([onsets, onsets + durations])
    spans = np.rint(times * sfreq).clip(0, n_times).astype(int)
    # In BrainVision and GDF files, a marker lasts one sample.
    lasts = ~is_break(notes) & (durations * sfreq > 1.5) & (spans[:, 0] < spans[:, 1])
    return notes["text"][lasts].tolist(), spans[lasts]


def read_annotations(raw: mne.io.BaseRaw) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the descriptions and spans of lasting events, and the breaks' spans."""
    notes, sfreq = annotation_table(raw.annotations, raw.first_time), raw.info["sfreq"]
    breaks = break_spans(notes, sfreq).clip(0, raw.n_times)
    return *lasting_events(notes, sfreq, raw.n_times), breaks


def label_mapping(
    labels: str | Sequence[str] | Mapping[str, str] | None, descriptions: list[str]
) -> dict[str, str]:
    """Return the label of each chosen description; by default, each is its own."""
    if isinstance(labels, Mapping):
        return {str(text): str(label) for text, label in labels.items()}
    if isinstance(labels, str):
        labels = [labels]
    if labels is None:
        labels = [text for text in descriptions if not _UNSCORED.fullmatch(text)]
    return {str(text): str(text) for text in labels}


def with_background(
    label_of: Mapping[str, str], background: str | None
) -> dict[str, str]:
    """Give the background's label to the annotations that are named as background."""
    if background is None:
        return dict(label_of)
    names = [n for n in (background, BACKGROUND) if label_of.get(n, n) == n]
    return {**label_of, **dict.fromkeys(names, background)}
