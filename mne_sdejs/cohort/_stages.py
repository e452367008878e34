"""Choose between sleep stages and the events that lie among them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._utils import crosses
from ..io import is_break, is_stage, label_mapping

_SHORTEST_STAGE = 5.0


def find_stages(notes: pd.DataFrame) -> set[str]:
    """Return the labels that make a hypnogram: stages that follow with hardly a gap."""
    lasting = _lasting(notes)
    names = set(filter(is_stage, set(lasting["text"])))
    rows = lasting[lasting["text"].isin(names)]
    # Numbers and letters may also be the codes of trials, which are short or apart.
    if len(rows) < 2 or rows["duration"].median() < _SHORTEST_STAGE:
        return set()
    covered = rows["duration"].sum()
    is_full = covered >= 0.9 * _extent(rows) and covered >= 0.5 * _extent(lasting)
    # Time that was not scored is no stage, and no background either.
    return set(label_mapping(None, list(names))) if is_full else set()


def unwanted_layer(tables: Iterable[pd.DataFrame], background: str | None) -> set[str]:
    """Return the labels that are no classes by default, if events lie among stages.

    Stages are the classes. But they leave no background, so whoever asks for one
    means the events.
    """
    stages, events = set(), set()
    for notes in tables:
        if own := find_stages(notes):
            lasting = _lasting(notes)
            is_own = lasting["text"].isin(own).to_numpy()
            # In tenths of a second, so that rounding makes no overlap.
            times = lasting[["onset", "duration"]].cumsum(axis=1).to_numpy()
            spans = np.rint(10 * times).astype(int)
            is_among = crosses(spans[:, 0], spans[:, 1], spans[is_own]) & ~is_own
            events |= set(lasting["text"][is_among])
            stages |= own
    return stages if events and background is not None else events


def join_stages(notes: pd.DataFrame, stages: set[str]) -> pd.DataFrame:
    """Make one span of equal stages that touch, so that a window may cross them."""
    is_own = notes["text"].isin(stages) & (notes["duration"] > 0)
    rows = notes[is_own].sort_values(["text", "onset"])
    rows = rows.assign(end=rows["onset"] + rows["duration"])
    reached = rows.groupby("text")["end"].cummax().groupby(rows["text"]).shift()
    runs = rows.groupby((~(rows["onset"] <= reached + 1e-3)).cumsum())
    joined = runs.agg({"onset": "min", "end": "max", "text": "first"})
    joined["duration"] = joined.pop("end") - joined["onset"]
    return pd.concat([notes[~is_own], joined], ignore_index=True)


def _lasting(notes: pd.DataFrame) -> pd.DataFrame:
    return notes[~is_break(notes) & (notes["duration"] > 0)]


def _extent(notes: pd.DataFrame) -> float:
    return (notes["onset"] + notes["duration"]).max() - notes["onset"].min()
