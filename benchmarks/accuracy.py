"""Cross-validate the default bank, and mne-features' 18, with 75 and 100 selected."""

import warnings

from data import bonn_epochs, delhi_epochs, eegmat_epochs
from features import EDGES, EIGHTEEN
from mne_features.feature_extraction import extract_features
from sklearn.svm import SVC
from timing import row

from mne_sdejs import SDEJSSelector, compare_selectors


def accuracy(X, y, groups):
    summary = compare_selectors(
        X,
        y,
        SDEJSSelector(),
        classifiers=SVC(C=10),
        # 75 did best on seed 0, of six counts from 10 to 100.
        n_features=[75, 100],
        cv=10,
        n_repeats=5,
        groups=groups,
        random_state=2027,
        n_jobs=2,
    )
    return " / ".join(f"{100 * value:.2f}" for value in summary["accuracy"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tasks = {f"Bonn {t}": bonn_epochs(t) for t in ("A-B-C-D-E", "AB-CD-E", "ABCD-E")}
    row(
        "Task",
        "Random folds",
        "Grouped",
        "mne-features, random",
        "mne-features, grouped",
    )
    for name, epochs in (
        tasks | {"Delhi": delhi_epochs(), "eegmat": eegmat_epochs()}
    ).items():
        options = {"pow_freq_bands__freq_bands": EDGES}
        theirs = extract_features(
            epochs.get_data(), epochs.info["sfreq"], EIGHTEEN, options
        )
        y, cells = epochs.events[:, 2], []
        for X in epochs, theirs:
            # Windows of one subject may never be split at random.
            cells.append("n/a" if name == "eegmat" else accuracy(X, y, None))
            cells.append(
                "n/a" if name == "Delhi" else accuracy(X, y, epochs.metadata["group"])
            )
        row(name, *cells)
