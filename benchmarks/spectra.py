"""Simulated spectra with known parameters, and specparam's fits of them."""

import warnings
from itertools import product

import numpy as np
from scipy.signal import welch
from specparam import SpectralModel

from mne_sdejs import FeatureExtractor

FREQS = np.arange(2, 40.1, 0.5)
SETTINGS = [
    {"peak_width_limits": widths, "max_n_peaks": count, "min_peak_height": height}
    for widths, count, height in product([(1, 8), (2, 12)], [2, 3, 6], [0.1, 0.25])
]


def true_spectra(rng, count, freqs, knee, added):
    """Return spectra, their exponents and their alpha frequencies (NaN if none).

    The peaks are Gaussians in log power, as specparam assumes, or are ``added`` to the
    power, as rhythms from other sources would be.
    """

    def uniform(low, high):
        return rng.uniform(low, high, (count, 1))

    exponents = uniform(1.5, 3.5) if knee else uniform(0.5, 2.2)
    bend = uniform(3, 12) ** exponents if knee else 0

    def aperiodic(hertz):
        return 1 / (bend + np.maximum(hertz, 0.5) ** exponents)

    power = aperiodic(freqs)
    alpha = np.where(uniform(0, 1) < 0.85, uniform(8, 12), np.nan)
    beta = np.where(uniform(0, 1) < 0.7, uniform(16, 26), np.nan)
    theta = np.where(uniform(0, 1) < 0.2, uniform(4.5, 6), np.nan)
    for centre, width, decades in [
        (alpha, uniform(0.6, 1.6), uniform(0.4, 1.4)),
        (beta, uniform(1.5, 3.5), uniform(0.15, 0.6)),
        (theta, uniform(0.5, 1), uniform(0.15, 0.5)),
    ]:
        shape = np.exp(-0.5 * ((freqs - centre) / width) ** 2)
        if added:
            power += np.nan_to_num((10**decades - 1) * aperiodic(centre) * shape)
        else:
            power *= 10 ** np.nan_to_num(decades * shape)
    return power, exponents[:, 0], alpha[:, 0]


def simulate_spectra(seed, count, knee, added, seconds=60):
    """Return Welch's spectra of simulated signals, with the true parameters."""
    rng, n_times = np.random.default_rng(seed), 128 * seconds
    freqs = np.fft.rfftfreq(n_times, 1 / 128)
    power, *truth = true_spectra(rng, count, freqs, knee, added)
    noise = np.fft.rfft(rng.standard_normal((count, n_times)))
    return welch_spectra(np.fft.irfft(noise * np.sqrt(power)), 128), *truth


def welch_spectra(signals, sfreq):
    """Return the power at ``FREQS``, from Hann windows of 2 s that overlap by half."""
    freqs, power = welch(signals, sfreq, nperseg=round(2 * sfreq))
    return power[..., np.isin(freqs.round(6), FREQS)]


def our_spectra(signals, sfreq):
    """Return the power at ``FREQS`` that the standard measures are fitted to."""
    features = ["hjorth", "aperiodic"]
    extractor = FeatureExtractor(sfreq=sfreq, features=features, exclude_mains=False)
    kept = extractor.configure(signals[:, None]).measure(signals[:, None]).fourier
    return kept["amplitudes"][:, 0, 2:][:, : len(FREQS)].astype(float) ** 2


def fit_specparam(spectra, knee, settings):
    """Return the exponents, and the frequencies of the highest peaks at 7-13 Hz."""
    mode = "knee" if knee else "fixed"
    model = SpectralModel(aperiodic_mode=mode, verbose=False, **settings)
    found = np.full((2, len(spectra)), np.nan)
    for index, spectrum in enumerate(spectra):
        with warnings.catch_warnings(action="ignore"):
            model.fit(FREQS, spectrum)
        if model.results.has_model:
            found[0, index] = model.results.params.aperiodic.params[-1]
            peaks = model.results.params.periodic.params
            peaks = peaks[(peaks[:, 0] >= 7) & (peaks[:, 0] <= 13)]
            if len(peaks):
                found[1, index] = peaks[peaks[:, 1].argmax(), 0]
    return found
