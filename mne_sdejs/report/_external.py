"""One HTML page on how a stored model did on other data."""

from importlib.metadata import version

import mne
import pandas as pd

from ..results import ExternalResults
from . import _html as html
from ._figures import score_pictures
from ._page import cautions_html, score_html


def render_evaluation(results: ExternalResults, title: str) -> mne.Report:
    """Lay out an evaluation."""
    if results.is_simulated:
        title = f"{title} (simulated data)"
    drawn = "".join(
        html.figure(name, picture.svg, picture.caption)
        for name, picture in score_pictures(results).items()
    )
    sections = {
        "How well it predicts": score_html(results, results.verdict()) + drawn,
        "Cautions": cautions_html(results.cautions),
        "Whether its features agree": _directions(results.effects),
        "Recordings": html.table(
            results.recordings.fillna("").rename(columns=_heading)
        ),
        "Methods": _methods(results),
    }
    report = mne.Report(title=title, verbose="error")
    for heading, text in sections.items():
        if text:
            report.add_html(text, heading, tags=("evaluation",))
    return report


def _heading(name: str) -> str:
    return name.removeprefix("n_").replace("_", " ").capitalize()


def _directions(effects: pd.DataFrame) -> str:
    if effects.empty:
        return ""
    words = effects["same_direction"].map({True: "same", False: "opposite"})
    rows = pd.DataFrame({"Feature": effects["name"], "Contrast": effects["contrast"]})
    rows["In training"] = effects["training_effect"].round(2)
    rows["Here"] = [
        f"{row.effect:.2f} ({row.effect_low:.2f} to {row.effect_high:.2f})"
        for row in effects.itertuples()
    ]
    rows["Here"] = rows["Here"].where(effects["effect"].notna())
    rows["Direction"] = words.mask(effects["is_clear"], words.dropna() + ", clearly")
    text = (
        "Each selected feature's effect (d, or r for a quantity), with its own 95% "
        "interval. A direction is clear if that interval excludes zero. Training "
        "effects are too large, since the features were selected for them. A feature "
        "that only cancels noise has no effect in either place."
    )
    return html.paragraph(text) + html.table(rows)


def _methods(results: ExternalResults) -> str:
    text = (
        f"The model was applied with mne-sdejs {version('mne-sdejs')}, and nothing was "
        "fitted or tuned on these data. The 95% intervals count each "
        f"{results.design.independent_unit} once."
    )
    warning = "This is a research tool, not a medical device."
    return "".join(map(html.paragraph, [*results.about_model, text, warning]))
