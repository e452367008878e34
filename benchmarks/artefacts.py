"""How often planted eyes and muscle pass for brain findings, and what that costs.

The background is eegmat at rest: 36 people, 19 electrodes, 2 s windows. The artefacts
are other people's independent components, which ICLabel labelled. Half of those donors
were used to tune the rules (``--tuning``), and the other half are reported.

Cleaning works on each window alone. So each version of the data is extracted once, and
a draw takes each person's windows from the version that its class asks for.
"""

import argparse
from dataclasses import replace
from functools import cache

import mne
import numpy as np
import pandas as pd
from data import folder
from scipy.ndimage import gaussian_filter1d, label, maximum_filter1d
from scipy.signal import resample_poly
from timing import row

from mne_sdejs import Design, extract_cohort, find_effects

RATE, N_PEOPLE, N_WINDOWS = 125, 36, 30
# What one class has, against the other's 1: the share of eye events, or muscle's gain.
STRENGTHS = {
    "eyes": {"weak": 0.6, "strong": 0.3},
    "muscle": {"weak": 0.8 / 1.2, "strong": 0.5 / 1.2},
}
MUSCLE_GAIN = 1.2
EFFECTS = {
    "frontal theta": (["F3", "Fz", "F4"], 4, 8),
    "central beta": (["C3", "Cz", "C4"], 15, 25),
    "occipital alpha": (["O1", "O2"], 8, 13),
}
EFFECT_GAINS = {"within": 1.15, "between": 1.7}
N_CASTS = 2


@cache
def background():
    with np.load(folder() / "eegmat" / "eegmat_60s_125hz.npz") as stored:
        rest = stored["X_uV"][stored["y"] == 0].astype(float)
        return 1e-6 * rest, stored["ch_names"].tolist()


@cache
def components(kind, tuning):
    """Return the (pattern, course) of half of the donors, scaled to peak at 1."""
    with np.load(folder() / "depression" / "artefacts.npz") as stored:
        order = [stored["ch_names"].tolist().index(name) for name in background()[1]]
        donors = np.unique(stored["donor"])[int(tuning) :: 2]
        chosen = (stored["kind"] == kind) & np.isin(stored["donor"], donors)
        patterns = 1e-6 * stored["pattern_uV"][chosen][:, order].astype(float)
        courses = resample_poly(stored["course"][chosen].astype(float), RATE, 128, 1)
    band = (None, 15) if kind == "eyes" else (8, None)
    peaks = np.abs(patterns).max(axis=1, keepdims=True)
    courses = mne.filter.filter_data(courses * peaks, RATE, *band)
    found = list(zip(patterns / peaks, courses, strict=True))
    if kind == "eyes":  # those with an event every few seconds
        found = [each for each in found if eye_events(each[1]).max() >= 10]
    return found


