"""Filters, hum, padding and references, against plain references; and their replay."""

import json
import tracemalloc

import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recordings import (
    alternating,
    cut,
    extract,
    labelled,
    make_raw,
    noise,
    save,
    signal,
    sine,
    windows,
    write_edf,
)
from scipy.signal import butter, iirnotch, lfilter, resample_poly

from mne_sdejs import make_labeled_epochs
from mne_sdejs._utils import remove_hum
from mne_sdejs.prepare import Recipe

NAMES = ["C3", "C4", "Cz", "T3"]


def replayed(recipe, source, **options):
    parts = list(recipe.replay(source, **options))
    return [np.concatenate([part[field] for part in parts]) for field in range(3)]


def test_filtering_in_blocks_is_mnes_filter_of_the_whole():
    raw = make_raw(noise(0, 2, 2400) + 1e-3)
    table = extract(labelled([raw]), 8, l_freq=1, h_freq=30, mains=None)
    expected = raw.copy().filter(1, 30).get_data()
    assert_allclose(np.hstack(windows(table)), expected, atol=1e-12)
    assert_array_equal(raw.get_data(), noise(0, 2, 2400) + 1e-3)


@pytest.mark.parametrize("rate", [100, 173.61, 250, 512])
def test_resampling_keeps_a_wave_and_its_time(rate):
    def wave(times):
        return 1e-3 + 1e-5 * np.sin(2 * np.pi * 11.3 * times)[None]

    raw = make_raw(wave(np.arange(int(1400 * rate)) / rate), ["Cz"], rate)
    table = extract(labelled([raw]), resample=128, mains=None, features="amplitude")
    data = np.hstack(replayed(table.recipe, raw)[0])
    expected = wave(np.arange(data.shape[1]) / 128)
    # 173.61 Hz is no simple fraction of 128 Hz, so it is met to half a sample.
    assert_allclose(data[:, 9:-9], expected[:, 9:-9], atol=3e-6 if rate % 1 else 1e-8)


@pytest.mark.parametrize("hertz", [50, 49.95, 60.04, 100, 180])
@pytest.mark.parametrize("options", [{}, {"l_freq": 0.5, "h_freq": 40}])
def test_hum_reaches_no_sample(hertz, options):
    clean = noise(0, rate=512)
    hum = sine(hertz, rate=512, size=2e-4)
    tables = [
        extract(labelled([make_raw(data, rate=512)]), **options)
        for data in (clean, clean + hum)
    ]
    left = (windows(tables[1]) - windows(tables[0])).std(axis=2)
    assert left.max() < 2e-3 * hum.std()


def test_taking_out_hum_leaves_the_eeg_and_its_offset():
    data = (sine(10) + sine(0.3, size=2e-4) + 0.02)[None]
    assert_allclose(
        extract(labelled([make_raw(data, ["Cz"])])).X.ravel(), data[0], atol=2e-6
    )


def test_the_headers_choose_the_mains():
    raws = [make_raw(noise(seed)) for seed in range(2)]
    for line_freqs, mains in [
        ((50, 50), (50,)),
        ((60, 50), (50, 60)),
        ((50, None), (50, 60)),
    ]:
        for raw, hertz in zip(raws, line_freqs, strict=True):
            raw.info["line_freq"] = hertz
        assert extract(labelled(raws), features="amplitude").recipe.mains == mains


@pytest.mark.parametrize("padding", ["zeros", "last value", "high-pass", "notch"])
def test_padding_gives_no_window_and_reaches_none(padding):
    data = noise(0, 4, rate=256) + 1e-4
    real = data[:, : 33 * 256].copy()
    data[:, 33 * 256 :] = real[:, -1:] if padding == "last value" else 0
    if padding == "high-pass":
        data = lfilter(*butter(2, 0.5, "high", fs=256), data)
    elif padding == "notch":
        data = lfilter(*iirnotch(50, 60, fs=256), data)
    table = extract(labelled([make_raw(data, NAMES, 256)]), l_freq=1)
    assert table.metadata["onset"].max() == 30
    assert table.account.windows["flat or padding"].sum() == 4
    if padding in ("zeros", "last value"):
        unpadded = extract(labelled([make_raw(real, NAMES, 256)]), l_freq=1)
        assert_allclose(table.X, unpadded.X, atol=2e-5 if padding != "zeros" else 1e-12)


def test_a_quiet_state_is_no_padding():
    data = noise(0, 4)
    data[:, : 30 * 128] *= 50
    assert len(extract(labelled([make_raw(data, NAMES)]))) == 20


@pytest.mark.parametrize("marked", [True, False])
def test_a_dropout_costs_its_own_windows_alone(marked):
    data = noise(0)
    data[0, 12 * 128 : 14 * 128] = np.nan
    notes = alternating() + [(12, 2, "BAD_dropout")] * marked
    table = extract(make_raw(data, notes=notes), h_freq=40)
    assert (len(table), table.undefined) == (19, None)
    reason = "bad span or join" if marked else "not finite"
    assert table.account.windows[reason].tolist() == [0, 1]


