"""
Honest scores: folds, groups and mains hum
==========================================

With thousands of features, a high score is easy to get and hard to deserve. Here are
three ways to be fooled, each on the real Bonn data.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mne_sdejs as sdejs
from mne_sdejs.datasets import bonn

unfiltered = bonn.load_epochs("A-B-C-D-E")
epochs = unfiltered.copy().filter(None, 40)

# %%
# Select inside the folds
# -----------------------
# We give the segments of set A labels at random, so there is nothing to find. Yet
# features chosen on all segments have already seen the test labels.

healthy, y = epochs["A"], np.random.default_rng(0).permutation(np.arange(100) % 2)
selection = [sdejs.FeatureExtractor(), sdejs.SDEJSSelector(20)]
classifier = [StandardScaler(), SVC()]
folds = StratifiedKFold(5, shuffle=True, random_state=0)

chosen = make_pipeline(*selection).fit_transform(healthy, y)
leaked = cross_val_score(make_pipeline(*classifier), chosen, y, cv=folds)
honest = cross_val_score(make_pipeline(*selection, *classifier), healthy, y, cv=folds)

figure, ax = plt.subplots(figsize=(6, 2.2), layout="constrained")
names = ["Selected inside the folds", "Selected beforehand"]
ax.barh(names, [100 * honest.mean(), 100 * leaked.mean()])
ax.axvline(50, color="black", linestyle="--")
ax.set(xlabel="Accuracy on random labels (%)", xlim=(0, 100))

# %%
# Keep what belongs together in one fold
# --------------------------------------
# Windows of one event or one person resemble each other for reasons other than their
# class. Bonn has no subject numbers, but
# :func:`~mne_sdejs.group_correlated_epochs` finds segments that were probably
# recorded together. Splitting at random, as most papers do, scores higher.

for name, groups in {"At random": None, "By group": "auto"}.items():
    summary = sdejs.compare_selectors(
        epochs, selectors=sdejs.SDEJSSelector(), n_features=[100], groups=groups
    )
    print(f"{name}: {summary['accuracy'].iloc[0]:.1%}")

# %%
# Even the lower figure is no promise for a new patient, since each person's segments
# are still on both sides.
#
# Mind the mains
# --------------
# Hum depends on the room and the electrodes. On the unfiltered data, a column at
# 50 Hz ranks high if it is allowed to.

allowed = sdejs.FeatureExtractor(features="log_spectrum", exclude_mains=False)
model = make_pipeline(allowed, sdejs.SDEJSSelector(10))
table = sdejs.ranking_table(model.fit(unfiltered, unfiltered.events[:, 2]))
print(table.query("48.5 < fmin < 51")[["rank", "name"]])

figure, ax = plt.subplots(layout="constrained")
ax.bar(table["fmin"], table["score"], table["fmax"] - table["fmin"], align="edge")
ax.set(xlabel="Frequency (Hz)", ylabel="Score (unitless)")

# %%
# By default the extractor makes no narrow column at the mains. Broad features, such
# as line length, still feel it, and the report marks those. Filtering removes it
# from them too.

plt.show()
