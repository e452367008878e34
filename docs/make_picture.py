"""Draw the picture of the README, from the eegmat data in ``MNE_SDEJS_TEST_DATA``."""

import os
from pathlib import Path

import mne
import numpy as np
import pandas as pd

import mne_sdejs as sdejs

file = Path(os.environ["MNE_SDEJS_TEST_DATA"], "eegmat", "eegmat_60s_125hz.npz")
with np.load(file) as stored:
    info = mne.create_info(stored["ch_names"].tolist(), float(stored["sfreq"]), "eeg")
    windows = np.concatenate(np.split(1e-6 * stored["X_uV"].astype(float), 30, axis=2))
    task = np.where(stored["y"], "subtracting", "rest")
    rows = pd.DataFrame({"task": task, "subject": stored["subject"]})
epochs = mne.EpochsArray(windows, info, metadata=pd.concat([rows] * 30))
table = sdejs.extract_cohort(epochs, target="task")
effects = sdejs.find_effects(table)
figure = sdejs.viz.plot_band_effects(effects, table.extractor.info_, show=False)
figure.savefig(Path(__file__).parent / "images" / "findings.png", dpi=130)
print(*sdejs.summarize_effects(effects), sep="\n")
