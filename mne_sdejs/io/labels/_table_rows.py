"""Turn the rows of a label table into recordings, with their facts and events."""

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


def _entries_of(table: pd.DataFrame, wants_events: bool | None) -> list[Entry]:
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


def choose_table(listing: Listing, wants_events: bool | None) -> pd.DataFrame | None:
    """Return the one table among the recordings that describes them all."""
    files = [entry.source for entry in listing.entries]
    tables = {}
    for path in listing.tables if all(isinstance(f, Path) for f in files) else ():
        try:
            tables[path] = read_label_table(path, files)
        except ValueError as error:
            listing.unused[str(path)] = str(error).removeprefix(f"{path}: ")
    if len(tables) == 1:
        ((path, table),) = tables.items()
        if not (wants_events and labels_whole_files(table)):
            del listing.unused[str(path)]
            listing.tables = [path]
            listing.notes.append(f"The recordings are described by the table {path}.")
            return table
    for path in (path for path in listing.tables if has_onsets(read_file_table(path))):
        for entry in (entry for entry in listing.entries if not entry.labels):
            entry.missing_labels = f"{path.name} may list its events, but is not used"
    listing.tables = []
    return None


def join_table(
    listing: Listing, table: pd.DataFrame, wants_events: bool | None, target: str | None
) -> None:
    """Let a table list the recordings. They keep their label files if it gives none."""
    found = {entry.source.resolve(): entry for entry in listing.entries}
    listing.entries = _entries_of(table, wants_events)
    names_events = any(entry.labels for entry in listing.entries)
    has_target = heading_key(target or "label") in map(heading_key, table)
    for entry in listing.entries:
        is_file = isinstance(entry.source, Path)
        own = found.pop(entry.source.resolve(), None) if is_file else None
        if own and (names_events or (has_target and not wants_events)):
            listing.unused |= {str(p): "the table gives the labels" for p in own.labels}
        elif own:
            entry.labels, entry.missing_labels = own.labels, own.missing_labels
    for entry in found.values():
        paths = entry.source, *entry.labels
        listing.unused |= dict.fromkeys(map(str, paths), "not in the table")
    for entry in listing.entries:
        for source in entry.labels:
            listing.unused.pop(str(source) if isinstance(source, Path) else "", None)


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
