"""Group the significant rows of one contrast into findings, in the order to tell."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ._meanings import meaning
from ._measures import (
    AMPLITUDE,
    BAND_POWER,
    NARROW_POWER,
    NETWORK,
    OTHER,
    RELATIVE_POWER,
    SPECTRUM,
    STANDARD,
    band_of,
)
from ._pool_words import pooled_findings
from ._spectral_causes import (
    CAUSES,
    explains,
    holds_above_fit,
    is_periodic,
    lone_band,
)

_MOST_OTHERS = 2
_SHOWN_IN_SPECTRUM = 0.3
_ACCOUNTED_FOR = 0.7


class Finding(NamedTuple):
    """What is measured, the significant rows of one sign that show it, and a remark."""

    what: str
    rows: pd.DataFrame
    remark: str = ""

    @property
    def best(self) -> pd.Series:
        """The row with the largest effect."""
        return _strongest(self.rows)

    @property
    def sites(self) -> list[str]:
        """The channels, or their pairs, the strongest first."""
        rows = self.rows.sort_values("effect", key=abs, ascending=False, kind="stable")
        pairs = zip(rows["channel"], rows["partner"], strict=True)
        return list(dict.fromkeys("~".join(filter(None, pair)) for pair in pairs))


def group_findings(rows: pd.DataFrame, tested: pd.DataFrame) -> list[Finding]:
    """Group some significant ``rows``, given all that were ``tested`` beside them.

    Both tables have a ``measure`` column.
    """
    if "channel" not in rows:
        strongest = rows["effect"].abs().sort_values(ascending=False).index[:100]
        return [Finding(str(rows["name"][i]), rows.loc[[i]]) for i in strongest]
    spectra = tested[tested["measure"] == SPECTRUM]
    if len(spectra):
        leaks = _leaks(rows[rows["measure"] == NARROW_POWER], spectra)
        rows = rows.assign(measure=rows["measure"].mask(rows.index.isin(leaks), OTHER))
    main = list(_shares(rows))
    for _, alike in rows.groupby(rows["effect"] > 0):
        main += [*_amplitudes(alike), *_powers(alike), *_standard(alike)]
    main = _fold_into_causes(sorted(main, key=_weight, reverse=True), tested)
    main = _without_repeats(main, tested)
    told = [
        f.rows
        for f in main
        if f.best["measure"] not in (RELATIVE_POWER, STANDARD, NETWORK)
        or f.best["statistic"] in CAUSES
    ]
    main += [Finding(*each) for each in pooled_findings(rows, told)]
    if main:
        rows = rows[~rows["redundant"]]
    others = sorted(_others(rows), key=_weight, reverse=True)
    return main + others[: _MOST_OTHERS if main else None]


def _weight(finding: Finding) -> tuple[bool, bool, bool, int, float]:
    best = finding.best
    # These follow a change of power in another band, or at another electrode.
    is_derived = best["measure"] in (RELATIVE_POWER, STANDARD, NETWORK)
    return (
        best["measure"] == AMPLITUDE,
        not is_derived or best["statistic"] in CAUSES,
        best["measure"] != NETWORK,
        len(finding.sites),
        abs(best["effect"]),
    )


def _fold_into_causes(findings: list[Finding], tested: pd.DataFrame) -> list[Finding]:
    """Let a change of slope, or a shift of the peak, stand for the bands it moves."""
    for statistic in CAUSES:
        for cause in [f for f in findings if f.best["statistic"] == statistic]:
            findings = _fold(cause, findings, tested)
    return findings


def _fold(
    cause: Finding, findings: list[Finding], tested: pd.DataFrame
) -> list[Finding]:
    own = next(i for i, finding in enumerate(findings) if finding is cause)
    rest = findings[:own] + findings[own + 1 :]
    statistics = [finding.best["statistic"] for finding in rest]
    moved = [i for i, f in enumerate(rest) if explains(cause.rows, f.rows, tested)]
    if (lone := lone_band(cause.rows, tested)) in statistics:
        # The tilted fit still moves the power above it.
        moved = [i for i in moved if is_periodic(rest[i].best)]
        place = max(own, statistics.index(lone) + 1)
        remark = f"This may only follow the change in {meaning(lone)}."
    else:
        rows = sorted((rest[i].best for i in moved), key=lambda row: row["fmin"])
        bands = [band_of(r["statistic"]) for r in rows if r["measure"] == BAND_POWER]
        remark = CAUSES[cause.best["statistic"]].format(listed(bands)) if bands else ""
        place = min([own, *moved])
    kept = [(i, finding) for i, finding in enumerate(rest) if i not in moved]
    kept.append((place - 1, cause._replace(remark=remark)))
    return [finding for _, finding in sorted(kept, key=lambda pair: pair[0])]


def _without_repeats(findings: list[Finding], tested: pd.DataFrame) -> list[Finding]:
    """Tell a band's power once: as it is, unless it is far clearer above the fit."""
    kept: dict[object, Finding] = {}
    for finding in findings:
        best = finding.best
        topic: object = id(finding)
        is_plain = best["measure"] == BAND_POWER
        if is_plain or is_periodic(best):
            topic = band_of(best["statistic"]), best["effect"] > 0
        if is_plain and holds_above_fit(finding.rows, tested):
            finding = finding._replace(remark="It holds above the aperiodic fit.")
        if len(finding.sites) > 2 * len(kept.setdefault(topic, finding).sites):
            kept[topic] = finding
    return list(kept.values())


