"""Find channels that stop for a part of the time, before any feature is computed."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from .._utils import Array
from ..design import number_people
from ..io import BRAIN, Recording, reopen
from ..prepare import are_flat
from ._channels import informative_absence
from ._scan import Member, quiet_readers

_WINDOWS_A_LABEL = 8
# With fewer subjects or recordings, their events are held out and counted too.
_FEW_UNITS = 3


@quiet_readers()
def informative_dropouts(members: Iterable[Member]) -> dict[str, str]:
    """Return the channels whose dropouts are frequent or give a class away, and why."""
    tables, flags = [], []
    for source, member in enumerate(members):
        rows, recording = member.windows, member.recording
        brain = [signal for signal in recording.signals if signal.kind in BRAIN]
        # Looking at a few windows of each label costs far less than reading them all.
        places = rows.groupby("label", dropna=False).cumcount()
        sizes = places.groupby(rows["label"], dropna=False).transform("size")
        rows = rows[places % np.ceil(sizes / _WINDOWS_A_LABEL) == 0]
        flat = pd.DataFrame(False, rows.index, [signal.name for signal in brain])
        if brain and (recording.has_dropouts or rows["label"].nunique() > 1):
            # A file that fails here fails again, and is named, when it is measured.
            with suppress(OSError, ValueError):
                found = dict(_look(recording, rows[["start", "stop"]].to_numpy()))
                flat.update(pd.DataFrame(found, rows.index))
        is_dead = flat.mean(axis=1) > 0.5
        tables.append(rows[~is_dead].assign(source=source))
        flags.append(flat[~is_dead])
    missing = pd.concat(flags, ignore_index=True).eq(True)
    rows = pd.concat(tables, ignore_index=True)
    if not missing.to_numpy().any():
        return {}
    units = number_people(rows, rows["source"].to_numpy())
    if len(np.unique(units)) < _FEW_UNITS:
        units = np.arange(len(units))
    classes = rows.drop(columns=["subject", "source", "start", "stop"], errors="ignore")
    return informative_absence(missing, units, classes)


def _look(recording: Recording, spans: Array) -> Iterable[tuple[str, Array]]:
    """Yield each live channel's name, and the windows or epochs in which it is flat."""
    for sfreq, data in reopen(recording).items():
        signals = [s for s in recording.signals if s.sfreq == sfreq and s.size]
        if not signals:
            continue
        picks, steps = [s.row for s in signals], np.array([s.step for s in signals])
        if recording.epochs is None:
            windows = (
                data.get_data(picks, *span) for span in (spans * sfreq).astype(int)
            )
        else:
            windows = data.get_data(
                picks, item=spans[:, 0].astype(int), verbose="error"
            )
        flat = np.array([are_flat(window, steps) for window in windows])
        yield from zip((signal.name for signal in signals), flat.T, strict=True)
