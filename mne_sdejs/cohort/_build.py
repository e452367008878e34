"""From a list of recordings to their table: survey, settle, plan, measure, account."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd
from sklearn.base import clone

from .._utils import Array
from ..design import EVENT_NAME, Design, identities
from ..features import FeatureExtractor
from ..io import Entry, label_mapping, list_markers
from ..prepare import Recipe
from ..table import FeatureTable, make_table
from ._accounting import give_account
from ._channels import telling_absence
from ._extract import measure
from ._harmonise import Findings, name_some, settle
from ._labelling import Labelling
from ._options import Options
from ._rows import Rows, join_rows, plan_rows, subjects_of
from ._scan import Survey, survey

# With fewer subjects or recordings, their events are held out and counted too.
_FEW_UNITS = 3


@dataclass(frozen=True)
class Built:
    """A table, and for each row its recording's name and its number there."""

    table: FeatureTable
    names: Array
    numbers: Array


def build_table(
    entries: Sequence[Entry],
    options: Options,
    extractor: FeatureExtractor | None,
    *,
    notes: Sequence[str] = (),
    classes: Mapping[str, Any] | None = None,
    cache: str | Path | None = None,
    n_jobs: int | None = None,
) -> Built:
    """Extract a cohort. ``classes`` gives the target of each Epochs' rows, if known."""
    extractor = FeatureExtractor() if extractor is None else extractor
    options = replace(options, picks=extractor.picks)
    if not extractor.exclude_mains and options.mains_given is None:
        options = replace(options, mains=None)
    found = survey(entries, options)
    found.notes += notes
    if classes:
        for name, member in found.members.items():
            member.metadata["label"] = classes[name]
    labelling = _choose_labelling(found, options)
    unwanted: dict[str, str] = {}
    while True:
        recipe, findings = _settle(found, options, unwanted)
        plans = _plan(found, recipe, labelling)
        headings = pd.DataFrame({name: [0] for rows in plans for name in rows.columns})
        Design(headings, target=options.target)  # refuses a wrong name before the work
        recipe = _with_markers(recipe, plans)
        configured = _configure(extractor, recipe, plans)
        measured, missing, failures = measure(plans, recipe, configured, cache, n_jobs)
        plans = _without_failures(found, plans, failures)
        metadata, origins = join_rows(plans)
        reasons = np.concatenate([rows.reasons for rows in plans])
        kept = reasons == ""
        gaps = pd.DataFrame(missing, columns=recipe.ch_names)
        # Only the samples show a channel that stops for part of a recording.
        telling = _telling_gaps(gaps, metadata[kept], origins[kept])
        if not telling:
            break
        unwanted |= telling
    labels = metadata.get(EVENT_NAME, metadata["label"])
    _check_labels_found(options, found, labels[kept])
    account = give_account(
        found, findings, plans, metadata, reasons, gaps, options, bool(recipe.reference)
    )
    _warn(found)
    table = make_table(
        measured,
        metadata[kept].reset_index(drop=True),
        origins[kept].reset_index(drop=True),
        configured,
        skipped=found.skipped,
        reading={k: v for k, v in asdict(options).items() if k != "picks"},
        recipe=recipe,
        account=account,
    )
    names = np.repeat([*found.members], [len(rows.starts) for rows in plans])
    return Built(table, names[kept], np.concatenate([r.starts for r in plans])[kept])


def _choose_labelling(found: Survey, options: Options) -> Labelling:
    """Settle where labels come from, and leave out the files that get none."""
    files = [
        (member.entry, member.recording)
        for member in found.members.values()
        if member.recording.epochs is None
    ]
    labelling = Labelling.choose(files, options)
    for entry, recording in files:
        with found.trying(entry.name):
            labelling.check(entry, recording)
    found.require_some()
    return labelling


def _settle(
    found: Survey, options: Options, unwanted: Mapping[str, str]
) -> tuple[Recipe, Findings]:
    members = found.members
    facts = [{"label": None, **member.entry.facts} for member in members.values()]
    for known, member in zip(facts, members.values(), strict=True):
        if member.metadata is not None and member.metadata["label"].nunique() == 1:
            known["label"] = known["label"] or member.metadata["label"].iloc[0]
    subjects = pd.Series([member.subject for member in members.values()], dtype=object)
    units = _units(subjects, np.arange(len(members)))
    recordings = {name: member.recording for name, member in members.items()}
    classes = pd.DataFrame(facts).drop(columns="subject", errors="ignore")
    recipe, findings = settle(recordings, units, classes, options, unwanted)
    for name, reason in findings.refused.items():
        found.skip(name, reason)
    return recipe, findings


