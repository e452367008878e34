"""Give each label file to its recording, or a reason why it is not used."""

from collections.abc import Collection, Mapping
from pathlib import Path

from .._entry import Entry, Listing
from .._find import has_own_format
from ..formats._readers import holds_signals
from . import _seizure_list
from ._formats import LABEL_SUFFIXES, format_of
from ._names import Names, is_named_as_labels, name_pattern, own_words

_WAY_OUT = (
    "Name it like that recording, or list both in a --table with the columns 'file' "
    "and 'annotations'"
)


def pair_labels(
    listing: Listing, others: Collection[Path], named: Collection[Path]
) -> None:
    """Take the label files out of the entries and ``others``, and join them by name.

    ``others`` lay in folders and hold no signals. ``named`` were passed themselves.
    """
    entries = {e.source: e for e in listing.entries if isinstance(e.source, Path)}
    has_headers = any(map(has_own_format, entries))
    formats, unread = {}, []
    for path in [*entries, *others]:
        is_signal = path in entries and not has_own_format(path) and holds_signals(path)
        if is_signal and not (has_headers and is_named_as_labels(path)):
            continue
        if found := format_of(path):
            formats[path] = found
        elif path.suffix.lower() in LABEL_SUFFIXES:
            unread.append(path)
    listing.entries = [
        e
        for e in listing.entries
        if not (isinstance(e.source, Path) and e.source in formats)
    ]
    listing.unused |= {
        str(path): "neither a recording nor labels that we read"
        for path in others
        if path not in formats
    }
    for path in [*formats, *unread]:
        entries.pop(path, None)
    names = Names(list(entries))
    orphans = []
    for path, found in formats.items():
        if found is _seizure_list:
            _join_list(listing, entries, path)
        elif (matches := names.match(path)) and names.are_one(matches):
            for match in matches:
                entries[match].labels.append(path)
        else:
            orphans.append(path)
    _drop_doubles(listing, entries)
    if len(entries) == len(formats) == len(orphans) == 1:
        (entry,), (path,) = entries.values(), orphans
        is_numbered = any(word.isdecimal() for word in own_words(path.name))
        if path in named and not is_numbered:
            entry.labels.append(orphans.pop())
    _explain_orphans(listing, entries, orphans, named)
    for path in unread:
        for entry in (entries[match] for match in names.match(path)):
            if not entry.labels or is_named_as_labels(path):
                entry.missing_labels = f"{path.name} is named like it, but is not read"


def _join_list(listing: Listing, entries: Mapping[Path, Entry], path: Path) -> None:
    """Give a list of seizures to the recordings that it names."""
    n_seizures = _seizure_list.listed_files(path)
    beside = [file for file in entries if file.parent == path.parent]
    absent = dict(n_seizures)
    for file in [*beside, *entries]:
        if absent.pop(file.stem.casefold(), None) is not None:
            entries[file].labels.append(path)
    for file in beside:
        if not entries[file].labels:
            entries[file].missing_labels = f"{path.name} does not name it"
    if absent == n_seizures:
        listing.unused[str(path)] = "its recording is missing"
    elif absent:
        listing.notes.append(
            f"Of the {len(n_seizures)} files in {path}, {len(absent)} were not passed. "
            f"They hold {sum(absent.values())} of its {sum(n_seizures.values())} "
            "seizures."
        )


def _drop_doubles(listing: Listing, entries: Mapping[Path, Entry]) -> None:
    """Of two files with one name, keep that which lies beside the recording."""
    for file, entry in entries.items():
        paths = [path for path in entry.labels if isinstance(path, Path)]
        beside = {path.name for path in paths if path.parent == file.parent}
        for path in paths:
            if path.parent != file.parent and path.name in beside:
                entry.labels.remove(path)
                listing.unused[str(path)] = "its recording is missing"
            # TUH gives each seizure twice: by its type on each channel, and as "seiz".
            elif path.suffix == ".csv" and path.with_suffix(".csv_bi") in paths:
                entry.labels.remove(path)
                listing.unused[str(path)] = "its .csv_bi file is used in its place"


def _explain_orphans(
    listing: Listing,
    entries: Mapping[Path, Entry],
    orphans: Collection[Path],
    named: Collection[Path],
) -> None:
    """Tell the labels of a missing recording from a file that may be misnamed."""
    paths = [p for e in entries.values() for p in e.labels if isinstance(p, Path)]
    series = set(map(name_pattern, paths))
    unlabelled = [entry for entry in entries.values() if not entry.labels]
    for path in orphans:
        listing.unused[str(path)] = "its recording is missing"
        if name_pattern(path) in series or (entries and not unlabelled):
            continue
        if path in named:
            raise ValueError(
                f"Cannot use {path}: it holds no signals, and its name does not tell "
                f"which recording it would label. {_WAY_OUT}."
            )
        listing.unused[str(path)] = "its name fits no one recording"
        for entry in unlabelled:
            entry.missing_labels = f"{path.name} fits no recording, and may be its own"
