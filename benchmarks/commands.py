"""Time the commands from start to end, beside those of release 0.2.0."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import edfio
import numpy as np
from data import folder as data_folder
from programs import command, python, write_nights
from scipy.signal import resample_poly
from timing import row


def write_cohort(folder):
    """Write eegmat's 72 minutes as EDF at the original 500 Hz, with one pass band."""
    rows = ["file,label,subject"]
    with np.load(data_folder() / "eegmat" / "eegmat_60s_125hz.npz") as stored:
        for data, y, subject in zip(
            *map(stored.get, ("X_uV", "y", "subject")), strict=True
        ):
            header = {"physical_dimension": "uV", "prefiltering": "HP:0.5Hz LP:45Hz"}
            data = resample_poly(data.astype(float), 4, 1, axis=1)
            signals = [
                edfio.EdfSignal(samples, 500, label=f"EEG {name}", **header)
                for samples, name in zip(data, stored["ch_names"], strict=True)
            ]
            edfio.Edf(signals).write(folder / f"{subject}_{y}.edf")
            rows.append(f"{subject}_{y}.edf,{['rest', 'arithmetic'][y]},{subject}")
    (folder / "labels.csv").write_text("\n".join(rows))


def best(run, *arguments, **options):
    """Return the better of two runs, so that compiling does not count."""
    return min(run(*arguments, **options)[:2] for _ in range(2))


def rank(folder):
    write_cohort(folder)
    line = "rank --table labels.csv --overwrite"
    runs = {
        "rank, 72 files": lambda: command(line, folder=folder),
        "rank --no-clean, 72 files": lambda: command(
            f"{line} --no-clean", folder=folder
        ),
        "earlier": lambda: command(line, folder=folder, released="0.2.0"),
    }
    # They take turns, since a machine's speed drifts.
    *ours, theirs = np.min(
        [[run()[0] for run in runs.values()] for _ in range(4)], axis=0
    )
    for name, seconds in zip(runs, ours, strict=False):
        row(name, seconds, theirs, theirs / seconds)


def apply(folder):
    write_nights([folder / "train.edf"], 20, seed=1)
    command("rank train.edf --background rest -o new", folder=folder)
    command("rank train.edf --background rest -o old", folder=folder, released="0.2.0")
    runs = {}
    for minutes in 60, 300:
        write_nights([folder / f"{minutes}.edf"], minutes)
        line = f"apply new.model {minutes}.edf --overwrite"
        runs[minutes] = best(command, line, folder=folder)
    line = "apply old.model 60.edf --overwrite"
    theirs = best(command, line, folder=folder, released="0.2.0")[0]
    row("apply, one hour", runs[60][0], theirs, theirs / runs[60][0])
    row("apply's peak GB at one and five hours", runs[60][1], runs[300][1])


def compiling(folder):
    options = {"folder": folder, "NUMBA_CACHE_DIR": str(folder / "compiled")}
    line = f"demo --data {data_folder() / 'bonn'}"
    first, second = command(line, **options)[0], best(command, line, **options)[0]
    row("demo: first run, later runs, difference", first, second, first - second)


def growth(folder):
    """Time ten times the epochs, subjects or channels, without starting the program."""
    script = (
        "import sys, time; from mne_sdejs.cli import _commands, main; "
        "began = time.perf_counter(); main(); print(time.perf_counter() - began)"
    )
    for name, sizes in {
        "epochs": [(1, 20, 16), (1, 200, 16)],
        "subjects": [(12, 1, 16), (120, 1, 16)],
        "channels": [(1, 20, 16), (1, 20, 160)],
    }.items():
        times = []
        for n_files, minutes, n_channels in sizes:
            files = [folder / f"{number}.edf" for number in range(n_files)]
            write_nights(files, minutes, n_channels)
            arguments = "rank", *files, "--background", "rest", "--overwrite"
            times.append(
                float(python(script, *arguments, folder=folder)[2].split()[-1])
            )
        row(f"rank, ten times the {name}", *times, times[1] / times[0])


if __name__ == "__main__":
    row("Job", "Seconds", "Beside", "Ratio")
    for job in rank, apply, compiling, growth:
        if job.__name__ in sys.argv or len(sys.argv) == 1:
            with TemporaryDirectory() as scratch:
                job(Path(scratch))
