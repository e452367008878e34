"""Find and read segment files, loose or zipped, in any layout of folders."""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile
from zipfile import Path as ZipPath

import numpy as np

from ._catalog import N_SEGMENTS, N_TIMES, SETS

MAX_FILES = 20_000
MAX_ARCHIVE_BYTES = 100_000_000
MAX_SEGMENT_BYTES = 200_000

_SEGMENT_NAME = re.compile(r"(?:.*[/\\])?([ZONFS])(\d{3})\.txt", re.IGNORECASE)
_SET_OF_PREFIX = {subset.prefix: name for name, subset in SETS.items()}
_WAY_AROUND = "keep the Bonn files in a folder of their own and pass that as the path"
# zipfile raises RuntimeError for a password or an unknown compression method.
_ARCHIVE_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError)

# Every copy of each segment, by set name and segment number.
SegmentFiles = dict[str, dict[int, list[Path | ZipPath]]]


@contextmanager
def find_segments(root: Path) -> Iterator[SegmentFiles]:
    """Index the segments in a folder or archive, keeping their archives open."""
    found: SegmentFiles = {name: defaultdict(list) for name in SETS}
    with ExitStack() as archives:
        for count, (parent, name) in enumerate(_entries(root, archives), start=1):
            if count > MAX_FILES:
                raise ValueError(
                    f"{root} holds more than the limit of {MAX_FILES:,} files: "
                    f"{_WAY_AROUND}"
                )
            if match := _SEGMENT_NAME.fullmatch(name):
                subset = _SET_OF_PREFIX[match[1].upper()]
                found[subset][int(match[2])].append(parent / name)
        yield found


def read_set(root: Path, name: str) -> np.ndarray:
    """Read a set's counts, shape (n_segments, n_times), in file order."""
    segments = []
    with find_segments(root) as found:
        for number in range(1, N_SEGMENTS + 1):
            if number not in found[name]:
                raise FileNotFoundError(
                    f"{SETS[name].prefix}{number:03}.txt of Bonn set {name} is missing "
                    f"from {root}: restore it, or remove the set to download it anew"
                )
            file, *copies = found[name][number]
            segments.append(read_segment(file))
            for copy in copies:
                if not np.array_equal(read_segment(copy), segments[-1]):
                    raise ValueError(f"{file} and {copy} differ: remove the wrong one")
    return np.array(segments)


def read_segment(file: Path | ZipPath) -> np.ndarray:
    """Read the counts in one segment file, shape (n_times,)."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_SEGMENT_BYTES + 1)
        return _parse_counts(content)
    except (ValueError, *_ARCHIVE_ERRORS) as error:
        raise ValueError(
            f"Cannot read {file} ({error}): replace it with the published file"
        ) from error


def _parse_counts(content: bytes) -> np.ndarray:
    if len(content) > MAX_SEGMENT_BYTES:
        raise ValueError(f"it is over the limit of {MAX_SEGMENT_BYTES:,} bytes")
    values = np.array(content.decode("utf-8-sig").split(), dtype=float)
    if len(values) != N_TIMES:
        raise ValueError(f"it has {len(values)} samples instead of {N_TIMES}")
    is_count = (values == values.round()) & (np.abs(values) < 2**15)
    if not is_count.all():
        raise ValueError(f"{values[is_count.argmin()]} is not a 16-bit integer")
    return values.astype("<i2")


def _entries(root: Path, archives: ExitStack) -> Iterator[tuple[Path | ZipPath, str]]:
    """Yield the parent and name of each file and each archive member."""
    for file in _walk(root):
        yield file.parent, file.name
        if file.suffix.lower() == ".zip":
            archive = archives.enter_context(_open_archive(file))
            members = archive.namelist()
            top = ZipPath(archive)
            yield from ((top, member) for member in members)


def _walk(root: Path) -> Iterator[Path]:
    """Yield files, but not hidden ones: macOS's notes, downloads under way."""
    if root.is_file():
        yield root
    for folder, subfolders, names in os.walk(root, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def _open_archive(file: Path) -> ZipFile:
    if file.stat().st_size > MAX_ARCHIVE_BYTES:
        raise ValueError(
            f"{file} is over the limit of {MAX_ARCHIVE_BYTES // 10**6} MB for an "
            f"archive: {_WAY_AROUND}"
        )
    try:
        return ZipFile(file)
    except _ARCHIVE_ERRORS as error:
        raise ValueError(
            f"{file} is cut short or is not a zip archive: remove or replace it"
        ) from error
