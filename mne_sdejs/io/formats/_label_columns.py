"""Turn the labels and markers that a table gives for each sample into events."""

import re

import mne
import numpy as np
import pandas as pd

from ..._utils import Array
from .._channel_types import stated_kind
from .._text import heading_key, spelt_alike
from ._opened import UnreadableError

_LABEL = re.compile(r"(labels?|class(es)?|condition|target|y|stage|state|trialtype)")
# Each change in such a column starts another recording.
_SOURCE = re.compile(r"(subject|subj?|participant|patient|user|person|session)(id|no)?")
_MOST_CLASSES = 60


def is_held(column: pd.Series) -> bool:
    """Tell whether a column keeps its values for many samples, as no signal does."""
    values = column.to_numpy()
    is_new = (values[1:] != values[:-1]) & pd.notna(values[1:])
    return bool(np.count_nonzero(is_new) < len(values) / 10)


def holds_classes(column: pd.Series) -> bool:
    """Tell whether a column has the name of a label, and a few values."""
    is_named = _LABEL.fullmatch(heading_key(column.name))
    return bool(is_named and column.nunique() <= _MOST_CLASSES)


def is_pulsed(column: pd.Series) -> bool:
    """Tell whether a column is zero or empty, but for pulses of a few samples."""
    is_on = np.nan_to_num(column.to_numpy(float)) != 0
    n_pulses = np.count_nonzero(is_on[1:] & ~is_on[:-1])
    return bool(n_pulses > 1 and is_on.mean() < 0.05 and is_on.sum() < 16 * n_pulses)


def label_samples(
    table: pd.DataFrame, sfreq: float, target: str | None
) -> tuple[mne.Annotations, pd.DataFrame | None, list[str]]:
    """Return an event for each run of a label, the runs' columns, and a note."""
    table = table[[name for name in table if not _holds_markers(table[name], target)]]
    asked = [name for name in table if heading_key(name) == heading_key(target)]
    named = asked or [name for name in table if _LABEL.fullmatch(heading_key(name))]
    sources = [name for name in table if _SOURCE.fullmatch(heading_key(name))]
    notes = []
    if len(named) != 1:
        choices = named or [
            name
            for name in table.columns.drop(sources)
            if not stated_kind(name) and 1 < table[name].nunique() <= _MOST_CLASSES
        ]
        if choices:
            notes = [f"To label the samples, name {' or '.join(choices)} as --target"]
        named = []
    if not named + sources:
        return mne.Annotations([], [], []), None, notes
    is_join = _changes(table[sources])
    is_first = is_join | _changes(table[named])
    firsts, joins = np.flatnonzero(is_first), np.flatnonzero(is_join)[1:]
    if len(firsts) > len(table) / 4:
        raise UnreadableError(
            f"Its column {(named + sources)[0]!r} changes every few rows, so the rows "
            "are no samples in time. Give a row to each sample, and a column to each "
            "channel"
        )
    events = mne.Annotations(joins / sfreq, 0, "EDGE boundary")
    for name in named:
        events += _runs(table[name], firsts, sfreq)
        notes += [] if asked else [f"The column {name!r} gave the labels"]
    steady = [n for n in table if not (_changes(table[[n]]) & ~is_first).any()]
    kept = [n for n in steady if n in named + sources or table[n].nunique() > 1]
    return events, table[kept].iloc[firsts].set_axis(firsts / sfreq), notes


def text_markers(
    table: pd.DataFrame, rows: pd.Index, sfreq: float, target: str | None
) -> mne.Annotations:
    """Return the markers in columns of words. Only ``rows`` are samples."""
    events = mne.Annotations([], [], [])
    for _, column in table.items():
        if _holds_markers(column, target):
            firsts = np.flatnonzero(_changes(column.to_frame()))
            # A marker in a row of its own belongs to the next sample.
            starts = np.searchsorted(rows, firsts).clip(max=len(rows) - 1)
            lengths = np.diff(starts, append=len(rows))
            texts = column.iloc[firsts].replace("0", None)
            is_set = texts.notna().to_numpy()
            events += mne.Annotations(
                starts[is_set] / sfreq, lengths[is_set] / sfreq, list(texts[is_set])
            )
    return events


def _holds_markers(column: pd.Series, target: str | None) -> bool:
    name = str(column.name)
    if pd.api.types.is_numeric_dtype(column) or heading_key(name) == heading_key(
        target
    ):
        return False
    is_sparse = column.isna().mean() > 0.9 and not _LABEL.fullmatch(heading_key(name))
    return is_sparse or stated_kind(name) == "stim"


def _changes(table: pd.DataFrame) -> Array:
    """Tell which rows differ from the row before them. The first one does."""
    is_new = np.arange(len(table)) == 0
    for _, column in table.items():
        is_new[1:] |= np.diff(pd.factorize(column)[0]) != 0
    return is_new


def _runs(column: pd.Series, firsts: Array, sfreq: float) -> mne.Annotations:
    values, lengths = column.iloc[firsts], np.diff(firsts, append=len(column))
    is_set = values.notna().to_numpy()
    texts = [f"{v:.15g}" if isinstance(v, float) else str(v) for v in values[is_set]]
    try:
        labels = spelt_alike(pd.Series(texts, values.index[is_set] + 1, object))
    except ValueError as error:
        raise UnreadableError(f"Below its headings, {error}") from error
    return mne.Annotations(
        firsts[is_set] / sfreq, lengths[is_set] / sfreq, list(labels)
    )
