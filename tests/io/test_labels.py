"""Labels from markers, status channels, other files and BIDS."""

import shutil

import edfio
import mne
import mne_bids
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recordings import (
    alternating,
    extract,
    labelled,
    make_raw,
    noise,
    save,
    signal,
    windows,
    write_edf,
)

from mne_sdejs import read_label_table
from mne_sdejs.cli import main

MARKS = [(at, 1 / 128, f"Stimulus/S  {1 + at % 2}") for at in range(1, 38)]


def test_without_times_the_error_lists_the_markers(tmp_path, capsys):
    path = save(make_raw(noise(0), notes=MARKS), tmp_path / "x_raw.fif")
    assert main(["rank", str(path), "-o", str(tmp_path / "out")]) == 1
    error = capsys.readouterr().err
    assert '"Stimulus/S  1" (18), "Stimulus/S  2" (19)' in error
    assert "--tmin and --tmax" in error


@pytest.mark.parametrize("baseline", ["auto", None, (-0.1, 0.1)])
def test_epochs_at_markers_are_mnes(baseline):
    notes = [*MARKS, (0.1, 0, "Stimulus/S  1"), (5.3, 0.1, "BAD"), (3, 0, "Response")]
    raw = make_raw(noise(0), notes=notes)
    times = {"tmin": -0.25, "tmax": 0.5}
    table = extract(raw, **times, baseline=baseline, labels=["S 1", "S  2"], mains=None)
    events = mne.events_from_annotations(raw, regexp="Stim")[0]
    baseline = (None, 0) if baseline == "auto" else baseline
    epochs = mne.Epochs(raw, events, **times, baseline=baseline, preload=True)
    assert_allclose(windows(table), epochs.get_data(), atol=1e-18)
    assert_array_equal(table.y == "S  2", epochs.events[:, 2] == 2)
    assert (table.recipe.locked, table.extractor.time_locked) == (True, True)
    assert table.account.windows.iloc[:, 2:].sum().to_dict() == {
        "bad span or join": 1,
        "outside the recording": 1,
    }


@pytest.mark.parametrize("idle", [0, 0xFF00])
def test_a_status_channel_gives_markers(idle):
    status = np.full(40 * 128, idle + 2**20)
    for at in range(1, 30):
        status[128 * at : 128 * at + 1 + at] += 1 + at % 2
    data = np.vstack([noise(0), status])
    raw = make_raw(data, ["C3", "C4", "Status"], kinds=["eeg", "eeg", "stim"])
    table = extract(raw, tmax=0.5)
    assert table.y.tolist() == [str(1 + at % 2) for at in range(1, 30)]
    assert_allclose(table.metadata["onset"], range(1, 30))
    with pytest.raises(ValueError, match=r'"2" \(15\)'):
        extract(raw)


def night(path, seed=0):
    return write_edf(path, [signal(noise(seed)[0], "EEG Fpz-Cz")], [(0, 40, "Lights")])


def test_hypnograms_label_their_own_nights(tmp_path):
    for number, stages in (1, "WN"), (10, "RW"):
        night(tmp_path / f"s{number}E0-PSG.edf", number)
        notes = [(0, 10, stages[0]), (10, 20, stages[1]), (30, 99, "Sleep stage ?")]
        write_edf(tmp_path / f"s{number}EC-Hypnogram.edf", [], notes)
    table = extract(tmp_path, 10)
    assert "".join(table.y) == "WNNRWW"
    assert table.skipped == {}


