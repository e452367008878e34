"""Turn the probabilities of windows along a recording into events."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils import Array, check_number
from ._timeline import Timeline, make_timeline


@dataclass(frozen=True)
class EventSettings:
    """How probabilities become events. `tune_events` chooses these.

    Attributes
    ----------
    threshold : float
        An event lasts while the probability of anything but the background, once
        smoothed, is above this.
    smoothing : float
        Each probability is averaged with those of the windows whose centres lie
        within these seconds, half before and half after its own.
    min_duration : float
        Events of fewer seconds are dropped.
    """

    threshold: float = 0.5
    smoothing: float = 0.0
    min_duration: float = 0.0

    def __post_init__(self) -> None:
        check_number(self.threshold, "threshold", 1)
        check_number(self.smoothing, "smoothing", allow_zero=True)
        check_number(self.min_duration, "min_duration", allow_zero=True)


def find_events(
    starts: Any,
    stops: Any,
    probabilities: pd.DataFrame,
    background: Any,
    settings: EventSettings | None = None,
    *,
    breaks: Any = (),
) -> pd.DataFrame:
    """Find the events in one recording, from the class probabilities of its windows.

    Neither smoothing nor an event crosses a break, or a gap between windows.

    Parameters
    ----------
    starts, stops : array-like, shape (n_windows,)
        The windows' edges in seconds, in order of time. They may overlap.
    probabilities : pandas.DataFrame
        A row for each window, and a column for each class.
    background : object
        The class that is no event.
    settings : EventSettings | None
        None marks each window that is more likely an event than not.
    breaks : array-like
        The times at which the recording was paused or joined.

    Returns
    -------
    events : pandas.DataFrame
        ``onset`` and ``duration`` in seconds, the most probable ``label`` over the
        event, and that label's mean ``probability``.

    Examples
    --------
    >>> seizure = np.array([0, 0.9, 0, 0, 0.8, 0.9, 0.7, 0])
    >>> probabilities = pd.DataFrame({"rest": 1 - seizure, "seizure": seizure})
    >>> starts, settings = 2.0 * np.arange(8), EventSettings(min_duration=4)
    >>> find_events(starts, starts + 2, probabilities, "rest", settings)
       onset  duration    label  probability
    0    8.0       6.0  seizure          0.8
    """
    settings = EventSettings() if settings is None else settings
    timeline = make_timeline(starts, stops, breaks)
    evidence = event_probability(probabilities, background, len(timeline.centres))
    marked = mark_events(timeline, evidence, settings)
    return list_events(timeline, marked, probabilities.drop(columns=[background]))


def event_probability(
    probabilities: pd.DataFrame, background: Any, n_windows: int
) -> Array:
    """Check the probabilities, and return that of anything but the background."""
    classes = list(probabilities.columns)
    if background not in classes or len(classes) < 2:
        raise ValueError(
            f"The background must be one of several classes, but is {background!r}, "
            f"and the classes are {classes}."
        )
    if len(probabilities) != n_windows:
        raise ValueError(
            f"There are {n_windows} windows, but probabilities for "
            f"{len(probabilities)}."
        )
    if not np.allclose(probabilities.to_numpy(float).sum(axis=1), 1, atol=1e-3):
        raise ValueError("Each window's probabilities must be known, and add up to 1.")
    return 1 - probabilities[background].to_numpy(float)


def mark_events(timeline: Timeline, evidence: Array, settings: EventSettings) -> Array:
    """Tell which windows lie in an event."""
    above = timeline.smooth(evidence, settings.smoothing) > settings.threshold
    return timeline.lasting(above, settings.min_duration)


def list_events(
    timeline: Timeline, marked: Array, probabilities: pd.DataFrame
) -> pd.DataFrame:
    """Describe each run of marked windows, given the event classes' probabilities."""
    first, last = timeline.runs(marked)
    sums = np.add.reduceat(probabilities.to_numpy(float), first)
    means = (sums / (last - first + 1)[:, None])[marked[first]]
    onsets, ends = timeline.spans(marked).T
    return pd.DataFrame(
        {
            "onset": onsets,
            "duration": ends - onsets,
            "label": probabilities.columns[means.argmax(axis=1)],
            "probability": means.max(axis=1),
        }
    )
