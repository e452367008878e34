import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mne_sdejs as sdejs
from mne_sdejs.datasets import simulate_epochs


def table(n=120, d=200, seed=0):
    rng, y = np.random.default_rng(seed), (np.arange(n) % 3 == 0).astype(int)
    X = rng.standard_normal((n, d))
    X[:, :3] += 1.5 * y[:, None]
    return X, y


def test_scores_and_intervals_are_those_of_whole_pipelines():
    X, y = table(d=20)
    makers = {
        "ours": sdejs.SDEJSSelector,
        "F": lambda k: SelectKBest(k=k),
        "RFE": lambda k: RFE(RidgeClassifier(), n_features_to_select=k),
    }
    selectors = {name: make(10) for name, make in makers.items()}
    summary = sdejs.compare_selectors(
        X, y, selectors, classifiers=[SVC()], n_features=[2, 5], cv=KFold(4)
    ).set_index(["selector", "k"])
    plain = {
        (name, k): cross_validate(
            make_pipeline(makers[name](k), StandardScaler(), SVC()),
            X,
            y,
            cv=KFold(4),
            scoring=["accuracy", "balanced_accuracy"],
        )
        for name, k in summary.index
    }
    for (name, k), row in summary.iterrows():
        for metric in "accuracy", "balanced_accuracy":
            assert row[metric] == pytest.approx(plain[name, k][f"test_{metric}"].mean())
        gains = plain[name, k]["test_accuracy"] - plain["ours", k]["test_accuracy"]
        margin = stats.t.ppf(0.975, 3) * gains.std(ddof=1) * np.sqrt(1 / 4 + 1 / 3)
        assert row["accuracy_difference_high"] == pytest.approx(gains.mean() + margin)


def test_shuffled_labels_score_at_chance():
    compared, nested = [], []
    for seed in range(4):
        X, y = table(seed=seed, d=1000)
        y = np.random.default_rng(seed).permutation(y)
        summary = sdejs.compare_selectors(X, y, n_features=[10], n_repeats=1)
        compared.append(summary.groupby("selector")["balanced_accuracy"].mean())
        model = make_pipeline(sdejs.SDEJSSelectorCV((5, 20), cv=2), RidgeClassifier())
        nested.append(cross_val_score(model, X, y, cv=3, scoring="balanced_accuracy"))
    assert np.mean(compared, axis=0) == pytest.approx([0.5] * 4, abs=0.07)
    assert np.mean(nested) == pytest.approx(0.5, abs=0.07)


def test_epochs_are_split_by_their_groups_unless_told_otherwise():
    originals = simulate_epochs(60, effect=1, duration=1)
    originals.metadata = pd.DataFrame({"group": range(60)})
    copies = originals[np.repeat(range(60), 4)]
    options = {"selectors": sdejs.SDEJSSelector(), "n_features": [50], "n_repeats": 1}
    assert sdejs.compare_selectors(copies, **options)["accuracy"].max() < 0.7
    assert (
        sdejs.compare_selectors(copies, groups=None, **options)["accuracy"].min() > 0.9
    )
    with pytest.raises(ValueError, match="one group in both training and test"):
        sdejs.compare_selectors(
            copies, cv=[(np.arange(1, 240), np.array([0]))], **options
        )


def test_a_class_smaller_than_the_folds():
    X, y = table(d=10)
    y[:2] = 2
    assert set(sdejs.compare_selectors(X, y, n_features=[3])["n_splits"]) == {4}
    y[0] = 0
    with pytest.raises(ValueError, match="Class '2' has only one sample"):
        sdejs.compare_selectors(X, y)


def test_stability_is_the_mean_overlap_corrected_for_chance():
    rng = np.random.default_rng(0)
    runs = [rng.choice(12, 5, replace=False) for _ in range(6)]
    overlaps = [len(set(a) & set(b)) for a in runs for b in runs if a is not b]
    chance = 5 * 5 / 40
    expected = (np.mean(overlaps) - chance) / (5 - chance)
    assert sdejs.stability_index(runs, 40) == pytest.approx(expected)
    assert sdejs.stability_index([[1, 2], [2, 1]], 9) == 1


def test_selection_frequency_separates_planted_from_lucky():
    X, y = table()
    frequency = sdejs.selection_frequency(X, y, sdejs.SDEJSSelector(5))
    assert set(frequency.index[:3]) == {"x0", "x1", "x2"}
    assert frequency.iloc[2] > 0.9 > 0.6 > frequency.iloc[3]
    assert frequency.sum() == pytest.approx(5)
