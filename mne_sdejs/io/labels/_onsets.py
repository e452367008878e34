"""Read labels that are kept apart from their recording: hypnograms and event tables."""

import re
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from .._annotations import is_break
from .._recording import Recording, annotation_table
from .._text import (
    WORKBOOKS,
    NoHeaderError,
    as_numbers,
    heading_key,
    read_cells,
    spelt_alike,
)
from ..formats import _edf

_TABLES = (".tsv", ".csv", ".txt", *WORKBOOKS)
_ONSETS = ("onset", "start", "starttime", "onsettime", "begin", "seizurestart")
_ENDS = ("end", "stop", "offset", "endtime", "stoptime", "seizureend")
_TEXTS = (
    *("label", "trialtype", "eventtype", "description", "stage", "sleepstage"),
    *("annotation", "event", "type", "condition", "value"),
)
_UNNAMED = "event"
_WANTED = "the column 'onset' or 'start'"


def holds_labels(path: Path) -> bool:
    """Tell a file of annotations from a recording."""
    if path.suffix.lower() in _edf.SUFFIXES:
        try:
            return not _edf.Header.read(path).signals
        except (OSError, ValueError):
            return False  # It is named with its fault when it is read as a recording.
    if path.suffix.lower() in _TABLES:
        try:
            _read_table(path)
        except (OSError, ValueError) as error:
            # A fault below the header is reported with the recording that it labels.
            return not isinstance(error, OSError | NoHeaderError)
        return True
    return path.name.lower().endswith("annot.fif")


def pair_labels(labels: Path, recordings: list[Path]) -> Path:
    """Return the recording whose name starts most like that of a label file."""

    def likeness(path: Path) -> tuple[int, int]:
        n_letters = _n_shared(path.name.casefold(), labels.name.casefold())
        n_folders = _n_shared(path.parts, labels.parts)
        # One shared letter is chance; the same folder is not.
        return (n_letters if n_letters > 1 else 0), n_folders

    def numbers_agree(path: Path) -> bool:
        """Tell s1 from s10 and from s2."""
        own, other = (re.findall(r"\d+", each.stem) for each in (path, labels))
        return not own or not other or int(own[0]) == int(other[0])

    ranked = sorted(filter(numbers_agree, recordings), key=likeness, reverse=True)
    if not ranked or (len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1])):
        raise ValueError(
            f"Cannot use {labels}: it holds no signals, and its name does not tell "
            "which recording it would label. Name it like that recording, or list both "
            "in a --table with the columns 'file' and 'annotations'."
        )
    return ranked[0]


def has_onsets(table: pd.DataFrame) -> bool:
    """Tell whether the rows of a label table are spans of time."""
    return bool(_heading(table, _ONSETS) and _heading(table, ("duration", *_ENDS)))


def split_onsets(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table's rows as annotations, and its other columns."""
    names = [_heading(table, keys) for keys in (_ONSETS, ("duration",), _ENDS, _TEXTS)]
    onset, duration, end, text = names
    onsets = _seconds(table[onset])
    durations = np.zeros(len(table))
    if duration or end:
        durations = _seconds(table[duration or end]) - (0 if duration else onsets)
    if (durations < 0).any():
        raise ValueError(
            f"the event at {onsets[durations < 0][0]:g} s ends before then"
        )
    texts = _UNNAMED
    if text:
        texts = _as_text(table[text]).replace("", "n/a")
    notes = {"onset": onsets, "duration": np.nan_to_num(durations), "text": texts}
    rest = table.drop(columns=[name for name in names if name])
    return pd.DataFrame(notes, table.index).dropna(subset="onset"), rest


def attach_labels(recording: Recording, source: Path | pd.DataFrame) -> None:
    """Label a recording from outside. Of its own annotations, the breaks stay."""
    if recording.epochs is not None:
        raise ValueError("It is cut into epochs, so it cannot be labelled by onsets")
    notes = source
    if isinstance(source, Path):
        try:
            notes = _read_labels(source, recording)
        except (OSError, ValueError) as error:
            raise ValueError(f"Its labels in {source} are unusable: {error}") from error
    assert isinstance(notes, pd.DataFrame)
    notes, own = recording.clock.to_data(notes), recording.annotations
    if len(notes) and (notes["onset"] >= recording.duration).all():
        raise ValueError(
            f"Its labels start at {notes['onset'].min():g} s, but it lasts "
            f"{recording.duration:g} s. Give onsets in seconds from its start"
        )
    kept = own if recording.has_outside_labels else own[is_break(own)]
    recording.annotations = pd.concat([kept, notes], ignore_index=True)
    recording.has_outside_labels = True


def _n_shared(first: Sequence[str], second: Sequence[str]) -> int:
    """Count the items with which two sequences start alike."""
    return len(list(takewhile(bool, map(eq, first, second))))


def _read_labels(path: Path, recording: Recording) -> pd.DataFrame:
    if path.suffix.lower() in _edf.SUFFIXES:
        header = _edf.Header.read(path)
        notes = _edf.decode_texts(header.read_notes()[0])
        return notes.assign(onset=notes["onset"] + _delay(header, recording))
    if path.suffix.lower() in _TABLES:
        cells = _read_table(path)
        if not cells[_heading(cells, _ONSETS)].str.match(r"\d{4}-\d\d-\d\d ").all():
            notes = split_onsets(cells)[0]
            return notes.assign(text=spelt_alike(notes["text"]))
    # MNE's own files count from the start of the measurement.
    annotations = mne.read_annotations(path)
    raw = next(iter(recording.data.values()))
    first, origin = raw.first_time, annotations.orig_time
    if origin and origin.year == 1970:  # what MNE writes for want of a date
        first -= origin.timestamp()
    elif origin and raw.info["meas_date"]:
        first += (raw.info["meas_date"] - origin).total_seconds()
    elif origin and path.suffix.lower() == ".csv":
        raise ValueError("its onsets are dates, but the recording has none")
    return annotation_table(annotations, first)


def _delay(header: _edf.Header, recording: Recording) -> float:
    """Return how much later than the recording a hypnogram starts, by the clock."""
    started = next(iter(recording.data.values())).info["meas_date"]
    if started is None:
        return 0.0
    times = re.findall(r"\d+", header.start_time), started.timetuple()[3:6]
    own, other = (3600 * int(h) + 60 * int(m) + int(s) for h, m, s in times)
    delay = (own - other + 43200) % 86400 - 43200
    # A start at midnight sharp is one that was wiped.
    return float(delay) if own and other and abs(delay) < recording.duration else 0.0


def _without_unit(key: str) -> str:
    return re.sub(r"(in)?(s|secs?|seconds)$", "", key)


def _read_table(path: Path) -> pd.DataFrame:
    def is_header(keys: list[str]) -> bool:
        return any(_without_unit(key) in _ONSETS for key in keys)

    return read_cells(path, is_header, _WANTED)


def _heading(table: pd.DataFrame, keys: tuple[str, ...]) -> str | None:
    headings = {_without_unit(heading_key(name)): name for name in table}
    return next((headings[key] for key in keys if key in headings), None)


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype(object).astype(str).mask(column.isna(), "")


def _seconds(column: pd.Series) -> np.ndarray:
    cells = _as_text(column)
    seconds = as_numbers(cells).to_numpy(float)
    words = cells[np.isnan(seconds) & ~cells.str.lower().isin(["", "n/a"])]
    if len(words):
        raise ValueError(
            f"{column.name} must be a plain number of seconds, got {words.iloc[0]!r}"
        )
    return seconds
