"""What a reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import mne
import pandas as pd

from .._recording import Clock, Recording, volts_in

Data: TypeAlias = mne.io.BaseRaw | mne.BaseEpochs


class UnreadableError(ValueError):
    """A reader knows why it cannot read a file, and says what to do."""


@dataclass
class Opened:
    """A file as an object of MNE, with the facts that such an object cannot hold."""

    data: Data
    # Each channel's unit, or "" if none is stated. None if MNE has scaled the data.
    units: Sequence[str] | None = None
    clock: Clock = field(default_factory=Clock)
    columns: pd.DataFrame | None = None  # see `Recording`
    notes: list[str] = field(default_factory=list)

    def complete(self, recording: Recording) -> None:
        """Add these facts to the recording that was made of the data."""
        recording.clock, recording.columns = self.clock, self.columns
        recording.notes += self.notes
        for signal, unit in zip(recording.signals, self.units or (), strict=False):
            signal.has_unit, signal.gain = bool(volts_in(unit)), volts_in(unit) or 1.0
