"""Simulated scalp EEG, with blinks, muscle and rhythms that have a plausible field."""

import numpy as np
import pandas as pd
from recordings import make_raw

from mne_sdejs import FeatureExtractor, extract_cohort

NAMES = "Fp1 Fp2 F7 F3 Fz F4 F8 T3 C3 Cz C4 T4 T5 P3 Pz P4 T6 O1 O2".split()  # noqa: SIM905
RATE, SECONDS = 125, 20
TIMES = np.arange(RATE * SECONDS) / RATE


def field(rest=0.0, **sizes):
    return np.array([[sizes.get(name, rest)] for name in NAMES])


BLINK = field(0.05, Fp1=1, Fp2=1, F7=0.4, F3=0.35, Fz=0.3, F4=0.35, F8=0.4)


def coloured(rng, n_channels, low, high, exponent=0.0):
    """Noise of unit variance, within a band."""
    freqs = np.fft.rfftfreq(len(TIMES), 1 / RATE)
    gains = ((low <= freqs) & (freqs <= high)) * np.maximum(freqs, 1) ** -exponent
    signals = np.fft.irfft(
        np.fft.rfft(rng.normal(size=(n_channels, len(TIMES)))) * gains
    )
    return signals / signals.std()


def brain(seed):
    rng = np.random.default_rng(seed)
    shared, own = (coloured(rng, n, 0.5, 62, 0.8) for n in (1, len(NAMES)))
    return 8e-6 * shared + 6e-6 * own


def blinks(onsets, size=1.5e-4):
    return size * BLINK * np.exp(-(((TIMES - np.c_[onsets]) / 0.1) ** 2)).sum(axis=0)


def muscle(seed):
    noise = coloured(np.random.default_rng([1, seed]), 1, 12, 62)
    return 8e-6 * field(T3=1, F7=0.5, T5=0.5, C3=0.2) * noise


def alpha(seed):
    noise = coloured(np.random.default_rng([2, seed]), 1, 9, 11)
    return 8e-6 * field(O1=1, O2=1, P3=0.4, Pz=0.4, P4=0.4) * noise


def raw_of(data, **options):
    return make_raw(data, NAMES, RATE, **options)


def cohort(
    added, n_people=16, features=("band_power", "log_spectrum", "hjorth"), **options
):
    """Extract people of whom every other, in class b, has ``added(seed)`` too."""
    people = np.arange(n_people)
    raws = [raw_of(brain(seed) + (added(seed) if seed % 2 else 0)) for seed in people]
    files = {"file": pd.Series(raws, dtype=object), "subject": people}
    files["label"] = np.where(people % 2, "b", "a")
    extractor = FeatureExtractor(features=features)
    return extract_cohort(pd.DataFrame(files), extractor=extractor, **options)
