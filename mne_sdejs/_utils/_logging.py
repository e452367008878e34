"""Messages go to MNE's logger, so that ``mne.set_log_level`` governs them."""

import logging
from typing import Any

logger = logging.getLogger("mne")


def one_line(message: object) -> str:
    """Return a message on one line. Spaces may be part of a marker's name."""
    lines = filter(None, map(str.strip, str(message).splitlines()))
    return " ".join(lines) or type(message).__name__


def name_some(names: Any, most: int = 4) -> str:
    """List a few names, and count the rest."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")
