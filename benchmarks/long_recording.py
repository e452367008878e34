"""Time `mne-sdejs rank` on hours of simulated 23-channel, 256 Hz EEG in an EDF file."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from timing import row

WRITE = """
import sys, edfio, numpy as np
rng, n = np.random.default_rng(0), int(sys.argv[1]) * 3600 * 256
seconds = np.arange(n) / 256
spikes = 40 * np.sin(2 * np.pi * 3 * seconds) * (seconds % 600 < 30)
signals = [
    edfio.EdfSignal(20 * rng.standard_normal(n) + spikes * (i == 7), 256, label=f"E{i}")
    for i in range(23)
]
events = [edfio.EdfAnnotation(at, 30, "seizure") for at in range(0, n // 256, 600)]
edfio.Edf(signals, annotations=events).write("night.edf")
"""
RANK_ONLY = """
import mne_sdejs as sdejs
table = sdejs.extract_cohort("night.edf", background="rest")
selector = sdejs.SDEJSSelector().fit(table.X, table.y)
ranking = sdejs.ranking_table(selector, table.extractor.feature_info_)
assert ranking["channel"].iloc[0] == "E7"
"""


def run(command, folder):
    """Return the seconds and the peak resident gigabytes of a command."""
    began, quiet = perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    program = Path(sys.executable).with_name("mne-sdejs")
    row("Hours", "Job", "Seconds", "Times real time", "Peak GB")
    for hours in 1, 10:
        with tempfile.TemporaryDirectory() as folder:
            run([sys.executable, "-c", WRITE, str(hours)], folder)
            for name, command in {
                "File to ranking": [sys.executable, "-c", RANK_ONLY],
                "rank, with 5 folds and report": [
                    program,
                    "rank",
                    "night.edf",
                    "--background",
                    "rest",
                ],
            }.items():
                time, peak = run(command, folder)
                row(hours, name, time, round(3600 * hours / time), peak)