def eye_events(course):
    """Label the stretches round swings of over 35 µV."""
    return label(maximum_filter1d(np.abs(course) > 35e-6, RATE // 2))[0]


def artefact(kind, level, rng, tuning):
    """Return one person's minute of eyes, or of two muscles."""
    found, signals = components(kind, tuning), 0
    for index in rng.choice(len(found), 1 if kind == "eyes" else 2, replace=False):
        pattern, course = found[index]
        course = course[rng.integers(len(course) - 60 * RATE) :][: 60 * RATE]
        if kind == "eyes":
            events = eye_events(course)
            is_kept = (rng.random(events.max() + 1) < level)[events] & (events > 0)
            course = course * gaussian_filter1d(1.0 * is_kept, 5)
        else:
            course = course * level * MUSCLE_GAIN
        signals = signals + np.outer(pattern, course)
    return signals


def recordings(cast, eyes, muscle, gain, tuning):
    """Yield each person's Raw. A ``cast`` is one choice of donors for all people."""
    rest, names = background()
    freqs = np.fft.rfftfreq(60 * RATE, 1 / RATE)
    gains = np.ones((len(names), len(freqs)))
    for channels, low, high in EFFECTS.values():
        gains[np.ix_(np.isin(names, channels), (low <= freqs) & (freqs < high))] = gain
    for person, signals in enumerate(np.fft.irfft(np.fft.rfft(rest) * gains)):
        for number, (kind, level) in enumerate(
            {"eyes": eyes, "muscle": muscle}.items()
        ):
            if level:
                rng = np.random.default_rng([tuning, cast, person, number])
                signals = signals + artefact(kind, level, rng, tuning)
        yield mne.io.RawArray(signals, mne.create_info(names, RATE, "eeg"))


def extract(raws, **options):
    raws = pd.Series(list(raws), dtype=object)
    files = pd.DataFrame({"file": raws, "label": "rest", "subject": raws.index})
    table = extract_cohort(files, **options)
    return replace(table, X=table.X.astype(np.float32), spatial=None)


@cache
def version(cast, eyes=0, muscle=0, gain=1, tuning=False):
    return extract(recordings(cast, eyes, muscle, gain, tuning))


def study(tables, design, rng):
    """Take each class's windows from its table, in a list of pairs by cast."""
    if design == "within":
        classes = (np.arange(N_WINDOWS) < N_WINDOWS / 2) ^ (
            rng.random((N_PEOPLE, 1)) < 0.5
        )
    else:
        classes = np.tile(rng.permutation(N_PEOPLE)[:, None] % 2, N_WINDOWS)
    casts = rng.integers(len(tables), size=N_PEOPLE)
    parts, columns = [], []
    for cast, pair in enumerate(tables):
        for side, table in enumerate(pair):
            people = table.metadata["subject"].to_numpy(int)
            windows = (table.metadata["onset"] // 2).to_numpy(int)
            is_taken = (casts[people] == cast) & (classes[people, windows] == side)
            parts.append((table, is_taken))
            columns.append(pd.DataFrame({"subject": people[is_taken], "label": side}))
    arrays = {
        name: np.concatenate([getattr(each, name)[rows] for each, rows in parts])
        for name in ("X", "quality", "fourier")
    }
    return replace(
        table,
        **arrays,
        design=Design(pd.concat(columns, ignore_index=True)),
        undefined=None,
    )


def findings(tables, design, seed):
    """Return the significant rows of one draw."""
    table = study(tables, design, np.random.default_rng(seed))
    effects = find_effects(table, n_permutations=200, random_state=seed)
    return effects[effects["significant"]]


def is_found(rows, effect):
    channels, low, high = EFFECTS[effect]
    rows = rows[rows["artefact"].isna() & (rows["effect"] > 0)]
    is_power = rows["statistic"].str.contains("log_power|log_energy")
    is_inside = (rows["fmin"] + rows["fmax"]).between(2 * low, 2 * high)
    is_there = rows["channel"].isin(channels)
    return (is_power & is_inside & is_there).any()


def false_findings(seeds, tuning):
    row("Artefact", "Design", "Strength", "Any finding", "An unmarked finding")
    for kind, strengths in STRENGTHS.items():
        for strength, level in strengths.items():
            tables = [
                [version(cast, tuning=tuning, **{kind: each}) for each in (level, 1)]
                for cast in range(N_CASTS)
            ]
            for design in EFFECT_GAINS:
                marks = [findings(tables, design, seed)["artefact"] for seed in seeds]
                shares = np.mean([(len(m) > 0, m.isna().any()) for m in marks], axis=0)
                row(kind, design, strength, *(f"{share:.0%}" for share in shares))
        version.cache_clear()


def true_findings(seeds, tuning):
    row("Design", "Artefacts", *EFFECTS)
    fewer = STRENGTHS["eyes"]["strong"], STRENGTHS["muscle"]["strong"]
    levels = {
        "none": ((0, 0), (0, 0)),
        "alike in both classes": ((1, 1), (1, 1)),
        "more in the class with the effects": (fewer, (1, 1)),
    }
    for design, gain in EFFECT_GAINS.items():
        for name, (first, second) in levels.items():
            tables = [
                [version(cast, *first, 1, tuning), version(cast, *second, gain, tuning)]
                for cast in range(N_CASTS if any(first) else 1)
            ]
            draws = [findings(tables, design, seed) for seed in seeds]
            shares = [
                np.mean([is_found(d, effect) for d in draws]) for effect in EFFECTS
            ]
            row(design, name, *(f"{share:.0%}" for share in shares))
    version.cache_clear()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=50)
    parser.add_argument("--tuning", action="store_true", help="the donors tuned on")
    options = parser.parse_args()
    seeds = (
        range(options.draws) if options.tuning else range(1000, 1000 + options.draws)
    )
    false_findings(seeds, options.tuning)
    true_findings(seeds, options.tuning)
