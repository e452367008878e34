"""Take classes from the names of folders, where nothing else gives labels."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..io import Entry

# The parts into which a data set was split for others' models.
_SPLITS = {"train", "training", "test", "testing", "dev", "eval", "val", "validation"}
_NUMBERED_CLASS = re.compile(r"(class|group|label|cond(ition)?)\W?_?#")


def label_by_folder(entries: Sequence[Entry], has_subjects: bool) -> list[str]:
    """Add the folders' names to the entries' facts, and return notes that say so."""
    if not all(isinstance(entry.source, Path) for entry in entries):
        return []
    levels = pd.DataFrame([entry.source.parent.parts for entry in entries])
    classes: list[pd.Series] = []
    people = None
    for _, names in levels.dropna(axis=1).items():
        if names.nunique() == 1 or set(names.str.lower()) <= _SPLITS:
            continue
        # Folders that lie in one class each, or that are numbered, are people's.
        is_inside = any(each.groupby(names).nunique().max() == 1 for each in classes)
        if not (is_inside or _are_numbered(names) or names.is_unique):
            classes.append(names)
        elif people is None:
            people = names
    if not classes:
        return []
    columns = {f"folder{number}": names for number, names in enumerate(classes, 1)}
    notes = [f"The folders' names are the columns {', '.join(columns)}."]
    if len(classes) == 1:
        columns = {"label": classes[0]}
        listed = ", ".join(sorted(set(classes[0]))[:12])
        notes = [f"Nothing else gives labels, so the folders' names do: {listed}."]
    if people is not None and not has_subjects:
        columns["subject"] = people
        notes.append(f"Folders such as {people[0]} are taken to hold one subject each.")
    for number, entry in enumerate(entries):
        entry.facts |= {name: values[number] for name, values in columns.items()}
    return notes


def _are_numbered(names: pd.Series) -> bool:
    """Tell ``s01`` and ``s02``, or ``H1``, ``H2``, ``P1`` and ``P2``, from classes."""
    patterns = names.drop_duplicates().str.lower().str.replace(r"\d+", "#", regex=True)
    return bool(patterns.duplicated(keep=False).all()) and not all(
        map(_NUMBERED_CLASS.fullmatch, patterns)
    )
