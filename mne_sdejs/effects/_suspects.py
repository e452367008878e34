"""Find the artefacts that go with the target, and the features that each can reach."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._utils import Array
from ..prepare import MUSCLE_BANDS, Quality, distances
from ..table import FeatureTable

# It returns the effects of a table's columns, with no need of a correction.
Engine = Callable[[FeatureTable], pd.DataFrame]

EYES, MUSCLE, HUM, BAD_CHANNEL = "eyes", "muscle", "hum", "bad channel"
OVERALL, BLINKS = "all", "blinks"
# A measure differs at this level. It is lenient, since a finding must prove itself.
LEVEL = 0.05
# A line that passes for a finding is far clearer in its own measure.
_HUM_LEVEL, _HUM_HERTZ = 0.002, 2.0
# Where muscle differs, it is absent from an electrode whose measure has a larger p.
_MUSCLE_ABSENT = 0.3
_RIM = "Fp1", "Fp2", "F7", "F8", "T7", "T8", "P7", "P8", "O1", "O2"
_BESIDE_METRES, _TEMPLE_METRES = 0.03, 0.055
# The eyes reach the front of the head up to the first frequency, and the rest too.
_FRONT_HERTZ, _ELSEWHERE_HERTZ, _ALL_HERTZ = 13.0, 7.5, 1e9
# Muscle averages out of these.
_LINEAR = "mean_amplitude|haar_coefficient|waveform_pattern"


class Suspect(NamedTuple):
    """An artefact that goes with a contrast, and the clearest test at each site."""

    kind: str
    contrast: str
    tests: pd.DataFrame

    @property
    def plain(self) -> pd.DataFrame:
        """The test of the artefact's whole amount, if that differs."""
        tests = self.tests
        return tests[tests.index.isin([BLINKS, OVERALL]) & (tests["p"] <= LEVEL)]

    @property
    def sign(self) -> float:
        """The sign of that difference, or 0."""
        return float(np.sign(self.plain["t"].sum()))


def artefact_measures(table: FeatureTable) -> tuple[Array, Array]:
    """Return the measures of each epoch, and the (kind, site) of each measure."""
    step, quality = table.recipe.find(Quality), table.quality
    leads = [" and ".join(plus) for plus, _ in step.eyes]
    sites = {
        "blinks": (EYES, [BLINKS]),
        "eyes": (EYES, leads),
        "gaze": (EYES, [f"{each}, with its sign," for each in leads]),
        "muscle": (MUSCLE, [*step.names, *step.emg]),
        "lines": (HUM, step.lines),
        "bad": (BAD_CHANNEL, step.names),
    }
    parts, labels = [], []
    for field in (field for field in sites if field in quality.dtype.names):
        kind, names = sites[field]
        part = quality[field].reshape(len(quality), -1)
        if kind == MUSCLE:
            # People differ in gain, but far less in how their electrodes compare.
            watched = part[:, np.isin(names, _muscle_sites(step))]
            overall = pd.DataFrame(watched).mean(axis=1).to_numpy()[:, None]
            part, names = (
                np.c_[overall, part, part - overall],
                [OVERALL, *names, *names],
            )
        parts.append(part)
        labels += [(kind, name) for name in names]
    return np.hstack(parts).astype(float), np.array(labels, object)


def find_suspects(table: FeatureTable, engine: Engine) -> list[Suspect]:
    """Test the artefacts' own measures, as the features are tested."""
    if table.quality is None:
        return []
    values, labels = artefact_measures(table)
    gaps, numbers = np.isnan(values), [str(number) for number in range(len(labels))]
    undefined = gaps if gaps.any() else None
    found = engine(
        FeatureTable(
            np.nan_to_num(values), table.design, None, undefined, names=numbers
        )
    )
    found.attrs = {}
    tests = found[["contrast", "name", "effect", "t", "p"]].dropna().sort_values("p")
    kinds, sites = labels[tests["name"].to_numpy(int)].T
    tests.index, contrasts = pd.Index(sites, object), tests["contrast"].to_numpy()
    suspects, watched = [], _muscle_sites(table.recipe.find(Quality))
    for kind, contrast in product(
        (EYES, MUSCLE, HUM, BAD_CHANNEL), sorted(set(contrasts))
    ):
        is_own = (kinds == kind) & (contrasts == contrast)
        if is_own.any() and _differs(kind, tests["p"][is_own], watched):
            own = tests[is_own]
            suspects.append(Suspect(kind, contrast, own[~own.index.duplicated()]))
    return suspects


