"""How often an effect that was planted in real EEG is found, beside MNE's tests.

The EEG is eegmat's, in three 6 s windows for each person and condition. An effect is
found if a test at a family-wise level of 5% names a right electrode, or all of them.
Each effect has the size at which the best peer finds about a third.
"""

import argparse
from dataclasses import replace
from functools import cache, partial

import mne
import numpy as np
import pandas as pd
from data import eegmat_epochs
from joblib import Parallel, delayed
from nilearn.mass_univariate import permuted_ols
from planted import bursts, gain, loss, response, rhythm, spikes, tilt
from scipy import stats
from timing import row

from mne_sdejs import Design, FeatureExtractor, find_effects
from mne_sdejs.cohort import extract_table

N_PERMUTATIONS, N_WINDOWS = 400, 6
BANDS = [(0.5, 4), (4, 8), (8, 13), (13, 30), (30, 45)]
BACK, LEFT = "O1 O2 P3 P4 Pz T5 T6", "Fp1 F3 F7 T3 C3 T5 P3 O1"
RIGHT, FRONT = "Fp2 F4 F8 T4 C4 T6 P4 O2", "Fp1 Fp2 F3 F4 F7 F8 Fz"
DESIGNS = ["within, at rest", "within, swapped", "between", "interaction"]
# An effect, its electrodes (None for all), and its size in each design.
TUNED_ON = {
    "Beta at C3": (partial(gain, 13, 30), "C3", [0.075, 0.14, 0.23, 0.18]),
    "Alpha at seven sites": (partial(gain, 8, 13), BACK, [0.089, 0.25, 0.42, 0.3]),
    "Beta everywhere": (partial(gain, 13, 30), None, [0.027, 0.058, 0.115, 0.089]),
    "All frequencies everywhere": (
        partial(gain, 0, 63),
        None,
        [0.019, 0.041, 0.105, 0.081],
    ),
    "A brief response at O1 and O2": (partial(response, 0.1, 0.02), "O1 O2", [8.5]),
    "Less delta at four sites": (
        partial(loss, 0.5, 4),
        "Fp1 Fp2 F7 F8",
        [0.097, 0.27, 0.3, 0.42],
    ),
    "6–10 Hz over the left side": (
        partial(gain, 6, 10),
        LEFT,
        [0.081, 0.16, 0.21, 0.25],
    ),
    "Theta everywhere": (partial(gain, 4, 8), None, [0.048, 0.115, 0.15, 0.14]),
    "A steeper spectrum at three sites": (
        tilt,
        "Fz Cz Pz",
        [0.029, 0.058, 0.089, 0.089],
    ),
    "A 17 Hz rhythm at O1 and O2": (
        partial(rhythm, 17),
        "O1 O2",
        [0.075, 0.097, 0.15, 0.125],
    ),
    "Bursts of 11–15 Hz at C4": (partial(bursts, 11, 15), "C4", [0.97, 1.5, 2.7, 2.3]),
    "A spike in each window at T3": (spikes, "T3", [3.5, 5.5, 7.7, 7.1]),
    "A slow response at the back": (partial(response, 0.4, 0.1), BACK, [4.4]),
    "Theta at Fz": (partial(gain, 4, 8), "Fz", [0.077, 0.17, 0.18, 0.24]),
    "Less 15–25 Hz at C3 and C4": (
        partial(loss, 15, 25),
        "C3 C4",
        [0.08, 0.13, 0.27, 0.2],
    ),
    "Less alpha over the right side": (
        partial(loss, 8, 13),
        RIGHT,
        [0.076, 0.17, 0.26, 0.2],
    ),
    "20–45 Hz over the front": (
        partial(gain, 20, 45),
        FRONT,
        [0.042, 0.069, 0.16, 0.13],
    ),
    "Less 10–20 Hz everywhere": (
        partial(loss, 10, 20),
        None,
        [0.038, 0.069, 0.19, 0.1],
    ),
    "A steeper spectrum at the back": (tilt, BACK, [0.028, 0.05, 0.073, 0.068]),
    "A 6 Hz rhythm at T5 and T6": (
        partial(rhythm, 6),
        "T5 T6",
        [0.13, 0.17, 0.21, 0.23],
    ),
    "Bursts of 18–30 Hz at three sites": (
        partial(bursts, 18, 30),
        "C3 Cz C4",
        [0.7, 0.94, 1.7, 1.3],
    ),
    "A response at 200 ms at three sites": (
        partial(response, 0.2, 0.04),
        "Fz Cz Pz",
        [6.6],
    ),
}
NOT_TUNED_ON = {
    "Less alpha at P4": (partial(loss, 8, 13), "P4", [0.14, 0.36, 0.52, 0.48]),
    "12–16 Hz at F3 and F4": (partial(gain, 12, 16), "F3 F4", [0.12, 0.16, 0.33, 0.23]),
    "Theta over the back": (partial(gain, 4, 8), BACK, [0.062, 0.13, 0.2, 0.16]),
    "Less beta over the left side": (
        partial(loss, 13, 30),
        LEFT,
        [0.042, 0.083, 0.17, 0.105],
    ),
    "5–9 Hz everywhere": (partial(gain, 5, 9), None, [0.052, 0.11, 0.18, 0.18]),
    "A steeper spectrum at P3 and O1": (tilt, "P3 O1", [0.038, 0.056, 0.083, 0.083]),
    "A 23 Hz rhythm at three sites": (
        partial(rhythm, 23),
        "F3 Fz F4",
        [0.057, 0.063, 0.08, 0.078],
    ),
    "Bursts of 4–7 Hz at Fz and Cz": (
        partial(bursts, 4, 7),
        "Fz Cz",
        [0.84, 1.7, 2.0, 2.2],
    ),
    "A response at 320 ms at three sites": (
        partial(response, 0.32, 0.06),
        "P3 Pz P4",
        [6.3],
    ),
}
EFFECTS = TUNED_ON | NOT_TUNED_ON


