"""Write the frozen models of simulated data, their outputs, and the frozen bank.

The files were made by release 0.2.0 (commit 7a7f6ea), and are never made again: a
test that fails on them shows that users' models would now predict something else.
Files that exist are left alone, so a new case can be added. Run it as

    PYTHONPATH=tests/helpers python tests/model/frozen/make.py
"""

from dataclasses import replace
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from frozen_inputs import BANKS, CHANNELS, RECORDINGS, UNSEEN, bank_epochs, quantity

import mne_sdejs as sdejs

MODELS = Path(__file__).parent
BANK = MODELS.parents[1] / "features" / "frozen"
DIGITS = "%.10g"

# The features of each model, and how its recordings are prepared.
CASES = {
    "plain": (
        ["increments", "wavelet_packet", "autoregressive", "hjorth"],
        {"resample": 100, "l_freq": 1, "h_freq": 40},
    ),
    "kernel": (["amplitude"], {"reference": "Cz", "mains": None}),
    "tangent": (["amplitude", "covariance"], {"reference": "average"}),
    "waveform": (
        ["mean_amplitude", "waveform"],
        {"tmin": -0.2, "tmax": 0.6, "reject": 200e-6, "h_freq": 20},
    ),
    "tones": (["hjorth", "canonical_correlation"], {"mains": 50}),
    "quantity": (["band_power", "log_spectrum"], {"target": "size"}),
    "detector": (["band_power", "line_length"], {"background": "rest", "overlap": 1}),
}


def training_data(name):
    if name != "quantity":
        return RECORDINGS[name](0, 160)
    sizes = np.linspace(2.1, 9.7, 16)
    rows = [(quantity(seed, 8, size), size, seed) for seed, size in enumerate(sizes)]
    return pd.DataFrame(rows, columns=["file", "size", "subject"])


def freeze_model(name):
    features, options = CASES[name]
    picks = CHANNELS[1:4] if name == "plain" else None
    extractor = sdejs.FeatureExtractor(features=features, picks=picks)
    table = sdejs.extract_cohort(training_data(name), extractor=extractor, **options)
    model = sdejs.run_study(table, n_features=12 if name == "plain" else 6).model
    if name == "detector":
        # So that each setting is in use, whatever tuning finds.
        model = replace(model, events=sdejs.EventSettings(0.4, 2.0, 2.0))
    model.save(MODELS / f"{name}.model")
    model, raw = sdejs.read_model(MODELS / f"{name}.model"), RECORDINGS[name](*UNSEEN)
    model.predict_windows(raw).to_csv(MODELS / f"{name}.csv", float_format=DIGITS)
    if name == "detector":
        model.list_events(raw).to_csv(MODELS / "events.csv", float_format=DIGITS)


def freeze_bank(name):
    extractor = sdejs.FeatureExtractor(**BANKS[name])
    values = extractor.fit_transform(bank_epochs())
    frame = pd.DataFrame(values.T, extractor.get_feature_names_out())
    frame.add_prefix("epoch_").to_csv(
        BANK / f"{name}.csv", index_label="name", float_format="%.9g"
    )


if __name__ == "__main__":
    mne.set_log_level("warning")
    for name in CASES:
        if not (MODELS / f"{name}.model").exists():
            freeze_model(name)
    for name in BANKS:
        if not (BANK / f"{name}.csv").exists():
            freeze_bank(name)