@pytest.mark.parametrize("reference", ["average", ["Cz"], ["M1", "M2"]])
def test_a_reference_is_mnes(reference):
    raw = make_raw(noise(0, 6), [*NAMES, "M1", "M2"], notes=alternating())
    table = extract(raw, reference=reference, mains=None)
    expected = raw.copy().set_eeg_reference(
        NAMES if reference == "average" else reference
    )
    names = [name for name in NAMES if [name] != reference]
    assert_allclose(np.hstack(windows(table)), expected.get_data(names), atol=1e-18)


def test_rejection_by_amplitude_is_counted_by_class():
    data = noise(0)
    data[1, [100, 1400, 1700]] = 3e-4
    table = extract(make_raw(data, notes=alternating()), reject=2e-4)
    assert table.account.windows.to_dict("list") == {
        "class": ["a", "b"],
        "kept": [9, 8],
        "too large": [1, 2],
    }


def test_projectors_are_applied_as_in_epochs(tmp_path):
    raw = make_raw(noise(0, 4), NAMES, notes=alternating())
    raw.set_eeg_reference(projection=True)
    table = extract(save(raw, tmp_path / "x_raw.fif"), mains=None)
    assert_allclose(windows(table), make_labeled_epochs(raw, 2).get_data(), atol=1e-12)


@pytest.fixture(scope="module")
def trained():
    with mne.use_log_level("warning"):
        raw = make_raw(noise(0, 4, 1200), NAMES)
        options = {"l_freq": 1, "h_freq": 30, "reference": "average"}
        return raw, extract(labelled([raw]), **options)


def test_replay_gives_the_training_samples_also_when_narrowed(trained):
    raw, table = trained
    stored = Recipe.from_dict(json.loads(json.dumps(table.recipe.to_dict())))
    assert stored == table.recipe
    data, starts, rows, *_ = replayed(stored, raw)
    assert_array_equal(data, windows(table))
    assert_array_equal([starts, rows], [table.metadata["onset"], range(600)])
    data, starts, *_ = replayed(stored.narrow(["T3", "C4"]), raw, overlap=1.5)
    assert_allclose(starts[:3], [0, 0.5, 1])
    assert_allclose(data[::4], windows(table)[:, [3, 1]], atol=1e-18)


def test_replay_takes_another_format_rate_order_and_spelling(trained, tmp_path):
    raw, table = trained
    faster = resample_poly(raw.get_data(tmax=60), 2, 1, axis=1, window=("kaiser", 9))
    labels = ["EEG C3-REF", "c4.", "EEG CZ", "T7"]
    signals = [
        signal(row, label, 256) for row, label in zip(faster, labels, strict=True)
    ]
    data = replayed(table.recipe, write_edf(tmp_path / "x.edf", signals[::-1]))[0]
    assert_allclose(data[1:-1], windows(table)[1:29], atol=2e-8)
    with pytest.raises(ValueError, match="missing channels: C3"):
        replayed(
            table.recipe.narrow(["T3"]), write_edf(tmp_path / "y.edf", signals[1:])
        )


def test_replay_does_the_filtering_that_the_training_data_came_with():
    raw = make_raw(noise(0), notes=alternating())
    epochs = make_labeled_epochs(raw.copy().filter(1, 30), 2)
    table = extract(epochs, mains=None)
    assert_allclose(replayed(table.recipe, raw)[0], windows(table), atol=1e-12)


def test_replay_at_markers():
    marks = [(at, 0, "ab"[at % 2]) for at in range(1, 30)] + [(31, 0, "other")]
    raw = make_raw(noise(0), notes=marks)
    table = extract(raw, tmin=-0.25, tmax=0.5, labels={"a": "x", "b": "y"})
    data, starts, *_ = replayed(table.recipe, raw)
    assert_array_equal(data, windows(table))
    assert_allclose(starts, np.arange(1, 30) - 0.25)


def test_replay_takes_no_more_memory_for_a_longer_file(trained, tmp_path):
    peaks = []
    for seconds in 3500, 9000:
        signals = [
            signal(row, n) for row, n in zip(noise(0, 4, seconds), NAMES, strict=True)
        ]
        signals.append(signal(noise(1, 1, seconds, 256)[0], "ECG", 256))
        path = write_edf(tmp_path / "x.edf", signals)
        parts = trained[1].recipe.replay(path)
        n_windows = len(next(parts).data)
        tracemalloc.start()
        assert n_windows + sum(len(part.data) for part in parts) == seconds // 2
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_overlapping_windows_are_cut_from_the_recording():
    table = extract(labelled([make_raw(noise(0))]), overlap=1.5, mains=None)
    assert_array_equal(windows(table), cut(noise(0), range(0, 4865, 64), 256))


def test_hum_at_half_the_sampling_rate_is_removed():
    clean = np.random.default_rng(0).normal(size=(3, 200))
    hummed = clean + 50 * np.cos(np.pi * np.arange(200) + 0.4)
    for signals in clean, hummed:
        remove_hum(signals, 100.0, (50.0, 60.0))
    np.testing.assert_allclose(hummed, clean, atol=1e-6)
    assert clean.std() > 0.9
