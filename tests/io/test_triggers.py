"""A trigger channel gives the trials that the experiment sent."""

import mne
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from recordings import RATE, extract, make_raw, noise, signal, write_edf

from mne_sdejs.io import open_recording, read_markers

ONSETS = RATE * np.arange(1, 39)
CODES = np.random.default_rng(0).choice([1, 2, 3], len(ONSETS))


def pulses(width=10, codes=CODES, delay=0):
    line = np.zeros(40 * RATE, int)
    for onset, code in zip(ONSETS + delay, np.broadcast_to(codes, 38), strict=True):
        line[onset : onset + width] = code
    return line


def with_line(line, name="STI 014"):
    data = np.vstack([noise(0), line])
    return make_raw(data, ["C3", "C4", name], kinds=["eeg", "eeg", "stim"])


def events(source):
    markers = read_markers(open_recording(source))
    return np.rint(markers["onset"] * RATE).tolist(), list(map(int, markers["text"]))


def one_pin_late(line):
    return line & 1 | np.roll(line, 1) & 2


def at_random(share, seed=1):
    return np.random.default_rng(seed).random(40 * RATE) < share


@pytest.mark.parametrize("width", [1, 2, 10, RATE - 1])
def test_clean_pulses_are_those_of_mne(width):
    raw = with_line(pulses(width))
    expected = mne.find_events(raw, shortest_event=1)
    assert events(raw) == (expected[:, 0].tolist(), expected[:, 2].tolist())


@pytest.mark.parametrize(
    "line",
    [
        pytest.param(one_pin_late(pulses()), id="pins a sample apart"),
        pytest.param(one_pin_late(pulses(2)), id="the same in short pulses"),
        pytest.param(pulses() + 0xFF00, id="idle bits"),
        pytest.param(one_pin_late(pulses()) + 0xFF00, id="both"),
        pytest.param(255 - pulses(), id="pins that are active when low"),
        pytest.param(pulses() + 128 * at_random(0.5), id="a floating pin"),
        pytest.param(pulses() + 64 * (np.arange(40 * RATE) % 97 == 50), id="glitches"),
        pytest.param(pulses() + 5e3 * noise(2)[0], id="noise"),
    ],
)
def test_untidy_lines_give_the_true_trials(line):
    samples, codes = events(with_line(line))
    assert codes == CODES.tolist()
    assert np.abs(samples - ONSETS).max() <= 1


@pytest.mark.parametrize(("delay", "width"), [(-20, 40), (-20, 25), (5, 40), (3, 4)])
@pytest.mark.parametrize("share", [0.2, 1])
def test_a_key_that_is_held_during_a_code_is_an_event_of_its_own(delay, width, share):
    is_pressed = np.random.default_rng(0).random(38) < share
    line = pulses() + pulses(width, 256 * is_pressed, delay)
    samples, codes = np.array(events(with_line(line)))
    assert_array_equal(codes[codes != 256], CODES)
    assert_array_equal(samples[codes != 256], ONSETS)
    assert_array_equal(samples[codes == 256], ONSETS[is_pressed] + delay)


@pytest.mark.parametrize("cycle", [[1, 3], [1, 2, 3], [5, 6]])
def test_codes_that_last_until_the_next_stay_whole(cycle):
    codes = np.resize(cycle, 38)
    assert events(with_line(pulses(RATE, codes))) == (ONSETS.tolist(), codes.tolist())


def test_a_code_straight_after_another_stays_whole():
    line = pulses(10, 1) + pulses(10, 3, delay=10)
    assert events(with_line(line))[1] == [1, 3] * 38


@pytest.mark.parametrize("baseline", [0, 1000])
@pytest.mark.parametrize("label", ["Trigger", "TRG"])
def test_pulses_on_a_noisy_input_of_an_edf_file(tmp_path, label, baseline):
    line = 1e-6 * (baseline + 500 * pulses(codes=CODES % 2 + 1)) + noise(1)[0]
    limits = {"physical_range": (-32768, 32767)}
    signals = [signal(noise(0)[0], "Cz"), signal(line, label, **limits)]
    expected = ONSETS.tolist(), (500 * (CODES % 2 + 1)).tolist()
    assert events(write_edf(tmp_path / "x.edf", signals)) == expected


def test_noise_alone_is_named_and_gives_no_trial(tmp_path):
    signals = [signal(noise(0)[0], "Cz"), signal(1e-3 + noise(1)[0], "Trigger")]
    notes = [(at, 0, "ab"[at % 2]) for at in range(1, 39)]
    table = extract(write_edf(tmp_path / "x.edf", signals, notes), tmax=0.5)
    assert "".join(table.y) == "ba" * 19
    assert "On Trigger: noise, and no pulses" in str(table.account)


@pytest.mark.parametrize("offset", [0, 0xFF00])
def test_codes_are_chosen_with_or_without_their_idle_bits(offset):
    raw, labels = with_line(pulses() + 0xFF00, "Status"), [str(offset + 1)]
    table = extract(raw, tmax=0.5, labels=labels)
    assert table.y.tolist() == labels * np.sum(CODES == 1)
    assert sum(len(part.data) for part in table.recipe.replay(raw)) == len(table)
