"""Whether a site or an age that goes with the labels passes for an effect.

The EEG is real. The sites are simulated: each gives it another gain, spectrum and
spread between people. The labels depend on the site or the age alone, unless alpha is
made 1.7 times as large in the patients.
"""

import warnings
from argparse import ArgumentParser
from dataclasses import replace
from functools import cache

import mne
import numpy as np
import pandas as pd
from data import folder
from joblib import Parallel, delayed
from timing import row

import mne_sdejs as sdejs

# The adjustment was tried out on seeds below 1,000.
SEED = 2027
N_PEOPLE, N_WINDOWS = 60, 3
# Each site's gain, the tilt of its spectrum, and the spread of its people's gains.
SITES = (1, 0, 0), (2, 0.3, 0.5), (0.6, -0.2, 0.25)


@cache
def versions():
    """Return a table of 120 people at each site, without and with more alpha."""
    with np.load(folder() / "paradigms" / "adhd.npz") as stored:
        picks = [stored["ch_names"].tolist().index(name) for name in ("C3", "O1")]
        sfreq, subjects = float(stored["sfreq"]), pd.Series(stored["subject"])
        rows = subjects.groupby(subjects).head(N_WINDOWS).sort_values(kind="stable")
        terms = np.fft.rfft(1e-7 * stored["X_uV"][rows.index][:, picks].astype(float))
    hertz = np.linspace(0, sfreq / 2, terms.shape[2])
    own = (
        np.random.default_rng(0).standard_normal((120, 2, 1)).repeat(N_WINDOWS, axis=0)
    )
    data = [
        np.fft.irfft(terms * alpha * gain * (hertz + 1) ** tilt * np.exp(spread * own))
        for gain, tilt, spread in SITES
        for alpha in (1, np.where((hertz >= 8) & (hertz <= 13), 1.7, 1))
    ]
    epochs = mne.EpochsArray(
        np.concatenate(data), mne.create_info(["C3", "O1"], sfreq, "eeg")
    )
    extractor = sdejs.FeatureExtractor(time_locked=False)
    return sdejs.FeatureTable(
        extractor.fit_transform(epochs),
        pd.DataFrame({"label": np.zeros(len(epochs))}),
        extractor,
    )


def draw(rng, covariate, has_effect):
    people = rng.permutation(120)[:N_PEOPLE]
    age = rng.uniform(20, 80, N_PEOPLE)
    site = np.arange(N_PEOPLE) % 3
    chance = np.array([0.17, 0.83, 0.5])[site]
    if covariate == "age":
        # The signal and the diagnosis both follow age in a U shape.
        chance = 0.5 + 0.4 * np.cos((age - 20) / 60 * 2 * np.pi)
        site = 1 * (rng.random(N_PEOPLE) < chance)
    is_ill = rng.random(N_PEOPLE) < chance
    firsts = ((2 * site + (is_ill & has_effect)) * 120 + people) * N_WINDOWS
    table = versions().take((firsts[:, None] + np.arange(N_WINDOWS)).ravel())
    columns = {"site": site, "age": age}
    metadata = pd.DataFrame(
        {"subject": people, "label": is_ill, covariate: columns[covariate]}
    )
    metadata = metadata.loc[metadata.index.repeat(N_WINDOWS)].reset_index(drop=True)
    return replace(table, design=sdejs.Design(metadata))


def outcome(covariate, has_effect, seed):
    mne.set_log_level("error")
    warnings.simplefilter("ignore")
    table = draw(np.random.default_rng(seed), covariate, has_effect)
    score = sdejs.run_study(table, covariates=[covariate], n_repeats=1).score
    effects = sdejs.find_effects(table, n_permutations=200, random_state=seed)
    found = effects[effects["significant"]]
    return (
        score.value,
        score.beats_chance,
        len(found) > 0,
        found["artefact"].isna().any(),
    )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--n-jobs", type=int, default=2)
    options = parser.parse_args()
    # By name, so that workers import this module and keep its cached table.
    from confounds import outcome as task

    row(
        "Labels follow",
        "Studies",
        "Adjusted score",
        "Above chance",
        "With a finding",
        "With an unmarked one",
    )
    for name, covariate, has_effect, n_draws in (
        ("The site", "site", False, options.draws),
        ("Age, in a U shape", "age", False, options.draws),
        ("The site, and alpha within it", "site", True, options.draws // 4),
    ):
        seeds = range(options.seed, options.seed + n_draws)
        results = Parallel(options.n_jobs)(
            delayed(task)(covariate, has_effect, s) for s in seeds
        )
        row(name, n_draws, *(100 * np.mean(results, axis=0)))
