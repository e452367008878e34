"""Decide where a cohort's labels come from: a table, events, markers or the task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from ..io import (
    Entry,
    Recording,
    heading_key,
    label_mapping,
    lasting_events,
    list_markers,
    match_labels,
)
from ..prepare import (
    Grid,
    count_samples,
    make_grid,
    plan_events,
    plan_markers,
    plan_whole,
)
from ._options import Options


@dataclass(frozen=True)
class Labelling:
    """The way in which the continuous recordings of a cohort get their labels."""

    options: Options
    by_events: bool

    @classmethod
    def choose(cls, files: Sequence[tuple[Entry, Recording]], options: Options) -> Self:
        """Take events if asked to, or if they make classes and no target is named."""
        is_asked = options.labels is not None or options.background is not None
        if is_asked or any(entry.labels for entry, _ in files):
            return cls(options, True)
        headings = {heading_key(name) for entry, _ in files for name in entry.facts}
        if options.target is not None and heading_key(options.target) in headings:
            return cls(options, False)
        names = set()
        for _, recording in files:
            notes = recording.annotations
            lasting = notes["text"][notes["duration"] > 0.99 * options.duration]
            names |= set(label_mapping(None, lasting.tolist()))
        has_columns = bool(headings - {"subject"})
        return cls(options, len(names) > 1 or not has_columns)

    def check(self, entry: Entry, recording: Recording) -> None:
        """Raise the reason why a recording gives no window, if it gives none."""
        options = self.options
        sfreq = max(signal.sfreq for signal in recording.signals)
        size, step = count_samples(sfreq, options.duration, options.overlap)
        if options.tmax is not None:
            size = round((options.tmax - (options.tmin or 0)) * sfreq)
        plan = self.plan(entry, recording, sfreq, size, step)
        if not (plan["reason"] == "").any():
            raise ValueError(self._why_none(entry, recording, plan))

    def plan(
        self, entry: Entry, recording: Recording, sfreq: float, size: int, step: int
    ) -> pd.DataFrame:
        """Return a row a window, as `plan_whole` describes."""
        options, facts = self.options, entry.facts
        grid = make_grid(recording, sfreq, size, step)
        if options.tmax is not None:
            label_of = self._label_of(recording.markers["text"].tolist())
            markers = recording.markers
            plan = plan_markers(recording, grid, markers, label_of, options.tmin or 0)
            return plan.assign(label=facts["label"]) if "label" in facts else plan
        if self._is_whole(entry):
            return plan_whole(recording, grid, facts.get("label", facts.get("task")))
        return self._plan_events(entry, recording, grid)

    def _is_whole(self, entry: Entry) -> bool:
        return not entry.labels and ("label" in entry.facts or not self.by_events)

    def _plan_events(
        self, entry: Entry, recording: Recording, grid: Grid
    ) -> pd.DataFrame:
        options = self.options
        texts = lasting_events(recording.annotations, grid.sfreq, grid.n_times)[0]
        plan = plan_events(recording, grid, self._label_of(texts), options.background)
        if plan.empty and options.labels is None and _may_be_asked(entry.facts):
            return plan_whole(recording, grid, None)
        return plan

    def _label_of(self, texts: list[str]) -> dict[str, str]:
        label_of = label_mapping(self.options.labels, texts)
        return (
            label_of if self.options.labels is None else match_labels(label_of, texts)
        )

    def _why_none(self, entry: Entry, recording: Recording, plan: pd.DataFrame) -> str:
        options = self.options
        lost = " or ".join(sorted(set(plan["reason"])))
        if options.tmax is None and self._is_whole(entry):
            return (
                f"No clean {options.duration:g} s window in its "
                f"{recording.duration:.4g} s. Choose a shorter --duration"
            )
        markers = recording.markers
        if markers.empty:
            return (
                "It has no annotations or markers. Label it with a --table, or name "
                "its hypnogram or events file with it"
            )
        found = f"Its markers are {list_markers(markers['text'])}"
        if options.tmax is not None:
            cause = f"Every epoch is lost ({lost})" if lost else "No marker is chosen"
            return f"{cause}. {found}. Change --labels, --tmin or --tmax"
        longest = markers["duration"].max()
        shorter = (
            f"a --duration of at most {longest:.3g} s, or " if longest > 0.1 else ""
        )
        return (
            f"No clean {options.duration:g} s window in a chosen annotation. {found}. "
            f"Give {shorter}--tmin and --tmax to cut epochs at the markers that "
            "--labels names"
        )


def _may_be_asked(facts: Mapping[str, Any]) -> bool:
    """Tell whether a recording has columns that could become the target."""
    return bool(facts.keys() - {"subject"})