@cache
def background(evoked):
    """Return epochs by subject, condition and window, and what each method takes."""
    epochs = eegmat_epochs(6)
    order = np.lexsort((epochs.events[:, 2], epochs.metadata["group"]))
    signals = epochs.get_data()[order.reshape(72, -1)[:, :N_WINDOWS].ravel()]
    info = epochs.set_montage("colin27_1020").info
    epochs = mne.EpochsArray(signals, info)
    if evoked:
        epochs = mne.EpochsArray(
            signals[..., :126], info, tmin=-0.2, baseline=(None, 0)
        )
    return epochs, table_of(epochs), for_peers(epochs)


def table_of(epochs):
    """Extract without cleaning, so that the peers get the same epochs."""
    return extract_table(epochs, FeatureExtractor(time_locked=bool(epochs.tmin)))


def for_peers(epochs):
    """Return a coarse and a fine array, by epoch, frequency or time, and channel."""
    if epochs.tmin:
        samples = epochs.get_data(tmin=0)[..., :96].transpose(0, 2, 1)
        return [samples.reshape(len(epochs), -1, n, 19).mean(axis=2) for n in (12, 3)]
    spectrum = epochs.compute_psd("welch", fmin=0.5, fmax=45, n_fft=250, n_overlap=125)
    density, freqs = spectrum.get_data(return_freqs=True)
    bands = [density[..., (freqs >= a) & (freqs < b)].mean(axis=2) for a, b in BANDS]
    # Bins of 1 Hz are less noisy than those of 0.5 Hz, which helps the peers.
    bins = density.reshape(*density.shape[:2], -1, 2).mean(axis=3)
    return [np.log(np.stack(bands, axis=1)), np.log(bins.transpose(0, 2, 1))]


def plant(name, size):
    """Return all epochs with the effect, and which channels have it."""
    effect, sites, sizes = EFFECTS[name]
    epochs = background(len(sizes) == 1)[0]
    right = np.isin(epochs.ch_names, sites.split() if sites else epochs.ch_names)
    signals = epochs.get_data()
    signals[:, right] = effect(size, signals[:, right], np.random.default_rng(0))
    return mne.EpochsArray(signals, epochs.info, tmin=epochs.tmin), right


def draw(design, rng):
    """Return rows by subject, visit and window, and each subject's group.

    Rows from 432 on hold the effect. In a design within subjects, all are in group 1.
    """
    is_within = design.startswith("within")
    n_subjects, n_rows = 24 if is_within else 36, 72 * N_WINDOWS
    windows = rng.permuted(np.tile(np.arange(N_WINDOWS), (n_subjects, 1)), axis=1)
    rows = 2 * N_WINDOWS * rng.permutation(36)[:n_subjects, None] + windows
    rows, groups = (
        rows.reshape(n_subjects, 2, -1),
        np.arange(n_subjects) % 2 | is_within,
    )
    if design == "between":
        return rows.reshape(36, 1, -1) + n_rows * groups[:, None, None], groups
    if design != "within, at rest":
        is_task = rng.integers(2, size=n_subjects) if is_within else np.ones(36, int)
        rows[np.arange(n_subjects), is_task] += N_WINDOWS
    rows[groups == 1, 1] += n_rows
    return rows, groups