def reach(suspect: Suspect, rows: pd.DataFrame, step: Quality, near: bool) -> Array:
    """Tell which features an artefact can reach, or else those that lie ``near`` it."""
    p, bands = suspect.tests["p"], np.c_[rows["fmin"], rows["fmax"]]
    codes, statistics = pd.factorize(rows["statistic"])

    def are(pattern: str) -> Array:
        return np.asarray(statistics.str.contains(pattern), bool)[codes]

    # A share of the total power depends on all frequencies.
    bands[are("relative")] = 0, np.inf
    low, high = np.nan_to_num(bands).T
    if suspect.kind == HUM:
        lines = np.c_[p.index[p <= _HUM_LEVEL].to_numpy(float)]
        return np.any((low - _HUM_HERTZ < lines) & (lines - _HUM_HERTZ < high), axis=0)
    tops = _highest_frequencies(suspect, step, near)
    places = pd.Index(step.names).get_indexer
    # A feature of many electrodes may hold the worst of them. But an artefact at the
    # others lowers an electrode's power against theirs, and cannot raise it.
    is_mixed = are("_(?:around|overall)$")
    if "t" in rows:
        is_raised = rows["t"].to_numpy() * suspect.sign > 0
        is_mixed &= ~(is_raised & are("log_power(?:_density)?_vs_overall"))
    own = np.append(tops, tops.max())[np.where(is_mixed, -1, places(rows["channel"]))]
    for row in np.flatnonzero(are("_around$")):
        members = places(rows["electrodes"].iloc[row].split())
        own[row] = np.append(tops, tops.max())[members].max()
    # A learnt pattern lies where its first electrode does.
    partner = np.append(tops, 0)[places(rows["partner"])] * ~are("_pattern$")
    reached = low < np.fmax(own, partner)
    if suspect.kind == EYES:  # whatever its name, it weighs the forehead too
        reached |= are("(?:covariance|multiband)_pattern") & (low < _ELSEWHERE_HERTZ)
    return reached & ~(are(_LINEAR) & (suspect.kind == MUSCLE))


def _highest_frequencies(suspect: Suspect, step: Quality, near: bool) -> Array:
    """Return up to which frequency the artefact reaches each electrode."""
    if suspect.kind != EYES:
        level = _MUSCLE_ABSENT if suspect.kind == MUSCLE else LEVEL
        return np.where(suspect.tests["p"].reindex(step.names) <= level, _ALL_HERTZ, 0)
    is_beside = distances(step.electrodes, "Fp1", "Fp2", "F7", "F8") < _BESIDE_METRES
    is_front = ~np.isin(step.names, step.far)
    is_front |= distances(step.electrodes, "F7", "F8", "FT9", "FT10") < _TEMPLE_METRES
    elsewhere = 0 if near else _ELSEWHERE_HERTZ
    return np.select([is_beside, is_front], [_ALL_HERTZ, _FRONT_HERTZ], elsewhere)


def _differs(kind: str, p: pd.Series, watched: list[str]) -> bool:
    if kind == MUSCLE:
        # Half of the level is for tension all over the head, and half for one muscle.
        local = p[p.index.isin(watched)]
        return p.get(OVERALL, 1) <= LEVEL / 2 or local.min() * len(local) <= LEVEL / 2
    levels = {EYES: LEVEL / len(p), HUM: _HUM_LEVEL, BAD_CHANNEL: LEVEL}
    return bool(p.min() <= levels[kind])


def _muscle_sites(step: Quality) -> list[str]:
    """Name where muscle is judged. In the beta band, that is the rim of the cap."""
    is_beta = step.muscle_band and step.muscle_band[0] < MUSCLE_BANDS[0][0]
    on_rim = distances(step.electrodes, *_RIM) < _BESIDE_METRES
    return [*np.compress(on_rim | (not is_beta), step.names).tolist(), *step.emg]
