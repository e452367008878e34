"""When a detection counts, for events from a spike to a seizure."""

from dataclasses import dataclass, replace

import numpy as np

from .._utils import Array, check_number

# An electrographic seizure lasts ten seconds (Hirsch et al., 2021).
_SHORTEST_SEIZURE, _LONGEST_INSTANT = 10.0, 0.1
# Events of several recordings are scored on one clock, this far apart.
DAY = 86_400.0


@dataclass(frozen=True)
class EventRules:
    """When a detection counts, in seconds. The defaults are SzCORE's, for seizures.

    Attributes
    ----------
    before, after : float
        A detection may lie this far before an event's onset, or after its end.
    merge : float
        Events, or detections, that are closer than this count as one.
    longest : float
        Those that last longer are cut into pieces of this length.
    overlap : float
        If not 0, an event and its detection must share this part of the time that
        they cover together, and each can match only once.
    """

    before: float = 30.0
    after: float = 60.0
    merge: float = 90.0
    longest: float = 300.0
    overlap: float = 0.0

    def __post_init__(self) -> None:
        for name in "before", "after", "merge":
            check_number(getattr(self, name), name, allow_zero=True)
        check_number(self.longest, "longest")
        check_number(self.overlap, "overlap", below=1, allow_zero=True)

    def __str__(self) -> str:
        span = "an event"
        if self.before or self.after:
            span = f"the time from {self.before:.3g} s before an event to "
            span += f"{self.after:.3g} s after it"
        how = f"overlaps {span}"
        if self.overlap:
            how += f" by {self.overlap:.0%} of their union, one to one"
        if self.merge:
            how += f", and those under {self.merge:.3g} s apart count as one"
        name = " (SzCORE's rules)" if self == EventRules() else ""
        return f"A detection counts if it {how}{name}."


def suitable_rules(truth: Array) -> EventRules:
    """Choose rules from the true events, which are rows of (onset, end)."""
    rules = EventRules()
    if not len(truth):
        return rules
    length = np.median(np.diff(truth)).round(6)
    if length < _LONGEST_INSTANT:  # such as spikes, which are marked at their peak
        return EventRules(0.2, 0.2, 0.0, longest=2.0)
    if length < _SHORTEST_SEIZURE:  # as for spindles in Warby et al. (2014)
        return EventRules(0.0, 0.0, 0.0, overlap=0.2)
    onsets, ends = truth[truth[:, 0].argsort()].T
    gaps = onsets[1:] - ends[:-1]
    if not len(gaps := gaps[(gaps > 0) & (gaps < DAY)]):
        return rules
    # The tolerances may cover a quarter of the usual time between two events.
    scale = min(1.0, float(np.median(gaps)) / 4 / (rules.before + rules.after))
    return replace(
        rules,
        before=scale * rules.before,
        after=scale * rules.after,
        merge=scale * rules.merge,
    )
