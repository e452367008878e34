"""Turn the rows of a label table into recordings, with their facts and events."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from .._entry import Entry, Listing
from .._find import locate
from .._text import heading_key
from ..formats._opened import Data
from ._onsets import find_texts, has_onsets, stated_unit, time_headings
from ._table import (
    labels_whole_files,
    read_file_table,
    read_label_table,
    subject_column,
)


def entries_of(table: pd.DataFrame, wants_events: bool | None) -> list[Entry]:
    """Return the recordings of a table. Where its rows are events, a file has many."""
    if "file" not in table:
        return []
    table, events = table.reset_index(drop=True), None
    if _has_events(table, wants_events):
        names = filter(None, [*time_headings(table), find_texts(table).name])
        events = table[list(names)]
        table = table.drop(columns=[*events, "label"], errors="ignore")
    heading = subject_column(table)
    entries: dict[str, Entry] = {}
    owners = []
    for number, row in enumerate(table.astype(object).to_dict("records")):
        source, label_file = row.pop("file"), row.pop("annotations", None)
        if not isinstance(source, Data):
            source = locate(source)
        name = str(source) if isinstance(source, Path) else f"recording {number + 1}"
        if name in entries and events is None:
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
        owners.append(name)
    if events is not None:
        for name, rows in events.groupby(pd.Series(owners)):
            # An empty row says that its file has no events.
            entries[name].labels.append(rows[(rows.notna() & (rows != "")).any(axis=1)])
    return list(entries.values())


def use_tables(
    listing: Listing, paths: Sequence[Path], wants_events: bool | None
) -> None:
    """Describe the recordings by a table that lay among them, or say why not."""
    files = {e.name: e for e in listing.entries if isinstance(e.source, Path)}
    tables = {}
    for path in paths:
        try:
            tables[path] = read_label_table(path, list(files))
            listing.unused[str(path)] = "a table of files; to use it, give --table"
        except ValueError as error:
            listing.unused[str(path)] = str(error).removeprefix(f"{path}: ")
    if len(tables) == 1:
        ((path, table),) = tables.items()
        if not (wants_events and labels_whole_files(table)):
            _describe(files.values(), table, wants_events)
            del listing.unused[str(path)]
            listing.tables.append(path)
            listing.notes.append(f"The recordings are described by the table {path}.")
    for path in paths:
        if str(path) in listing.unused and has_onsets(read_file_table(path)):
            for entry in (entry for entry in files.values() if not entry.labels):
                entry.missing_labels = (
                    f"{path.name} may list its events, but is not used"
                )


def _describe(
    entries: Iterable[Entry], table: pd.DataFrame, wants_events: bool | None
) -> None:
    by_target = {entry.source.resolve(): entry for entry in entries}
    for row in entries_of(table, wants_events):
        entry = by_target[row.source.resolve()]
        entry.facts = row.facts
        entry.labels = row.labels or entry.labels
        entry.missing_labels = "" if row.labels else entry.missing_labels


def _has_events(table: pd.DataFrame, wants_events: bool | None) -> bool:
    """Tell the times of events from the age at onset and the years of an illness."""
    if not has_onsets(table):
        return False
    onset, duration, _ = time_headings(table)
    paths = table["file"][[not isinstance(file, Data) for file in table["file"]]]
    is_clear = heading_key(onset) != "onset" or not duration or stated_unit(duration)
    if is_clear or paths.duplicated().any():
        return True
    if wants_events is None:
        raise ValueError(
            f"The table has one row a file, so its columns {onset!r} and {duration!r} "
            "may describe an illness or an event. For an illness, rename the first to "
            "'age_at_onset'. For seconds of the recording, rename it to 'onset (s)'."
        )
    return wants_events
