"""
The Bonn data as Raw and Epochs
===============================

The Bonn data (Andrzejak et al., 2001) are five sets of 100 single-channel
segments, each 23.6 s long. Sets A and B are scalp EEG of healthy people, with eyes
open and closed. C and D are intracranial EEG between seizures, and E is during
them. The data are for research and education only.
"""

# %%
# One segment is a recording
# --------------------------
# :func:`~mne_sdejs.datasets.bonn.load_raw` gives an ordinary :class:`mne.io.RawArray`,
# in volts and unfiltered.

import matplotlib.pyplot as plt

from mne_sdejs.datasets import bonn

raw = bonn.load_raw("E", segment=1)
print(raw.info)

# %%
# All segments are epochs
# -----------------------
# A task names the classes, with hyphens between them. Here they are healthy,
# between seizures, and during one.

epochs = bonn.load_epochs("AB-CD-E")
print(epochs.event_id)
print(epochs.metadata.groupby("set").first())

# %%
# The first ten seconds of each set show why E is easy to tell from the rest: mind
# the scales.

figure, axes = plt.subplots(5, sharex=True, figsize=(8, 6), layout="constrained")
first = epochs[::100].crop(tmax=10)
for ax, trace, name in zip(axes, first.get_data(units="uV"), "ABCDE", strict=True):
    ax.plot(first.times, trace[0], linewidth=0.6)
    ax.set_ylabel(f"{name} (µV)")
ax.set_xlabel("Time (s)")

# %%
# Filter first
# ------------
# The spectra have a line at 50 Hz, and its size differs between the sets. That is
# the mains and not the brain, but a classifier would use it.

spectrum = epochs.compute_psd("welch", n_fft=512)
power = spectrum.get_data().reshape(5, 100, -1).mean(axis=1)
figure, ax = plt.subplots(layout="constrained")
ax.semilogy(spectrum.freqs, 1e12 * power.T, label=list("ABCDE"))
ax.axvline(40, color="grey", linestyle="--")
ax.set(xlabel="Frequency (Hz)", ylabel="Power (µV²/Hz)")
ax.legend(title="Set")

# %%
# The data's authors begin with a low-pass at 40 Hz, and so do the other tutorials.
# The filter is noted in ``info``, where the feature extractor will find it.

epochs.filter(None, 40)
print(epochs.info["lowpass"])

# %%
# Segments are not independent
# ----------------------------
# Some segments correlate strongly, probably because they are channels recorded at
# the same time. The ``group`` column joins them, so that cross-validation can keep
# them in one fold.

print(epochs.metadata.groupby("set")["group"].nunique())
plt.show()
