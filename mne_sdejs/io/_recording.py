"""An opened recording: what its header says, and a way to its samples."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd

from .._utils import Array
from ._channels import Position, channel_key, identify


@dataclass
class Signal:
    """One channel of one recording."""

    label: str  # as the file has it
    name: str
    kind: str
    reference: str
    sfreq: float
    row: int  # in the recording's data of that rate
    band: tuple[float, float]
    position: Position | None
    bad: bool
    gain: float = 1.0
    has_unit: bool = True
    # Measured on a few seconds, before the gain; zero if the channel is flat.
    size: float = 0.0
    step: float = 0.0
    # What the channel is known by in every recording.
    key: str = ""


@dataclass(frozen=True)
class Clock:
    """Where each run of samples starts, in seconds of data and on the clock."""

    data: tuple[float, ...] = (0.0,)
    wall: tuple[float, ...] = (0.0,)

    def to_wall(self, seconds: Array) -> Array:
        """Return the clock time of samples."""
        run = np.searchsorted(self.data, seconds + 1e-9, side="right").clip(1) - 1
        return seconds + np.subtract(self.wall, self.data)[run]

    def to_data(self, notes: pd.DataFrame) -> pd.DataFrame:
        """Move annotations from the clock to the samples, less what lay in a pause."""
        if len(self.data) == 1:
            return notes
        onsets, durations = notes[["onset", "duration"]].to_numpy(float).T
        times = np.stack([onsets, onsets + durations])
        run = np.searchsorted(self.wall, times, side="right").clip(1) - 1
        moved = times - np.subtract(self.wall, self.data)[run]
        limit = np.append(self.data[1:], np.inf)[run]
        starts, stops = np.minimum(moved, limit)
        is_recorded = (moved[0] < limit[0]) | (starts < stops)
        return notes.assign(onset=starts, duration=stops - starts)[is_recorded]


@dataclass
class Recording:
    """Continuous or epoched data, with the facts that a recipe is settled from."""

    source: Any  # a path, Raw or Epochs
    signals: list[Signal]
    # A Raw for each sampling rate, or the Epochs; empty once released.
    data: dict[float, Any]
    # onset, duration and text in seconds from the first sample, and further columns
    annotations: pd.DataFrame
    duration: float
    line_freq: float | None
    is_simulated: bool
    # What the header says of the person. No output holds it.
    patient: dict[str, Any] = field(default_factory=dict)
    clock: Clock = Clock()
    has_outside_labels: bool = False
    # As from `read_markers`, where they are needed.
    markers: Any = None
    # The `EpochFacts` of epoched data.
    epochs: Any = None
    # The variance of the electrodes' sum over the sum of their variances.
    shared: float = np.nan
    # What the header says of the reference.
    reference: str = ""
    # Whether two ear leads are opposites, as they are if their mean is the reference.
    ears_cancel: bool | None = None
    # Whether some channel is flat for a part of the time.
    has_dropouts: bool = False
    assumes_microvolts: bool = False
    remarks: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    @cached_property
    def _by_key(self) -> dict[str, Signal]:
        return {signal.key: signal for signal in self.signals}

    @property
    def on_disk(self) -> bool:
        """Whether the recording came as a path."""
        return isinstance(self.source, Path)

    def find(self, name: str) -> Signal | None:
        """Return the channel with a standard name, if there is one."""
        return self._by_key.get(name) or self._by_key.get(channel_key(name))

    def usable(self, name: str, even_if_bad: bool = False) -> Signal | None:
        """Return that channel, unless it is absent, flat or marked as bad."""
        signal = self.find(name)
        if signal is None or not signal.size or (signal.bad and not even_if_bad):
            return None
        return signal


def passband_of(info: mne.Info) -> tuple[float, float]:
    """Return the band that an Info states, up to the Nyquist frequency."""
    return float(info["highpass"]), float(min(info["lowpass"], info["sfreq"] / 2))


def describe_signals(info: mne.Info) -> list[Signal]:
    """Return the channels as MNE reads them, with standard names and true types."""
    places = [channel["loc"][:3] for channel in info["chs"]]
    placed = [bool(np.isfinite(place).all() and place.any()) for place in places]
    labels, sfreq = info["ch_names"], float(info["sfreq"])
    band = passband_of(info)
    return [
        Signal(
            labels[row],
            identity.name,
            identity.kind,
            identity.reference,
            sfreq,
            row,
            band,
            tuple(places[row].tolist()) if placed[row] else None,
            labels[row] in info["bads"],
            key=identity.key,
        )
        for row, identity in enumerate(
            identify(labels, info.get_channel_types(), placed)
        )
    ]


def annotation_table(annotations: mne.Annotations, first: float = 0.0) -> pd.DataFrame:
    """Return annotations with their onsets in seconds from ``first``."""
    table = pd.DataFrame(
        {
            "onset": annotations.onset - first,
            "duration": np.nan_to_num(annotations.duration),
            "text": pd.Series(annotations.description.tolist(), dtype=object),
        }
    )
    if any(annotations.extras):
        extras = pd.DataFrame([dict(extra) for extra in annotations.extras])
        table = table.join(extras.drop(columns="text", errors="ignore"))
    return table
