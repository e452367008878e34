"""The average reference where a channel is missing. All data is simulated."""

import mne
import numpy as np
from numpy.testing import assert_allclose

import mne_sdejs as sdejs

NAMES = ["Fz", "C3", "Cz", "C4", "Pz", "Oz"]


def spread(signals, sfreq):
    return signals.std(axis=1)


def referenced_spreads(data):
    raw = mne.io.RawArray(data, mne.create_info(NAMES, 100, "eeg"))
    raw.set_annotations(mne.Annotations(2 * np.arange(20), 2, ["a", "b"] * 10))
    extractor = sdejs.FeatureExtractor(features=spread)
    table = sdejs.extract_cohort(
        raw, reference="average", mains=None, extractor=extractor
    )
    return np.asarray(table.X)[:, table.columns["channel"] != "Oz"]


def test_what_all_channels_share_is_removed_while_one_of_them_is_flat():
    rng = np.random.default_rng(0)
    own, shared = rng.normal(0, 1e-5, (6, 4000)), rng.normal(0, 3e-5, 4000)
    recorded = np.ones(own.shape)
    recorded[NAMES.index("Oz"), :600] = 0
    expected = referenced_spreads(recorded * own)
    assert expected.shape == (20, 5)
    assert_allclose(referenced_spreads(recorded * (own + shared)), expected, rtol=1e-4)
