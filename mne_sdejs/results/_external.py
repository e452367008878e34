"""How a stored model did on other data, as numbers and in words."""

from dataclasses import dataclass

import pandas as pd

from ..design import TIME_UNITS, Design, plural
from ..evaluation import HeldOut, Score
from ..events import Detections
from . import _words
from ._scored import Scored, shareable_predictions


@dataclass(frozen=True, eq=False, repr=False)
class ExternalResults(Scored):
    """All that an `Evaluation` has found. That class describes the attributes."""

    held_out: HeldOut
    score: Score
    scores: dict[str, Score]
    subject_score: Score | None
    effects: pd.DataFrame
    recordings: pd.DataFrame
    detections: Detections | None
    background: object
    prevalence: float | None
    about_model: list[str]
    notes: list[str]
    is_simulated: bool

    def __repr__(self) -> str:
        return f"<{type(self).__name__} | {self.verdict()}>"

    @property
    def design(self) -> Design:
        """The target and the independent units of the epochs that were scored."""
        return self.held_out.design

    @property
    def predictions(self) -> pd.DataFrame:
        """Each scored epoch's ``true`` and ``predicted`` target, and probabilities."""
        return shareable_predictions(self.held_out).drop(columns="repeat")

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting the results."""
        found = [_words.SIMULATED] if self.is_simulated else []
        if self.held_out.classes is not None and len(self.design.classes) == 1:
            found.append("With one class only, no score can be compared with chance.")
        elif not self.score.beats_chance:
            found.append(
                "The interval reaches chance: these data do not confirm the model."
            )
        if self.design.unit in TIME_UNITS:
            found.append("The interval holds for this one recording, not for others.")
        elif self.design.unit != "subject":
            found.append(_words.not_of_people(self.design))
        return found + self.notes

    def verdict(self) -> str:
        """Say how the model does on these data, and whether its features agree.

        Returns
        -------
        text : str
            A few sentences.
        """
        design, score = self.design, self.score
        units = f"{design.independent.max() + 1:,} {plural(design.independent_unit)}"
        sentences = [
            f"On {len(design):,} new epochs of {units}, the {score.title} is {score}.",
            *_words.further_scores(self, score),
            *([] if self.detections is None else [str(self.detections)]),
        ]
        if len(known := self.effects.dropna(subset="same_direction")):
            same, is_clear = known["same_direction"].astype(bool), known["is_clear"]
            sentences.append(
                f"{same.sum()} of {len(known)} effects of the selected features have "
                f"the same direction here ({(same & is_clear).sum()} clearly), and "
                f"{(~same & is_clear).sum()} clearly have the opposite one."
            )
        return " ".join(sentences)