def _leaks(nodes: pd.DataFrame, spectra: pd.DataFrame) -> pd.Index:
    """Find wavelet nodes whose effect the spectrum does not show in their band.

    Wavelet filters are short, so such an effect has leaked in from another band.
    """
    keys = ["channel", "fmin", "fmax", "effect"]
    pairs = nodes[keys].reset_index()
    pairs = pairs.merge(spectra[keys], on="channel", suffixes=("", "_bin"))
    inside = (pairs["fmin_bin"] < pairs["fmax"]) & (pairs["fmax_bin"] > pairs["fmin"])
    ratios = (pairs["effect_bin"] / pairs["effect"])[inside]
    backed = ratios.groupby(pairs["index"]).mean() > _SHOWN_IN_SPECTRUM
    return nodes.index.difference(backed.index[backed])


def _amplitudes(rows: pd.DataFrame) -> Iterator[Finding]:
    rows = rows[rows["measure"] == AMPLITUDE]
    while len(rows):
        best = _strongest(rows)
        near = rows[(rows["tmin"] == best["tmin"]) & (rows["tmax"] == best["tmax"])]
        yield Finding(f"The amplitude at {_when(best)}", near)
        # Windows that continue these belong to the same wave.
        wave = next(
            run for run in _runs(rows, "tmin", "tmax") if best.name in run.index
        )
        rows = rows.drop(wave.index)


def _powers(rows: pd.DataFrame) -> Iterator[Finding]:
    """Yield named bands, and narrower ranges that those do not account for."""
    bands = dict(list(rows[rows["measure"] == BAND_POWER].groupby("statistic")))
    for statistic, shown in bands.items():
        yield Finding(f"{_capitalised(meaning(statistic))} ({_hertz(shown)})", shown)
    narrow = rows[rows["measure"].isin([SPECTRUM, NARROW_POWER])]
    is_wide = narrow["fmax"] - narrow["fmin"] > np.maximum(4.1, narrow["fmin"] / 3)
    for run in _runs(narrow if is_wide.all() else narrow[~is_wide], "fmin", "fmax"):
        if not any(_accounts_for(shown, run) for shown in bands.values()):
            yield Finding(f"Power within {_hertz(run)}", run)


def _accounts_for(band: pd.DataFrame, run: pd.DataFrame) -> bool:
    """Tell whether a run peaks in a band, and is no narrower or not much clearer."""
    peak, low, high = _strongest(run), band["fmin"].min(), band["fmax"].max()
    fills = run["fmin"].min() <= low and run["fmax"].max() >= high
    is_as_clear = band["effect"].abs().max() > _ACCOUNTED_FOR * abs(peak["effect"])
    return bool(
        peak["fmin"] < high
        and peak["fmax"] > low
        and 2 * len(band) >= run["channel"].nunique()
        and (fills or is_as_clear)
    )


def _standard(rows: pd.DataFrame) -> Iterator[Finding]:
    rows = rows[rows["measure"].isin([STANDARD, NETWORK])]
    for (_, statistic), shown in rows.groupby(["measure", "statistic"]):
        what = meaning(statistic)
        is_of_band = band_of(statistic) and not statistic.startswith("alpha_peak")
        what = _capitalised(what) if is_of_band else f"The {what}"
        yield Finding(f"{what} ({_hertz(shown)})", shown)


def _shares(rows: pd.DataFrame) -> Iterator[Finding]:
    """Yield the relative powers of bands whose absolute power shows nothing."""
    told = set(rows["statistic"][rows["measure"] == BAND_POWER].map(band_of))
    rows = rows[rows["measure"] == RELATIVE_POWER]
    for (name, _), shown in rows.groupby(["statistic", rows["effect"] > 0]):
        if band_of(name) not in told:
            yield Finding(f"Relative {band_of(name)} power ({_hertz(shown)})", shown)


def _others(rows: pd.DataFrame) -> Iterator[Finding]:
    """Yield the strongest remaining feature of each family, at all its channels."""
    for _, family in rows[rows["measure"] == OTHER].groupby("family"):
        best = _strongest(family)
        site = "~".join(filter(None, [best["channel"], best["partner"]]))
        label = best["name"].removeprefix(site)
        same_sign = family["effect"] * best["effect"] > 0
        alike = family[family["name"].str.endswith(label) & same_sign]
        yield Finding(f"The {meaning(best['statistic'])} ({label.strip()})", alike)


def _runs(rows: pd.DataFrame, start: str, stop: str) -> list[pd.DataFrame]:
    """Group the rows whose ranges overlap or touch."""
    rows = rows.sort_values(start)
    is_new = rows[start] > rows[stop].cummax().shift() + 1e-9
    return [run for _, run in rows.groupby(is_new.cumsum())]


def listed(words: list[str]) -> str:
    """Join words as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _capitalised(phrase: str) -> str:
    """Leave a name such as "SMR" or "lowAlpha" as the user wrote it."""
    return phrase[0].upper() + phrase[1:] if phrase.split()[0].islower() else phrase


def _strongest(rows: pd.DataFrame) -> pd.Series:
    return rows.loc[rows["effect"].abs().idxmax()]


def _hertz(rows: pd.DataFrame) -> str:
    return f"{round(rows['fmin'].min(), 1):g}–{round(rows['fmax'].max(), 1):g} Hz"


def _when(row: pd.Series) -> str:
    return f"{1000 * row['tmin']:.0f} to {1000 * row['tmax']:.0f} ms"
