"""What the study that made a model found out about it."""

from dataclasses import dataclass, replace
from typing import Any, Self

from ..evaluation import Score

# A study can be too small for its interval to clear chance. Then its score must lie
# this share of the way from chance to perfect: 70% for two classes, or an R² of 0.4.
_GOOD_SKILL = 0.4


@dataclass(frozen=True)
class Validation:
    """A study's held-out ``score``, and its ``n_units``, such as subjects.

    ``is_useful`` tells whether the model may be applied without being forced.
    """

    score: Score | None
    is_useful: bool
    n_units: int
    units: str

    @classmethod
    def of(
        cls, score: Score | None, usual: Score | None, n_units: int, units: str
    ) -> Self:
        """Judge by the ``usual`` score, in which all classes count alike."""
        is_useful = usual is not None and (
            usual.beats_chance
            or usual.value - usual.chance >= _GOOD_SKILL * (1 - usual.chance)
        )
        return cls(score, bool(is_useful), n_units, units)

    def __str__(self) -> str:
        if self.score is None:
            return "The model's study had no held-out score."
        return (
            f"The model's held-out {self.score.title}, in a study of {self.n_units:,} "
            f"{self.units}, was {self.score}."
        )

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo ``asdict``."""
        stored = cls(**fields)
        return replace(stored, score=fields["score"] and Score(**fields["score"]))
