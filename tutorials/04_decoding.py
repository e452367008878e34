"""
Pipelines of mne.decoding, and decoding over time
=================================================

The selector is an ordinary scikit-learn step, so it also ranks what MNE's own
transformers make. The data here are **simulated**, so that we know the answer.
"""

# %%
# Simulated epochs
# ----------------
# The second class has a rhythm at C3, and we add to it a wave at Pz, at 300 ms.

import matplotlib.pyplot as plt
import numpy as np
from mne import decoding
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mne_sdejs import FeatureExtractor, SDEJSSelector, selection_map
from mne_sdejs.datasets import simulate_epochs

epochs = simulate_epochs(200, 12, sfreq=64, duration=0.75)
y, times = epochs.events[:, 2], epochs.times
X = epochs.get_data()
X[y == 2, epochs.ch_names.index("Pz")] += 40e-6 * np.exp(-(((times - 0.3) / 0.05) ** 2))

# %%
# After any transformer
# ---------------------
# Everything, the selection too, is fitted inside each training fold.

fronts = {
    "Feature bank": [FeatureExtractor(epochs.info)],
    "Samples": [decoding.Scaler(epochs.info), decoding.Vectorizer()],
    "Spectrum": [decoding.PSDEstimator(64), decoding.Vectorizer()],
    "CSP": [decoding.CSP(8, log=True)],
}
for name, front in fronts.items():
    model = make_pipeline(
        *front, SDEJSSelector(4), StandardScaler(), LogisticRegression()
    )
    scores = decoding.cross_val_multiscore(model, X, y, cv=5, verbose=False)
    print(f"{name}: {scores.mean():.0%}")

# %%
# Decoding over time
# ------------------
# Inside :class:`~mne.decoding.SlidingEstimator`, two channels are selected anew at
# each time.

linear = decoding.LinearModel(LogisticRegression())
step = make_pipeline(StandardScaler(), SDEJSSelector(2), linear)
sliding = decoding.SlidingEstimator(step, scoring="roc_auc", verbose=False)
scores = decoding.cross_val_multiscore(sliding, X, y, cv=5, verbose=False)

figure, ax = plt.subplots(layout="constrained")
ax.plot(times, scores.mean(axis=0))
ax.axhline(0.5, color="grey", linestyle="--")
ax.set(xlabel="Time (s)", ylabel="Area under the ROC curve", title="Simulated data")

# %%
# Back to channels and times
# --------------------------
# :func:`mne.decoding.get_coef` works on this pipeline, but in undoing the scaler it
# adds the mean to every entry. :func:`~mne_sdejs.selection_map` leaves zeros where
# nothing was selected. Away from 300 ms, the two selected channels are just noise.

patterns = 1e6 * selection_map(sliding.fit(X, y), "patterns_")
figure, ax = plt.subplots(layout="constrained")
limit = np.abs(patterns).max()
mesh = ax.pcolormesh(
    times, epochs.ch_names, patterns, cmap="RdBu_r", vmin=-limit, vmax=limit
)
ax.set(xlabel="Time (s)", title="Simulated data")
figure.colorbar(mesh, label="Pattern (µV)")
plt.show()
