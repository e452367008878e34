"""Messages and progress bars that follow ``mne.set_log_level``."""

import logging
from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

Item = TypeVar("Item")

logger = logging.getLogger("mne")


def progress(items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    """Show a bar once the loop has run for two seconds, unless MNE is quiet."""
    quiet = not logger.isEnabledFor(logging.INFO)
    return tqdm(items, total=total, desc=description, delay=2, disable=quiet)
