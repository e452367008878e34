"""
Comparing selectors, and the paper's experiment
===============================================

Whether a selector suits your data is a matter for a test.
:func:`~mne_sdejs.compare_selectors` runs a fair one on any Epochs or table.
"""

# %%
# A comparison
# ------------
# All selectors get the same splits and classifiers. The Bonn epochs have a ``group``
# column, so correlated segments stay in one fold.

from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt

import mne_sdejs as sdejs
from mne_sdejs import viz
from mne_sdejs.datasets import bonn
from mne_sdejs.evaluation.protocol import QUICK, run_protocol

epochs = bonn.load_epochs("A-B-C-D-E").filter(None, 40)
selectors = {
    "SDE-JS": sdejs.SDEJSSelector(),
    "SVM-RFE": sdejs.SVMRFESelector(),
    "mRMR": sdejs.MRMRSelector(),
    "ReliefF": sdejs.ReliefFSelector(),
}
scores = sdejs.compare_selectors(epochs, selectors=selectors, summarize=False)
summary = sdejs.summarize_comparison(scores)
viz.plot_accuracy(summary, show=False)

# %%
# Is a difference real?
# ---------------------
# The bands overlap, but much of their width is the luck of the split, which all
# selectors share. Paired differences from the first selector remove that. Their
# intervals allow for the overlap of the training sets. Where one holds zero, these
# data do not tell the two apart.

overall = sdejs.summarize_comparison(scores, by=[]).set_index("selector")
print((100 * overall.filter(regex="^accuracy_difference")).round(1).to_string())

# %%
# Stability
# ---------
# If you publish the list of features, it matters that other data would give the same
# list. Stability alone is no merit, though: ReliefF steadily picks near copies.

viz.plot_stability(summary, show=False)

# %%
# The published experiment
# ------------------------
# ``mne-sdejs reproduce --quick`` runs the protocol of Jiang et al. (2020) on two
# splits in place of a hundred. This is the same from Python. Given a lasting folder,
# a stopped run resumes.

with TemporaryDirectory() as folder:
    results = run_protocol(folder, QUICK, n_jobs=2)
comparison = results[results["study"] == "comparison"]
print((100 * comparison.pivot_table("accuracy", "selector", "task")).round(1))

# %%
# Two splits are too few to conclude anything. :doc:`/reproduction` has the full run,
# and a verdict on each of the paper's claims.

plt.show()
