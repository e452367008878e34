"""The steps of a fit can be called in any order."""

import numpy as np

from mne_sdejs.cohort import as_table
from mne_sdejs.decoding._fit import Training


def test_a_later_selection_does_not_change_an_earlier_one():
    X = np.random.default_rng(0).normal(size=(90, 40))
    y = 1 * (X[:, 3] + X[:, 8] > 0)
    training = Training(as_table(X, y), y, np.arange(2), np.arange(90), False)
    first, _ = training.select(4)
    values = training.values(first)
    before = training.predictor(first)(values)
    training.select(12)
    np.testing.assert_array_equal(training.predictor(first)(values), before)
