"""The experiment of Jiang et al. (2020) on the Bonn data, saved as it goes.

A results folder, format 1, holds ``run.json`` with the format and the settings,
and ``<study>_<task>_<split>.csv`` for each finished split of each study. A
run may be finished by a later release, so each row names its ``version``, unless
``run.json`` names the one that wrote it.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import delayed
from sklearn.model_selection import StratifiedShuffleSplit

from ..._utils import atomic_path, logger, run_tasks
from ...cohort import as_table, extract_table
from ...datasets import bonn
from ...selection import (
    EJSSelector,
    MRMRSelector,
    ReliefFSelector,
    SDEJSSelector,
    SVMRFESelector,
)
from ...table import FeatureTable
from .._compare import score_splits
from ._tuning import TunedRidge, TunedSVC

FORMAT = 1
PUBLISHED = "SDE-JS (published)"
DEFAULT = "SDE-JS (default)"


@dataclass(frozen=True)
class Protocol:
    """The sizes of the experiment. The defaults are the paper's.

    The paper does not say how often its study of theta and depth was repeated.
    That and the ablation are run ``n_study_repeats`` times.
    """

    tasks: Sequence[str] = ("AB-CDE", "AB-CD-E", "A-B-C-D-E")
    n_repeats: int = 100
    n_study_repeats: int = 10
    counts: Sequence[int] = tuple(range(5, 101, 5))
    thetas: Sequence[float] = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 1.5, 2, 2.5)
    max_layers: int = 10


FULL = Protocol()
QUICK = Protocol(
    n_repeats=2, n_study_repeats=1, counts=(5, 20, 55), thetas=(0.01, 2.5), max_layers=3
)


def run_protocol(
    folder: str | Path,
    protocol: Protocol = FULL,
    *,
    path: str | Path | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Run the published experiment, or the part of it that is not yet in ``folder``.

    Parameters
    ----------
    folder : path-like
        Where results are saved: a new or empty folder, or that of an earlier run.
    protocol : Protocol
        `FULL`, `QUICK`, or your own.
    path : path-like | None
        Where the Bonn data are. See `~mne_sdejs.datasets.bonn.data_path`.
    n_jobs : int | None
        The number of joblib workers.

    Returns
    -------
    scores : pandas.DataFrame
        See `read_results`.
    """
    folder = Path(folder)
    epochs = bonn.load_epochs(path=path)
    _claim(folder, protocol, hashlib.sha256(epochs.get_data().tobytes()).hexdigest())
    repeats = dict.fromkeys(("sensitivity", "ablation"), protocol.n_study_repeats)
    jobs = [
        (study, task, split)
        for split in range(max(protocol.n_repeats, protocol.n_study_repeats))
        for study, count in {"comparison": protocol.n_repeats, **repeats}.items()
        for task in protocol.tasks
        if split < count and not _file(folder, study, task, split).exists()
    ]
    if jobs:
        logger.info(f"Running {len(jobs)} jobs. Finished ones are kept in {folder}.")
        table = extract_table(epochs.filter(None, 40, verbose=False), None)
        finished = run_tasks(
            lambda job: delayed(_run_job)(table, protocol, *job),
            jobs,
            n_jobs,
            "Running the protocol",
        )
        for job, scores in zip(jobs, finished, strict=True):
            with atomic_path(_file(folder, *job)) as scratch:
                scores.to_csv(scratch, index=False)
    return read_results(folder)


def read_results(folder: str | Path) -> pd.DataFrame:
    """Read the finished part of a run.

    Parameters
    ----------
    folder : path-like
        The folder of `run_protocol`.

    Returns
    -------
    scores : pandas.DataFrame
        The per-split scores of `~mne_sdejs.compare_selectors`, with the ``task`` and
        the ``study``: "comparison", "ablation", or "sensitivity", whose rows have
        ``theta`` and ``n_layers``.
    """
    folder = Path(folder)
    settings = _read_settings(folder)
    tables = []
    for file in sorted(folder.glob("*_*_[0-9][0-9][0-9]*.csv")):
        try:
            tables.append(pd.read_csv(file, converters={"selected": json.loads}))
        except ValueError as error:
            raise ValueError(f"{file} is damaged. Delete it and run again.") from error
    if not tables:
        raise ValueError(f"{folder} holds no finished results.")
    scores = pd.concat(tables, ignore_index=True)
    if "version" in scores and "version" in settings:
        scores["version"] = scores["version"].fillna(settings["version"])
    return scores


