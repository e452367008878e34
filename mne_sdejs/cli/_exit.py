"""How a command ends: its status, and its errors as single lines."""

import sys
from typing import Any

FAILED, MISTYPED, FILES_LEFT_OUT, INTERRUPTED = 1, 2, 3, 130


def say(kind: str, message: Any) -> None:
    """Print a message on one line."""
    from .._utils import one_line  # only now, so that --help answers at once

    print(f"mne-sdejs: {kind}: {one_line(message)}", file=sys.stderr)
