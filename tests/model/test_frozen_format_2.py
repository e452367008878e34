"""A model of format 2, with every step, predicts as it did. All data is simulated.

If a test here fails, mend the package and not the files. They were written once, by
running this module as a script with release 0.3.0.
"""

from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest

import mne_sdejs as sdejs

MODEL = Path(__file__).parent / "frozen" / "cleaned.model"
WINDOWS = MODEL.with_suffix(".csv")
NAMES = ["Fp1", "Fp2", "F3", "F4", "C3", "C4", "P3", "P4", "O1", "O2"]
BLINK = [1, 1, 0.3, 0.3, 0.1, 0.1, 0.05, 0.05, 0, 0]
TIMES = np.arange(24 * 125) / 125


def person(seed):
    """Noise with folded hum, a blink, a loose electrode and a jolt. Odd has alpha."""
    data = np.random.RandomState(seed).normal(0, 8, (len(NAMES), len(TIMES)))
    data += 6 * np.sin(2 * np.pi * 25 * TIMES)
    data[6:] += seed % 2 * 4 * np.sin(2 * np.pi * 10 * TIMES)
    data += np.outer(BLINK, 150 * np.exp(-(((TIMES - 3) / 0.1) ** 2)))
    data[8] += 400 * (abs(TIMES - 7) < 0.8)
    data += np.outer(3000 * (-1) ** np.arange(10), abs(TIMES - 11) < 0.3)
    return mne.io.RawArray(1e-6 * data, mne.create_info(NAMES, 125, "eeg"))


def cohort(seeds):
    rows = [(person(seed), "ab"[seed % 2], seed) for seed in seeds]
    return pd.DataFrame(rows, columns=["file", "label", "subject"])


def unseen():
    """With another reference, and one window that is far too large."""
    raw = person(101).set_eeg_reference(["C3", "P3"])
    return raw.apply_function(lambda x: np.where(TIMES >= 22, 14 * x, x))


def test_it_predicts_as_it_did():
    found = sdejs.read_model(MODEL).predict_windows(unseen())
    expected = pd.read_csv(WINDOWS, index_col=0)
    assert expected["out_of_range"].any()
    pd.testing.assert_frame_equal(
        found, expected, check_dtype=False, check_index_type=False, rtol=0, atol=1e-5
    )


def test_it_has_each_step_and_knows_its_training():
    model = sdejs.read_model(MODEL)
    steps = {name for name, _ in model.recipe.to_dict()["steps"]}
    assert steps == {"mains", "aliases", "bad channels", "blinks", "gross", "reference"}
    assert model.score.beats_chance
    evaluation = model.evaluate(cohort([0, 100, 101, 102, 103]))
    assert evaluation.recordings["in_training"].tolist() == [True] + [False] * 4
    assert evaluation.effects["training_effect"].notna().all()
    low = mne.filter.filter_data(person(100).get_data(), 125, None, 15)
    with pytest.raises(ValueError, match="seems to have been filtered"):
        model.predict(mne.io.RawArray(low, person(100).info))


if __name__ == "__main__" and not MODEL.exists():
    extractor = sdejs.FeatureExtractor(features=["band_power", "covariance"])
    table = sdejs.extract_cohort(
        cohort(range(12)), reference="average", extractor=extractor
    )
    sdejs.run_study(table, n_features=8).model.save(MODEL)
    sdejs.read_model(MODEL).predict_windows(unseen()).to_csv(
        WINDOWS, float_format="%.10g"
    )
