"""Put many significant features into a few sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ._meanings import meaning
from ._measures import (
    AMPLITUDE,
    BAND_POWER,
    NARROW_POWER,
    OTHER,
    RELATIVE_POWER,
    SPECTRUM,
    band_of,
    measures,
)

# What is measured, and the significant rows of one sign that show it.
Finding = tuple[str, pd.DataFrame]

_MOST_OTHERS = 2
_SHOWN_IN_SPECTRUM = 0.3
_ACCOUNTED_FOR = 0.7
_NAMED_CHANNELS = 3


def summarize_effects(effects: pd.DataFrame, n_findings: int = 6) -> list[str]:
    """Say in a few sentences what the significant effects are.

    Amplitudes and band powers come first, the most widespread ahead.

    Parameters
    ----------
    effects : pandas.DataFrame
        From `find_effects`.
    n_findings : int
        The most findings to give. Each contrast gets at least one.

    Returns
    -------
    findings : list of str
        Sentences. They also say if nothing was found, or could not have been.

    Examples
    --------
    >>> from mne_sdejs import find_effects
    >>> from mne_sdejs.datasets import simulate_epochs
    >>> noise = simulate_epochs(60, effect=1)
    >>> summarize_effects(find_effects(noise))[0][:17]
    'Nothing was found'
    """
    tests, obstacles = described_tests(effects), effects.attrs["obstacles"]
    n_significant = effects["significant"].sum()
    if not n_significant:
        return (
            list(obstacles) if len(obstacles) >= len(tests) > 0 else _nothing(effects)
        )
    many_channels = "channel" in effects and effects["channel"].nunique() > 1
    sentences, n_told = [], 0
    for name in tests:
        findings = _findings(_significant(effects, name))
        if not findings and not any(name in text for text in obstacles):
            sentences.append(f"Nothing was found for {name}.")
        for what, rows in findings[: max(1, n_findings // len(tests))]:
            sentences.append(_sentence(what, rows, tests[name], many_channels))
            n_told += len(rows)
    if n_significant > n_told:
        sentences.append(
            f"In all, {n_significant:,} of {effects['p'].count():,} tests are "
            "significant."
        )
    return sentences + obstacles


def described_tests(effects: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the description of the test of each contrast that has rows."""
    if "tests" not in effects.attrs:
        raise ValueError(
            "This table has lost its attrs, as it does in a CSV file. Pass the result "
            "of find_effects, or study.effects."
        )
    present = set(effects["contrast"].unique())
    tests = effects.attrs["tests"]
    return {name: test for name, test in tests.items() if name in present}


def leading_effect(effects: pd.DataFrame, contrast: str) -> pd.Series:
    """Return the strongest row of a contrast's first finding, with its ``measure``."""
    return _strongest(_findings(_significant(effects, contrast))[0][1])


def _significant(effects: pd.DataFrame, contrast: str) -> pd.DataFrame:
    rows = effects[effects["contrast"] == contrast].reset_index(drop=True)
    rows.attrs = {}
    rows["measure"] = measures(rows)
    spectra, rows = rows[rows["measure"] == SPECTRUM], rows[rows["significant"]]
    if spectra.empty:
        return rows
    leaks = _leaks(rows[rows["measure"] == NARROW_POWER], spectra)
    return rows.assign(measure=rows["measure"].mask(rows.index.isin(leaks), OTHER))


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


def _nothing(effects: pd.DataFrame) -> list[str]:
    text = (
        f"Nothing was found: none of {effects['p'].count():,} tests is significant at "
        f"{effects.attrs['alpha']:g} after correction (least p = "
        f"{effects['p_corrected'].min():.2g}). A small effect may have been missed."
    )
    return [text, *effects.attrs["obstacles"]]


def _findings(rows: pd.DataFrame) -> list[Finding]:
    if "channel" not in rows:
        strongest = rows["effect"].abs().sort_values(ascending=False).index[:100]
        return [(str(rows["name"][index]), rows.loc[[index]]) for index in strongest]
    main = list(_shares(rows))
    for _, alike in rows.groupby(rows["effect"] > 0):
        main += [*_amplitudes(alike), *_powers(alike)]
    main.sort(key=_weight, reverse=True)
    others = sorted(_others(rows), key=_weight, reverse=True)
    return main + others[: _MOST_OTHERS if main else None]


def _weight(finding: Finding) -> tuple[bool, bool, int, float]:
    rows = finding[1]
    measure, size = rows["measure"].iloc[0], rows["effect"].abs().max()
    return measure == AMPLITUDE, measure != RELATIVE_POWER, len(_channels(rows)), size


def _amplitudes(rows: pd.DataFrame) -> Iterator[Finding]:
    rows = rows[rows["measure"] == AMPLITUDE]
    while len(rows):
        best = _strongest(rows)
        near = rows[(rows["tmin"] == best["tmin"]) & (rows["tmax"] == best["tmax"])]
        yield f"The amplitude at {_when(best)}", near
        # Windows that continue these belong to the same wave.
        wave = next(
            run for run in _runs(rows, "tmin", "tmax") if best.name in run.index
        )
        rows = rows.drop(wave.index)


