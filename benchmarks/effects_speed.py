"""Time `find_effects` for each term, beside MNE's and nilearn's max-t tests.

All get 36 people's means of the default bank, at rest and during arithmetic. The peers
get each term's values ready made, and test fewer columns, as they pool nothing.
"""

import argparse
from functools import partial

import mne
import numpy as np
import pandas as pd
from data import eegmat_epochs
from nilearn.mass_univariate import permuted_ols
from timing import row, seconds

from mne_sdejs import Design, FeatureExtractor, FeatureTable, find_effects


def main(n_permutations):
    epochs = eegmat_epochs(6).set_montage("colin27_1020")
    order = np.lexsort((epochs.events[:, 2], epochs.metadata["group"]))
    extractor = FeatureExtractor()
    X = extractor.fit_transform(epochs[order.reshape(72, -1)[:, :2].ravel()])
    means = X.reshape(36, 2, 2, -1).mean(axis=2)
    changes, subjects = means[:, 1] - means[:, 0], np.arange(36)
    rows = pd.DataFrame({"subject": subjects.repeat(2), "task": np.arange(72) % 2})
    even, uneven = subjects % 2, (subjects % 4 == 0).astype(int)
    wider = means * (1 + uneven[:, None, None])
    by_mne = partial(mne.stats.permutation_t_test, changes, n_permutations)

    def ours(values, target, groups, only=None):
        table = FeatureTable(
            values.reshape(72, -1),
            Design(rows.assign(arm=groups.repeat(2)), target=target),
            extractor,
        )
        find_effects(table, n_permutations=n_permutations, only=only)

    def by_nilearn(values, groups):
        permuted_ols(
            1.0 * groups[:, None],
            values,
            n_perm=n_permutations,
            random_state=0,
            verbose=0,
        )

    # MNE has no max-t test between groups, and its cluster test is slower than nilearn.
    within = min(seconds(by_mne), seconds(partial(by_nilearn, changes, np.ones(36))))
    between = seconds(partial(by_nilearn, changes, uneven))
    cases = {
        "Within": (within, means, "task", even),
        "Between, 18 and 18": (between, means, "arm", even),
        "Between, 9 and 27": (between, means, "arm", uneven),
        "Between, 9 with twice the spread and 27": (between, wider, "arm", uneven),
        "An interaction, 9 and 27": (between, means, "arm*task", uneven, ["arm:task"]),
        "All three terms, 9 and 27": (within + 2 * between, means, "arm*task", uneven),
    }
    row("Term", "find_effects (s)", "Faster peer (s)", "Times as fast")
    for name, (theirs, *arguments) in cases.items():
        own = seconds(partial(ours, *arguments))
        row(name, own, theirs, theirs / own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--permutations", type=int, default=2000)
    main(parser.parse_args().permutations)
