"""Turn times of day into seconds of a recording."""

import re
from datetime import datetime

from .._recording import Recording

DAY = 86400
CLOCK_TIME = re.compile(r"(\d{1,2})[.:](\d\d)[.:](\d\d(?:\.\d+)?)")


def clock_seconds(text: str) -> float:
    """Return the seconds since midnight of ``19:58:36`` or ``19.58.36``."""
    found = CLOCK_TIME.fullmatch(text)
    if not found:
        raise ValueError(f"{text!r} is not one time such as 19:58:36")
    return 3600 * int(found[1]) + 60 * int(found[2]) + float(found[3])


def measurement_start(recording: Recording) -> tuple[datetime | None, float]:
    """Return when the measurement began, and the seconds that were cropped since."""
    raw = next(iter(recording.data.values()))
    return raw.info["meas_date"], float(raw.first_time)


def start_by_the_clock(recording: Recording) -> float | None:
    """Return the first sample's seconds since midnight, if the header has them."""
    date, cropped = measurement_start(recording)
    # A start at midnight sharp is one that was wiped.
    seconds = date and clock_seconds(f"{date:%H:%M:%S}")
    return seconds + cropped if seconds else None


def wall_duration(recording: Recording) -> float:
    """Return how long a recording ran by the clock, with its pauses."""
    return recording.duration + recording.clock.wall[-1] - recording.clock.data[-1]
