"""Read a file of any format that MNE knows as labelled epochs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from ._typing import Array
from .continuous import find_breaks, label_mapping, make_labeled_epochs


@dataclass(frozen=True)
class Reader:
    """See `extract_cohort` for the options."""

    duration: float
    overlap: float
    labels: Sequence[str] | Mapping[str, str] | None
    background: str | None
    l_freq: float | None
    h_freq: float | None
    montage: str | None

    def read(self, path: Path, label: str | None) -> mne.BaseEpochs:
        """Return epochs whose metadata are ``label`` and ``event``.

        With ``label``, the whole file is of that class.
        """
        with mne.use_log_level("error"):
            holds_epochs = mne.what(path) == "epochs" if _is_fif(path) else False
            if holds_epochs:
                return self._label_epochs(self._prepare(mne.read_epochs(path)), label)
            return self._cut(self._prepare(mne.io.read_raw(path)), label)

    def _prepare(
        self, data: mne.io.BaseRaw | mne.BaseEpochs
    ) -> mne.io.BaseRaw | mne.BaseEpochs:
        if self.l_freq is not None or self.h_freq is not None:
            data.load_data().filter(self.l_freq, self.h_freq)
        if self.montage is not None:
            # EDF headers pad and prefix names, as in "Fc5." and "EEG Fp1".
            data.rename_channels(lambda name: name.removeprefix("EEG ").strip(". "))
            data.set_montage(self.montage, match_case=False, on_missing="ignore")
        return data

    def _cut(self, raw: mne.io.BaseRaw, label: str | None) -> mne.BaseEpochs:
        labels, background = self.labels, self.background
        if label is not None:
            raw.annotations.delete(np.flatnonzero(~find_breaks(raw.annotations)))
            labels, background = [], label
        epochs = make_labeled_epochs(
            raw,
            self.duration,
            overlap=self.overlap,
            labels=labels,
            background=background,
            on_missing="ignore",
        )
        metadata = epochs.metadata
        events = metadata["group"] if label is None else 0
        epochs.metadata = metadata[["label"]].assign(event=events)
        return epochs

    def _label_epochs(
        self, epochs: mne.BaseEpochs, label: str | None
    ) -> mne.BaseEpochs:
        table = label_epochs(epochs)
        events = table["group"] if "group" in table else _adjoining_runs(epochs)
        table = table[["label"]].assign(event=events)
        if label is not None:
            table = table.assign(label=label, event=0)
        elif self.labels is not None:
            table["label"] = table["label"].map(label_mapping(self.labels, []))
        epochs.metadata = table
        chosen = table["label"].notna().to_numpy()
        if not chosen.any():
            raise ValueError(
                f"No chosen label among its events, {list(epochs.event_id)}"
            )
        return epochs if chosen.all() else epochs[chosen]


def label_epochs(epochs: mne.BaseEpochs) -> pd.DataFrame:
    """Return each epoch's event name as ``label``, and its ``group`` if it has one."""
    names = {code: name for name, code in epochs.event_id.items()}
    table = pd.DataFrame({"label": [names[code] for code in epochs.events[:, 2]]})
    if epochs.metadata is not None and "group" in epochs.metadata:
        table["group"] = epochs.metadata["group"].to_numpy()
    return table


def _is_fif(path: Path) -> bool:
    return path.name.lower().endswith((".fif", ".fif.gz"))


def _adjoining_runs(epochs: mne.BaseEpochs) -> Array:
    """Number the events: windows of one class that touch or overlap are one event."""
    order = np.argsort(epochs.events[:, 0], kind="stable")
    onsets, _, codes = epochs.events[order].T
    gaps = np.diff(onsets)
    # EpochsArray's default onsets, 0, 1, 2 and so on, are no times.
    joined = (np.diff(codes) == 0) & (gaps > 1) & (gaps <= len(epochs.times) + 1)
    return np.cumsum(np.append(0, ~joined))[np.argsort(order)]