def test_a_hypnogram_that_starts_later_is_moved(tmp_path):
    paths = [
        night(tmp_path / "n.edf"),
        write_edf(tmp_path / "n-h.edf", [], [(0, 10, "W")]),
    ]
    for path, second in zip(paths, (5, 25), strict=True):
        edf = edfio.read_edf(path, lazy_load_data=False)
        edf.starttime = edf.starttime.replace(hour=23, second=second)
        edf.write(path)
    assert extract(paths, 10).metadata["onset"].tolist() == [20]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x_events.tsv", "onset\tduration\ttrial_type\n10\t10\tsz\n35\tn/a\tspike\n"),
        ("x.csv", "Seizures\nStart (s);End (s);Label\n10,0;20,0;sz\n"),
        ("x.txt", "# MNE-Annotations\n# onset, duration, description\n10.0,10.0,sz\n"),
        ("x.csv", "onset,duration,description\n1970-01-01 00:00:10,10.0,sz\n"),
    ],
)
def test_a_table_of_onsets_labels_a_recording(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    table = extract([night(tmp_path / "x.edf"), tmp_path / name], 10, background="bg")
    assert table.y.tolist() == ["bg", "sz", "bg", "bg"]


@pytest.mark.parametrize(
    "text",
    [
        "file,start,end,label,subject\na.edf,0,10,sz,1\na.edf,30,40,sz,1\nb.edf,,,,2\n",
        "file,annotations,subject\na.edf,times.tsv,1\nb.edf,,2\n",
    ],
)
def test_one_table_gives_the_events_of_many_files(tmp_path, text):
    night(tmp_path / "a.edf")
    write_edf(tmp_path / "b.edf", [signal(noise(1)[0], "EEG Fpz-Cz")])
    (tmp_path / "times.tsv").write_text("onset\tduration\tlabel\n0\t10\tsz\n30\t10\tsz")
    (tmp_path / "t.csv").write_text(text)
    table = extract(read_label_table(tmp_path / "t.csv"), 10, background="bg")
    assert table.y.tolist() == ["sz", "bg", "bg", "sz"] + ["bg"] * 4
    assert table.metadata["subject"].tolist() == ["1"] * 4 + ["2"] * 4


def test_a_label_file_that_fits_no_one_recording_is_refused(tmp_path):
    (tmp_path / "times.csv").write_text("onset,duration\n0,10")
    files = [
        night(tmp_path / "a.edf"),
        night(tmp_path / "b.edf"),
        tmp_path / "times.csv",
    ]
    with pytest.raises(ValueError, match=r"times\.csv.*--table"):
        extract(files)


@pytest.fixture(scope="module")
def written_root(tmp_path_factory):
    """Four people at rest and counting. Only the sidecars know of X1 and of Cz."""
    root = tmp_path_factory.mktemp("bids")
    for seed in range(8):
        subject, task = divmod(seed, 2)
        raw = make_raw(
            noise(seed, 4), ["C3", "C4", "Cz", "X1"], notes=alternating() * task
        )
        raw.set_channel_types({"X1": "eog"}, verbose="error")
        raw.info.update(bads=["Cz"], line_freq=60)
        name = mne_bids.BIDSPath(f"0{subject}", "1", ["rest", "count"][task], root=root)
        options = {"format": "BrainVision", "allow_preload": True, "verbose": "error"}
        mne_bids.write_raw_bids(raw, name, **options)
    people = {
        "participant_id": [f"sub-0{subject}" for subject in range(4)],
        "group": ["patient", "control", "n/a", "patient"],
        "age": [31, 45, 52, "n/a"],
    }
    pd.DataFrame(people).to_csv(root / "participants.tsv", sep="\t", index=False)
    shutil.copytree(root / "sub-00", root / "derivatives" / "clean" / "sub-00")
    return root


@pytest.fixture
def root(written_root, tmp_path):
    return shutil.copytree(written_root, tmp_path / "bids")


def test_bids_sidecars_are_used_also_for_one_file(root):
    table = extract(next(root.glob("sub-01/*/eeg/*count_eeg.vhdr")), 10)
    assert (table.recipe.ch_names, table.recipe.mains) == (["C3", "C4"], (60,))
    assert "".join(table.y) == "abab"
    row = table.metadata.iloc[0][["subject", "session", "task", "group", "age"]]
    assert row.tolist() == ["01", "1", "count", "control", 45]


def test_bids_labels_come_from_events_the_task_or_the_participants(root):
    by_events = extract(root, 10)
    assert by_events.metadata["label"].value_counts().to_dict() == {"a": 8, "b": 8}
    by_group = extract(root, 10, target="group", select={"subject": [0, "sub-01"]})
    assert by_group.y.tolist() == ["patient"] * 8 + ["control"] * 8
    assert len(extract(root, 10, select={"task": "rest", "session": "1"})) == 16
    assert len(extract(mne_bids.BIDSPath("02", task="rest", root=root), 10)) == 4
    for events in root.rglob("*_events.tsv"):
        events.write_text("onset\tduration\ttrial_type\n0\t0\tstart\n")
    by_task = extract(root, 10)
    assert by_task.y.tolist() == (["count"] * 4 + ["rest"] * 4) * 4
    assert by_task.group_by == "subject"
    with pytest.raises(ValueError, match=r"task 'nap'.*count, rest"):
        extract(root, select={"task": "nap"})


def test_a_table_of_participants_finds_its_recordings(root, tmp_path):
    table = read_label_table(root / "participants.tsv")
    assert table["participant_id"].value_counts().tolist() == [2] * 4
    files = [night(tmp_path / name) for name in ("S10_rest.edf", "S01_run10.edf")]
    (tmp_path / "people.csv").write_text("Subject,age\n1,20\n10,30\n11,40")
    assert read_label_table(tmp_path / "people.csv", files)["age"].tolist() == [30, 20]


def test_the_cache_notices_an_edited_sidecar_or_companion(root, tmp_path):
    path = next(root.glob("sub-01/*/eeg/*count_eeg.vhdr"))
    options = {"cache": tmp_path / "cache", "mains": None}
    before = extract(path, 10, **options)
    events = next(path.parent.glob("*count_events.tsv"))
    events.write_text("onset\tduration\ttrial_type\n10\t10\tx\n20\t20\ty\n")
    edited = extract(path, 10, **options)
    assert "".join(edited.y) == "xyy"
    assert_array_equal(edited.X, before.X[1:])
    (2 * np.fromfile(path.with_suffix(".eeg"), "<f4")).tofile(path.with_suffix(".eeg"))
    assert_allclose(extract(path, 10, **options).X, 2 * edited.X)


def test_a_label_that_is_missing_waits_for_a_target():
    raws = [make_raw(noise(seed)) for seed in range(3)]
    table = extract(labelled(raws, ["a", "n/a", None], group=["x", "y", "x"]), 20)
    assert table.y.tolist() == ["a", "a", None, None, None, None]
    assert "".join(table.metadata["group"]) == "xxyyxx"


def test_a_label_file_of_someone_else_is_refused(tmp_path):
    other = write_edf(tmp_path / "s2-Hypnogram.edf", [], [(0, 10, "W")])
    with pytest.raises(ValueError, match="does not tell which recording"):
        extract([night(tmp_path / "s1-PSG.edf"), other])


def test_onsets_that_may_be_thousands_are_refused(tmp_path):
    (tmp_path / "x.tsv").write_text("onset\tduration\n1,200\t10\n")
    with pytest.raises(ValueError, match="plain number of seconds, got '1,200'"):
        extract([night(tmp_path / "x.edf"), tmp_path / "x.tsv"])


def test_with_one_task_the_command_says_what_could_be_compared(root, capsys):
    for events in root.rglob("*_events.tsv"):
        events.write_text("onset\tduration\ttrial_type\n1\t0\tgo\n5\t0\tstop\n")
    options = ["--tasks", "count", "--features", "amplitude", "-o", str(root / "out")]
    assert main(["rank", str(root), *options]) == 1
    error = capsys.readouterr().err
    assert "Name one of group, age as the --target" in error
    assert '"go" (4), "stop" (4)' in error


def test_bids_sidecars_tell_of_filters_and_references(root):
    folder = root / "sub-01" / "ses-1" / "eeg"
    for name, old, new in [
        ("channels.tsv", "\t64.0\t", "\t30.0\t"),
        ("eeg.json", '"EEGReference": "n/a"', '"EEGReference": "Cz"'),
    ]:
        sidecar = next(folder.glob(f"*rest_{name}"))
        sidecar.write_text(sidecar.read_text("utf-8").replace(old, new), "utf-8")
    other = next(folder.glob("*count_eeg.json"))
    other.write_text(sidecar.read_text().replace('"Cz"', '"mastoids"'))
    recipe = extract(folder, 10, target="task").recipe
    assert (recipe.passband, recipe.reference) == ((0, 30), ("C3", "C4"))
