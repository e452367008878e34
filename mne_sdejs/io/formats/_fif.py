"""MNE's own files of continuous data, epochs and averages."""

from pathlib import Path

import mne

from ._evoked import join_averages
from ._opened import Data, UnreadableError

SUFFIXES = (".fif", ".fif.gz")


def is_fif(path: Path) -> bool:
    """Tell whether a path names one of MNE's own files."""
    return path.name.lower().endswith(SUFFIXES)


def read(path: Path) -> Data:
    """Open a file by what it holds, whatever its name says."""
    if path.name.lower().removesuffix(".gz").endswith("epo.fif"):
        return mne.read_epochs(path, preload=False)
    try:
        return mne.io.read_raw_fif(path)
    except ValueError as error:
        kind = mne.what(path)
        if kind == "epochs":
            return mne.read_epochs(path, preload=False)
        if kind == "evoked":
            return join_averages(mne.read_evokeds(path))
        if kind in ("raw", "unknown"):
            raise
        raise UnreadableError(
            f"It is MNE's kind of file {kind!r}, and we read Raw, Epochs and Evoked. "
            "Leave it out"
        ) from error