def _file(folder: Path, study: str, task: str, split: int) -> Path:
    return folder / f"{study}_{task}_{split:03}.csv"


def _read_settings(folder: Path) -> dict[str, Any]:
    file = folder / "run.json"
    try:
        settings = dict(json.loads(file.read_text(encoding="utf-8")))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{file} is damaged. Use another folder.") from error
    if settings.get("format") != FORMAT:
        raise ValueError(
            f"{file} has format {settings.get('format')}, and this release reads "
            f"format {FORMAT}. Upgrade mne-sdejs."
        )
    return settings


def _claim(folder: Path, protocol: Protocol, samples: str) -> None:
    """Start a run in a folder, or make sure that the run in it is this one."""
    # More repeats extend a run, so their number is no part of its identity.
    sizes = {
        key: value for key, value in asdict(protocol).items() if "repeats" not in key
    }
    settings = {"format": FORMAT, "samples": samples}
    text = json.dumps(settings | sizes)
    if (folder / "run.json").exists():
        stored = _read_settings(folder)
        changed = [
            key for key, value in json.loads(text).items() if stored.get(key) != value
        ]
        if changed:
            raise ValueError(
                f"{folder} holds a run with other {', '.join(changed)}. "
                "Use another folder."
            )
    elif any(folder.glob("[!.]*")):
        raise FileExistsError(f"{folder} holds other files. Use an empty folder.")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_path(folder / "run.json") as scratch:
            scratch.write_text(text, encoding="utf-8")


def _run_job(
    table: FeatureTable,
    protocol: Protocol,
    study: str,
    task: str,
    split: int,
) -> pd.DataFrame:
    code_of = {
        name: code for code, names in enumerate(task.split("-")) for name in names
    }
    y = np.array([code_of.get(name, -1) for name in table.metadata["set"]])
    rows = np.flatnonzero(y >= 0)
    # The paper splits at random, with no regard to correlated segments.
    splitter = StratifiedShuffleSplit(1, test_size=0.25, random_state=split)
    train, test = next(splitter.split(rows, y[rows]))
    selectors, counts = _study(study, protocol, split)
    classifiers = {"SVM": TunedSVC(), "ridge": TunedRidge()}
    each_layer = study == "sensitivity"
    scores = score_splits(
        as_table(table, y, groups=None),
        [(rows[train], rows[test])],
        selectors,
        classifiers,
        counts,
        each_layer=each_layer,
    ).drop(columns=["predicted", "true", "unit"])
    if each_layer:
        scores["theta"] = scores["selector"].map(lambda name: selectors[name].theta)
    return scores.assign(
        study=study, task=task, split=split, version=version("mne-sdejs")
    )


def _study(
    name: str, protocol: Protocol, seed: int
) -> tuple[dict[str, Any], Sequence[int]]:
    """Return a study's selectors and its values of k."""

    def published(**changes: Any) -> SDEJSSelector:
        return SDEJSSelector.published(random_state=seed, **changes)

    if name == "comparison":
        return {
            PUBLISHED: published(),
            DEFAULT: SDEJSSelector(),
            "E-JS": EJSSelector(theta=protocol.thetas, class_weight=None),
            "mRMR": MRMRSelector(),
            # A folder that is resumed must keep the grid that it began with.
            "SVM-RFE": SVMRFESelector(C=(0.01, 0.1, 1.0), class_weight=None),
            "ReliefF": ReliefFSelector(class_weight=None),
        }, protocol.counts
    if name == "sensitivity":
        return {
            f"theta={theta:g}": published(theta=theta, n_layers=protocol.max_layers)
            for theta in protocol.thetas
        }, [55]
    relative = {"theta": "auto", "theta_ratio": 0.2}
    return {
        PUBLISHED: published(),
        "no shift": published(n_layers=1),
        "shift of 1": published(shift=1.0),
        "relative theta": published(**relative),
        "relative theta, no shift": published(**relative, n_layers=1),
        "relative theta, narrowing": published(**relative, shift=0.0, narrowing=0.8),
        "default without neighbours": SDEJSSelector(n_neighbors=0),
        DEFAULT: SDEJSSelector(),
    }, [k for k in protocol.counts if k in (5, 10, 20, 50, 100)] or protocol.counts
