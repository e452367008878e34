"""Find the files that are another file's export, so that each is read once."""

from collections.abc import Mapping
from itertools import combinations

import mne
import numpy as np

from .._utils import Array
from ..io import BRAIN, Entry, Recording, reopen

_N_SAMPLES = 1024
# EDF pads a recording to whole records.
_MOST_PADDING = 2.0


def find_exports(files: Mapping[str, tuple[Entry, Recording]]) -> dict[str, str]:
    """Return the name of each export, with that of the file to read in its place."""
    on_disk = {
        name: (entry, recording)
        for name, (entry, recording) in files.items()
        if recording.on_disk and recording.epochs is None
    }
    # The file with label files, or else with the most markers, is the original.
    ranks = {n: (not e.labels, -len(r.annotations)) for n, (e, r) in on_disk.items()}
    order = sorted(on_disk, key=ranks.__getitem__)
    if len({entry.source.suffix.lower() for entry, _ in on_disk.values()}) < 2:
        return {}
    openings = {name: _opening(on_disk[name][1]) for name in order}
    exports: dict[str, str] = {}
    for first, second in combinations(order, 2):
        (entry, recording), (other_entry, other) = on_disk[first], on_disk[second]
        if (
            first not in exports
            and entry.source.suffix.lower() != other_entry.source.suffix.lower()
            and abs(recording.duration - other.duration) < _MOST_PADDING
            and entry.facts.get("label") == other_entry.facts.get("label")
        ):
            # An export that was filtered or resampled is known only by its name.
            is_namesake = entry.source.with_suffix(
                ""
            ) == other_entry.source.with_suffix("")
            if is_namesake or openings[first] @ openings[second] > 0.99:
                exports.setdefault(second, first)
    return exports


def _opening(recording: Recording) -> Array:
    """Return the first steps of one channel, scaled to unit length."""
    steps = np.zeros(_N_SAMPLES)
    live = [s for s in recording.signals if s.kind in BRAIN and s.size]
    if live:
        signal = min(live, key=lambda each: each.key)
        with mne.use_log_level("error"):
            raw = reopen(recording)[signal.sfreq]
            samples = raw.get_data([signal.row], 0, min(raw.n_times, _N_SAMPLES))[0]
        steps[: len(samples) - 1] = np.nan_to_num(np.diff(samples))
    return steps / (np.linalg.norm(steps) or 1)
