"""Simulated people with eight electrodes, and a model of them."""

from functools import cache

import mne
import numpy as np
import pandas as pd

import mne_sdejs as sdejs

NAMES = ["F3", "F4", "C3", "Cz", "C4", "P3", "P4", "Oz"]
RATE = 128


def person(seed, ill=None, seconds=24):
    """Correlated noise, in which an ill person has 10 Hz at the back of the head."""
    rng = np.random.default_rng(seed)
    ill = seed % 2 if ill is None else ill
    times = np.arange(seconds * RATE) / RATE
    data = rng.normal(0, 8, (len(NAMES), len(times))) + rng.normal(0, 3, len(times))
    data[5:] += ill * np.outer([6, 9, 12], np.sin(20 * np.pi * times + seed))
    info = mne.create_info(NAMES, RATE, "eeg")
    return mne.io.RawArray(1e-6 * data, info, verbose="error")


def cohort(seeds, change=lambda raw: raw, **columns):
    """A label table, in which odd seeds are patients."""
    rows = [(change(person(s)), ["control", "patient"][s % 2], s) for s in seeds]
    return pd.DataFrame(rows, columns=["file", "label", "subject"]).assign(**columns)


def study_of(table, reading=None, **options):
    extractor = sdejs.FeatureExtractor(features=["band_power", "hjorth"])
    table = sdejs.extract_cohort(table, extractor=extractor, **reading or {})
    return sdejs.run_study(table, **{"n_features": 20, "n_repeats": 1} | options)


@cache
def usual_study():
    return study_of(cohort(range(12)), n_repeats=2)


def on_disk(table, folder):
    """Save the recordings, and return the path of their table."""
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"p{subject}_raw.fif" for subject in table["subject"]]
    for raw, name in zip(table["file"], names, strict=True):
        raw.save(folder / name, verbose="error")
    table.assign(file=names).to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"
