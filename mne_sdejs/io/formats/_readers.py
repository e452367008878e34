"""Choose MNE's reader for a file, and explain its errors."""

import re
from pathlib import Path
from typing import TypeAlias

import mne
import numpy as np

Data: TypeAlias = mne.io.BaseRaw | mne.BaseEpochs

# The suffixes that we look for in a folder. Other files must be passed by name.
RECORDINGS = (
    *(".edf", ".bdf", ".gdf", ".vhdr", ".ahdr", ".set", ".fif", ".fif.gz", ".cnt"),
    *(".mff", ".raw", ".cdt", ".nedf", ".lay", ".nxe", ".ds", ".sqd", ".con"),
    *(".snirf", ".mefd", ".ns3", ".eeg"),
)
# Files that are read through a header of the same name.
_HEADERS = {
    **dict.fromkeys([".eeg", ".vmrk", ".amrk"], (".vhdr", ".ahdr")),
    ".dat": (".vhdr", ".lay"),
    ".fdt": (".set",),
}


def is_fif(path: Path) -> bool:
    """Tell whether a path names one of MNE's own files."""
    return path.name.lower().endswith((".fif", ".fif.gz"))


def header_of(path: Path) -> Path:
    """Return the file to open: for a companion such as .vmrk, its header."""
    headers = (path.with_suffix(end) for end in _HEADERS.get(path.suffix.lower(), ()))
    return next((header for header in headers if header.exists()), path)


def read_data(path: Path) -> Data:
    """Open continuous or epoched data, leaving it on disk where MNE can."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".xlsx"):
        raise ValueError(
            "It is no recording, and has no column 'onset' by which to label one. A "
            "table of files or subjects goes after --table"
        )
    try:
        return _read_by_suffix(path, suffix)
    except (OSError, ImportError, MemoryError):
        raise
    except Exception as error:  # MNE's readers raise all kinds
        # Some messages hold a traceback, or the file's bytes.
        lines = re.findall(r"^\w.*", str(error), re.MULTILINE) or [type(error).__name__]
        cause = "".join(filter(str.isprintable, lines[0]))[:160].rstrip(".")
        raise ValueError(
            f"It is damaged, or no {suffix} recording that MNE reads ({cause}). Export "
            "it again, or leave it out"
        ) from error


def _read_by_suffix(path: Path, suffix: str) -> Data:
    if is_fif(path):
        return _read_fif(path)
    if suffix == ".set":
        return _read_eeglab(path)
    if suffix == ".cnt":
        return _read_cnt(path)
    if suffix in (".raw", ".egi"):
        return mne.io.read_raw_egi(path)
    if suffix == ".mat":
        return _read_fieldtrip(path)
    if path.is_dir() and any(path.glob("*.ncs")):
        return mne.io.read_raw_neuralynx(path)
    return mne.io.read_raw(path)


def _read_fif(path: Path) -> Data:
    if path.name.lower().removesuffix(".gz").endswith("epo.fif"):
        return mne.read_epochs(path, preload=False)
    try:
        return mne.io.read_raw_fif(path)
    except ValueError:
        if mne.what(path) != "epochs":
            raise
        return mne.read_epochs(path, preload=False)


def _read_eeglab(path: Path) -> Data:
    try:
        return mne.io.read_raw_eeglab(path)
    except TypeError as error:
        if "trials" not in str(error):
            raise
    return name_by_locking_event(mne.read_epochs_eeglab(path), path)


def name_by_locking_event(epochs: mne.BaseEpochs, path: Path) -> mne.BaseEpochs:
    """Name each epoch by its event at 0 s. MNE joins all events in it, as "go/rt"."""
    if not any("/" in name for name in epochs.event_id):
        return epochs
    from pymatreader import read_mat

    fields = read_mat(path, variable_names=["EEG", "epoch"])
    trials = fields.get("EEG", fields)["epoch"]
    names = [
        str(np.ravel(kinds)[np.abs(np.ravel(times).astype(float)).argmin()])
        for kinds, times in zip(
            trials["eventtype"], trials["eventlatency"], strict=True
        )
    ]
    epochs.event_id = {name: code for code, name in enumerate(sorted(set(names)), 1)}
    epochs.events[:, 2] = [epochs.event_id[name] for name in names]
    return epochs


def _read_fieldtrip(path: Path) -> Data:
    try:
        data = mne.io.read_raw_fieldtrip(path, info=None)
    except RuntimeError:  # it holds trials
        data = mne.read_epochs_fieldtrip(path, info=None)
    # MNE takes a channel with no position for misc. We go by its label.
    kinds = zip(data.ch_names, data.get_channel_types(), strict=True)
    unknown = {name: "eeg" for name, kind in kinds if kind == "misc"}
    return data.set_channel_types(unknown, on_unit_change="ignore")


def _read_cnt(path: Path) -> Data:
    # Two makers use this suffix, and ANT's reader crashes on Neuroscan's files.
    with path.open("rb") as file:
        if file.read(4) in (b"RIFF", b"RF64"):
            return mne.io.read_raw_ant(path)
    try:
        return mne.io.read_raw_cnt(path)
    except RuntimeError:
        return mne.io.read_raw_cnt(path, data_format=_sample_format(path))


def _sample_format(path: Path) -> str:
    """Tell the width of Neuroscan samples, where the header does not.

    32-bit samples that are read as 16-bit ones look like noise. 16-bit samples that
    are read as 32-bit ones are smooth, but 65,536 times too large.
    """
    halves = mne.io.read_raw_cnt(path, data_format="int16", verbose="error")
    whole = mne.io.read_raw_cnt(path, data_format="int32", verbose="error")
    narrow, wide = (
        np.abs(np.diff(raw.get_data(stop=min(raw.n_times, 2000)))).mean()
        for raw in (halves, whole)
    )
    return "int16" if wide > 1000 * narrow else "int32"
