"""What was passed: the recordings, and what became of all other files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass
class Entry:
    """A path, Raw or Epochs, its row of the user's table, and its label files."""

    source: Any
    name: str
    facts: dict[str, Any] = field(default_factory=dict)
    labels: list[Path | pd.DataFrame] = field(default_factory=list)
    # Why it may have events that were not read, so that no time is sure to be free.
    missing_labels: str = ""


@dataclass
class Listing:
    """A cohort's recordings, the files that are not used and why, and notes."""

    entries: list[Entry]
    unused: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # The tables of files that lay among the recordings.
    tables: list[Path] = field(default_factory=list)
