"""Draw up the account of a cohort."""

from collections.abc import Iterator, Sequence
from os import sep
from os.path import commonpath
from pathlib import Path

import numpy as np
import pandas as pd

from .._utils import Array, name_some
from ..design import (
    EVENT_NAME,
    crossed_names,
    find_column,
    identities,
    subject_names,
)
from ..io import Entry, list_markers
from ..prepare import Recipe
from ._account import Account, count_windows
from ._harmonise import Adjustments
from ._label_counts import count_labels
from ._labelling import Labelling
from ._rows import Rows
from ._scan import Scan

_MORE_SHARED = 1.4


def give_account(
    found: Scan,
    adjustments: Adjustments,
    plans: Sequence[Rows],
    metadata: pd.DataFrame,
    reasons: Array,
    gaps: pd.DataFrame,
    labelling: Labelling,
    recipe: Recipe,
) -> Account:
    """Return the account. ``metadata`` and ``reasons`` cover dropped rows too."""
    options = labelling.options
    labels = metadata.get(EVENT_NAME, metadata["label"])
    if options.target is not None:
        labels = metadata[
            find_column(metadata, crossed_names(options.target, metadata)[0])
        ]
    kept = reasons == ""
    notes = [*found.notes, *adjustments.notes, *_assumptions(found)]
    if options.tmax is None and labels[kept].nunique() < 2:
        notes += _unused_markers(found)
    paths = [name for name, member in found.members.items() if member.recording.on_disk]
    # Names are given from the folder that all the files share.
    folder = commonpath([Path(path).parent for path in paths]) + sep if paths else ""
    files = pd.DataFrame([_describe(rows, gaps.columns, folder) for rows in plans])
    if not recipe.reference:
        notes += _confounded_references(found, files, labels[kept])
    shares, subjects = gaps.mean(), subject_names(metadata[kept])
    return Account(
        files.dropna(axis=1, how="all"),
        count_windows(labels, pd.Series(reasons)),
        adjustments.channels,
        shares[shares > 0].to_dict(),
        found.skipped,
        [note.replace(folder, "") if len(folder) > 2 else note for note in notes],
        gaps.shape[1],
        0 if subjects is None else len(set(identities(subjects)) - {-1}),
        {name.removeprefix(folder): why for name, why in _unused(found).items()},
        count_labels(plans, labelling, recipe),
    )


def _unused(found: Scan) -> dict[str, str]:
    """Add the label files of the recordings that were left out to the unused files."""
    used = {path for m in found.members.values() for path in _label_files(m.entry)}
    passed = (path for entry in found.entries for path in _label_files(entry))
    left = {str(p): "its recording is left out" for p in passed if p not in used}
    return found.unused | left


def _label_files(entry: Entry) -> list[Path]:
    return [source for source in entry.labels if isinstance(source, Path)]


def _describe(rows: Rows, names: Sequence[str], folder: str) -> dict[str, object]:
    member = rows.member
    signals = list(filter(None, map(member.recording.find, names)))
    lows, highs = zip(*(signal.band for signal in signals), strict=True)
    return {
        "recording": member.entry.name.removeprefix(folder),
        "subject": member.subject,
        "labels": ", ".join(path.name for path in _label_files(member.entry)) or None,
        "rate (Hz)": f"{signals[0].sfreq:g}",
        "band (Hz)": f"{max(lows):.3g}-{min(highs):.4g}",
        "kept": int((rows.reasons == "").sum()),
        "dropped": int((rows.reasons != "").sum()),
    }


def _confounded_references(
    found: Scan, files: pd.DataFrame, labels: pd.Series
) -> Iterator[str]:
    """Point out what may be a real effect, or a reference that left no trace."""
    shared = [member.recording.shared for member in found.members.values()]
    rows = pd.Series(np.repeat(shared, files["kept"])).groupby(labels.to_numpy())
    ranges = rows.agg(["min", "max", "nunique"]).query("nunique >= 3")
    if len(ranges) > 1 and ranges["min"].max() > _MORE_SHARED * ranges["max"].min():
        yield (
            "The electrodes have far more in common in every recording of "
            f"{str(ranges['min'].idxmax())!r} than in any of "
            f"{str(ranges['max'].idxmin())!r}. If the classes may have different "
            "references, pass --reference average."
        )


def _assumptions(found: Scan) -> Iterator[str]:
    files: dict[str, list[str]] = {}
    for name, member in found.members.items():
        for note in dict.fromkeys(member.recording.notes):
            files.setdefault(note, []).append(name)
    for note, names in files.items():
        yield f"{note}: {name_some(names)}."


def _unused_markers(found: Scan) -> Iterator[str]:
    recordings = [member.recording for member in found.members.values()]
    markers = [each.markers for each in recordings if each.markers is not None]
    texts = [text for table in markers for text in table["text"]]
    if len(set(texts)) > 1:
        yield (
            f"The markers are {list_markers(texts)}. To compare epochs at some of "
            "them, give --labels, --tmin and --tmax."
        )
