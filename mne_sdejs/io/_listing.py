"""List a cohort's recordings, each once, with what is known of it from outside."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils import as_list
from . import _bids
from ._find import find_recordings, locate, root_of
from .formats._readers import Data
from .labels._onsets import has_onsets, holds_labels, pair_labels, split_onsets
from .labels._table import subject_column


@dataclass
class Entry:
    """A path, Raw or Epochs, its row of the user's table, and its label files."""

    source: Any
    name: str
    facts: dict[str, Any] = field(default_factory=dict)
    labels: list[Path | pd.DataFrame] = field(default_factory=list)


def list_recordings(
    recordings: Any, select: Mapping[str, Any] | None = None
) -> tuple[list[Entry], list[str]]:
    """Return the recordings in an order that the input's does not affect, and notes."""
    if isinstance(recordings, pd.DataFrame):
        entries = _from_table(recordings)
    else:
        is_single = isinstance(recordings, str | Path | Data) or _is_bids(recordings)
        entries = _from_list([recordings] if is_single else list(recordings))
    if not entries:
        raise ValueError("Pass files, or a table that lists them in a column 'file'.")
    _add_bids_facts(entries)
    for column, wanted in (select or {}).items():
        entries = _select(entries, column, wanted)
    if all(isinstance(entry.source, Path) for entry in entries):
        entries.sort(key=_order)
    return _without_links(entries)


def _is_bids(item: Any) -> bool:
    # Asked by name, so that mne-bids is imported only by those who use it.
    return type(item).__name__ == "BIDSPath"


def _from_list(items: Sequence[Any]) -> list[Entry]:
    entries, named = [], set()
    for number, item in enumerate(items, 1):
        if isinstance(item, Data):
            entries.append(Entry(item, f"recording {number}"))
            continue
        if _is_bids(item):
            found = {locate(match.fpath) for match in item.match()}
            paths = [path for path in find_recordings([item.root]) if path in found]
        elif isinstance(item, str | Path):
            if (path := Path(item).absolute()) in named:
                raise ValueError(f"{path} is listed twice.")
            named.add(path)
            paths = find_recordings([item])
        else:
            raise TypeError(
                f"Expected a path, Raw or Epochs, got {type(item).__name__}."
            )
        entries += [Entry(path, str(path)) for path in paths]
    # A header may have been named through its companions too.
    by_name = {entry.name: entry for entry in entries}
    paths = [e.source for e in by_name.values() if isinstance(e.source, Path)]
    label_files = [path for path in paths if holds_labels(path)]
    signals = [path for path in paths if path not in label_files]
    for path in label_files:
        del by_name[str(path)]
        by_name[str(pair_labels(path, signals))].labels.append(path)
    return list(by_name.values())


def _from_table(table: pd.DataFrame) -> list[Entry]:
    if "file" not in table:
        return []
    table, notes = table.reset_index(drop=True), None
    if has_onsets(table):
        notes, table = split_onsets(table)
    heading = subject_column(table)
    entries: dict[str, Entry] = {}
    for number, row in enumerate(table.astype(object).to_dict("records")):
        source, label_file = row.pop("file"), row.pop("annotations", None)
        if not isinstance(source, Data):
            source = locate(source)
        name = str(source) if isinstance(source, Path) else f"recording {number + 1}"
        if name in entries and notes is None:
            raise ValueError(f"{name} is listed twice.")
        if heading:
            row["subject"] = row[heading]
        for key in row.keys() & {"label", "subject"}:
            row[key] = None if pd.isna(row[key]) else str(row[key])
        entry = entries.setdefault(name, Entry(source, name, row))
        # What differs between the rows of a file is no fact about the file.
        entry.facts = {k: v for k, v in entry.facts.items() if str(row[k]) == str(v)}
        if pd.notna(label_file) and label_file:
            entry.labels.append(locate(label_file))
        if notes is not None:
            entry.labels.append(notes[notes.index == number])
    return list(entries.values())


def _add_bids_facts(entries: Sequence[Entry]) -> None:
    inside = [e for e in entries if isinstance(e.source, Path) and root_of(e.source)]
    if inside:
        table = _bids.describe_files([entry.source for entry in inside])
        for entry, row in zip(inside, table.to_dict("records"), strict=True):
            entry.facts = row | entry.facts


def _select(entries: list[Entry], column: str, wanted: Any) -> list[Entry]:
    def key(value: Any) -> str:
        return re.sub(r"^(sub-|ses-|task-)?0*(?=.)", "", str(value))

    found = {key(e.facts[column]) for e in entries if pd.notna(e.facts.get(column))}
    wanted = [wanted] if isinstance(wanted, int) else as_list(wanted)
    for value in wanted:
        if key(value) not in found:
            known = sorted({str(entry.facts.get(column)) for entry in entries})
            there = f"There are: {', '.join(known)}" if found else "None is known"
            raise ValueError(f"No recording has the {column} {value!r}. {there}.")
    keys = set(map(key, wanted))
    return [entry for entry in entries if key(entry.facts.get(column)) in keys]


def _order(entry: Entry) -> list[list[Any]]:
    facts, texts = entry.facts, [entry.name]
    if facts.get("subject"):
        texts = [facts["subject"], str(facts.get("label", facts.get("task"))), *texts]
    # Numbers go by value, so run 2 comes before run 10.
    return [
        [part.zfill(20) if part.isdecimal() else part for part in parts]
        for parts in (re.split(r"(\d+)", str(text)) for text in texts)
    ] + [[entry.name]]


def _without_links(entries: list[Entry]) -> tuple[list[Entry], list[str]]:
    """Keep one of the paths that lead to the same file."""
    kept: dict[Any, Entry] = {}
    notes = []
    for entry in entries:
        target: Any = (
            entry.source.resolve() if isinstance(entry.source, Path) else entry.name
        )
        # DataLad stores equal headers once, though their samples differ.
        if isinstance(target, Path) and entry.source.suffix.lower() == ".vhdr":
            target = target, entry.source.with_suffix(".eeg").resolve()
        first = kept.setdefault(target, entry)
        if first is entry:
            continue
        if first.facts.get("label") != entry.facts.get("label"):
            raise ValueError(
                f"{first.name} and {entry.name} are one file, but their labels differ."
            )
        notes.append(f"{entry.name} is the same file as {first.name}: read once.")
    return list(kept.values()), notes
