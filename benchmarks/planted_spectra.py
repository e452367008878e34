"""Cohorts whose two classes differ in one property of the spectrum, or in none."""

from functools import cache

import mne
import numpy as np
import pandas as pd
from data import folder

CHANNELS, SFREQ = ["F3", "F4", "O1", "O2"], 125
# With these, eyes and muscle are checked as on a whole cap.
REAL_CHANNELS = [*CHANNELS, "Fp1", "Fp2", "T3", "T4", "Cz", "Pz"]
CHANGES = "slope", "alpha power", "alpha frequency"


def as_epochs(cells, subjects, labels):
    """Cut each cell's signals (n_channels, n_times) into windows of 2 s."""
    windows = [cell.reshape(len(cell), -1, 2 * SFREQ).swapaxes(0, 1) for cell in cells]
    counts = [len(each) for each in windows]
    rows = {"subject": np.repeat(subjects, counts), "label": np.repeat(labels, counts)}
    info = mne.create_info(REAL_CHANNELS[: len(cells[0])], SFREQ, "eeg")
    return mne.EpochsArray(
        1e-6 * np.concatenate(windows), info, metadata=pd.DataFrame(rows), verbose=False
    )


def simulated_cell(rng, exponent, decades, peak, pivot, added, seconds=30):
    """Return signals with an alpha peak that is ``added`` to the curve, or scales it.

    The curve turns about ``pivot`` Hz as its exponent changes. An added peak does not.
    """
    freqs = np.maximum(np.fft.rfftfreq(seconds * SFREQ, 1 / SFREQ), 0.5)
    curve = (freqs / pivot) ** -exponent * (pivot / 10) ** -1.3
    heights = decades * np.array([[0.6], [0.6], [1], [1]])
    shape = np.exp(-0.5 * (freqs - peak) ** 2)
    power = (
        curve + (10**heights - 1) * shape if added else curve * 10 ** (heights * shape)
    )
    noise = np.fft.rfft(rng.standard_normal((len(CHANNELS), seconds * SFREQ)))
    return np.fft.irfft(20 * noise * np.sqrt(power))


def simulated_cohort(rng, change, paired, added, n_subjects=16):
    """People differ in every parameter, and a little from one visit to the next."""
    spreads = np.array([0.2, 0.15, 0.6, 0.15])
    step = np.append(np.array(CHANGES) == change, 0) * spreads * (2 if paired else 3)
    step *= rng.choice([-1, 1])
    pivot, cells = np.exp(rng.uniform(0, np.log(30))), []
    subjects = np.arange(2 * n_subjects) // (2 if paired else 1)
    people = rng.normal([1.3, 1.0, 10, 0], spreads, (2 * n_subjects, 4))
    for index, subject in enumerate(subjects):
        own = rng.normal(people[subject], spreads / 4) + (index % 2 - 0.5) * step
        cells.append(np.exp(own[3]) * simulated_cell(rng, *own[:3], pivot, added))
    return as_epochs(cells, subjects, np.arange(len(cells)) % 2)


@cache
def resting_eeg():
    """Return a minute of each of eegmat's 36 people at rest."""
    with np.load(folder() / "eegmat" / "eegmat_60s_125hz.npz") as stored:
        picks = [stored["ch_names"].tolist().index(name) for name in REAL_CHANNELS]
        return stored["X_uV"][stored["y"] == 0][:, picks].astype(float)


def plant(signals, change, sign, pivot):
    """Change the exponent by 0.3, alpha power by 60%, or alpha frequency by 0.7 Hz."""
    freqs = np.fft.rfftfreq(signals.shape[-1], 1 / SFREQ)
    spectra = np.fft.rfft(signals)
    if change == "slope":
        spectra *= (np.maximum(freqs, 0.5) / pivot) ** (-0.15 * sign)
    elif change == "alpha power":
        spectra *= 1.6 ** (sign / 2 * np.exp(-(((freqs - 10) / 2.5) ** 4)))
    elif change == "alpha frequency":
        # The band is flattened, turned like a ring, and given its slope again.
        band = (freqs >= 6) & (freqs < 14)
        flattening = freqs[band] ** 0.5
        shift = round(0.7 * sign / freqs[1])
        spectra[:, band] = np.roll(spectra[:, band] * flattening, shift, 1) / flattening
    return np.fft.irfft(spectra, signals.shape[-1])


def real_cohort(rng, change, n_subjects=24):
    """Plant the change in a random half of each person's recording."""
    sign, pivot, cells = rng.choice([-1, 1]), np.exp(rng.uniform(0, np.log(30))), []
    for signals in rng.permutation(resting_eeg())[:n_subjects]:
        plain, changed = rng.permutation(np.split(signals, 2, axis=1))
        cells += [plain, plant(changed, change, sign, pivot)]
    return as_epochs(cells, np.arange(len(cells)) // 2, np.arange(len(cells)) % 2)


def one_source(rng, n_subjects=12):
    """One alpha source reaches all electrodes at once, twice as strong in class 1."""
    cells = []
    for _ in range(n_subjects):
        pattern = rng.uniform(0.5, 1.5, (len(CHANNELS), 1))
        for gain in 1, 2:
            source = simulated_cell(rng, 1.3, 1.2, 10, 10, False)[-1]
            own = simulated_cell(rng, 1.3, 0, 10, 10, False)
            cells.append(gain * pattern * source + own)
    return as_epochs(cells, np.arange(len(cells)) // 2, np.arange(len(cells)) % 2)


def unequal_counts(rng, n_subjects=12):
    """Each person has 10 and 100 epochs of one process, with truly lagged alpha."""
    cells = []
    for peak in rng.normal(10, 0.6, n_subjects):
        signals = simulated_cell(rng, 1.3, 0.8, peak, 10, False, seconds=220)
        signals[:2] += 0.7 * np.roll(signals[2:], 3, axis=1)
        cells += np.split(signals, [20 * SFREQ], axis=1)
    return as_epochs(cells, np.arange(len(cells)) // 2, np.arange(len(cells)) % 2)


def unequal_real(rng, n_subjects=24):
    """Five windows of each resting minute, drawn at random, against the other 25."""
    cells = []
    for signals in rng.permutation(resting_eeg())[:n_subjects]:
        windows = rng.permutation(signals.reshape(len(signals), 30, -1), axis=1)
        cells += np.split(windows.reshape(signals.shape), [10 * SFREQ], axis=1)
    return as_epochs(cells, np.arange(len(cells)) // 2, np.arange(len(cells)) % 2)
