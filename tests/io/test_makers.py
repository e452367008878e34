"""Simulated files of Nicolet, Neuroelectrics and ANT, and kinds that we do not read."""

import ctypes
from pathlib import Path

import antio
import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose
from recordings import RATE, extract, labelled, noise, windows

COUNTS = np.rint(1e7 * noise(0)).astype(int)


def test_nicolet(tmp_path):
    COUNTS.T.astype("<i2").tofile(tmp_path / "x.data")
    (tmp_path / "x.head").write_text(
        f"start_ts=2020-01-01 10:00:00.000\nnum_samples={COUNTS.shape[1]}\n"
        f"sample_freq={RATE}\nconversion_factor=0.1\nnum_channels=2\nelec_names=[C3,C4]\n"
    )
    table = extract(labelled([tmp_path / "x.data"]), mains=None)
    assert_allclose(windows(table)[3], 1e-7 * COUNTS[:, 768:1024])


def test_nedf(tmp_path):
    header = (
        "<nedf><NEDFversion>1.4</NEDFversion>"
        "<NumberOfChannelsOfAccelerometer>3</NumberOfChannelsOfAccelerometer>"
        "<EEGSettings><TotalNumberOfChannels>2</TotalNumberOfChannels>"
        f"<EEGSamplingRate>{RATE}</EEGSamplingRate>"
        f"<NumberOfRecordsOfEEG>{COUNTS.shape[1]}</NumberOfRecordsOfEEG>"
        "<EEGMontage><Channel1>C3</Channel1><Channel2>C4</Channel2></EEGMontage>"
        "</EEGSettings></nedf>"
    )
    eeg = COUNTS.T[..., None] >> np.array([16, 8, 0]) & 255
    # A block has 6 bytes of motion, and 5 samples that end in 4 bytes of trigger.
    samples = np.pad(eeg.reshape(-1, 6), [(0, 0), (0, 4)])
    blocks = np.pad(samples.reshape(-1, 50), [(0, 0), (6, 0)]).astype(np.uint8)
    (tmp_path / "x.nedf").write_bytes(header.encode().ljust(10240, b"\0") + blocks.data)
    table = extract(labelled([tmp_path / "x.nedf"]), mains=None)
    assert_allclose(windows(table)[3], COUNTS[:, 768:1024] * 0.4 / (2**23 - 1))


def write_ant(path, microvolts):
    """Write with ANT's own library, which comes with its reader."""
    (library,) = Path(antio.__file__).parent.glob("libeep/*Eep.*")
    eep = ctypes.CDLL(str(library))
    channels = eep.libeep_create_channel_info()
    for name in b"C3", b"C4":
        eep.libeep_add_channel(channels, name, b"Cz", b"uV")
    file = eep.libeep_write_cnt(bytes(path), RATE, channels, 0)
    facts = eep.libeep_create_recinfo()
    eep.libeep_set_date_of_birth(facts, 2000, 1, 1)  # the reader crashes without one
    eep.libeep_add_recording_info(file, facts)
    samples = np.ascontiguousarray(microvolts.T, np.float32)
    eep.libeep_add_samples(file, samples.ctypes, len(samples))
    eep.libeep_close(file)
    return path


@pytest.mark.parametrize("opened", [Path, mne.io.read_raw_ant])
def test_no_window_crosses_a_stop_of_an_ant_recording(tmp_path, opened):
    path = write_ant(tmp_path / "x.cnt", COUNTS / 8)
    segments = f"NumberSegments=3\n45500 0.5 {20 * RATE}\n45500 0.6 {15 * RATE}\n"
    path.with_suffix(".seg").write_text(segments)
    table = extract(labelled([opened(path)]), mains=None)
    assert table.metadata["onset"].tolist() == [0, 2, *range(5, 39, 2)]
    assert_allclose(8e6 * windows(table)[2], COUNTS[:, 5 * RATE : 7 * RATE], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("x.trc", r"do not read this kind of \.trc file.* We read EDF, .*XDF"),
        ("x.dat", r"do not read this kind of \.dat file"),
        ("x.eeg", r"not the kind of \.eeg file that we read \(Nihon Kohden\)"),
    ],
)
def test_a_kind_that_we_do_not_read_says_what_we_do_read(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"Another maker".ljust(900, b"\0") + COUNTS.tobytes())
    with pytest.raises(ValueError, match=message):
        extract(labelled([tmp_path / name]))


def test_another_kind_of_fif_file_is_named(tmp_path):
    mne.make_ad_hoc_cov(mne.create_info(2, RATE, "eeg")).save(tmp_path / "x-cov.fif")
    with pytest.raises(ValueError, match="'cov', and we read Raw, Epochs and Evoked"):
        extract(labelled([tmp_path / "x-cov.fif"]))
