"""The standard measures beside specparam and MNE-Connectivity, and their findings."""

import argparse
import re
import resource
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import mne
import numpy as np
import planted_spectra as cohorts
from commands import write_cohort
from data import folder
from mne_connectivity import envelope_correlation, spectral_connectivity_epochs
from programs import command
from scipy.signal import hilbert
from spectra import (
    FREQS,
    SETTINGS,
    fit_specparam,
    our_spectra,
    simulate_spectra,
    welch_spectra,
)
from threadpoolctl import threadpool_limits
from timing import row

from mne_sdejs import FeatureExtractor, find_effects, list_features, summarize_effects
from mne_sdejs.features import EEG_BANDS
from mne_sdejs.features.standard import _coupling
from mne_sdejs.features.standard._aperiodic import alpha_peak, fit_aperiodic
from mne_sdejs.features.standard._segments import fourier_coefficients

NAMED = {
    "slope": r"The aperiodic exponent",
    "alpha power": r"Alpha power|The alpha peak's height",
    "alpha frequency": r"The alpha peak frequency",
}
BACKGROUNDS = {
    "Real EEG, within 24 people": cohorts.real_cohort,
    "Simulated, within 16, added peak": partial(
        cohorts.simulated_cohort, paired=True, added=True
    ),
    "Simulated, 16 and 16, scaling peak": partial(
        cohorts.simulated_cohort, paired=False, added=False
    ),
}


def timed(call, *arguments, repeats=1, **options):
    """Return a call's result, and the least CPU time that it took."""
    times = []
    for _ in range(repeats):
        began = process_time()
        result = call(*arguments, **options)
        times.append(process_time() - began)
    return result, min(times)


def fit_ours(spectra, knee):
    fit = fit_aperiodic(FREQS, spectra, knee)
    return np.array([fit.exponent, alpha_peak(FREQS, fit)[0]])


def accuracy(seed, count):
    """Specparam gets its best settings for each figure, chosen with the truth known."""
    row("Spectra", "Exponent", "Alpha peak (Hz)", "Missed", "False", "Times as fast")
    for knee, added in (0, 0), (0, 1), (1, 0), (1, 1):
        spectra, *truth = simulate_spectra([seed, knee, added], count, knee, added)
        ours, our_time = timed(fit_ours, spectra, knee, repeats=5)
        theirs, times = zip(
            *(timed(fit_specparam, spectra, knee, each) for each in SETTINGS),
            strict=True,
        )
        fits, has_peak = np.array([ours, *theirs]), np.isfinite(truth[1])
        errors = np.nanmean(np.abs(fits - truth), axis=2)
        best = errors[1:].argmin(axis=0) + 1
        absent = np.isnan(fits[[0, best[1]], 1])
        row(
            f"{'Knee' if knee else 'No knee'}, {'added' if added else 'scaling'} peaks",
            *(f"{errors[0, i]:.3f} ({errors[best[i], i]:.3f})" for i in (0, 1)),
            "{:.0%} ({:.0%})".format(*absent[:, has_peak].mean(axis=1)),
            "{:.0%} ({:.0%})".format(*1 - absent[:, ~has_peak].mean(axis=1)),
            round(min(times) / our_time),
        )


def halves(step):
    """Agreement between the two halves of each resting minute of eegmat."""
    with np.load(folder() / "eegmat" / "eegmat_60s_125hz.npz") as stored:
        signals = stored["X_uV"][stored["y"] == 0].astype(float).reshape(-1, 2, 3750)
    signals = signals[::step].reshape(-1, 3750)
    own, plain = our_spectra(signals, 125), welch_spectra(signals, 125)

    def agreement(found):
        figures = []
        for pairs in found.reshape(2, -1, 2):
            first, second = pairs[np.isfinite(pairs).all(axis=1)].T
            figures += [np.corrcoef(first, second)[0, 1], np.abs(first - second).mean()]
        return [*figures, len(first) / len(pairs)]

    row("Fit", "Exponent: r", "difference", "Alpha peak: r", "difference (Hz)", "found")
    row("Ours", *agreement(fit_ours(own, False)))
    for name, spectra in ("our spectra", own), ("Welch's spectra", plain):
        found = np.array([agreement(fit_specparam(spectra, 0, s)) for s in SETTINGS])
        exponent, peak = found[:, 0].argmax(), found[:, 2].argmax()
        row(f"specparam on {name}", *found[exponent, :2], *found[peak, 2:])


