"""From probabilities to events, against a plain reading of the rules."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mne_sdejs import EventSettings, find_events


def two_classes(p):
    return pd.DataFrame({"rest": 1 - np.array(p), "spike": p})


def plain_events(stretches, size, step, chosen):
    for starts, p in stretches:
        smooth = [p[abs(starts - at) <= chosen.smoothing / 2].mean() for at in starts]
        above = np.array(smooth) > chosen.threshold
        for is_event, run in groupby(range(len(p)), above.__getitem__):
            run = list(run)
            onset = starts[run[0]] + (size - step) / 2 * (run[0] > 0)
            end = starts[run[-1]] + size - (size - step) / 2 * (run[-1] < len(p) - 1)
            if is_event and end - onset >= chosen.min_duration:
                yield onset, end - onset, p[run].mean()


@settings(max_examples=100)
@given(
    seed=st.integers(0, 999),
    step=st.sampled_from([1, 4]),
    gap=st.sampled_from([0, 0.5, 50]),
    chosen=st.builds(
        EventSettings, st.floats(0.2, 0.8), st.integers(0, 20), st.integers(0, 9)
    ),
)
def test_against_a_plain_loop(seed, step, gap, chosen):
    rng, stretches, begin = np.random.default_rng(seed), [], 3.0
    for count in rng.integers(1, 20, 3):
        stretches.append((begin + step * np.arange(count), rng.uniform(size=count)))
        begin = stretches[-1][0][-1] + 4 + gap
    starts, p = np.hstack(stretches)
    # Only a join that leaves no gap has to be named.
    breaks = [] if gap else [each[0][0] for each in stretches]
    events = find_events(
        starts, starts + 4, two_classes(p), "rest", chosen, breaks=breaks
    )
    expected = np.reshape(list(plain_events(stretches, 4, step, chosen)), (-1, 3))
    assert_allclose(events[["onset", "duration", "probability"]], expected)


def test_an_event_takes_its_most_probable_class():
    probabilities = pd.DataFrame(
        [[0.3, 0.4, 0.3], [0.1, 0.2, 0.7], [0, 1, 0], [0.6, 0.1, 0.3]],
        columns=[7, 0, 9],
    )
    events = find_events(range(4), range(1, 5), probabilities, 0)
    assert events.to_numpy().tolist() == [[0, 2, 9, 0.5], [3, 1, 7, 0.6]]


@pytest.mark.parametrize(
    ("starts", "p", "background", "message"),
    [
        ([0, 1], [0, 1], "Rest", r"'Rest', and the classes are \['rest', 'spike'\]"),
        ([1, 0], [0, 1], "rest", "in order of time"),
        ([0, np.nan], [0, 1], "rest", "known start"),
        ([0, 1], [0, np.nan], "rest", "must be known"),
        ([0, 1], [0], "rest", "2 windows, but probabilities for 1"),
    ],
)
def test_bad_input_is_named(starts, p, background, message):
    with pytest.raises(ValueError, match=message):
        find_events(starts, np.add(starts, 1), two_classes(p), background)


@pytest.mark.parametrize("name", ["threshold", "smoothing", "min_duration"])
def test_bad_settings_are_named(name):
    with pytest.raises(ValueError, match=name):
        EventSettings(**{name: -1})
