"""Pool recordings that have one channel each, under several names."""

from collections.abc import Sequence

import pandas as pd

from ..io import BRAIN, Recording

# With a commoner name, the files that lack it are the exceptions.
_MOST_COMMON = 2 / 3
_MOST_UNEVEN = 0.2


def pool_single_channels(
    recordings: Sequence[Recording], classes: pd.DataFrame
) -> list[str]:
    """Give the channels one name, unless theirs tell a class. Return a note if so.

    ``classes`` has a row a recording, and any column that may become the target.
    """
    found = [[s for s in each.signals if s.kind in BRAIN] for each in recordings]
    if any(len(signals) != 1 for signals in found):
        return []
    signals = [signal for (signal,) in found]
    keys = pd.Series([signal.key for signal in signals], classes.index)
    is_mixed = len({signal.kind for signal in signals}) > 1
    if is_mixed or keys.value_counts(normalize=True).max() >= _MOST_COMMON:
        return []
    for heading, column in classes.items():
        shares = pd.crosstab(column.astype(str).fillna(""), keys, normalize="index")
        is_few = heading == "label" or column.nunique() <= len(column) / 2
        if is_few and (shares.max() - shares.min()).max() > _MOST_UNEVEN:
            return []
    name = " or ".join(sorted({signal.name for signal in signals}))
    for recording, signal in zip(recordings, signals, strict=True):
        signal.name = signal.key = name
        signal.position = None
        vars(recording).pop("_by_key", None)
    return [f"Each file has one channel, {name}. They are taken as one channel."]
