"""
Wavelet and spectral features
=============================

:class:`~mne_sdejs.FeatureExtractor` turns epochs into a table. Every column has a
channel, a band and a statistic, so a ranking of columns can be read as physiology.
"""

# %%
# The default bank
# ----------------
# We compare eyes open (A) with eyes closed (B) in the Bonn data.

import matplotlib.pyplot as plt
import numpy as np

from mne_sdejs import FeatureExtractor, list_features
from mne_sdejs.datasets import bonn

epochs = bonn.load_epochs("A-B").filter(None, 40)
closed = epochs.events[:, 2] == epochs.event_id["B"]

extractor = FeatureExtractor()
X = extractor.fit_transform(epochs)
columns = extractor.feature_info_
print(X.shape)
print(columns["family"].value_counts())

# %%
# The extractor has read the filter from ``info``. No column lies above 40 Hz, since
# the logarithm of a stop band's power would bring back what the filter removed.

print(columns["fmax"].max())

# %%
# Wavelets and spectra agree
# --------------------------
# ``feature_info_`` lets us pick columns by what they are. Both families show the
# alpha rhythm that appears when the eyes close.

figure, ax = plt.subplots(layout="constrained")
for statistic in "log_power_density", "wp6_log_energy":
    chosen = columns[columns["statistic"] == statistic]
    change = X[closed][:, chosen.index].mean(0) - X[~closed][:, chosen.index].mean(0)
    edges = np.append(chosen["fmin"], chosen["fmax"].iloc[-1])
    ax.stairs(10 * change / np.log(10), edges, baseline=None, label=statistic)
ax.set(xlabel="Frequency (Hz)", ylabel="Eyes closed less eyes open (dB)")
ax.legend()

# %%
# Choose your own
# ---------------
# Features are chosen by name or by family.

print(list_features()[["name", "family", "default"]].to_string())

# %%
# Bands can be your own, and so can features. A function gets the signals, one a
# row, and the sampling rate.


def crest_factor(signals, sfreq):
    """Return each signal's peak in standard deviations."""
    centred = signals - signals.mean(axis=1, keepdims=True)
    return np.abs(centred).max(axis=1) / centred.std(axis=1)


small = FeatureExtractor(
    features=["band_power", "sample_entropy", crest_factor], bands={"alpha": (8, 12)}
)
table = small.set_output(transform="pandas").fit_transform(epochs)
print(table.iloc[0])

# %%
# Two of these columns already tell most segments apart.

x, y = "EEG 8-12 Hz alpha_log_power", "EEG 0-40 Hz sample_entropy"
figure, ax = plt.subplots(layout="constrained")
ax.scatter(x, y, data=table[~closed], marker="o", label="Eyes open")
ax.scatter(x, y, data=table[closed], marker="s", label="Eyes closed")
ax.set(xlabel="Alpha power (natural log of V²)", ylabel="Sample entropy (nats)")
ax.legend()
plt.show()
