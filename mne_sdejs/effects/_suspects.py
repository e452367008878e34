"""Find the artefacts that go with the target, and the features that each can reach."""

from collections.abc import Callable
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
_BESIDE_METRES, _TEMPLE_METRES = 0.03, 0.05
# The eyes reach the front of the head up to the first frequency, and the rest too.
_FRONT_HERTZ, _ELSEWHERE_HERTZ = 13.0, 7.5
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


def artefact_measures(table: FeatureTable) -> pd.DataFrame:
    """Return a row an epoch, and columns by kind of artefact and site."""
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
    parts = []
    for field in (field for field in sites if field in quality.dtype.names):
        kind, names = sites[field]
        part = pd.DataFrame(quality[field], columns=names, dtype=float)
        if kind == MUSCLE:
            # People differ in gain, but far less in how their electrodes compare.
            overall = part[_muscle_sites(step)].mean(axis=1).rename(OVERALL)
            part = pd.concat([overall, part, part.sub(overall, axis=0)], axis=1)
        parts.append(pd.concat({kind: part}, axis=1))
    return pd.concat(parts, axis=1)


def find_suspects(table: FeatureTable, engine: Engine) -> list[Suspect]:
    """Test the artefacts' own measures, as the features are tested."""
    if table.quality is None:
        return []
    frame = artefact_measures(table)
    values, undefined = frame.fillna(0).to_numpy(), frame.isna().to_numpy()
    numbers = [str(number) for number in range(frame.shape[1])]
    tests = engine(FeatureTable(values, table.design, None, undefined, names=numbers))
    tests = tests.dropna(subset="p").sort_values("p")
    tests.attrs, labels = {}, frame.columns[tests["name"].astype(int)]
    tests["kind"], tests["site"] = (labels.get_level_values(i) for i in (0, 1))
    watched = _muscle_sites(table.recipe.find(Quality))
    return [
        Suspect(kind, contrast, own.drop_duplicates("site").set_index("site"))
        for kind in (EYES, MUSCLE, HUM, BAD_CHANNEL)
        for contrast, own in tests[tests["kind"] == kind].groupby("contrast")
        if _differs(kind, own.set_index("site")["p"], watched)
    ]


def reach(suspect: Suspect, rows: pd.DataFrame, step: Quality, near: bool) -> Array:
    """Tell which features an artefact can reach, or else those that lie ``near`` it."""
    p, bands = suspect.tests["p"], rows[["fmin", "fmax"]].to_numpy(float, copy=True)
    # A share of the total power depends on all frequencies.
    bands[rows["statistic"].str.contains("relative").to_numpy(bool)] = 0, np.inf
    low, high = np.hsplit(np.nan_to_num(bands), 2)
    if suspect.kind == HUM:
        lines = p.index[p <= _HUM_LEVEL].to_numpy(float)
        return np.any((low - _HUM_HERTZ < lines) & (lines - _HUM_HERTZ < high), axis=1)
    if suspect.kind == EYES:
        zones = [
            distances(step.electrodes, "Fp1", "Fp2", "F7", "F8") < _BESIDE_METRES,
            ~np.isin(step.names, step.far)
            | (distances(step.electrodes, "F7", "F8") < _TEMPLE_METRES),
        ]
        tops = np.select(zones, [np.inf, _FRONT_HERTZ], 0 if near else _ELSEWHERE_HERTZ)
    else:
        level = _MUSCLE_ABSENT if suspect.kind == MUSCLE else LEVEL
        tops = np.where(p.reindex(step.names) <= level, np.inf, 0)
    by_name = pd.Series(tops, step.names)
    # A feature of many electrodes may hold the worst of them. But an artefact at the
    # others lowers an electrode's power against theirs, and cannot raise it.
    is_mixed = rows["statistic"].str.contains("_(?:around|overall)$")
    is_against = rows["statistic"].str.contains("log_power(?:_density)?_vs_overall")
    is_mixed &= ~(is_against & (rows.get("t", 0) * suspect.sign > 0))
    own = rows["channel"].map(by_name).mask(is_mixed).fillna(tops.max())
    # A pattern lies where its first electrode does.
    partner = rows["partner"].map(by_name).mask(rows["family"] == "spatial")
    reached = low[:, 0] < np.fmax(own, partner).to_numpy()
    if suspect.kind == EYES:  # whatever its name, it weighs the forehead too
        is_pattern = rows["statistic"].str.match("(?:covariance|multiband)_pattern")
        reached |= is_pattern.to_numpy(bool) & (low[:, 0] < _ELSEWHERE_HERTZ)
    is_linear = rows["statistic"].str.match(_LINEAR).to_numpy(bool)
    return reached & ~(is_linear & (suspect.kind == MUSCLE))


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