def _units(subjects: pd.Series, sources: Array) -> Array:
    """Return the subjects if there are several, or else the recordings."""
    people = identities(subjects)
    return np.where(people < 0, -1 - sources, people) if people.max() > 0 else sources


def _plan(found: Survey, recipe: Recipe, labelling: Labelling) -> list[Rows]:
    plans = []
    for name, member in list(found.members.items()):
        with found.trying(name):
            plans.append(plan_rows(member, recipe, labelling))
    found.require_some()
    return plans


def _with_markers(recipe: Recipe, plans: Sequence[Rows]) -> Recipe:
    """Note the markers at which another recording would be cut."""
    names: set[str] = set()
    for rows in plans if recipe.locked else ():
        if (epochs := rows.member.recording.epochs) is not None:
            names |= {epochs.names[row] for row in rows.starts}
        else:
            names |= set(rows.columns.get("marker", rows.columns["label"]))
    return replace(recipe, markers=tuple(sorted(names)))


def _configure(
    extractor: FeatureExtractor, recipe: Recipe, plans: Sequence[Rows]
) -> FeatureExtractor:
    """Return a copy of the extractor that takes the recipe's windows."""
    extractor = clone(extractor).set_params(picks="all", info=None)
    shape = 1, len(recipe.channels), recipe.n_times
    example = mne.EpochsArray(
        np.zeros(shape), recipe.info(), tmin=recipe.tmin, verbose="error"
    )
    # Other people's epochs that start at 0 s may be trials or windows.
    is_known = recipe.locked or any(np.all(rows.origins["cut"]) for rows in plans)
    if is_known and getattr(extractor, "time_locked", None) == "auto":
        extractor.set_params(time_locked=recipe.locked)
    return extractor.configure(example)


def _without_failures(
    found: Survey, plans: Sequence[Rows], failures: Mapping[str, str]
) -> list[Rows]:
    for rows in plans:
        name = rows.member.entry.name
        if name in failures:
            found.skip(name, failures[name])
        elif not (rows.reasons == "").any():
            causes = " or ".join(sorted(set(rows.reasons)))
            way_out = ". Raise --reject" if "too large" in causes else ""
            found.skip(name, f"All its epochs are dropped, as {causes}{way_out}")
    found.require_some()
    return [rows for rows in plans if rows.member.entry.name in found.members]


def _telling_gaps(
    gaps: pd.DataFrame, metadata: pd.DataFrame, origins: pd.DataFrame
) -> dict[str, str]:
    if not gaps.to_numpy().any():
        return {}
    units = _units(subjects_of(metadata), origins["source"].to_numpy())
    if len(np.unique(units)) < _FEW_UNITS:
        units = np.arange(len(units))
    classes = metadata.drop(columns=["subject", "event", "onset"], errors="ignore")
    return telling_absence(gaps, units, classes.reset_index(drop=True))


def _check_labels_found(options: Options, found: Survey, labels: pd.Series) -> None:
    members = found.members.values()
    if options.labels is None or any("label" in m.entry.facts for m in members):
        return
    if absent := set(label_mapping(options.labels, []).values()) - set(labels):
        texts = [
            text
            for each in (member.recording for member in members)
            for text in (each.epochs.names if each.epochs else each.markers["text"])
        ]
        raise ValueError(
            f"No file has a whole window labelled {sorted(absent)}. The markers are "
            f"{list_markers(texts)}."
        )


def _warn(found: Survey) -> None:
    for name, reason in found.skipped.items():
        warnings.warn(f"Left out {name}: {reason}.", RuntimeWarning, stacklevel=4)
    remarks: dict[str, list[str]] = {}
    for name, member in found.members.items():
        for remark in member.recording.remarks:
            remarks.setdefault(remark, []).append(name)
    for remark, names in remarks.items():
        warnings.warn(f"{name_some(names)}: {remark}", RuntimeWarning, stacklevel=4)
