"""Cross-validate the default bank, and mne-features' 18 functions, on small data sets.

The numbers of features were fixed beforehand: the decoder's default of 50, and 100.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from data import bonn_epochs, delhi_epochs, eegmat_epochs
from features import EDGES, EIGHTEEN
from mne_features.feature_extraction import extract_features
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from timing import row

from mne_sdejs import SDEJSClassifier, SDEJSSelector
from mne_sdejs.cohort import as_table, extract_table
from mne_sdejs.table import hold_out


def n_right(model, train, test):
    if isinstance(model, SDEJSClassifier):
        found = clone(model).fit(train, train.y, train.groups).predict(test)
    else:
        found = clone(model).fit(train.X, train.y).predict(test.X)
    return np.sum(found == test.y)


def accuracy(model, table, options):
    splits = table.design.splits(10, options.repeats, 2027)
    right = hold_out(partial(n_right, model), table, splits, options.n_jobs)
    return f"{100 * sum(right) / sum(len(test) for _, test in splits):.1f}"


def mne_features(epochs):
    """Return its columns, with the logarithm of those that are always positive."""
    options = {"pow_freq_bands__freq_bands": EDGES}
    X = extract_features(epochs.get_data(), epochs.info["sfreq"], EIGHTEEN, options)
    return np.log(X, out=X, where=(X > 0).all(axis=0))


def svm(table):
    selector = SDEJSSelector(min(100, table.X.shape[1]))
    return make_pipeline(selector, StandardScaler(), SVC(C=10))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--n-jobs", type=int, default=2)
    options = parser.parse_args()
    tasks = {f"Bonn {t}": bonn_epochs(t) for t in ("A-B-C-D-E", "AB-CD-E", "ABCD-E")}
    tasks |= {"Delhi": delhi_epochs(), "eegmat": eegmat_epochs()}
    row("Task", "Folds", "Decoder, 50", "Decoder, 100", "SVM, 100", "mne-features, SVM")
    for name, epochs in tasks.items():
        sources = extract_table(epochs, None), mne_features(epochs)
        # Windows of one subject may never be split at random.
        kinds = {} if name == "eegmat" else {"random": None}
        if name != "Delhi":
            kinds["grouped"] = epochs.metadata["group"].to_numpy()
        for kind, groups in kinds.items():
            y = epochs.events[:, 2]
            ours, theirs = (as_table(each, y, groups=groups) for each in sources)
            models = SDEJSClassifier(), SDEJSClassifier(100), svm(ours)
            cells = [accuracy(model, ours, options) for model in models]
            row(name, kind, *cells, accuracy(svm(theirs), theirs, options))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
