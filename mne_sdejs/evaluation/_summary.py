"""Turn the scores of many splits into means, intervals and stability."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

METRICS = ("accuracy", "balanced_accuracy")


def stability_index(selections: Sequence[Sequence[int]], n_features: int) -> float:
    """Measure how alike several selections are (Nogueira et al., 2018).

    Parameters
    ----------
    selections : list of list of int
        The indices that each run selected.
    n_features : int
        The number of features that they chose from.

    Returns
    -------
    stability : float
        1 if all are the same, about 0 if they are random. NaN for a single run,
        or if all features are selected.
    """
    n_runs = len(selections)
    counts = np.unique(np.concatenate(selections), return_counts=True)[1]
    size = counts.sum() / n_runs
    if n_runs < 2 or size == n_features:
        return np.nan
    variance = (counts * (n_runs - counts)).sum() / (n_runs * (n_runs - 1))
    return float(1 - variance / (size * (1 - size / n_features)))


def corrected_interval(
    values: pd.Series, test_ratio: float
) -> tuple[float, float, float]:
    """Return the mean and its 95% interval, widened after Nadeau and Bengio (2003)."""
    error = np.sqrt(values.var() * (1 / len(values) + test_ratio))
    margin = stats.t.ppf(0.975, len(values) - 1) * error
    return values.mean(), values.mean() - margin, values.mean() + margin


def summarize_comparison(
    scores: pd.DataFrame,
    *,
    by: Sequence[str] = ("classifier", "k"),
    reference: str | None = None,
) -> pd.DataFrame:
    """Summarise the per-split scores of `compare_selectors`.

    Parameters
    ----------
    scores : pandas.DataFrame
        From ``compare_selectors(..., summarize=False)``.
    by : list of str
        What to keep apart, besides the selector. The rest is averaged within each
        split first, so ``by=[]`` gives one row a selector.
    reference : str | None
        The selector that differences are taken from. None takes the first.

    Returns
    -------
    summary : pandas.DataFrame
        ``accuracy``, ``balanced_accuracy``, and for each the paired
        ``*_difference`` from the reference. Each of these has a 95% interval in
        ``*_low`` and ``*_high``, corrected for the overlap of training sets. Also
        ``stability`` (if k is kept apart), ``fit_time`` in seconds, and ``n_splits``.
    """
    names = list(scores["selector"].unique())
    reference = names[0] if reference is None else reference
    if reference not in names:
        raise ValueError(f"reference must be one of {names}, got {reference!r}.")
    pairing = [*by, "split"]
    baseline = scores[scores["selector"] == reference].groupby(pairing)[list(METRICS)]
    paired = scores.join(baseline.mean().add_suffix("_reference"), on=pairing)
    records = []
    for key, rows in paired.groupby(["selector", *by], sort=False):
        record = dict(zip(["selector", *by], key, strict=True))
        splits = rows.groupby("split").mean(numeric_only=True)
        for metric in METRICS:
            difference = splits[metric] - splits[f"{metric}_reference"]
            for name, values, floor in (
                (metric, splits[metric], 0),
                (f"{metric}_difference", difference, -1),
            ):
                interval = corrected_interval(values, splits["test_ratio"].mean())
                columns = name, f"{name}_low", f"{name}_high"
                record.update(zip(columns, np.clip(interval, floor, 1), strict=True))
        if "k" in by:
            selections = rows.drop_duplicates("split")["selected"].tolist()
            record["stability"] = stability_index(
                selections, rows["n_features"].iloc[0]
            )
        record.update(fit_time=splits["fit_time"].mean(), n_splits=len(splits))
        records.append(record)
    return pd.DataFrame(records)
