"""Keep marked effects apart from findings, and put them into words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from ._measures import AMPLITUDE, BAND_POWER, measures
from ._suspects import BAD_CHANNEL, BLINKS, EYES, HUM, MUSCLE, OVERALL

_CAUSES = {EYES: "The eyes", MUSCLE: "Muscle", HUM: "Hum", BAD_CHANNEL: "A bad channel"}
_MEASURES = {
    (EYES, BLINKS): "The rate of blinks",
    (MUSCLE, OVERALL): "Muscle activity",
    EYES: "Eye activity at {}",
    MUSCLE: "Muscle activity at {}",
    HUM: "Hum at {:g} Hz",
    BAD_CHANNEL: "The share of epochs in which {} is bad",
}
_MOST_DIFFERENCES, _MOST_TOLD = 4, 6


def is_marked(effects: pd.DataFrame) -> pd.Series:
    """Tell which rows are significant, but could be an artefact or a confound."""
    return effects["significant"] & pd.notna(effects.get("artefact"))


def is_finding(effects: pd.DataFrame) -> pd.Series:
    """Tell which rows are significant and not marked."""
    return effects["significant"] & ~is_marked(effects)


def name_cause(mark: str) -> str:
    """Name an artefact, or a column, at the start of a sentence."""
    return _CAUSES.get(mark, f"A difference in {mark}")


def describe_marks(effects: pd.DataFrame) -> Iterator[str]:
    """Say what could explain the marked rows, and which artefacts differ."""
    marked = effects[is_marked(effects)]
    for cause, rows in marked.groupby("artefact") if len(marked) else ():
        plain = rows[
            pd.Series(measures(rows), rows.index).isin([BAND_POWER, AMPLITUDE])
        ]
        example = (plain if len(plain) else rows).sort_values("t", key=abs).iloc[-1]
        count = f"{len(rows):,} significant test{'s' * (len(rows) > 1)}"
        yield (
            f"{name_cause(cause)} could explain {count}, "
            f"such as {example['name']}. Do not take them for findings on the brain."
        )
    contrasts = set(effects["contrast"].unique())
    found = [
        d for d in effects.attrs.get("artefacts", ()) if d["contrast"] in contrasts
    ]
    for each in sorted(found, key=lambda each: each["p"])[:_MOST_DIFFERENCES]:
        kind, site = each["kind"], each["site"]
        what = _MEASURES.get((kind, site)) or _MEASURES[kind].format(site)
        test, how = (
            effects.attrs["tests"][each["contrast"]],
            f"goes with {each['contrast']}",
        )
        # The other measures are relative to further electrodes, or have a sign.
        if test["lower"] is not None and site in (BLINKS, OVERALL):
            more, less = (test["higher"], test["lower"])[
                :: 1 if each["effect"] > 0 else -1
            ]
            how = f"is higher in {more} than in {less}"
        yield f"{what} {how} (uncorrected p = {each['p']:.2g})."


def describe_confounds(confounds: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Yield a sentence for each of the strongest of the ``confounds`` in ``attrs``."""
    for each in sorted(confounds, key=lambda each: not each["n_marked"])[:_MOST_TOLD]:
        what = (
            f"The column {each['name']!r}"
            if each["source"] == "column"
            else f"The {each['name']} in the headers"
        )
        verb = "go" if what.startswith("The filters") else "goes"
        text = f"{what} {verb} with {each['variable']} ({each['detail']})."
        if not each["separable"]:
            text += " No test can tell the two apart."
        elif each["n_marked"] and each["source"] == "column":
            text += " To adjust for it, list it in the covariates."
        yield text
    if len(confounds) > _MOST_TOLD:
        yield f"In all, {len(confounds)} columns and facts go with the target."