def ours(tables, rows, groups, right, seed):
    """Test with the defaults: all features, and for an interaction all three terms."""
    subjects, visits, _ = (index.ravel() for index in np.indices(rows.shape))
    metadata = pd.DataFrame(
        {"subject": subjects, "arm": groups[subjects], "visit": visits}
    )
    target = "*".join(name for name in ["arm", "visit"] if metadata[name].nunique() > 1)
    arrays = {name: values[rows.ravel()] for name, values in tables[1].items()}
    table = replace(tables[0], design=Design(metadata, target=target), **arrays)
    effects = find_effects(table, n_permutations=N_PERMUTATIONS, random_state=seed)
    found = effects[
        effects["significant"] & (effects["term"] == target.replace("*", ":"))
    ]
    sites = [*np.compress(right, table.extractor.ch_names_), "all"]
    return found["channel"].isin(sites).any()


def stacked(plain, changed):
    """Return a table, and the arrays of both tables that have a row an epoch."""
    return replace(plain, undefined=None, spatial=None), {
        name: np.concatenate([getattr(plain, name), getattr(changed, name)])
        for name in ("X", "fourier")
        if getattr(plain, name) is not None
    }


def max_t(values, groups, right, seed):
    """MNE has this test only within subjects, so nilearn compares the groups."""
    flat = values.reshape(len(values), -1)
    if groups.all():
        p = mne.stats.permutation_t_test(flat, N_PERMUTATIONS, seed=seed)[1]
    else:
        fit = permuted_ols(
            1.0 * groups[:, None],
            flat,
            n_perm=N_PERMUTATIONS,
            random_state=seed,
            verbose=0,
        )
        p = 10 ** -fit["logp_max_t"]
    return (p.reshape(values.shape[1:])[:, right] <= 0.05).any()


def clusters(values, groups, right, seed, adjacency):
    test, data = mne.stats.spatio_temporal_cluster_1samp_test, values
    if not groups.all():
        test = partial(
            mne.stats.spatio_temporal_cluster_test,
            threshold=stats.t.isf(0.025, len(groups) - 2),
            stat_fun=mne.stats.ttest_ind_no_p,
            tail=0,
        )
        data = [values[groups == 1], values[groups == 0]]
    _, found, p, _ = test(
        data, n_permutations=N_PERMUTATIONS, adjacency=adjacency, seed=seed
    )
    return any(right[found[index][1]].any() for index in np.flatnonzero(p <= 0.05))


def unit_values(values, rows):
    """Return each subject's mean, or their change between the visits."""
    means = values[rows].mean(axis=2)
    return means[:, 0] if means.shape[1] == 1 else means[:, 1] - means[:, 0]


def shares_found(name, design, n_draws, seed):
    """Return the shares of ours, max-t on coarse and on fine values, and clusters."""
    mne.set_log_level("ERROR")
    sizes = EFFECTS[name][2]
    _, table, plain = background(len(sizes) == 1)
    epochs, right = plant(name, sizes[DESIGNS.index(design)])
    tables = stacked(table, table_of(epochs))
    arrays = [
        np.concatenate(pair) for pair in zip(plain, for_peers(epochs), strict=True)
    ]
    adjacency = mne.channels.find_ch_adjacency(epochs.info, "eeg")[0]
    rng, found = np.random.default_rng([seed, *(name + design).encode()]), []
    for number in range(n_draws):
        rows, groups = draw(design, rng)
        coarse, fine = (unit_values(values, rows) for values in arrays)
        rest = groups, right, number
        found.append(
            [
                ours(tables, rows, *rest),
                max_t(coarse, *rest),
                max_t(fine, *rest),
                clusters(fine, *rest, adjacency),
            ]
        )
    return np.mean(found, axis=0)


def power(effects, n_draws, seed, n_jobs):
    # By name, so that workers import this module and keep its cached features.
    from effects_power import shares_found as task

    cases = [
        (name, design)
        for name in effects
        for design in DESIGNS[: len(effects[name][2])]
    ]
    shares = Parallel(n_jobs)(delayed(task)(*case, n_draws, seed) for case in cases)
    shares = pd.DataFrame(shares, pd.MultiIndex.from_tuples(cases))
    shares = shares.assign(best=shares[[1, 2, 3]].max(axis=1))
    row(
        "Planted",
        "find_effects",
        "Max-t, coarse",
        "Max-t, fine",
        "Clusters",
        "Best peer",
    )
    means = [shares.groupby(level=level, sort=False).mean() for level in (0, 1)]
    means[1].index = "All, " + means[1].index
    for name, values in pd.concat([*means, shares.mean().to_frame("All").T]).iterrows():
        row(name, *(f"{share:.0%}" for share in values))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=40, help="an effect and design")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--tuned-on", action="store_true", help="plant those instead")
    parser.add_argument("--n-jobs", type=int, default=2)
    options = parser.parse_args()
    chosen = TUNED_ON if options.tuned_on else NOT_TUNED_ON
    power(chosen, options.draws, options.seed, options.n_jobs)
