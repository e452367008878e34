"""Corrections that only some designs need. All data is simulated."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from mne_sdejs import Design, FeatureTable, find_effects


def effects_of(X, n_permutations=None, **columns):
    table = FeatureTable(X, Design(pd.DataFrame(columns)), None, None)
    return find_effects(table, n_permutations=n_permutations)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def test_each_of_three_contrasts_gets_a_third_of_the_error_rate():
    # Ten subjects have so few sign flips that the p-values are exact.
    labels, subjects = np.tile(["a", "b", "c"], 10), np.repeat(range(10), 3)
    X = noise(30, 8)
    X[labels == "b", 0] += 2
    together = effects_of(X, label=labels, subject=subjects)
    assert together["contrast"].nunique() == 3
    for low, high in combinations("abc", 2):
        rows = np.isin(labels, [low, high])
        alone = effects_of(X[rows], label=labels[rows], subject=subjects[rows])
        found = together[together["contrast"] == f"{high} vs {low}"]
        best = alone["p_corrected"].idxmin()
        sidak = 1 - (1 - alone["p_corrected"][best]) ** 3
        assert found["p_corrected"].iloc[best] == pytest.approx(sidak, rel=0.4)
    assert together["p_corrected"].min() < 0.1


def largest_robust_t(X, regressor):
    """Return the largest t of a slope among the columns, with HC2 errors."""
    model = np.column_stack([regressor, np.ones(len(X))])
    solve = np.linalg.pinv(model)
    hat = model @ solve
    variances = solve[0] ** 2 / (1 - hat.diagonal()) @ (X - hat @ X) ** 2
    return np.abs(solve[0] @ X / np.sqrt(variances)).max()


def test_a_small_group_must_stand_out_among_sign_flips_too():
    # The small group is wider in some features only, which permutations hide.
    small = np.arange(12) < 4
    X = noise(12, 9, seed=10)
    X[small, :4] *= 10
    X[small, 0] += 20
    observed = np.abs(stats.ttest_ind(X[small], X[~small], equal_var=False)[0]).max()

    def p_among(regressors):
        maxima = np.array([largest_robust_t(X, each) for each in regressors])
        return np.mean(maxima >= observed - 1e-9)

    flips = np.array(list(product([1], *[[1, -1]] * 11)))
    by_flips = p_among(flips * (small - small.mean()))
    by_order = p_among(np.isin(range(12), rows) for rows in combinations(range(12), 4))
    assert by_order < 0.05 < by_flips
    effects = effects_of(X, 4096, label=small.astype(int))
    assert by_flips - 0.002 <= effects["p_corrected"].min() < 1.5 * by_flips
    assert not effects["significant"].any()


def test_a_small_group_that_is_wider_in_some_features_gives_no_false_findings():
    small, errors = np.arange(15) < 5, 0
    for seed in range(100):
        X = noise(15, 200, seed=seed)
        X[small, :80] *= 5
        errors += effects_of(X, 200, label=small.astype(int))["significant"].any()
    assert errors <= 8


def test_differences_between_people_do_not_drown_an_effect_within_them():
    # Twelve subjects were seen in both conditions, and twelve in one.
    subjects, labels = np.r_[np.arange(24) // 2, 12:24], np.arange(36) % 2
    X = 0.3 * noise(36, 4)
    X[:, 0] += labels
    people = noise(24, 4, seed=1)[subjects]
    wide, wider = (
        effects_of(X + size * people, label=labels, subject=subjects)
        for size in (100, 1000)
    )
    assert wide["significant"].tolist() == [True, False, False, False]
    assert_allclose(wider["t"], wide["t"], atol=0.05)
