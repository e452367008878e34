"""The methods' sentences on preparation and artefacts, and the section on quality."""

from collections.abc import Iterator

from ..prepare import Quality
from ..results import Results
from . import _html as html


def preparation_methods(study: Results) -> Iterator[str]:
    """Yield the preparation, the reference and the losses."""
    recipe, account = study.table.recipe, study.table.account
    yield recipe.describe()
    if not recipe.reference:
        yield "The recordings' own reference was kept."
    if account is not None:
        losses = [line for line in account.lines() if line.startswith(("Drop", "Bad"))]
        if not any(line.startswith("Drop") for line in losses):
            yield "No epoch was lost."
        yield from losses


def spectral_methods(study: Results) -> Iterator[str]:
    """Yield how each epoch's spectrum was estimated."""
    columns, settings = study.table.columns, study.table.extractor.bank_.settings
    if (columns["family"] == "spectral").any():
        method = {
            "welch": "Welch's method, with Hann windows that overlap by half",
            "multitaper": "the multitaper method",
        }[settings.spectrum]
        bins = columns[columns["statistic"] == "log_power_density"]
        width = (bins["fmax"] - bins["fmin"]).median()
        in_bins = f", in bins of {width:.2g} Hz" if len(bins) else ""
        yield f"Each epoch's spectrum was estimated by {method}{in_bins}."


def artefact_methods(study: Results) -> Iterator[str]:
    """Yield how effects were attributed to artefacts."""
    if study.table.quality is not None:
        yield (
            "Measures of eyes, muscle, hum and bad channels were tested against the "
            "target as the features were. Where one differed, the significant effects "
            "within its reach were marked, unless they held without it."
        )


def quality(study: Results) -> str:
    """Write the section on quality, if it was measured."""
    if study.table.quality is None:
        return ""
    rows = study.quality
    n_outliers = rows["outlier"].ne("").sum()
    count = len(study.table.recipe.find(Quality).names)
    text = (
        f"Artefacts were measured at {count} electrodes, blind to the labels. Outliers "
        f"among the {len(rows):,} recordings: {n_outliers}. None was left out for that."
    )
    return html.paragraph(text) + html.folded(
        "Each recording", html.table(rows.round(2))
    )