def _powers(rows: pd.DataFrame) -> Iterator[Finding]:
    """Yield named bands, and narrower ranges that those do not account for."""
    bands = {
        band_of(name): shown
        for name, shown in rows[rows["measure"] == BAND_POWER].groupby("statistic")
    }
    for band, shown in bands.items():
        name = band.capitalize() if band.islower() else band
        yield f"{name} power ({_hertz(shown)})", shown
    narrow = rows[rows["measure"].isin([SPECTRUM, NARROW_POWER])]
    is_wide = narrow["fmax"] - narrow["fmin"] > np.maximum(4.1, narrow["fmin"] / 3)
    for run in _runs(narrow if is_wide.all() else narrow[~is_wide], "fmin", "fmax"):
        peak = _strongest(run)
        if not any(
            peak["fmin"] < shown["fmax"].max()
            and peak["fmax"] > shown["fmin"].min()
            and 2 * len(shown) >= len(_channels(run))
            and shown["effect"].abs().max() > _ACCOUNTED_FOR * abs(peak["effect"])
            for shown in bands.values()
        ):
            yield f"Power within {_hertz(run)}", run


def _shares(rows: pd.DataFrame) -> Iterator[Finding]:
    """Yield the relative powers of bands whose absolute power shows nothing."""
    told = set(rows["statistic"][rows["measure"] == BAND_POWER].map(band_of))
    rows = rows[rows["measure"] == RELATIVE_POWER]
    for (name, _), shown in rows.groupby(["statistic", rows["effect"] > 0]):
        if band_of(name) not in told:
            yield f"Relative {band_of(name)} power ({_hertz(shown)})", shown


def _others(rows: pd.DataFrame) -> Iterator[Finding]:
    """Yield the strongest remaining feature of each family, at all its channels."""
    for _, family in rows[rows["measure"] == OTHER].groupby("family"):
        best = _strongest(family)
        site = "~".join(filter(None, [best["channel"], best["partner"]]))
        label = best["name"].removeprefix(site)
        same_sign = family["effect"] * best["effect"] > 0
        alike = family[family["name"].str.endswith(label) & same_sign]
        yield f"The {meaning(best['statistic'])} ({label.strip()})", alike


def _runs(rows: pd.DataFrame, start: str, stop: str) -> list[pd.DataFrame]:
    """Group the rows whose ranges overlap or touch."""
    rows = rows.sort_values(start)
    is_new = rows[start] > rows[stop].cummax().shift() + 1e-9
    return [run for _, run in rows.groupby(is_new.cumsum())]


def _sentence(
    what: str, rows: pd.DataFrame, test: dict[str, Any], many_channels: bool
) -> str:
    best = _strongest(rows)
    how = direction(best["effect"], test, best["measure"] == AMPLITUDE)
    verb = "" if test["lower"] is None else "is "
    where = _where(rows) if many_channels else ""
    return (
        f"{what} {verb}{how}{where} "
        f"({effect_symbol(test)} = {best['effect']:.2f}, interval "
        f"{best['effect_low']:.2f} to {best['effect_high']:.2f}, corrected p = "
        f"{best['p_corrected']:.2g})."
    )


def direction(effect: float, test: dict[str, Any], signed: bool = False) -> str:
    """Put an effect's sign into words. A ``signed`` feature may lie below zero."""
    if test["lower"] is None:
        return f"{'rises' if effect > 0 else 'falls'} with {test['higher']}"
    up, down = ("more positive", "more negative") if signed else ("higher", "lower")
    return f"{up if effect > 0 else down} in {test['higher']} than in {test['lower']}"


def effect_symbol(test: dict[str, Any]) -> str:
    """Name the effect size of one of the ``tests`` in a table's ``attrs``."""
    if test["lower"] is None:
        return "r"
    return "dz" if test["n_paired"] == test["n_units"] else "d"


def _where(rows: pd.DataFrame) -> str:
    channels = _channels(rows)
    if len(channels) == 1:
        return f" at {channels[0]}"
    if len(channels) <= _NAMED_CHANNELS:
        listed = f"{', '.join(channels[:-1])} and {channels[-1]}"
    else:
        listed = f"{len(channels)} {'pairs' if any(rows['partner']) else 'electrodes'}"
    return f" at {listed}, most at {channels[0]}"


def _channels(rows: pd.DataFrame) -> list[str]:
    """List the channels, or their pairs, the strongest first."""
    rows = rows.sort_values("effect", key=np.abs, ascending=False, kind="stable")
    pairs = zip(rows["channel"], rows["partner"], strict=True)
    return list(dict.fromkeys("~".join(filter(None, pair)) for pair in pairs))


def _strongest(rows: pd.DataFrame) -> pd.Series:
    return rows.loc[rows["effect"].abs().idxmax()]


def _hertz(rows: pd.DataFrame) -> str:
    return f"{round(rows['fmin'].min(), 1):g}–{round(rows['fmax'].max(), 1):g} Hz"


def _when(row: pd.Series) -> str:
    return f"{1000 * row['tmin']:.0f} to {1000 * row['tmax']:.0f} ms"
