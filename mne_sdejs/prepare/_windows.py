"""Cut a recording into labelled windows."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import mne
import numpy as np
import pandas as pd

from .._utils import complement, merge, window_starts, within
from ..io import (
    BACKGROUND,
    annotation_table,
    break_spans,
    label_mapping,
    lasting_events,
    with_background,
)

# The metadata by which the windows of `make_labeled_epochs` are known.
WINDOW_COLUMNS = {"label", "group", "onset"}


class Grid(NamedTuple):
    """A recording's rate and length, and its windows' size and step, in samples."""

    sfreq: float
    n_times: int
    size: int
    step: int


def make_labeled_epochs(
    raw: mne.io.BaseRaw,
    duration: float,
    *,
    overlap: float = 0.0,
    labels: str | Sequence[str] | Mapping[str, str] | None = None,
    background: str | None = None,
    block_duration: float = 60.0,
    on_missing: Literal["raise", "warn", "ignore"] = "warn",
) -> mne.Epochs:
    """Cut a recording's annotations into windows of equal length.

    No window crosses a bad span, a join or the end of its annotation. Time
    that has two different labels is left out, unless one is the background.

    Parameters
    ----------
    raw : mne.io.Raw
        The annotated recording. If it is not preloaded, it stays on disk.
    duration : float
        The length of a window in seconds, rounded to whole samples.
    overlap : float
        The seconds that successive windows share.
    labels : str | list of str | dict | None
        The descriptions to use, or a mapping from description to label. By
        default, all those that have a duration, except bad spans and joins.
    background : str | None
        A label for the time that no annotation covers, whether or not it is
        among ``labels``. By default that time is left out.
    block_duration : float
        Background is grouped in blocks of at most this many seconds, or of one
        window if that is longer.
    on_missing : "raise" | "warn" | "ignore"
        What to do if a description is not in the recording, or a label gets no
        window. Getting no window at all is always an error.

    Returns
    -------
    epochs : mne.Epochs
        Not preloaded, in order of time, with no baseline correction. Event
        codes count from 1 through the sorted labels, so the same ``labels`` and
        ``background`` give the same codes in every recording. The metadata are
        ``label``, ``onset`` (seconds from the first sample) and ``group``: the
        annotation or block that the window came from. Annotations of one label
        that touch or overlap form one group, so groups never share a sample.
    """
    sfreq = raw.info["sfreq"]
    size, step = count_samples(sfreq, duration, overlap)
    if on_missing not in ("raise", "warn", "ignore"):
        raise ValueError(
            f"on_missing must be 'raise', 'warn' or 'ignore', got {on_missing!r}"
        )
    if not 0 < block_duration < np.inf:
        raise ValueError(f"block_duration must be positive, got {block_duration}")
    notes = annotation_table(raw.annotations, raw.first_time)
    descriptions = lasting_events(notes, sfreq, raw.n_times)[0]
    label_of = label_mapping(labels, descriptions)
    names = set(with_background(label_of, background).values())
    grid = Grid(sfreq, raw.n_times, size, step)
    windows = cut_windows(notes, grid, label_of, background, block_duration)

    present = set(windows["label"])
    missing = sorted((set(label_of) - set(descriptions)) | (names - present))
    if windows.empty or (missing and on_missing != "ignore"):
        message = (
            f"No clean {duration:g} s window for {missing or 'any label'}; the "
            f"annotations that have a duration are {sorted(set(descriptions))}"
        )
        if windows.empty or on_missing == "raise":
            raise ValueError(message)
        warnings.warn(message, RuntimeWarning, stacklevel=2)

    event_id = {
        name: code for code, name in enumerate(sorted(names), 1) if name in present
    }
    starts = windows.pop("start").to_numpy()
    windows["onset"] = starts / sfreq
    codes = windows["label"].map(event_id).to_numpy()
    return lazy_epochs(raw, starts, size, codes, event_id=event_id, metadata=windows)


def cut_windows(
    notes: pd.DataFrame,
    grid: Grid,
    label_of: Mapping[str, str],
    background: str | None,
    block_duration: float = 60.0,
    *,
    stages: Collection[str] = (),
    keep_conflicts: bool = False,
) -> pd.DataFrame:
    """Return each window's ``start`` sample, ``label`` and ``group``, in time order.

    Any event wins over the background, and a chosen one over the ``stages``.
    """
    sfreq, n_times, size, step = grid
    descriptions, spans = lasting_events(notes, sfreq, n_times)
    breaks = break_spans(notes, sfreq).clip(0, n_times)
    label_of = with_background(label_of, background)
    labels = np.array([label_of.get(text) for text in descriptions], dtype=object)
    is_background = np.array(
        [
            text == BACKGROUND or (label is not None and label == background)
            for text, label in zip(descriptions, labels, strict=True)
        ],
        dtype=bool,
    )
    is_stage = np.array([text in stages for text in descriptions], dtype=bool)
    is_event = pd.notna(labels) & ~is_stage & ~is_background
    parts = [span[np.newaxis] for span in spans]
    for is_weak, is_strong in (is_stage, is_event), (is_background, ~is_background):
        left = complement(spans[is_strong], n_times)
        for row in np.flatnonzero(is_weak):
            parts[row] = within(left, *spans[row])
    labels = labels.repeat([len(part) for part in parts])
    pieces = np.concatenate([spans[:0], *parts])
    groups = list(_event_windows(labels, pieces, breaks, grid, keep_conflicts))
    if background is not None:
        free = complement(np.r_[spans, breaks], n_times)
        block = round(block_duration * sfreq)
        groups += [(background, starts) for starts in _blocks(free, block, size, step)]
    windows = pd.DataFrame(
        sorted(
            (start, label, group)
            for group, (label, starts) in enumerate(groups)
            for start in starts
        ),
        columns=["start", "label", "group"],
    )
    return windows.assign(group=pd.factorize(windows["group"])[0])


def count_samples(sfreq: float, duration: float, overlap: float) -> tuple[int, int]:
    """Return a window's size and the step between windows, in samples."""
    if not 1 <= duration * sfreq < np.inf:
        raise ValueError(
            f"duration must be finite and at least {1 / sfreq:g} s, got {duration}"
        )
    if not 0 <= overlap < duration:
        raise ValueError(
            f"overlap must be at least 0 and under {duration:g} s, got {overlap}"
        )
    return round(duration * sfreq), max(1, round((duration - overlap) * sfreq))


