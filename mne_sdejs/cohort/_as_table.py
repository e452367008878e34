"""Bring Epochs, arrays and tables to one form, with the design that was asked for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import mne
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_array

from .._utils import logger
from ..design import Design, describe_epochs
from ..features import FeatureExtractor
from ..io import list_recordings
from ..table import FeatureTable, make_table
from ._build import build_table
from ._options import Options

# Beyond this share, what is left of the target is rounding.
_SAME_AS_TARGET = 1 - 1e-9


def as_table(
    data: Any,
    y: Any = None,
    *,
    target: str | None = None,
    covariates: Sequence[str] = (),
    groups: Any = "auto",
    kind: str = "auto",
    extractor: FeatureExtractor | None = None,
) -> FeatureTable:
    """Return a table whose rows all have the target and the covariates."""
    if _are_epochs(data, mne.BaseEpochs):
        data, y, groups = _prepare_epochs(data, y, groups, extractor)
    table = _extract(data, y, extractor)
    design = table.design
    metadata = design.metadata
    if y is not None:
        _check_length(y, len(table), "y must give a label")
        labels = pd.Series(y).reset_index(drop=True).set_axis(metadata.index)
        metadata, target = metadata.assign(label=labels), "label"
    # A table that has been asked a question keeps it, until it is asked another.
    if target is None:
        target, kind = design.target, design.kind if kind == "auto" else kind
    if isinstance(groups, str) and groups == "auto":
        groups = design.groups
    covariates = covariates if len(covariates) else design.covariates
    asked = Design(metadata, design.origins, target, covariates, groups, kind)
    table = _complete_rows(replace(table, design=asked))
    _check_question(table.design)
    return table


def extract_table(data: Any, extractor: FeatureExtractor | None) -> FeatureTable:
    """Extract Epochs, a list of them, or an array of epochs, just as they are."""
    extractor = FeatureExtractor() if extractor is None else clone(extractor)
    measured = extractor.configure(data).measure(data)
    metadata, origins = pd.DataFrame(index=range(len(measured.values))), None
    if _are_epochs(data):
        metadata, origins = describe_epochs(data)
    return make_table(measured, metadata, origins, extractor)


def _prepare_epochs(
    data: Any, y: Any, groups: Any, extractor: FeatureExtractor | None
) -> tuple[FeatureTable, Any, Any]:
    """Extract Epochs as a cohort, and return ``y`` and ``groups`` for the rows kept."""
    entries, _ = list_recordings(data)
    for entry in entries:
        if not entry.source.preload:
            entry.source = entry.source.copy().drop_bad(verbose="error")
    edges = np.cumsum([0, *(len(entry.source) for entry in entries)])
    firsts = {entry.name: edges[i] for i, entry in enumerate(entries)}
    has_groups = not (groups is None or isinstance(groups, str))
    if has_groups:
        _check_length(groups, edges[-1], "groups must give a unit")
    classes = None
    if y is not None:
        _check_length(y, edges[-1], "y must give a label")
        classes = dict(zip(firsts, np.split(np.asarray(y), edges[1:-1]), strict=True))
    built = build_table(entries, Options(), extractor, classes=classes)
    logger.info(built.table.account)
    rows = built.numbers + [firsts[name] for name in built.names]
    return (
        built.table,
        None if y is None else pd.Series(y).iloc[rows],
        np.asarray(groups)[rows] if has_groups else groups,
    )


def _check_length(values: Any, n_rows: int, demand: str) -> None:
    if np.shape(values) != (n_rows,):
        raise ValueError(
            f"{demand} for each of {n_rows} samples, got shape {np.shape(values)}."
        )


def _are_epochs(data: Any, kinds: Any = mne.BaseEpochs | mne.io.BaseRaw) -> bool:
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, kinds)


def _extract(data: Any, y: Any, extractor: FeatureExtractor | None) -> FeatureTable:
    if isinstance(data, FeatureTable):
        return data
    if _are_epochs(data):
        return extract_table(data, extractor)
    if y is None:
        raise ValueError("An array or a plain table needs its classes: pass y.")
    if np.ndim(data) == 3:
        return extract_table(data, extractor)
    names = list(data.columns) if isinstance(data, pd.DataFrame) else None
    X = check_array(data, dtype=[np.float64, np.float32])
    return FeatureTable(X, Design(pd.DataFrame(index=range(len(X)))), names=names)


def _complete_rows(table: FeatureTable) -> FeatureTable:
    design = table.design
    complete = design.complete
    if complete.all():
        return table
    wanted = " or ".join(map(repr, (design.target, *design.covariates)))
    if not complete.any():
        raise ValueError(f"Every epoch lacks a value of {wanted}.")
    note = f"Left out {np.sum(~complete):,} epochs with no value of {wanted}."
    logger.info(note)
    kept = table.take(np.flatnonzero(complete), settled=False)
    return replace(kept, notes=(*table.notes, note))


def _check_question(design: Design) -> None:
    if len(pd.unique(design.y)) < 2:
        raise ValueError(
            f"{design.target!r} needs at least two classes or values, got one class: "
            f"{design.y[0]}."
        )
    for name, share in design.confounding.items():
        if share > _SAME_AS_TARGET:
            raise ValueError(
                f"The covariate {name!r} cannot be told apart from the target "
                f"{design.target!r}: adjusting for it would remove every difference."
            )
