"""Apply a saved model to recordings."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

import pandas as pd

from .._utils import atomic_path, one_line, require_writable
from ..io import list_recordings
from ..model import read_model
from ..table import as_text
from ._exit import FAILED, FILES_LEFT_OUT, say


def apply(options: Namespace) -> int:
    """Write the events that a model finds in each file."""
    model = read_model(options.model)
    targets = _targets(options)
    options.output.mkdir(parents=True, exist_ok=True)
    require_writable(options.output)
    n_failed = 0
    for file, target in targets.items():
        try:
            events = model.list_events(file, overlap=options.overlap)
        except MemoryError:
            raise
        except Exception as error:  # MNE's readers raise all kinds
            say("error", f"{file}: {one_line(error)}")
            n_failed += 1
        else:
            _write_events(events, target)
            print(f"Wrote {len(events):,} events to {target}")
    if n_failed == len(targets):
        return FAILED
    return FILES_LEFT_OUT if n_failed else 0


def _targets(options: Namespace) -> dict[Path, Path]:
    """Return each recording's events file."""
    files: list[Path] = []
    for path in options.files:
        found = list_recordings(path).entries if path.is_dir() else None
        files += [path] if found is None else [Path(entry.name) for entry in found]
    targets = {
        file: options.output / f"{Path(file.name.removesuffix('.gz')).stem}_events.tsv"
        for file in files
    }
    for target, count in Counter(targets.values()).items():
        if count > 1:
            raise ValueError(
                f"{count} files would be written to {target}. Apply the model to "
                "each with its own --output."
            )
        if target.exists() and not options.overwrite:
            raise FileExistsError(
                f"{target} exists. Pass --overwrite, or another --output."
            )
    return targets


def _write_events(events: pd.DataFrame, path: Path) -> None:
    events = events.round({"onset": 6, "duration": 6, "probability": 6})
    if "trial_type" in events:
        events["trial_type"] = events["trial_type"].map(as_text)
    with atomic_path(path) as scratch:
        events.to_csv(scratch, sep="\t", na_rep="n/a", index=False, lineterminator="\n")
