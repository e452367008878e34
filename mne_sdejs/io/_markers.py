"""A recording's markers: its annotations, and the pulses on its trigger channels."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from ._annotations import is_break
from ._recording import Recording
from ._triggers import find_pulses

# These hold the sum of the other trigger lines.
_SUMS = ("status", "sti101", "sti 014")
# Emotiv's codes need no prefix to tell them from those of its second input.
_MAIN = ("marker", "markervalueint")
_MOST_LISTED = 40


def read_markers(
    recording: Recording, pulses: bool = True, chosen: Collection[str] = ()
) -> pd.DataFrame:
    """Return the annotations, except breaks, and the trigger channels' events.

    A code is given without the idle bits, unless it is ``chosen`` with them.
    """
    markers = recording.annotations[~is_break(recording.annotations)]
    lines = [s for s in recording.signals if s.kind == "stim"]
    lines = [s for s in lines if s.label.lower() in _SUMS][:1] or lines
    if not pulses or recording.has_outside_labels:
        lines = []
    found = [markers]
    for line in lines:
        # BioSemi keeps the amplifier's state in the higher bits.
        mask = 0xFFFF if line.label.lower() == "status" else None
        read = find_pulses(recording.data[line.sfreq], line.row, mask)
        recording.notes += [f"On {line.label}: {note}" for note in read.notes]
        is_main = len(lines) == 1 or line.label.lower() in _MAIN
        prefix, samples = "" if is_main else f"{line.label}/", read.samples
        codes = [
            code ^ read.idle if str(code ^ read.idle) in chosen else code
            for code in read.codes
        ]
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
