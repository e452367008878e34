"""Score the default selector and the baselines on six EEG tasks and three tables."""

import numpy as np
import pandas as pd
from data import bonn_epochs, delhi_epochs, eegmat_epochs, eegmmidb_epochs, tabular
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit
from sklearn.svm import SVC
from timing import row

import mne_sdejs as sdejs

# The defaults were tuned on seeds below 300.
SEED, N_SPLITS = 2027, 30
COUNTS = (5, 10, 20, 50, 100)
CLASSIFIERS = {"SVM": SVC(C=10), "ridge": RidgeClassifier()}
SELECTORS = {
    "Default": sdejs.SDEJSSelector(),
    "SVM-RFE, tuned": sdejs.SVMRFESelector(),
    "SVM-RFE, C = 0.1": sdejs.SVMRFESelector(C=0.1),
    "E-JS": sdejs.EJSSelector(),
    "mRMR": sdejs.MRMRSelector(),
    "mRMR, F test": sdejs.MRMRSelector(criterion="f_test"),
    "ReliefF": sdejs.ReliefFSelector(),
}
TABLES = ("TOX-171", "Prostate-GE", "warpAR10P")


def tasks():
    yield "Bonn, 5", bonn_epochs(), None, None
    for task in "C-D", "A-B":
        yield task, bonn_epochs(task), None, None
    yield "Delhi", delhi_epochs(), None, None
    yield "eegmat", eegmat_epochs(), None, "auto"
    yield "eegmmidb", eegmmidb_epochs(), None, None
    for name in TABLES:
        yield name, *tabular(name), None


def main():
    accuracy, stability, errors = {}, {}, {}
    for name, X, y, groups in tasks():
        splitter = GroupShuffleSplit if groups else StratifiedShuffleSplit
        scores = sdejs.compare_selectors(
            X,
            y,
            SELECTORS,
            classifiers=CLASSIFIERS,
            n_features=COUNTS,
            cv=splitter(N_SPLITS, test_size=0.25, random_state=SEED),
            groups=groups,
            summarize=False,
            n_jobs=2,
        )
        means = sdejs.summarize_comparison(scores, by=[]).set_index("selector")
        accuracy[name] = 100 * means["accuracy"]
        errors[name] = 100 * (
            means["accuracy_difference_high"] - means["accuracy_difference"]
        )
        top = sdejs.summarize_comparison(scores[scores["k"] == 20], by=["k"])
        stability[name] = top.set_index("selector")["stability"]
    table = pd.DataFrame(accuracy)
    eeg = table.columns.drop(list(TABLES))
    table.insert(6, "EEG mean", table[eeg].mean(axis=1))
    table["Table mean"] = table[list(TABLES)].mean(axis=1)
    row("Selector", *table.columns, "Stability", "± of EEG difference")
    for name, values in table.iterrows():
        margin = np.linalg.norm([errors[task][name] for task in eeg]) / len(eeg)
        top = np.mean([stability[task][name] for task in eeg])
        row(name, *(f"{value:.1f}" for value in values), f"{top:.2f}", f"{margin:.1f}")


if __name__ == "__main__":
    main()
