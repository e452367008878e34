"""Find the recordings that paths and folders stand for."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .formats._readers import RECORDINGS, header_of

# Of a data set with several, the first is taken.
_DATATYPES = ("eeg", "ieeg", "meg", "nirs")
_BIDS_NAME = re.compile(rf"sub-[^_]+(_[a-z]+-[^_]+)*_({'|'.join(_DATATYPES)})\..+")
# MNE's names for files that hold no recording.
_OTHER_FIF = re.compile(
    r".*[-_](ave|cov|ica|eve|fwd|inv|src|proj|trans|annot|bem|sol)\.fif(\.gz)?"
)


def locate(name: str | Path) -> Path:
    """Return a recording's absolute path. A link is kept, beside its companions."""
    path = Path(os.path.abspath(Path(name).expanduser()))  # noqa: PTH100
    target = path.resolve()
    if path.is_symlink() and len(companions(path)) < len(companions(target)):
        path = target
    return header_of(path)


def companions(path: Path) -> list[Path]:
    """Return the files of one stem, such as .vhdr, .vmrk and .eeg."""
    return sorted(path.parent.glob(glob.escape(path.stem) + ".*"))


def root_of(path: Path) -> Path | None:
    """Return the root of the BIDS data set that a recording is part of, if any."""
    if _BIDS_NAME.fullmatch(path.name) and path.parent.name in _DATATYPES:
        for folder in path.parents[1:3]:
            if folder.name == path.name.partition("_")[0]:
                return folder.parent
    return None


def find_recordings(names: Iterable[str | Path]) -> list[Path]:
    """Return the files that are named, and the recordings in the folders named."""
    found = []
    for path in map(locate, names):
        if not _is_plain_folder(path):
            found.append(path)
            continue
        inside = sorted(set(map(locate, _walk(path))))
        # What lies beside a BIDS data set, such as its derivatives, is no part of it.
        in_bids = [
            file
            for file in inside
            if (root := root_of(file))
            and path.is_relative_to(root)
            and not file.name.startswith("sub-emptyroom")
        ]
        if in_bids:
            kind = min((file.parent.name for file in in_bids), key=_DATATYPES.index)
            inside = [file for file in in_bids if file.parent.name == kind]
        if not inside:
            raise ValueError(f"There is no recording in {path}.")
        found += inside
    return found


def _is_plain_folder(path: Path) -> bool:
    # Some formats keep one recording in a folder.
    is_recording = path.name.lower().endswith(RECORDINGS) or any(path.glob("*.ncs"))
    return path.is_dir() and not is_recording


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "__MACOSX")) or _OTHER_FIF.fullmatch(path.name):
            continue
        if not _is_plain_folder(path):
            if path.is_dir() or path.name.lower().endswith(RECORDINGS):
                yield path
        elif not (
            path.is_symlink() and folder.resolve().is_relative_to(path.resolve())
        ):
            yield from _walk(path)
