"""A recording's markers: its annotations, and the pulses on its trigger channels."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._annotations import is_break
from ._recording import Recording, Signal

# These hold the sum of the other trigger lines.
_SUMS = ("status", "sti101", "sti 014")
_BLOCK_SAMPLES = 2**18
_MOST_LISTED = 40


def read_markers(recording: Recording, pulses: bool = True) -> pd.DataFrame:
    """Return the annotations, except breaks, and the trigger channels' events."""
    markers = recording.annotations[~is_break(recording.annotations)]
    lines = [s for s in recording.signals if s.kind == "stim"]
    lines = [s for s in lines if s.label.lower() in _SUMS][:1] or lines
    if not pulses or recording.has_outside_labels:
        lines = []
    found = [markers]
    for line in lines:
        samples, codes = _read_pulses(recording.data[line.sfreq], line)
        prefix = f"{line.label}/" if len(lines) > 1 else ""
        texts = pd.Series([f"{prefix}{code}" for code in codes], dtype=object)
        columns = {"onset": samples / line.sfreq, "duration": 0.0, "text": texts}
        # Some readers give each event as a pulse and also as an annotation.
        is_new = ~np.isin(samples, np.rint(markers["onset"] * line.sfreq))
        found.append(pd.DataFrame(columns)[is_new])
    return pd.concat(found).sort_values("onset", kind="stable", ignore_index=True)


def list_markers(texts: Iterable[str]) -> str:
    """Return the markers' exact names with their counts, for a message."""
    counts = Counter(texts)
    listed = sorted(counts.most_common(_MOST_LISTED))
    rest = len(counts) - len(listed)
    names = ", ".join(f'"{text}" ({count})' for text, count in listed)
    return f"{names} and {rest} more" if rest else names


def match_labels(label_of: Mapping[str, str], texts: Iterable[str]) -> dict[str, str]:
    """Return the label of each chosen text. ``S 1`` chooses ``Stimulus/S  1`` too."""
    loose = {" ".join(name.split()): label for name, label in label_of.items()}
    found = {}
    for text in set(texts):
        plain = " ".join(text.split())
        names = [name for name in (plain, *plain.split("/")) if name in loose]
        if names:
            found[text] = label_of.get(text, loose[names[0]])
    return found


def _read_pulses(raw: Any, line: Signal) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples at which a pulse starts, and the pulses' codes."""
    samples, codes, previous = [], [], None
    for start in range(0, raw.n_times, _BLOCK_SAMPLES):
        stop = min(start + _BLOCK_SAMPLES, raw.n_times)
        values = np.nan_to_num(raw.get_data([line.row], start, stop)[0])
        values = np.rint(values).astype(np.int64)
        if line.label.lower() == "status":
            values &= 0xFFFF  # BioSemi keeps the amplifier's state in the higher bits
        before = values[0] + 1 if previous is None else previous
        changes = np.flatnonzero(np.diff(values, prepend=before))
        samples.append(start + changes)
        codes.append(values[changes])
        previous = values[-1]
    where, values = np.concatenate(samples), np.concatenate(codes)
    # Pins that are not connected may be always high.
    is_event = values != np.bitwise_and.reduce(values)
    return where[is_event], values[is_event]
