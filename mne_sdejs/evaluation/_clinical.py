"""What clinical papers print: sensitivity, specificity, predictive values and kappa."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from .._utils import Array
from ..design import crossed
from ._scores import Credit, score, share_score

_COLUMNS = ["of", "class", "metric", "value", "low", "high", "n", "prevalence"]


def clinical_table(
    levels: Mapping[str, pd.DataFrame],
    classes: Array,
    prevalence: float | None,
    is_external: bool,
) -> pd.DataFrame:
    """Score each class against the others, in each table of predictions.

    A table has a row for each case, with its ``unit``, ``true`` class and
    probabilities. The 95% intervals count each unit once.
    """
    rows = [
        (level, *row)
        for level, predictions in levels.items()
        for row in _rows(predictions, classes, prevalence, is_external)
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _rows(
    predictions: pd.DataFrame,
    classes: Array,
    prevalence: float | None,
    is_external: bool,
) -> Iterator[tuple]:
    truth, called = (
        pd.Index(classes).get_indexer(predictions[name])
        for name in ("true", "predicted")
    )
    outputs = predictions[[f"probability_{name}" for name in classes]].to_numpy()
    units = predictions["unit"].to_numpy()
    for code, name in enumerate(classes):
        own, positive = truth == code, called == code
        sensitivity = _share(positive[own], units[own], is_external)
        specificity = _share(~positive[~own], units[~own], is_external)
        yield name, "sensitivity", *sensitivity, own.sum(), np.nan
        yield name, "specificity", *specificity, (~own).sum(), np.nan
        if own.any() and not own.all():
            share = own.mean() if prevalence is None else prevalence
            ppv = _predictive_value(sensitivity, specificity, share)
            npv = _predictive_value(specificity, sensitivity, 1 - share)
            yield name, "ppv", *ppv, len(own), share
            yield name, "npv", *npv, len(own), share
            both = np.outer(outputs[:, code], [-1, 1])
            auc = score(
                "roc_auc", own.astype(int), both, units, is_external=is_external
            )
            yield name, "roc_auc", auc.value, auc.low, auc.high, len(own), np.nan
    if len(np.unique(truth)) > 1:
        agreement = _share(truth == called, units, is_external)
        yield None, "kappa", *_kappa(truth, called, agreement), len(truth), np.nan


def _share(hits: Array, units: Array, is_external: bool) -> Array:
    """Return the share of hits and its limits, or NaN if there are no cases."""
    if not len(hits):
        return np.full(3, np.nan)
    credit = Credit(hits.astype(float), np.zeros(len(hits), int), 0.0)
    found = share_score("share", credit, crossed(units), is_external=is_external)
    return np.array([found.value, found.low, found.high])


def _predictive_value(hits: Array, rejections: Array, prevalence: float) -> Array:
    """Apply Bayes' rule (Altman and Bland, 1994) to the values, and to their limits."""
    right, wrong = prevalence * hits, (1 - prevalence) * (1 - rejections)
    with np.errstate(invalid="ignore"):  # undefined if the class is never predicted
        return right / (right + wrong)


def _kappa(truth: Array, called: Array, agreement: Array) -> tuple[float, float, float]:
    """Return kappa. Its limits take the chance agreement as known (Cohen, 1960)."""
    size = max(truth.max(), called.max()) + 1
    counts = [np.bincount(codes, minlength=size) for codes in (truth, called)]
    chance = counts[0] @ counts[1] / len(truth) ** 2
    _, low, high = (agreement - chance) / (1 - chance)
    return cohen_kappa_score(truth, called), max(low, -1.0), high


def confusion_of(predictions: pd.DataFrame, classes: Array) -> pd.DataFrame:
    """Count predictions by true (rows) and predicted class."""
    counts = pd.crosstab(predictions["true"], predictions["predicted"])
    counts = counts.reindex(index=classes, columns=classes, fill_value=0)
    return counts.rename_axis(index="true", columns="predicted")
