"""The table and the curves that clinical papers print."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from .. import viz
from ..results import Scored, class_predictions
from . import _html as html

_TITLES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "roc_auc": "AUC",
}


def clinical_html(scored: Scored) -> str:
    """Return a table for the epochs, and one for the subjects."""
    if (table := scored.clinical) is None:
        return ""
    text = ""
    for of, rows in table.groupby("of", sort=False):
        cells = pd.Series(map(_cell, rows.itertuples()), rows.index)
        is_kappa = rows["metric"] == "kappa"
        wide = rows[~is_kappa].assign(cell=cells).groupby("class", sort=False)
        lines = [
            {"Class": name, "n": part["n"].iloc[0]}
            | dict(zip(part["metric"].map(_TITLES), part["cell"], strict=True))
            for name, part in wide
        ]
        kappa = "".join(f" Kappa is {cell}." for cell in cells[is_kappa])
        text += html.paragraph(f"By {_level(scored, of)}.{kappa}", "mb-1")
        text += html.table(pd.DataFrame(lines))
    share = "each class's share of these data"
    if scored.prevalence is not None:
        share = f"a prevalence of {100 * scored.prevalence:g}% for the class of the row"
    note = (
        "Each class is set against the others, with 95% intervals. The positive and "
        f"negative predictive values (PPV, NPV) are for {share}."
    )
    if scored.held_out.repeats.any():
        note += " These use the first repeat of the folds, so each epoch counts once."
    if scored.held_out.design.covariates:
        note += " Unlike the score, they do not allow for the covariates."
    return text + html.paragraph(note, "small")


def clinical_figures(scored: Scored) -> Iterator[tuple[str, Figure, str]]:
    """Yield the confusion and the curves, for the epochs and for the subjects."""
    for of, rows in class_predictions(scored).items():
        plots = [viz.plot_predictions]
        caption = f"By {_level(scored, of)}: the counts"
        if rows["true"].nunique() > 1:
            plots += [viz.plot_roc, viz.plot_calibration]
            caption += ", the ROC curve, and how often a predicted class is true"
        widths = [4.4, 3.2, 3.2][: len(plots)]
        figure = Figure((sum(widths), 3.3), layout="constrained")
        axes = figure.subplots(1, len(plots), squeeze=False, width_ratios=widths)[0]
        for plot, ax in zip(plots, axes, strict=True):
            plot(rows, ax=ax, show=False)
        name = "predictions" if of == "epochs" else "subject-predictions"
        yield name, figure, f"{caption}."


def _level(scored: Scored, of: str) -> str:
    if of == "epochs":
        return "epoch"
    rows = scored.subject_predictions
    assert rows is not None
    name = "subject" if "subject" in rows else scored.held_out.design.unit
    is_once = not rows["subject" if "subject" in rows else "unit"].duplicated().any()
    return name if is_once else f"{name}, with a mean prediction for each class"


def _cell(row: pd.Series) -> str:
    if pd.isna(row.value):
        return ""
    form = ".2f" if row.metric in ("roc_auc", "kappa") else ".1%"
    return f"{row.value:{form}} ({row.low:{form}} to {row.high:{form}})"
