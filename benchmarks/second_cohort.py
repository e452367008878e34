"""A stored model on new people: its refusals, its null rate and its time.

The arguments are the number of null draws, the seed, and the parts to run.
"""

import sys
import warnings
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import mne
import numpy as np
import pandas as pd
from data import bonn_epochs, folder
from programs import command, python
from timing import row

import mne_sdejs as sdejs
from mne_sdejs.cohort import as_table

PARADIGMS = "adhd mental_tasks visual_matching imagery_64ch ssvep anaesthesia p300"
MOST_TRAINING_EPOCHS, MOST_EPOCHS = 300, 30
# Each is done to the samples alone, so no header tells of it.
FAULTS = {
    "Low-passed at 15 Hz": lambda x, rate: _filter(x, rate, None, 15),
    "Low-passed at 30 Hz": lambda x, rate: _filter(x, rate, None, 30),
    "High-passed at 5 Hz": lambda x, rate: _filter(x, rate, 5, None),
    "Average reference": lambda x, rate: x - x.mean(axis=0),
    "Cz as the reference": lambda x, rate: x - x[-2],
    "40% of the channels flat": lambda x, rate: x * (np.c_[: len(x)] % 5 > 1),
    "Only Cz flat, which should pass": lambda x, rate: x * (np.c_[: len(x)] != 17),
}
_REPORT = """
import time, mne_sdejs as sdejs
evaluation = sdejs.read_model("ours.model").evaluate(sdejs.read_label_table("new.csv"))
began = time.perf_counter()
evaluation.report().save("page.html", open_browser=False, overwrite=True)
print(time.perf_counter() - began)
"""


def _filter(signals, rate, low, high):
    return mne.filter.filter_data(signals, rate, low, high)


def continuous(name):
    """Return a table of a data set's recordings, with Cz next to last."""
    path, column = {
        "eegmat": ("eegmat/eegmat_60s_125hz.npz", "y"),
        "depression": ("depression/depression.npz", "diagnosis"),
    }[name]
    with np.load(folder() / path) as stored:
        names = stored["ch_names"].tolist()
        info = mne.create_info(names, float(stored["sfreq"]), "eeg")
        order = [name for name in names if name != "Cz"]
        order.insert(-1, "Cz")
        raws = [
            mne.io.RawArray(1e-6 * signals.astype(float), info).reorder_channels(order)
            for signals in stored["X_uV"]
        ]
        table = pd.DataFrame({"subject": stored["subject"], "label": stored[column]})
    return table.assign(file=pd.Series(raws, dtype=object))


