import numpy as np
import pytest

from mne_sdejs.datasets import simulate_epochs


def test_rhythm_is_only_where_the_metadata_say():
    epochs = simulate_epochs(300, 4, 3)
    power = np.abs(np.fft.rfft(epochs.get_data())) ** 2
    freqs = np.fft.rfftfreq(512, 1 / 128)
    for code in (2, 3):
        _, channel, fmin, fmax = epochs.metadata.iloc[code - 1]
        ratio = power[epochs.events[:, 2] == code].mean(0) / power[::3].mean(0)
        in_band = (freqs >= fmin) & (freqs <= fmax)
        planted = np.outer(np.array(epochs.ch_names) == channel, in_band)
        np.testing.assert_array_equal(ratio > 2.2, planted)


def test_seeded_and_marked():
    first, same, other = (simulate_epochs(4, 64, random_state=s) for s in (1, 1, 2))
    assert np.array_equal(first.get_data(), same.get_data())
    assert not np.array_equal(first.get_data(), other.get_data())
    assert first.info["description"].startswith("Simulated")
    assert len(first.get_montage().ch_names) == 64


def test_rhythm_past_nyquist():
    with pytest.raises(ValueError, match="cannot hold"):
        simulate_epochs(sfreq=20)
