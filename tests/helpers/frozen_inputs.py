"""The simulated inputs of the frozen models and of the frozen bank.

The frozen files hold what release 0.2.0 made of exactly these samples, so no maker
may change. They use ``RandomState``, whose stream NumPy keeps from version to version.
"""

import mne
import numpy as np
from scipy.signal import lfilter, sawtooth

CHANNELS = ["Fz", "C3", "Cz", "C4", "Pz", "Oz"]
# The seed and the number of trials of the recording that each model is tested on.
UNSEEN = 100, 28


class Trials:
    """Coloured noise in µV, in trials of 2 s that each may be given a signal."""

    def __init__(self, seed, n_trials, sfreq=100):
        self.rng, self.sfreq = np.random.RandomState(seed), sfreq
        self.times = np.arange(2 * sfreq) / sfreq
        white = self.rng.normal(0, 8, (len(CHANNELS), n_trials * len(self.times)))
        self.data = lfilter([1], [1, -0.6], white + 0.3 * white.mean(axis=0))

    def __getitem__(self, channel):
        """Return a channel's samples, as a view with a row for each trial."""
        return self.data[CHANNELS.index(channel)].reshape(-1, len(self.times))

    def add(self, channel, signals):
        self[channel][:] += signals

    def classes(self, count):
        return self.rng.permutation(len(self["Cz"])) % count

    def rhythm(self, hertz, shape=np.sin):
        phases = self.rng.uniform(0, 2 * np.pi, (len(self["Cz"]), 1))
        return shape(2 * np.pi * np.reshape(hertz, (-1, 1)) * self.times + phases)

    def raw(self, labels=(), delay=0, duration=2):
        """Return the recording, with an annotation for each label that is not empty."""
        info = mne.create_info(CHANNELS, self.sfreq, "eeg")
        info["description"] = "Simulated data"
        raw = mne.io.RawArray(1e-6 * self.data, info, verbose=False)
        labels = np.array(labels, str)
        marked = np.flatnonzero(labels != "")
        onsets = 2 * marked + delay
        return raw.set_annotations(mne.Annotations(onsets, duration, labels[marked]))


def plain(seed, n_trials):
    """At 250 Hz, C3 has a wave that falls steeply, one that rises steeply, or none."""
    trials = Trials(seed, n_trials, 250)
    classes = trials.classes(3)
    trials.add("C3", 11 * (classes[:, None] - 1) * trials.rhythm(5, sawtooth))
    return trials.raw(np.array(["rising", "none", "falling"])[classes])


def kernel(seed, n_trials):
    """C3's 10 Hz is of middling size, or extreme either way, which no line can tell."""
    trials = Trials(seed, n_trials)
    sizes = np.array([0, 14, 14, 30])[trials.classes(4)]
    trials.add("C3", sizes[:, None] * trials.rhythm(10))
    return trials.raw(np.where(sizes == 14, "middling", "extreme"))


def tangent(seed, n_trials):
    """C3 and C4 share 10 Hz, in phase or opposed. Oz is flat in the first 12 s."""
    trials = Trials(seed, n_trials)
    classes, rhythm = trials.classes(2), 3 * trials.rhythm(10)
    trials.add("C3", rhythm)
    trials.add("C4", (2 * classes[:, None] - 1) * rhythm)
    trials["Oz"][:6] = 0
    return trials.raw(np.array(["opposed", "together"])[classes])


def waveform(seed, n_trials):
    """A wave follows one marker by 0.3 s. There is an offset, and one large blink."""
    trials = Trials(seed, n_trials)
    classes = trials.classes(2)
    wave = np.exp(-(((trials.times - 0.8) / 0.06) ** 2))
    for channel, size in ("Fz", -5), ("Cz", 6), ("Pz", 8), ("Oz", 5):
        trials.add(channel, 30 + size * classes[:, None] * wave)
    trials["Fz"][5] += 400 * wave
    return trials.raw(np.array(["standard", "target"])[classes], 0.5, 0)


def tones(seed, n_trials):
    """Pz and Oz follow a flicker of 12 or 15 Hz, under hum at 50 Hz."""
    trials = Trials(seed, n_trials, 128)
    classes = trials.classes(2)
    flicker = 2.5 * trials.rhythm(12 + 3 * classes)
    trials.add("Pz", flicker)
    trials.add("Oz", flicker)
    trials.data += 20 * np.sin(100 * np.pi * np.arange(trials.data.shape[1]) / 128)
    return trials.raw(np.array(["slow", "fast"])[classes])


def quantity(seed, n_trials, size=5):
    """C4 has 10 Hz of the given size. Odd seeds are at 128 Hz, and even ones at 100."""
    trials = Trials(seed, n_trials, 128 if seed % 2 else 100)
    trials.add("C4", size * trials.rhythm(10))
    return trials.raw()


def detector(seed, n_trials):
    """C3 has a burst of 6 Hz that lasts 6 s, every 20 s."""
    trials = Trials(seed, n_trials)
    bursts = np.isin(np.arange(n_trials) % 10, [3, 4, 5])
    trials.add("C3", 10 * bursts[:, None] * np.sin(12 * np.pi * trials.times))
    return trials.raw(np.where(np.arange(n_trials) % 10 == 3, "burst", ""), 0, 6)


RECORDINGS = {
    make.__name__: make
    for make in (plain, kernel, tangent, waveform, tones, quantity, detector)
}


def bank_epochs():
    """Return two epochs of 2 s at 128 Hz, of one channel with a skewed rhythm."""
    trials = Trials(0, 2, 128)
    trials.add("Cz", 4 + 10 * trials.rhythm([6, 11], sawtooth))
    return 1e-6 * trials["Cz"][:, None]


BANKS = {
    "ongoing": {"sfreq": 128, "time_locked": False},
    "time_locked": {"sfreq": 128, "time_locked": True, "tmin": -0.5},
}
