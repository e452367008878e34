"""Detect rare seizures in long recordings that are made up of Bonn segments.

Each of five folds holds out whole groups of correlated segments. Its 80 segments of
sets A to D are shuffled into a recording of half an hour, with two of its seizures
(set E) among them, and again until each seizure has been used once. So the 26 hours
hold each background segment ten times, and real onsets are less sudden than these.
No window crosses a join. The argument is the number of different sets of folds.
"""

import sys
import warnings

import mne
import numpy as np
import pandas as pd
from data import bonn_epochs
from joblib import Parallel, delayed
from scipy.signal import welch
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from timing import row

import mne_sdejs as sdejs
from mne_sdejs.cohort import as_table
from mne_sdejs.design import make_splits

PER_SEGMENT, N_TIMES = 8, 512
SECONDS = N_TIMES / 173.61
SENSITIVITIES = 0.9, 0.95, 0.98, 1.0
# The averages are over 1, 3, 5 and 7 windows.
SMOOTHINGS = SECONDS * np.array([0, 2, 4, 6])
OURS = "SDEJSClassifier"


def cut(segments):
    data = segments.get_data()[..., : PER_SEGMENT * N_TIMES]
    return mne.EpochsArray(data.reshape(-1, 1, N_TIMES), segments.info)


def band_powers(windows, edges):
    freqs, density = welch(windows.get_data()[:, 0], windows.info["sfreq"])
    powers = np.add.reduceat(density, np.searchsorted(freqs, edges), axis=1)[:, :-1]
    return np.log(np.hstack([powers, powers / powers.sum(axis=1, keepdims=True)]))


def detectors(windows, y):
    """Yield each detector's kind, input and model. The best of a kind counts."""
    lengths = np.log(np.abs(np.diff(windows.get_data())).mean(axis=2))
    # Heavy shrinkage leaves the line length itself to be smoothed, in effect.
    for cost in 1e-3, 1:
        yield "Line length", lengths, LogisticRegression(C=cost)
    for edges in (0.5, 4, 8, 13, 20, 30, 40), (0.5, *range(2, 42, 2)):
        for depth in 2, None:
            model = HistGradientBoostingClassifier(
                max_depth=depth, class_weight="balanced", random_state=0
            )
            yield "Boosted band powers", band_powers(windows, edges), model
    yield OURS, as_table(windows, y), sdejs.SDEJSClassifier()


def windows_of(segments):
    return (PER_SEGMENT * np.asarray(segments)[:, None] + range(PER_SEGMENT)).ravel()


def held_out(X, model, y, groups, split):
    train, test = map(windows_of, split)
    if isinstance(X, sdejs.FeatureTable):
        known, new = X.split(train, test)
        return clone(model).fit(known, y[train], groups[train]).predict_proba(new)[:, 1]
    return clone(model).fit(X[train], y[train]).predict_proba(X[test])[:, 1]


def make_recordings(splits, is_seizure, rng):
    """Return a table of windows, with the recordings laid end to end and apart."""
    recordings = []
    for fold, (_, test) in enumerate(splits):
        seizures = rng.permutation(test[is_seizure[test]])
        for pair in np.array_split(seizures, len(seizures) // 2):
            background = rng.permutation(test[~is_seizure[test]])
            places = np.linspace(0, len(background), len(pair) + 2)[1:-1].astype(int)
            rows = windows_of(np.insert(background, places, pair))
            starts = 10_000 * len(recordings) + SECONDS * np.arange(len(rows))
            known = {"fold": fold, "source": len(recordings), "start": starts}
            recordings.append(pd.DataFrame({"row": rows, **known}))
    table = pd.concat(recordings, ignore_index=True)
    labels = np.where(is_seizure[table["row"] // PER_SEGMENT], "seizure", "rest")
    return table.assign(stop=table["start"] + SECONDS, label=labels)


def as_probabilities(p):
    return pd.DataFrame({"rest": 1 - p, "seizure": p})


def mark(table, p, settings):
    found = sdejs.find_events(
        table["start"], table["stop"], as_probabilities(p), "rest", settings
    )
    return mne.Annotations(found["onset"], found["duration"], "seizure")


def false_alarms_at(sensitivity, smoothing, table, p):
    """Bisect for the highest threshold that still finds so many of the seizures."""
    truth = mark(table, 1.0 * (table["label"] == "seizure"), None)
    low, high, rate = -16.0, 16.0, np.inf
    for _ in range(14):
        middle = (low + high) / 2
        found = mark(
            table, p, sdejs.EventSettings(1 / (1 + np.exp(-middle)), smoothing)
        )
        score = sdejs.score_events(truth, found, duration=len(table) * SECONDS)
        if score.sensitivity >= sensitivity:
            low, rate = middle, score.false_alarms_per_hour
        else:
            high = middle
    return rate


def measure(X, model, is_seizure, segment_groups, seed):
    """Return the false alarms by smoothing and sensitivity, and the tuned score."""
    warnings.simplefilter("ignore")
    y, groups = (np.repeat(each, PER_SEGMENT) for each in (is_seizure, segment_groups))
    splits = make_splits(5, is_seizure, segment_groups, random_state=seed)
    p = np.zeros(len(y))
    for split in splits:
        p[windows_of(split[1])] = held_out(X, model, y, groups, split)
    table = make_recordings(splits, is_seizure, np.random.default_rng(seed))
    p = p[table["row"]]
    rates = [
        [false_alarms_at(wanted, smoothing, table, p) for wanted in SENSITIVITIES]
        for smoothing in SMOOTHINGS
    ]
    score = sdejs.score_detections(
        table, as_probabilities(p), "rest", groups=table["fold"]
    ).score
    return rates, [score.sensitivity, score.false_alarms_per_hour, score.latency]


def main(n_repeats=4, n_jobs=2):
    segments = bonn_epochs("ABCD-E")
    is_seizure = (segments.metadata["set"] == "E").to_numpy()
    groups = segments.metadata["group"].to_numpy()
    results = []
    for kind, X, model in detectors(cut(segments), np.repeat(is_seizure, PER_SEGMENT)):
        repeats = Parallel(n_jobs)(
            delayed(measure)(X, model, is_seizure, groups, 100 + repeat)
            for repeat in range(n_repeats)
        )
        rates, tuned = (np.mean(each, axis=0) for each in zip(*repeats, strict=True))
        results.append((kind, *rates.min(axis=0), *tuned))
    names = [f"False alarms/h at {wanted:.0%}" for wanted in SENSITIVITIES]
    tuned_names = ["Sensitivity, own threshold", "False alarms/h", "Latency (s)"]
    results = pd.DataFrame(results, columns=["Detector", *names, *tuned_names])
    row(*results)
    for kind, variants in results.groupby("Detector", sort=False):
        # With four seizures an hour, these are the misses and false alarms an hour.
        errors = 4 * (1 - variants[tuned_names[0]]) + variants[tuned_names[1]]
        row(kind, *variants[names].min(), *variants.loc[errors.idxmin(), tuned_names])
    is_ours = results["Detector"] == OURS
    ratios = results[names][is_ours].min() / results[names][~is_ours].min()
    row("Ours / the better peer", *ratios, "", "", "")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
