"""Name the pooled effects that no single feature has shown."""

from collections.abc import Iterator

import pandas as pd

from ._measures import POOLED, band_of
from ._pools import (
    AREA,
    AROUND,
    BROADBAND,
    LOCAL_DENSITY,
    OVERALL,
    RELATIVE_DENSITY,
    VS_OVERALL,
    plain_statistic,
)

_HOW = {
    VS_OVERALL: ", less its mean over the inner electrodes,",
    AREA: ", averaged over a wide area and less its mean over the inner electrodes,",
    OVERALL: ", averaged over all electrodes,",
    AROUND: ", averaged with the nearest electrodes,",
}
_MOST = 2


def pooled_findings(
    rows: pd.DataFrame, told: list[pd.DataFrame]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield words and rows for the ranges that the rows of other findings do not cover.

    A plain mean comes before a relative one, which an effect elsewhere can also move.
    """
    rows = rows[rows["measure"] == POOLED]
    for shown in told:
        rows = rows[~_follows(rows, shown)]
    for _ in range(_MOST):
        if rows.empty:
            return
        is_relative = rows["statistic"].str.contains(f"relative|{VS_OVERALL}")
        order = rows.assign(relative=is_relative, weak=-rows["effect"].abs())
        best = order.sort_values(["relative", "weak"]).iloc[0]
        alike = rows["name"].str.endswith(best["name"].removeprefix(best["channel"]))
        shown = rows[alike & (rows["effect"] * best["effect"] > 0)]
        ending = best["statistic"].removeprefix(plain_statistic(best["statistic"]))
        yield _what(best) + _HOW.get(ending, ""), shown
        rows = rows[~_follows(rows, shown)]


def _follows(rows: pd.DataFrame, shown: pd.DataFrame) -> pd.Series:
    """Tell which pooled rows a finding accounts for."""
    is_timed = shown["tmin"].notna().all()
    start, stop = ("tmin", "tmax") if is_timed else ("fmin", "fmax")
    overlaps = (rows[start] < shown[stop].max()) & (rows[stop] > shown[start].min())
    if is_timed:
        return overlaps
    # A change in one band changes the share of every other.
    return (overlaps & rows["tmin"].isna()) | rows["statistic"].str.contains("relative")


def _what(row: pd.Series) -> str:
    statistic = plain_statistic(row["statistic"])
    if pd.notna(row["tmin"]):
        return (
            f"The amplitude at {1000 * row['tmin']:.0f} to {1000 * row['tmax']:.0f} ms"
        )
    hertz = f"{round(row['fmin'], 1):g}–{round(row['fmax'], 1):g} Hz"
    if band := band_of(statistic):
        if "relative" in statistic:
            return f"Relative {band} power ({hertz})"
        return f"{band.capitalize() if band.islower() else band} power ({hertz})"
    if statistic == LOCAL_DENSITY:
        return f"Power within {hertz}, less that of the neighbouring frequencies,"
    kinds = {BROADBAND: "Broadband power", RELATIVE_DENSITY: "Relative power"}
    return f"{kinds.get(statistic, 'Power')} within {hertz}"
