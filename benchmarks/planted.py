"""Effects to plant in signals of shape (n_epochs, n_channels, n_times), at 125 Hz.

Each is a function of its size, the signals and a generator. A size of 0 plants nothing.
"""

import numpy as np

SFREQ = 125


def _in_band(signals, low, high):
    freqs = np.fft.rfftfreq(signals.shape[2], 1 / SFREQ)
    return np.fft.irfft(np.fft.rfft(signals) * ((low <= freqs) & (high > freqs)))


def _wave(hertz, signals, rng):
    phases = rng.uniform(0, 2 * np.pi, (len(signals), 1, 1))
    return np.sin(2 * np.pi * hertz * _times(signals) + phases)


def _times(signals):
    return np.arange(signals.shape[2]) / SFREQ


def gain(low, high, size, signals, rng):
    return signals + np.expm1(size) * _in_band(signals, low, high)


def loss(low, high, size, signals, rng):
    return gain(low, high, -size, signals, rng)


def bursts(low, high, size, signals, rng):
    """Add a band again, for a tenth of the time."""
    return signals + size * (_wave(0.5, signals, rng) > 0.95) * _in_band(
        signals, low, high
    )


def tilt(size, signals, rng):
    freqs = np.fft.rfftfreq(signals.shape[2], 1 / SFREQ)
    return np.fft.irfft(np.fft.rfft(signals) * (np.maximum(freqs, 1) / 10) ** -size)


def rhythm(hertz, size, signals, rng):
    return signals + size * signals.std(axis=2, keepdims=True) * _wave(
        hertz, signals, rng
    )


def spikes(size, signals, rng):
    lags = _times(signals) - rng.uniform(1, 5, (len(signals), 1, 1))
    wave = np.exp(-((lags / 0.02) ** 2))
    return signals + size * signals.std(axis=2, keepdims=True) * wave


def response(latency, width, size, signals, rng):
    """Add a wave of ``size`` microvolts to epochs that start at -0.2 s."""
    lags = _times(signals) - 0.2 - latency
    return signals + 1e-6 * size * np.exp(-0.5 * (lags / width) ** 2)
