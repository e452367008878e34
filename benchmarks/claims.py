"""Print the figures behind each verdict, from a folder of `mne-sdejs reproduce`."""

import sys

from timing import row

from mne_sdejs import summarize_comparison
from mne_sdejs.evaluation.protocol import FULL, PUBLISHED, read_results


def with_margin(summary):
    gain = 100 * summary["accuracy_difference"]
    margin = 100 * summary["accuracy_difference_high"] - gain
    return f"{100 * summary['accuracy']:.1f} ({gain:+.1f} ± {margin:.1f})"


def main(folder="mne-sdejs-protocol"):
    scores = read_results(folder)
    for study in "comparison", "ablation":
        rows = scores[scores["study"] == study]
        tables = [
            summarize_comparison(rows[rows["task"] == task], by=[], reference=PUBLISHED)
            for task in FULL.tasks
        ]
        row(study, *FULL.tasks)
        for position, name in enumerate(tables[0]["selector"]):
            row(name, *(with_margin(table.iloc[position]) for table in tables))
    third = scores.query("study == 'comparison' and task == 'A-B-C-D-E' and k > 15")
    gains = summarize_comparison(third, reference="E-JS").query(
        "selector == @PUBLISHED"
    )
    row("Classifier", "k ahead of E-JS", "k with an interval above zero", "of")
    for name, rows in gains.groupby("classifier"):
        ahead = rows[["accuracy_difference", "accuracy_difference_low"]] > 0
        row(name, *ahead.sum(), len(rows))
    for axis in "theta", "n_layers":
        means = 100 * scores.pivot_table("accuracy", "task", axis)
        row(axis, *means.columns)
        for task in FULL.tasks:
            row(task, *(f"{value:.1f}" for value in means.loc[task]))


if __name__ == "__main__":
    main(*sys.argv[1:])
