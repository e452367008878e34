"""How often an absent term is found in real EEG, and the share of false findings.

People are drawn into groups at random. Every term but the absent one is planted in
every feature, at 1.5 standard deviations. The features are those of effects_null.py.
"""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from effects_null import main, people, run

from mne_sdejs import Design, FeatureTable

UNEVEN = (8, 24)


def layout(rng, sizes, n_visits):
    """Return a row for each epoch, and real values for it that hold no effect.

    With two visits, a coin decides which is rest and which is arithmetic.
    """
    n_subjects, values = sum(sizes), people()[1]
    subject, visit, window = (i.ravel() for i in np.indices((n_subjects, n_visits, 2)))
    windows = rng.permuted(np.tile(np.arange(10), (n_subjects, 1)), axis=1)
    task = (rng.integers(2, size=n_subjects)[subject] + visit * (n_visits == 2)) % 2
    X = values[rng.permutation(36)[subject], task, windows[subject, 2 * visit + window]]
    rows = {
        "subject": subject,
        "arm": np.repeat(list("abc")[: len(sizes)], sizes)[subject],
        "visit": np.array(list("wxyz"))[visit],
        "eyes": np.array(["shut", "open"])[window],
        "sex": np.array(["f", "m"])[subject % 3 // 2],
        "age": rng.standard_normal(n_subjects)[subject],
    }
    return pd.DataFrame(rows), X - values.mean(axis=(0, 1, 2))


def code(column):
    """Return a code whose mean over the levels, not over the people, is zero."""
    if column.dtype.kind == "f":
        return column.to_numpy() - column.mean()
    levels = pd.factorize(column, sort=True)[0]
    return levels / levels.max() - 0.5


def crossed(
    rng,
    absent,
    target="arm*visit",
    sizes=(16, 16),
    n_visits=2,
    spread=1,
    missing=0,
    adjusted=False,
):
    rows, X = layout(rng, sizes, n_visits)
    names, size = target.split("*"), 1.5 * X.std(axis=0)
    X[rows["arm"] == "a"] *= spread
    terms = [term for n in (1, 2, 3) for term in combinations(names, n)]
    if adjusted:
        # Age differs between the groups, and changes both the level and the change.
        rows["age"] += code(rows["arm"])
        terms += [("age",), ("age", "visit")]
    for term in terms:
        if ":".join(term) != absent:
            pattern = np.prod([code(rows[name]) for name in term], axis=0)
            X += np.outer(pattern, size * rng.choice([-1, 1], len(size)))
    visits = rows.groupby(["subject", "visit"]).ngroup().to_numpy()
    keep = rng.permutation(visits.max() + 1)[visits] >= missing * (visits.max() + 1)
    covariates = ["age"] * adjusted
    rows = rows.loc[keep, ["subject", *names, *covariates]].reset_index(drop=True)
    design = Design(rows, target=target, covariates=covariates)
    return FeatureTable(X[keep], design, people()[0].extractor), absent


def with_true_effects(rng, n_subjects, regressor, spread=1):
    """Take 1,000 features, and plant an effect in the first 20."""
    values = people()[1][rng.permutation(36)[:n_subjects], 0, rng.integers(10)]
    X = (values - people()[1][:, 0].mean(axis=(0, 1)))[
        :, rng.permutation(values.shape[1])[:1000]
    ]
    target = regressor(rng, n_subjects)
    X[target == 1] *= spread
    X[:, :20] += 2 * np.outer(target / target.std(), X[:, :20].std(axis=0))
    return FeatureTable(X, Design(pd.DataFrame({"label": target}))), None


def quantity(rng, n_subjects):
    return rng.standard_normal(n_subjects)


def a_quarter(rng, n_subjects):
    return (np.arange(n_subjects) % 4 == 0).astype(int)


INTERACTION, HARD = "arm:visit", {"sizes": UNEVEN, "spread": 2, "missing": 0.2}
DESIGNS = {
    "Group × visit, groups 1 to 3": partial(crossed, absent=INTERACTION, sizes=UNEVEN),
    "Group × visit, the small group twice as wide": partial(
        crossed, absent=INTERACTION, sizes=UNEVEN, spread=2
    ),
    "Group × visit, a fifth of the visits missing": partial(
        crossed, absent=INTERACTION, missing=0.2
    ),
    "Group × visit, all three faults": partial(crossed, absent=INTERACTION, **HARD),
    "Group, all three faults": partial(crossed, absent="arm", **HARD),
    "Visit, all three faults": partial(crossed, absent="visit", **HARD),
    "Group × visit, adjusted for age": partial(
        crossed, absent=INTERACTION, adjusted=True
    ),
    "Group × three visits, a fifth missing": partial(
        crossed, absent=INTERACTION, sizes=(12, 22), n_visits=3, missing=0.2
    ),
    "Age × visit": partial(crossed, absent="age:visit", target="age*visit"),
    "Group × sex, 1 to 2 in each, unequal spread": partial(
        crossed,
        absent="arm:sex",
        target="arm*sex",
        sizes=(12, 24),
        n_visits=1,
        spread=2,
    ),
    "Group × visit × eyes, groups 1 to 3": partial(
        crossed, absent="arm:visit:eyes", target="arm*visit*eyes", sizes=UNEVEN
    ),
    "FDR, a quantity, 20 people": partial(
        with_true_effects, n_subjects=20, regressor=quantity
    ),
    "FDR, a quantity, 36 people": partial(
        with_true_effects, n_subjects=36, regressor=quantity
    ),
    "FDR, groups 1 to 3, the small one twice as wide": partial(
        with_true_effects, n_subjects=36, regressor=a_quarter, spread=2
    ),
}


def error(name, rng, seed):
    """Return whether the absent term is found, or else the share of false findings."""
    table, absent = DESIGNS[name](rng)
    if absent is None:
        found = run(table, seed, "fdr")["significant"]
        return found[20:].sum() / max(found.sum(), 1)
    effects = run(table, seed)
    return effects["significant"][effects["term"] == absent].any()


if __name__ == "__main__":
    # By name, so that workers import this module and keep its cached tables.
    from terms_null import error as trial

    main(__doc__, DESIGNS, trial, "Draws with the term found, or false findings")
