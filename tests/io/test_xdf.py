"""Streams of the Lab Streaming Layer are aligned by their clocks."""

import struct

import numpy as np
import pytest
import pyxdf
from numpy.testing import assert_allclose
from recordings import RATE, extract, labelled, noise, windows

from mne_sdejs.io import open_recording

VOLTS = noise(0, 2, 20)
TIMES = 100 + np.arange(20 * RATE) / RATE


def stream(name, times, values, kind="EEG", offset=0.0):
    """The chunks of a stream whose clock is ``offset`` seconds behind."""
    is_text = kind == "Markers"
    channels = "".join(
        f"<channel><label>{label}</label><unit>millivolts</unit></channel>"
        for label in ("C3", "C4")
    )
    header = (
        f"<info><name>{name}</name><type>{kind}</type>"
        f"<channel_count>{1 if is_text else 2}</channel_count>"
        f"<nominal_srate>{0 if is_text else RATE}</nominal_srate>"
        f"<channel_format>{'string' if is_text else 'double64'}</channel_format>"
        f"<desc><channels>{channels}</channels></desc></info>"
    )
    samples = struct.pack("<BI", 4, len(times))
    for time, value in zip(times, values, strict=True):
        samples += struct.pack("<Bd", 8, time - offset)
        samples += b"\1\1" + value.encode() if is_text else (1e3 * value).tobytes()
    clock = [(4, struct.pack("<dd", at - offset, offset)) for at in (100, 105, 110)]
    return [(2, header.encode()), (3, samples), *clock]


def write(folder, *streams):
    data = b"XDF:"
    for number, chunks in enumerate(streams):
        for tag, body in chunks:
            data += struct.pack("<BIHI", 4, len(body) + 6, tag, number) + body
    (folder / "x.xdf").write_bytes(data)
    return folder / "x.xdf"


@pytest.mark.parametrize("is_restarted", [False, True])
@pytest.mark.parametrize("pause", [0.5, 60])
def test_markers_find_their_samples_across_clocks_and_pauses(
    tmp_path, pause, is_restarted
):
    times = TIMES + pause * (TIMES >= 110)
    jittered = times + np.random.default_rng(0).normal(0, 0.002, len(times))
    samples = np.arange(50, 19 * RATE, 2 * RATE)
    halves = [slice(10 * RATE), slice(10 * RATE, None)] if is_restarted else [...]
    path = write(
        tmp_path,
        stream("cues", [90, *times[samples]], "x" + "ab" * 5, "Markers", offset=70),
        *(stream("amp", jittered[part], VOLTS.T[part], offset=-3) for part in halves),
        stream("motion", TIMES, VOLTS.T, "Accelerometer"),
    )
    table = extract(path, tmax=0.5, mains=None)
    assert (table.recipe.ch_names, "".join(table.y)) == (["C3", "C4"], "ab" * 5)
    assert_allclose(windows(table)[..., 0], VOLTS.T[samples])
    assert "1 markers of 'cues' lie where there is no EEG" in str(table.account)
    assert "'motion' was not used" in str(table.account)


def test_one_of_two_streams_is_chosen_by_name(tmp_path):
    path = write(tmp_path, stream("A", TIMES, VOLTS.T), stream("B", TIMES, -VOLTS.T))
    with pytest.raises(ValueError, match=r"'A', 'B'\. Choose one with --stream"):
        extract(labelled([path]))
    table = extract(labelled([path]), stream="B", mains=None)
    assert_allclose(windows(table)[0], -VOLTS[:, : 2 * RATE])


def test_real_files_match_pyxdf(real_data):
    path = real_data / "formats" / "xdf" / "clock_resets.xdf"
    markers, eeg = pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    recording = open_recording(path)
    ((sfreq, raw),) = recording.data.items()
    assert_allclose(raw.get_data(), eeg["time_series"].T)
    found = recording.annotations.query("text != 'EDGE pause'")
    times = eeg["time_stamps"][np.rint(found["onset"] * sfreq).astype(int)]
    errors = np.abs(times[:, None] - markers["time_stamps"]).min(axis=1)
    assert len(found) > 170
    assert errors.max() < 0.02
    assert len(open_recording(path.with_name("minimal.xdf")).signals) == 3
