"""Time one layer, and the default selector, on 375 x 1,000 Bonn features."""

import warnings
from functools import partial

import numpy as np
import peers
from data import bonn_epochs
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from timing import row, seconds

from mne_sdejs import FeatureExtractor, SDEJSSelector, solve_l21
from mne_sdejs.selection._stack import theta_max


def fifth_of_theta_max(X, y):
    centred = scale(np.eye(y.max() + 1)[y], with_std=False)
    return 0.2 * theta_max(X.T, centred.T, np.ones(len(y)))


def main():
    table = FeatureExtractor().fit_transform(bonn_epochs(low_pass=False))
    rng = np.random.default_rng(2027)
    rows, _ = train_test_split(
        np.arange(500), stratify=np.arange(500) // 100, random_state=2027
    )
    X = scale(table[rows][:, rng.choice(table.shape[1], 1000, replace=False)])
    row("Classes", "θ", "Ours (s)", "Gap", "Peer", "Peer (s)", "Ratio")
    for task, rivals in {
        "AB-CDE": [peers.scikit_feature, peers.highs],
        "AB-CD-E": [peers.scikit_feature, peers.clarabel],
        "A-B-C-D-E": [peers.scikit_feature],
    }.items():
        y = bonn_epochs(task).events[rows, 2] - 1
        for label, theta in {
            "0.2 θmax": fifth_of_theta_max(X, y),
            "0.01": 0.01,
        }.items():
            solve = partial(solve_l21, X, np.eye(y.max() + 1)[y], theta)
            ours, gap = seconds(solve, 5), f"{solve().gap:.0e}"
            for rival in rivals:
                peer = seconds(rival(X, y, theta))
                row(y.max() + 1, label, ours, gap, rival.__name__, peer, peer / ours)
    ours = seconds(partial(SDEJSSelector().fit, X, y), 5)
    row("Five classes", "Ours (s)", "Peer (s)", "Ratio")
    for step in 1, 0.1:
        peer = seconds(peers.rfe(X, y, step))
        row(f"RFE(step={step})", ours, peer, peer / ours)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