def connectivity():
    """64 channels of real EEG, in 60 windows of 2 s, in the five bands."""
    raw = mne.io.read_raw(folder() / "eegmmidb" / "S001R04.edf")
    windows = raw.get_data(stop=60 * 320).reshape(64, 60, 320).swapaxes(0, 1).copy()
    bins = np.arange(2, 91)
    freqs = bins / 2
    low, high = np.maximum(np.transpose([*EEG_BANDS.values()]), 1)
    bands = np.column_stack(
        [freqs.searchsorted(low), freqs.searchsorted(high, "right")]
    )
    below = np.tril_indices(64, -1)

    def ours(method):
        centred = windows - windows.mean(axis=2, keepdims=True)
        coefficients = fourier_coefficients(centred, bins).astype(np.complex64)
        return method(coefficients.swapaxes(0, 1), bands)

    row("Measure", "Largest difference", "Ours (s)", "Theirs (s)", "Times as fast")

    def compare(name, found, expected):
        difference = np.abs(found[0] - expected[0])[..., *below].max()
        row(name, difference, found[1], expected[1], round(expected[1] / found[1]))

    for method, name in (
        (_coupling.wpli, "wpli2_debiased"),
        (_coupling.imaginary_coherence, "imcoh"),
    ):
        options = {"fmin": low, "fmax": high, "faverage": True, "mode": "fourier"}
        theirs, seconds = timed(
            spectral_connectivity_epochs, windows, method=name, sfreq=160, **options
        )
        theirs = theirs.get_data("dense").transpose(2, 0, 1)
        theirs = np.abs(theirs) if name == "imcoh" else theirs
        compare(name, timed(ours, method, repeats=5), (theirs, seconds))
    analytic = hilbert(mne.filter.filter_data(np.hstack(windows), 160, 8, 13))
    theirs, seconds = timed(envelope_correlation, analytic[None], absolute=False)
    compare(
        "envelope_correlation",
        timed(_coupling.orthogonalised_correlation, analytic, repeats=3),
        (theirs.get_data("dense")[0, ..., 0], seconds),
    )


def naming(seed, n_draws):
    row("Background", *(change.capitalize() for change in NAMED))
    extractor = FeatureExtractor(time_locked=False)
    for number, (name, draw) in enumerate(BACKGROUNDS.items()):
        rng, counts = np.random.default_rng([seed, number]), dict.fromkeys(NAMED, 0)
        for change in [*NAMED] * n_draws:
            options = {"target": "label", "extractor": extractor, "n_permutations": 500}
            first = summarize_effects(find_effects(draw(rng, change), **options))[0]
            counts[change] += bool(re.match(NAMED[change], first))
        row(name, *(f"{count} of {n_draws}" for count in counts.values()))


def null_rates(seed, n_draws):
    """Give the measures under test the whole error rate, which is the harder case."""
    features = ["hjorth", "standard"]
    extractor = FeatureExtractor(features=features, time_locked=False)
    coupling = [f"{band}_wpli" for band in EEG_BANDS]
    row("Design", "Tested", "Draws with a finding")
    for name, draw, only in [
        ("One source, stronger in one class", cohorts.one_source, coupling),
        ("10 and 100 epochs", cohorts.unequal_counts, ["standard"]),
        ("Real EEG, 5 and 25 epochs", cohorts.unequal_real, ["standard"]),
    ]:
        rng, errors = np.random.default_rng(seed), 0
        for _ in range(n_draws):
            effects = find_effects(
                draw(rng),
                target="label",
                extractor=extractor,
                only=only,
                n_permutations=200,
            )
            errors += effects["significant"].any()
        tested = "wPLI" if only is coupling else "All standard measures"
        row(name, tested, f"{errors} of {n_draws}")


def rank_time():
    """Time ``rank`` on eegmat's 72 recordings, without the measures and with them."""
    others = list_features().query(
        "default and family not in ['standard', 'evoked'] and name != 'waveform'"
    )
    times = []
    with TemporaryDirectory() as name:
        write_cohort(Path(name))
        for features in [" ".join(others["name"]), "default"] * 2:
            began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            line = f"rank --table labels.csv --overwrite --features {features}"
            command(line, folder=name, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
            times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - began)
    before, after = min(times[::2]), min(times[1::2])
    row("Without (CPU s)", "With (CPU s)", "Longer by")
    row(before, after, f"{after / before - 1:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--share", type=float, default=1, help="of the full draws")
    parser.add_argument("--only", default="", help="a part of the tables' names")
    options = parser.parse_args()
    seed, share = options.seed, options.share
    for name, table in {
        "accuracy": partial(accuracy, seed, round(250 * share)),
        "halves": partial(halves, round(1 / share)),
        "connectivity": connectivity,
        "naming": partial(naming, seed, round(25 * share)),
        "null rates": partial(null_rates, seed, round(100 * share)),
        "rank": rank_time,
    }.items():
        if options.only in name:
            with threadpool_limits(1):
                table()
            print()
