"""A pattern is judged, and built upon, by its values in epochs that it has not seen.

All data is simulated.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

import mne_sdejs as sdejs

LABELS = np.arange(60) % 2


class Witness(LogisticRegression):
    """It keeps the columns that it was fitted on."""

    def fit(self, X, y):
        self.seen_ = X
        return super().fit(X, y)


def trials(seed, effect=0):
    """Noise at 16 channels, in one class with a wave that is spread over all."""
    data = np.random.default_rng(seed).standard_normal((len(LABELS), 16, 64))
    wave = np.exp(-(((np.arange(64) - 20) / 4) ** 2))
    return 1e-5 * (data + effect * LABELS[:, None, None] * wave)


def fitted(data, **options):
    extractor = sdejs.FeatureExtractor(sfreq=64, features=["hjorth", "waveform"])
    return sdejs.SDEJSClassifier(5, extractor=extractor, **options).fit(data, LABELS)


def separation(values):
    return np.corrcoef(values, LABELS)[0, 1]


def test_a_pattern_that_fits_only_noise_gives_no_confidence():
    chances = [fitted(trials(seed)).predict_proba(trials(9)) for seed in range(5)]
    assert np.mean(np.max(chances, axis=2)) < 0.62


def test_the_predictor_is_shown_a_pattern_as_it_will_be_in_new_epochs():
    decoder = fitted(trials(0, 0.35), estimator=Witness())
    chosen = decoder.feature_info_[decoder.support_]
    (column,) = np.flatnonzero(chosen["statistic"] == "waveform_pattern")
    shown = separation(decoder.estimator_[-1].seen_[:, column])
    own, new = (
        separation(decoder.selected_features(trials(seed, 0.35))[:, column])
        for seed in (0, 1)
    )
    assert abs(shown - new) < abs(shown - own)
