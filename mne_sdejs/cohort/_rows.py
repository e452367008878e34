"""Plan a cohort's rows: where each lies, and all that is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils import Array
from ..design import EVENT_NAME, HEADER_FACTS, subject_names
from ..io import BRAIN
from ..prepare import Recipe, offset_in
from ._labelling import Labelling
from ._scan import Member


@dataclass
class Rows:
    """A recording's planned windows, dropped ones too.

    ``starts`` are samples, or the numbers of epochs. ``reasons`` are empty if kept.
    """

    member: Member
    starts: Array
    reasons: Array
    columns: dict[Any, Any]
    origins: dict[str, Any]


def plan_rows(member: Member, recipe: Recipe, labelling: Labelling) -> Rows:
    """Return a recording's rows, with the user's columns and their times."""
    recording, facts = member.recording, member.entry.facts
    if recording.epochs is not None:
        return _epoch_rows(member, recipe)
    plan = labelling.plan(
        member.entry, recording, recipe.sfreq, recipe.n_times, recipe.step
    )
    starts = plan.pop("start").to_numpy(int)
    reasons = plan.pop("reason").to_numpy(object)
    if "marker" in plan and (plan["marker"] == plan["label"]).all():
        del plan["marker"]
    seconds = recording.clock.to_wall(starts / recipe.sfreq)
    origins = {"start": seconds, "stop": seconds + recipe.duration, "cut": True}
    own = {name: plan[name].to_numpy() for name in plan}
    sampled = recording.columns_at(starts / recipe.sfreq + recipe.duration / 2)
    columns = {**sampled, **own, **facts, "label": own["label"]}
    if "subject" in facts or subject_names(pd.DataFrame(sampled)) is None:
        columns["subject"] = member.subject
    columns.setdefault("onset", seconds - recipe.tmin)
    return Rows(member, starts, reasons.copy(), columns, origins | {"source": 0})


def _epoch_rows(member: Member, recipe: Recipe) -> Rows:
    metadata, origins = member.metadata, member.origins
    first = offset_in(recipe, member.recording)
    if not recipe.locked and member.recording.duration > 1.25 * recipe.duration:
        raise ValueError(
            f"Its epochs last {member.recording.duration:.4g} s, but the others "
            f"{recipe.duration:.4g} s. Give a --duration that fits, or --tmax"
        )
    columns = dict(metadata.items())
    for name, value in member.entry.facts.items():
        if name in columns and (metadata[name].astype(str) != str(value)).any():
            columns[f"epoch_{name}"] = metadata[name]
        columns[name] = value
    if member.subject and subject_names(metadata) is None:
        columns["subject"] = member.subject
    times = origins["start"] + first / recipe.sfreq
    known = dict(origins.assign(start=times, stop=times + recipe.duration).items())
    reasons = np.full(len(metadata), "", object)
    return Rows(member, metadata.index.to_numpy(), reasons, columns, known)


def join_rows(plans: Sequence[Rows]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return all planned rows' metadata, with the documented columns, and origins."""
    metadata = _stack(plans, [rows.columns for rows in plans])
    origins = _stack(plans, [rows.origins | _header_facts(rows) for rows in plans])
    files = np.repeat(np.arange(len(plans)), [len(rows.starts) for rows in plans])
    # A source below zero is shared between the items of a list.
    own = files * (origins["source"].max() + 1) + origins["source"]
    origins["source"] = pd.factorize(own.where(origins["source"] >= 0, -1))[0]
    if EVENT_NAME in metadata:
        metadata[EVENT_NAME] = metadata[EVENT_NAME].fillna(metadata["label"])
    # Slices of one recording take the name of the first.
    names = pd.Series([rows.member.entry.name for rows in plans], dtype=object)
    names = names[files].reset_index(drop=True)
    ours = {
        "subject": subject_names(metadata),
        "recording": names.groupby(origins["source"]).transform("first"),
    }
    return metadata.assign(**{n: ours[n] for n in ours if n not in metadata}), origins


def _header_facts(rows: Rows) -> dict[str, Any]:
    recording = rows.member.recording
    signals = [s for s in recording.signals if s.kind in BRAIN] or recording.signals
    low, high = max(s.band[0] for s in signals), min(s.band[1] for s in signals)
    rate = max(signal.sfreq for signal in signals)
    # A band that ends at half the rate was not filtered there.
    top = f"to {high:.3g} Hz" if high < 0.499 * rate else "with no low-pass"
    n_pieces = 1 if recording.epochs is None else len(recording.epochs.names)
    facts = (
        f"{rate:.5g} Hz",
        f"{len(recording.signals)} channels",
        f"from {low:.3g} Hz {top}",
        recording.year,
        float(round(n_pieces * recording.duration)),
    )
    return dict(zip(HEADER_FACTS, facts, strict=True))


def _stack(plans: Sequence[Rows], columns: list[dict[Any, Any]]) -> pd.DataFrame:
    tables = []
    for rows, values in zip(plans, columns, strict=True):
        index = rows.member.metadata
        index = range(len(rows.starts)) if index is None else index.index
        tables.append(pd.DataFrame(values, index))
    return pd.concat(tables, ignore_index=True)
