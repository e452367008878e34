"""What MNE's EDF reader hides: each signal's rate, filter and unit, and pauses."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import edfio
import mne
import numpy as np
import pandas as pd

from .._channels import BRAIN, standard_position
from .._recording import Clock, Recording, Signal, annotation_table, passband_of
from .._text import decode

SUFFIXES = (".edf", ".bdf")
# Latin-1 keeps every byte, for `decode`.
ENCODING = "latin1"
_NOTES = "Notes".ljust(11)
_VOLTS = {"v": 1.0, "mv": 1e-3, "uv": 1e-6, "µv": 1e-6, "nv": 1e-9}
_VOLTS |= {"volt": 1.0, "microv": 1e-6, "microvol": 1e-6, "\x83êv": 1e-6, "âµv": 1e-6}
_SCALED_BY_MNE = ("mV", "uV", "µV", "\x83\xcaV")


@dataclass(frozen=True)
class Header:
    """The header of an EDF or BDF file, as edfio reads it."""

    path: Path
    fields: Any
    sample_bytes: int

    @classmethod
    def read(cls, path: Path) -> "Header":
        """Read the header alone, with the annotation signals in plain sight."""
        with path.open("rb") as file:
            header = file.read(256)
            if not header[184:192].strip(b" \0").isdigit():
                raise ValueError(
                    "It does not start with an EDF or BDF header. Export it again, or "
                    "leave it out"
                )
            header += file.read(int(header[184:192].strip(b" \0")) - 256)
        header = header.replace(b"DF Annotations", b"DF " + _NOTES.encode())
        if header[244:252].strip(b" \0").strip(b"0.") == b"":
            # The records of a hypnogram last no time, which leaves no rate to compute.
            header = header[:244] + b"1".ljust(8) + header[252:]
        is_bdf = header.startswith(b"\xff")
        read = edfio.read_bdf if is_bdf else edfio.read_edf
        with warnings.catch_warnings(action="ignore"):  # that the records are missing
            fields = read(header.replace(b"\0", b" "), header_encoding=ENCODING)
        return cls(path, fields, 3 if is_bdf else 2)

    @property
    def signals(self) -> list[Any]:
        """The signals that hold samples."""
        return [signal for signal in self.fields.signals if not _holds_notes(signal)]

    @property
    def has_patient_code(self) -> bool:
        """Whether the patient field has the parts of EDF+, and is not free text."""
        words = self.fields.local_patient_identification.split()
        return len(words) >= 4 and words[1] in ("M", "F", "X")

    @property
    def may_pause(self) -> bool:
        """Whether the file declares that its records need not follow each other."""
        return self.fields.reserved.startswith(("EDF+D", "BDF+D"))

    def open(self, **options: Any) -> mne.io.BaseRaw:
        """Open the file with MNE."""
        read = mne.io.read_raw_bdf if self.sample_bytes == 3 else mne.io.read_raw_edf
        return read(self.path, encoding=ENCODING, **options)

    def read_notes(self) -> tuple[pd.DataFrame, Clock]:
        """Return all annotations in clock time, and where the recording paused."""
        records = self._note_records()
        with TemporaryDirectory() as folder:
            # Read with the samples, those past the samples' length would be lost.
            scratch = Path(folder, "notes.edf")
            scratch.write_bytes(b"".join(records))
            notes = annotation_table(mne.read_annotations(scratch, encoding=ENCODING))
        if not (self.may_pause and self.signals and records):
            return notes, Clock()
        # No library gives the time stamp with which each record starts.
        wall = np.array([float(record.partition(b"\x14")[0]) for record in records])
        wall -= wall[0]
        data = np.arange(len(wall)) * self.fields.data_record_duration
        sample = 1 / max(signal.sampling_frequency for signal in self.signals)
        if (np.diff(wall) <= 0).any():
            raise ValueError("The time stamps of its records do not increase")
        runs = np.append(True, np.diff(wall - data) > sample)
        return notes, Clock(tuple(data[runs]), tuple(wall[runs]))

    def _note_records(self) -> list[bytes]:
        signals, first = self.fields.signals, self.fields.bytes_in_header_record
        sizes = [s.samples_per_data_record * self.sample_bytes for s in signals]
        *offsets, length = np.cumsum([0, *sizes]).tolist()
        wanted = [i for i, signal in enumerate(signals) if _holds_notes(signal)]
        records = []
        with self.path.open("rb", buffering=0) as file:
            for start in range(first, self.path.stat().st_size - length + 1, length):
                record = b""
                for i in wanted:
                    file.seek(start + offsets[i])
                    record += file.read(sizes[i])
                records.append(record)
        return records if wanted else []


def decode_texts(notes: pd.DataFrame) -> pd.DataFrame:
    """Return annotations that were read as `ENCODING` as they were written."""
    # Nihon Kohden's time stamps lack a separator, and come out as annotations.
    stamps = [text for text in notes["text"] if re.fullmatch(r"\+\d+\.\d+", text)]
    notes = notes[~notes["text"].isin(stamps)]
    foreign = {text for text in notes["text"] if not text.isascii()}
    meant = {text: decode(text.encode(ENCODING)) for text in foreign}
    return notes.assign(text=notes["text"].replace(meant)) if meant else notes


def correct(recording: Recording, header: Header) -> None:
    """Give each signal its own rate, pass band and unit."""
    (raw,) = recording.data.values()
    pairs = list(zip(recording.signals, header.signals, strict=True))
    for signal, fields in pairs:
        signal.sfreq = float(fields.sampling_frequency)
        signal.band = _passband(fields.prefiltering, signal.sfreq)
        _set_unit(signal, fields.physical_dimension)
    rates = {signal.sfreq for signal in recording.signals}
    if len(rates) == 1:
        recording.data = {rates.pop(): raw}
        return
    # A lazy read is right only among signals of one rate.
    labels = header.open(verbose="error").ch_names
    recording.data = {}
    for sfreq in rates:
        rows = [i for i, s in enumerate(recording.signals) if s.sfreq == sfreq]
        recording.data[sfreq] = header.open(
            include=[labels[i] for i in rows],
            exclude_after_unique=True,
            verbose="error",
        )
        for row, i in enumerate(rows):
            recording.signals[i].row = row
    _demote_slow(recording.signals)


def correct_bands(recording: Recording, header: Header) -> None:
    """Give the signals of a Raw their own pass band, where no filter has changed it."""
    info = header.open(verbose="error").info
    fields = dict(zip(info["ch_names"], header.signals, strict=True))
    as_read = passband_of(info)
    for signal in recording.signals:
        if own := fields.get(signal.label):
            low, high = _passband(own.prefiltering, own.sampling_frequency)
            low = low if signal.band[0] == as_read[0] else signal.band[0]
            high = high if signal.band[1] == as_read[1] else min(high, signal.band[1])
            signal.band = low, min(high, signal.sfreq / 2)


def _holds_notes(signal: Any) -> bool:
    return bool(signal.label[1:] == f"DF {_NOTES}".strip())


def _passband(prefiltering: str, sfreq: float) -> tuple[float, float]:
    edges = []
    for side in "HP", "LP":
        pattern = rf"{side}\s*[:=]?\s*(\d*[.,]?\d+)\s*(k?)(s\b)?"
        found = re.search(pattern, prefiltering, re.IGNORECASE)
        value = float(found[1].replace(",", ".")) if found else 0.0
        if found and value and found[3]:  # a time constant
            value = 1 / (2 * np.pi * value)
        edges.append(value * 1000 if found and found[2] else value)
    low, high = edges[0], min(edges[1] or np.inf, sfreq / 2)
    return (low, high) if low < high else (0.0, sfreq / 2)


def _set_unit(signal: Signal, unit: str) -> None:
    unit = unit.strip()
    if unit in _SCALED_BY_MNE or signal.kind == "stim":
        return
    if unit.lower() in _VOLTS:
        signal.gain = _VOLTS[unit.lower()]
        return
    signal.has_unit = False
    is_other = re.fullmatch(r"%|bpm|.*deg.*|°.*|mmhg|cmh2o|m?g|k?ohms?", unit.lower())
    if is_other and signal.kind in BRAIN and not standard_position(signal.name):
        signal.kind = "misc"


def _demote_slow(signals: list[Signal]) -> None:
    """Take an unknown signal at a fraction of the EEG's rate for something else."""
    brain = [signal for signal in signals if signal.kind in BRAIN]
    fastest = max((signal.sfreq for signal in brain), default=0)
    for signal in brain:
        if signal.sfreq < min(50, fastest / 2):
            signal.kind = "misc"