def _event_windows(
    labels: np.ndarray,
    spans: np.ndarray,
    breaks: np.ndarray,
    grid: Grid,
    keep_conflicts: bool,
) -> Iterator[tuple[str, Sequence[int]]]:
    """Yield each event's label and window starts. Spans labelled None are ignored."""
    is_labeled = pd.notna(labels)
    for label in set(labels[is_labeled]):
        conflicts = spans[is_labeled & (labels != label) & (not keep_conflicts)]
        free = complement(np.r_[breaks, conflicts], grid.n_times)
        pieces = merge(spans[labels == label])
        # Pieces that touch, such as sleep stages, are one event. Rounding may part them
        # by a sample.
        gaps = np.flatnonzero(pieces[1:, 0] - pieces[:-1, 1] > 1) + 1
        for event in np.split(pieces, gaps):
            starts: list[int] = []
            for piece in event:
                for start, stop in within(free, *piece):
                    starts += window_starts(start, stop, grid.size, grid.step)
            yield label, starts


def _blocks(spans: np.ndarray, block: int, size: int, step: int) -> Iterator[range]:
    """Yield the window starts of blocks that share no sample."""
    # A whole number of steps wastes no samples between blocks.
    length = size + max(0, block - size) // step * step
    for start, stop in spans:
        for first in range(start, stop, length):
            yield window_starts(first, min(first + length, stop), size, step)


def lazy_epochs(
    raw: mne.io.BaseRaw,
    starts: np.ndarray,
    size: int,
    codes: np.ndarray | int = 1,
    **options: Any,
) -> mne.Epochs:
    events = np.zeros((len(starts), 3), dtype=int)
    events[:, 0] = starts + raw.first_samp
    events[:, 2] = codes
    # The windows avoid bad spans already. With nothing to reject, drop_bad
    # fixes the length without reading the recording.
    return mne.Epochs(
        raw,
        events,
        tmin=0.0,
        tmax=(size - 1) / raw.info["sfreq"],
        baseline=None,
        reject_by_annotation=False,
        verbose=False,
        **options,
    ).drop_bad(verbose=False)
