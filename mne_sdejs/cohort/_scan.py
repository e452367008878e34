"""Open each recording of a cohort once, and note all that its header tells."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd

from .._utils import one_line
from ..design import EVENT_NAME, describe_epochs
from ..io import (
    UNNAMED,
    Entry,
    Recording,
    attach_labels,
    label_mapping,
    list_markers,
    match_labels,
    open_recording,
    read_markers,
    release,
    subject_column,
)
from ._options import Options


@dataclass
class Member:
    """One recording of a cohort. Epoched data bring a row for each epoch."""

    entry: Entry
    recording: Recording
    metadata: Any = None
    origins: Any = None

    @property
    def subject(self) -> Any:
        """The subject that the user's table names, or else the header."""
        return self.entry.facts.get("subject", self.recording.subject)


@dataclass
class Survey:
    """The recordings that can be used, by name, and why the others cannot."""

    members: dict[str, Member] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """Leave a recording out if the block fails."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # MNE's readers raise all kinds
            self.skip(name, one_line(error))

    def skip(self, name: str, reason: str) -> None:
        """Leave a recording out."""
        self.members.pop(name, None)
        self.skipped[name] = reason.rstrip(".")

    def require_some(self) -> None:
        """Raise the first file's fault, if no file is left."""
        if not self.members:
            (name, reason), *others = self.skipped.items()
            rest = f" No other of the {len(self.skipped)} files is usable."
            raise ValueError(f"Cannot use {name}: {reason}.{rest if others else ''}")


def survey(entries: Sequence[Entry], options: Options) -> Survey:
    """Open the recordings, one at a time."""
    found = Survey()
    read_with: dict[Path, str] = {}
    for entry in entries:
        with found.trying(entry.name):
            found.members[entry.name] = member = _open(entry, options)
            for part in member.recording.files[1:]:
                if part.resolve() != entry.source.resolve():
                    read_with.setdefault(part.resolve(), entry.name)
    # The first part of a split file reads on through the others.
    for entry in entries:
        if isinstance(entry.source, Path) and entry.source.resolve() in read_with:
            found.members.pop(entry.name, None)
            found.skipped.pop(entry.name, None)
    if all(isinstance(entry.source, mne.BaseEpochs) for entry in entries):
        _find_sources(list(found.members.values()))
    _name_patients(found)
    for name, member in list(found.members.items()):
        if member.metadata is not None:
            with found.trying(name):
                _label_epochs(member, options)
    found.require_some()
    return found


def _open(entry: Entry, options: Options) -> Member:
    recording = open_recording(entry.source)
    member = Member(entry, recording)
    for labels in entry.labels:
        attach_labels(recording, labels)
    if recording.epochs is not None:
        (epochs,) = recording.data.values()
        member.metadata, member.origins = describe_epochs(epochs)
        if epochs.metadata is None or "subject" not in epochs.metadata:
            # Only the recording knows whether its header's subject can be trusted.
            member.metadata = member.metadata.drop(columns="subject", errors="ignore")
    elif options.tmax is not None or entry.labels or "label" not in entry.facts:
        # To read a status channel is to read the whole file.
        has_events = (recording.annotations["duration"] >= options.duration).any()
        recording.markers = read_markers(
            recording, options.tmax is not None or not has_events
        )
    release(recording)
    return member


def _find_sources(members: Sequence[Member]) -> None:
    """Several Epochs may be slices of one recording, which only all of them show."""
    if len(members) > 1:
        parts = [next(iter(member.recording.data.values())) for member in members]
        if describe_epochs(parts)[1]["source"].nunique() == 1:
            for member in members:
                member.origins["source"] = -1


def _name_patients(found: Survey) -> None:
    """Give numbers to patients whom only personal details tell apart."""
    numbers: dict[str, str] = {}
    for member in found.members.values():
        recording = member.recording
        if recording.subject and recording.subject.startswith(UNNAMED):
            name = f"patient {len(numbers) + 1}"
            recording.subject = numbers.setdefault(recording.subject, name)


def _label_epochs(member: Member, options: Options) -> None:
    """Apply the labels that were asked for, and keep the epochs that have one."""
    metadata, facts = member.metadata, member.entry.facts
    names = pd.Series(member.recording.epochs.names, dtype=object)
    if options.labels is not None and "label" not in facts:
        mapped = names.map(match_labels(label_mapping(options.labels, []), names))
        if mapped.isna().all():
            raise ValueError(
                f"No chosen label among its events, {list_markers(names)}. Change "
                "--labels"
            )
        is_own = (metadata["label"].astype(str) != names).any()
        metadata[EVENT_NAME if is_own else "label"] = mapped
        member.metadata, member.origins = (
            table[mapped.notna()] for table in (metadata, member.origins)
        )
    if "label" in facts and EVENT_NAME in metadata:
        member.metadata = metadata.rename(columns={EVENT_NAME: "marker"})
    if (heading := subject_column(metadata)) and "subject" not in facts:
        subjects = np.unique(metadata[heading].dropna().astype(str))
        member.recording.subject = str(subjects[0]) if len(subjects) == 1 else None
