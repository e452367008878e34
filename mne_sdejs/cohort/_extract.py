"""Measure a cohort's windows part by part, straight into one table."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import delayed

from .._utils import Array, one_line, require_memory, run_tasks
from ..design import coarse_spectra
from ..features import FeatureExtractor
from ..io import Recording, reopen
from ..prepare import Preparation, Recipe
from ._cache import Cache
from ._rows import Rows
from ._scan import quiet_readers

# The samples, or the features, of one task.
_PART_VALUES = 2**22


MOST_DOUBLES = 2**27


# Arrays with a row for each kept window, by name: the fields of `Measured`, the
# ``missing`` channels and the coarse ``spectra``.
Block = dict[str, Array]


@quiet_readers()
def measure(
    plans: Sequence[Rows],
    recipe: Recipe,
    extractor: FeatureExtractor,
    cache: str | Path | None,
    n_jobs: int | None,
) -> tuple[Block, dict[str, str]]:
    """Measure the planned windows, and name the files that fail.

    Windows that are dropped get their reason.
    """
    n_features = len(extractor.feature_info_)
    most = max(
        1, _PART_VALUES // max(n_features, len(recipe.channels) * recipe.n_times)
    )
    tasks = [(rows, part) for rows in plans for part in _split(rows, recipe, most)]
    worker = copy(extractor)
    worker.bank_ = replace(extractor.bank_, removed=recipe.mains)
    n_jobs = extractor.n_jobs if n_jobs is None else n_jobs
    worker.n_jobs = n_jobs if len(tasks) == 1 else 1
    store = Cache(cache, recipe, worker, plans[0])
    outcomes = run_tasks(
        lambda task: delayed(_attempt)(
            store, _measure_part, task[0].member.recording, task[0].starts[task[1]]
        ),
        tasks,
        n_jobs,
        "Reading recordings",
        prefer="threads",
        log_level="error",
    )
    table = _Table(sum(len(part) for _, part in tasks), n_features)
    failures: dict[str, str] = {}
    firsts: dict[str, int] = {}
    for (rows, part), outcome in zip(tasks, outcomes, strict=True):
        name = rows.member.entry.name
        first = firsts.setdefault(name, table.n_rows)
        if isinstance(outcome, str):
            failures.setdefault(name, outcome)
            table.n_rows = first
        elif name not in failures:
            rows.reasons[part], blocks = outcome
            for block in blocks:
                table.append(block)
    return {name: each[: table.n_rows] for name, each in table.arrays.items()}, failures


def _split(rows: Rows, recipe: Recipe, most: int) -> list[Array]:
    """Return the rows of each task. A file that must be loaded is one task."""
    wanted, recording = np.flatnonzero(rows.reasons == ""), rows.member.recording
    is_lazy = recording.epochs is not None and not all(
        data.preload for data in recording.data.values()
    )
    if not recording.data or is_lazy or len(wanted) <= most:
        return [wanted]
    parts = Preparation(recipe, recording, recording.data).split(
        rows.starts[wanted], most
    )
    return np.split(wanted, np.cumsum([len(part) for part in parts])[:-1])


def _attempt(store: Cache, *arguments: Any) -> Any:
    """Return the result, or else the reason: MNE's readers raise all kinds of error."""
    try:
        return store.call(*arguments)
    except MemoryError:
        raise
    except Exception as error:
        return one_line(error)


def _measure_part(
    recipe: Recipe, extractor: FeatureExtractor, recording: Recording, starts: Array
) -> tuple[Array, list[Block]]:
    reasons, blocks = np.full(len(starts), "", object), []
    for part in Preparation(recipe, recording, reopen(recording)).read(starts):
        reasons[part.rows] = part.reasons
        if len(part.data):
            block = extractor.measure(part.data, spatial=True)._asdict()
            # The account tells of flat channels, so only clipped ones are faults.
            faults = np.zeros((len(part.data), *block["faults"].shape), np.int32)
            faults[0, :, 1] = block["faults"][:, 1]
            block |= {"faults": faults, "missing": part.missing}
            block["quality"] = part.measures.get("quality")
            blocks.append(block | {"spectra": coarse_spectra(part.data, recipe.sfreq)})
    return reasons, blocks


def _table_type(n_rows: int, n_features: int) -> np.dtype:
    """Halve a table of over a gigabyte. Seven digits are more than any EEG has."""
    return np.dtype(np.float32 if n_rows * n_features > MOST_DOUBLES else np.float64)


class _Table:
    """Room for all planned rows, so that the features never exist twice."""

    def __init__(self, n_rows: int, n_features: int) -> None:
        require_memory(
            _table_type(n_rows, n_features).itemsize * n_rows * n_features,
            f"A table of {n_rows:,} epochs by {n_features:,} features",
            "Pick fewer channels or features, or cut fewer, longer windows.",
        )
        self.n_rows, self._room = 0, n_rows
        self.arrays: Block = {}

    def append(self, block: Block) -> None:
        for name, values in block.items():
            if values is None:
                continue
            if name not in self.arrays:
                shape = self._room, *values.shape[1:]
                dtype = _table_type(*shape) if name == "values" else values.dtype
                self.arrays[name] = np.empty(shape, dtype)
            self.arrays[name][self.n_rows :][: len(values)] = values
        self.n_rows += len(block["values"])
