"""Draw the picture of the README, from the Bonn data."""

from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.pipeline import make_pipeline

from mne_sdejs import FeatureExtractor, SDEJSSelector, viz
from mne_sdejs.datasets import bonn

epochs = bonn.load_epochs("AB-CD-E").filter(None, 40)
y = epochs.metadata["state"].replace({"eyes open": "healthy", "eyes closed": "healthy"})
model = make_pipeline(FeatureExtractor(), SDEJSSelector(20)).fit(epochs, y)
figure, (left, right) = plt.subplots(1, 2, figsize=(13, 2.7), layout="constrained")
viz.plot_ranking(model, 10, ax=left, show=False)
viz.plot_distributions(model, epochs, y, 4, ax=right, show=False)
figure.savefig(Path(__file__).parent / "images" / "ranking.png", dpi=100)