def epoched(name):
    """Return a table with one Epochs object for each session, or Bonn segment."""
    if name == "bonn":
        epochs = bonn_epochs("AB-CD-E", low_pass=False)[::2]
        files, labels = [epochs[i] for i in range(len(epochs))], epochs.events[:, 2]
        table = pd.DataFrame({"subject": epochs.metadata["group"], "label": labels})
        return table.assign(file=pd.Series(files, table.index, object))
    rows = []
    with np.load(folder() / "paradigms" / f"{name}.npz") as stored:
        signals, y = stored["X_uV"], stored["y"]
        info = mne.create_info(stored["ch_names"].tolist(), stored["sfreq"], "eeg")
        keys = pd.DataFrame({key: stored[key] for key in ("subject", "session")})
        for (subject, session), own in keys.groupby(list(keys)).indices.items():
            own = own[:: -(-len(own) // MOST_EPOCHS)]
            volts, metadata = 1e-6 * signals[own].astype(float), {"label": y[own]}
            epochs = mne.EpochsArray(
                volts, info, tmin=stored["tmin"].item(), metadata=pd.DataFrame(metadata)
            )
            rows.append((session if name == "p300" else subject, epochs))
    return pd.DataFrame(rows, columns=["subject", "file"])


def split(table, rng, n_training=None):
    """Give two thirds of the people, or so many of each class, to training."""
    people = table.drop_duplicates("subject").sample(frac=1, random_state=rng)
    chosen = people[: 2 * len(people) // 3]
    if n_training:
        chosen = people.groupby("label").head(n_training)
    is_training = table["subject"].isin(chosen["subject"])
    return table[is_training], table[~is_training]


def train(table):
    """Fit a study's decoder. Cross-validation would not change what it refuses."""
    table = as_table(sdejs.extract_cohort(table), target="label")
    step = -(-len(table) // MOST_TRAINING_EPOCHS)
    some = table.take(np.random.default_rng(0).permutation(len(table))[::step])
    kind = sdejs.SDEJSRegressor if table.design.continuous else sdejs.SDEJSClassifier
    return sdejs.Model.of(kind(20).fit(some, some.y, some.groups), table)


def refusals(rng):
    row("Data", "Held-out recordings", "Refused", "Windows out of range (%)")
    totals, spoilt, n_spoilt = Counter(), Counter(), 0
    cases = [(name, continuous, None) for name in ("eegmat", "depression")]
    cases += [(name, epoched, None) for name in [*PARADIGMS.split(), "bonn"]]
    for name, load, n_training in [*cases, ("depression", continuous, 2)]:
        old, new = split(load(name), rng, n_training)
        model = train(old)
        found = model.predict_recordings(new["file"].tolist())
        counts = found[["n_windows", "n_out_of_range"]].sum().to_dict()
        counts |= {"all": len(found), "refused": int(found["refused"].count())}
        _print_counts(name + (", 4 people" if n_training else ""), counts)
        totals.update(counts)
        for cause in found["refused"].dropna():
            print(cause, file=sys.stderr)
        for raw in new["file"][:12] if load is continuous and not n_training else ():
            n_spoilt += 1
            for fault, spoil in FAULTS.items():
                copy = mne.io.RawArray(
                    spoil(raw.get_data(), raw.info["sfreq"]), raw.info
                ).crop(0, 20)
                spoilt[fault] += model.predict_recordings(copy)["refused"].count()
    _print_counts("All", totals)
    row("Fault", f"Refused, of {n_spoilt}")
    for fault in FAULTS:
        row(fault, spoilt[fault])


def _print_counts(name, counts):
    far = 100 * counts["n_out_of_range"] / counts["n_windows"]
    row(name, counts["all"], counts["refused"], far)


def null_rate(rng, n_draws):
    old, new = split(continuous("eegmat"), rng)
    extractor = sdejs.FeatureExtractor(features="band_power", picks=["O1", "Fz"])
    table = sdejs.extract_cohort(old, extractor=extractor)
    model = sdejs.run_study(table, n_features=3, n_repeats=1).model
    new = new.assign(file=[raw.crop(0, 20) for raw in new["file"]])
    cleared = Counter()
    for draw in range(n_draws):
        if draw % 2:  # each person's two labels are swapped, or not
            coins = rng.integers(2, size=36)[new["subject"]]
            null = new.assign(label=new["label"] ^ coins)
        else:  # one recording a person, with a random class
            null = new[new["label"] == 0].assign(label=rng.permutation(12) % 2)
        evaluation = model.evaluate(null)
        cleared["epochs"] += evaluation.score.beats_chance
        cleared["subjects"] += evaluation.subject_score.beats_chance
    row("Score", f"Clears chance, of {n_draws}")
    row("By epoch", cleared["epochs"])
    row("By subject", cleared["subjects"])


def times(rng):
    old, new = split(continuous("eegmat"), rng)
    with TemporaryDirectory() as place:
        train(old).save(Path(place, "ours.model"))
        names = [f"{number}.edf" for number in range(len(new))]
        for raw, name in zip(new["file"], names, strict=True):
            raw.export(Path(place, name))
        new.assign(file=names).to_csv(Path(place, "new.csv"), index=False)
        lines = (
            f"apply ours.model {' '.join(names)}",
            "evaluate ours.model --table new.csv",
        )
        runs = [
            [command(f"{line} --overwrite", folder=place)[0] for line in lines]
            + [float(python(_REPORT, folder=place)[2].split()[-1])]
            for _ in range(3)
        ]
    apply, evaluate, report = np.min(runs, axis=0).tolist()
    row("apply (s)", "The report (s)", "evaluate (s)", "evaluate / (apply + report)")
    row(apply, report, evaluate, evaluate / (apply + report))


def main(n_draws=200, seed=2027, *parts):
    warnings.simplefilter("ignore")
    jobs = {
        "refusals": refusals,
        "null": lambda rng: null_rate(rng, int(n_draws)),
        "times": times,
    }
    for name in parts or jobs:
        jobs[name](np.random.default_rng(int(seed)))


if __name__ == "__main__":
    main(*sys.argv[1:])
