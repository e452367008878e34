"""Gather what the user says of a file that does not state its rate or unit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils import check_number
from ..io import Entry, Hints, stated_duration
from ._options import Options


def hints_for(entry: Entry, options: Options) -> Hints:
    """Return the hints for one recording. Its row of a table comes before an option."""
    sfreq: Any = entry.facts.get("sfreq")
    if pd.isna(sfreq):
        sfreq = options.sfreq
    if isinstance(sfreq, Mapping):
        sfreq = _rate_of(Path(entry.name), sfreq)
    if sfreq is not None:
        check_number(sfreq, "sfreq")
    duration = stated_duration(entry.labels)
    return Hints(sfreq, options.unit, options.stream, options.target, duration)


def _rate_of(path: Path, rates: Mapping[str, float]) -> float | None:
    """Return the rate of the first name, with or without a suffix, that matches."""
    paths = path, path.with_suffix("")
    matches = (rates[name] for name in rates if any(p.match(name) for p in paths))
    return next(matches, None)
