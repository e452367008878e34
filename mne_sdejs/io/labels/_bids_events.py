"""The ``events.tsv`` of a BIDS recording."""

from pathlib import Path

import pandas as pd

from .._recording import Recording
from .._text import typed_columns
from . import _onsets

# The standard's column, its older name, and SzCORE's.
_KINDS = ("trialtype", "stimtype", "eventtype", "value", *_onsets.TEXT_HEADINGS)
_NO_METADATA = ("onset", "duration", "value", "sample", "HED", "text")


def read(path: Path, recording: Recording) -> pd.DataFrame:
    """Return the events with their further columns, named as MNE-BIDS names them."""
    cells = _onsets.read_table(path)
    texts = _onsets.find_texts(cells, _KINDS)
    others = cells.drop(columns=[texts.name, *_NO_METADATA], errors="ignore")
    if "value" in cells and texts.name in ("trial_type", "stim_type"):
        values = cells["value"]
        has_kinds = values.groupby(texts).transform("nunique").gt(1) & (texts != "n/a")
        texts = texts.mask(has_kinds, texts + "/" + values.replace("n/a", "na"))
        texts = texts.mask(values == "boundary", values)  # as EEGLAB exports its joins
    return _onsets.to_notes(cells, recording, texts=texts).join(typed_columns(others))
