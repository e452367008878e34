"""Count what became of each annotation, marker and row of a label file."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from .._utils import Array, crosses
from ..io import is_break
from ..prepare import Recipe
from ._account import USED
from ._labelling import Labelling
from ._rows import Rows

_NOT_CHOSEN = "not chosen"


def count_labels(
    plans: Sequence[Rows], labelling: Labelling, recipe: Recipe
) -> pd.DataFrame:
    """Return `Account.labels`."""
    fates = [fate for rows in plans for fate in _fates(rows, labelling, recipe)]
    pairs = pd.DataFrame(fates, columns=["label", "fate"], dtype=object)
    table = pd.crosstab(pairs["label"], pairs["fate"])
    columns = [USED, *table.columns.drop(USED, errors="ignore")]
    table = table.reindex(columns=columns, fill_value=0)
    return table.rename_axis(index="label", columns=None).reset_index()


def _fates(
    rows: Rows, labelling: Labelling, recipe: Recipe
) -> Iterator[tuple[str, str]]:
    entry, recording = rows.member.entry, rows.member.recording
    if recording.epochs is not None:
        chosen = set(rows.starts)
        for number, name in enumerate(recording.epochs.names):
            yield name, USED if number in chosen else _NOT_CHOSEN
        return
    yield from recording.lost_labels
    notes = recording.annotations
    breaks = is_break(notes)
    yield from ((text, USED) for text in notes["text"][breaks])
    notes = notes[~breaks] if recording.markers is None else recording.markers
    labels = notes["text"].map(labelling.label_of(notes["text"].tolist()))
    fates = np.full(len(notes), USED, object)
    if labelling.is_whole(entry):
        fates[:] = "in a recording that is taken whole"
    elif recipe.locked:
        samples = np.rint(notes["onset"] * recipe.sfreq)
        fates[pd.concat([samples, labels], axis=1).duplicated()] = "a repeat of another"
        fates[labels.isna()] = _NOT_CHOSEN
    else:
        onsets, ends = notes["onset"], notes["onset"] + notes["duration"]
        sample = 1 / recipe.sfreq
        is_cut = (onsets < -sample) | (ends > recording.duration + sample)
        fates[is_cut] = "cut at the recording's edge"
        fates[~_has_window(notes, labels, rows, recipe)] = "in no whole window"
        fates[labels.isna()] = _NOT_CHOSEN
        fates[notes["duration"] <= 1.5 * sample] = "no duration"
    yield from zip(notes["text"], fates, strict=True)


def _has_window(
    notes: pd.DataFrame, labels: pd.Series, rows: Rows, recipe: Recipe
) -> Array:
    """Tell which annotations share time with a window of their class."""
    times = notes[["onset", "duration"]].to_numpy(float).cumsum(axis=1)
    spans = np.rint(times * recipe.sfreq).astype(int)
    found = np.zeros(len(notes), bool)
    for label in set(labels.dropna()):
        starts = rows.starts[(rows.starts >= 0) & (rows.columns["label"] == label)]
        windows = np.column_stack([starts, starts + recipe.n_times])
        own = (labels == label).to_numpy()
        found[own] = crosses(spans[own, 0], spans[own, 1], windows)
    return found
