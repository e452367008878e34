"""Event scores against timescoring, and detections in simulated predictions."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mne import Annotations
from numpy.testing import assert_allclose
from scipy.special import expit
from timescoring.annotations import Annotation
from timescoring.scoring import EventScoring

from mne_sdejs import (
    EventRules,
    EventSettings,
    score_detections,
    score_events,
    tune_events,
)

# Many gaps and lengths fall exactly on a tolerance.
seconds = st.sampled_from([0.5, 10, 29.5, 30, 60, 60.5, 89.5, 90, 300, 300.5, 600, 700])
spans = st.lists(st.tuples(seconds, seconds), max_size=8).map(
    lambda pairs: np.cumsum(pairs).reshape(-1, 2)
)


def annotations(rows, **options):
    rows = np.reshape(rows, (-1, 2))
    return Annotations(rows[:, 0], rows[:, 1] - rows[:, 0], "seizure", **options)


@settings(max_examples=300)
@given(
    spans, spans, st.sampled_from([(30, 60, 90, 300), (0, 0, 0, 1e5), (10, 0, 30, 60)])
)
def test_against_timescoring(truth, found, numbers):
    before, after, merge, longest = numbers
    expected = EventScoring(
        *(Annotation(list(map(tuple, each)), 10, 120_000) for each in (truth, found)),
        EventScoring.Parameters(before, after, 0, longest, merge),
    )
    rules = EventRules() if before == 30 else EventRules(*numbers)
    score = score_events(
        annotations(truth), annotations(found), duration=12_000, rules=rules
    )
    counts = score.n_events, score.n_detected, score.n_false_alarms
    assert counts == (expected.refTrue, expected.tp, expected.fp)
    assert_allclose(
        [score.sensitivity, score.precision, score.f1, score.false_alarms_per_hour],
        [expected.sensitivity, expected.precision, expected.f1, expected.fpRate / 24],
    )


@pytest.mark.parametrize(
    ("found", "latency"),
    [
        ([1007, 1010], 7),
        ([1007, 1007], 7),
        ([990, 1010], -10),
        ([0, 1010], -30),
        ([1003, 1900], 3),
        ([0, 10], np.nan),
    ],
)
def test_latency(found, latency):
    score = score_events(annotations([1000, 1900]), annotations(found))
    assert_allclose(score.latency, latency)


def test_nested_annotations_bad_spans_and_other_clocks():
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    truth = annotations([[1000, 1200], [1010, 1020]], orig_time=noon)
    truth.append(1700, 100, "BAD_movement")
    later = noon + timedelta(seconds=1000)
    score = score_events(truth, annotations([[190, 200], [700, 710]], orig_time=later))
    assert (score.n_events, score.latency, score.false_alarms_per_hour) == (1, 190, 2)


def test_a_background_is_never_taken_for_events():
    truth = Annotations([0, 500], [500, 20], ["rest", "seizure"])
    found = Annotations([0], [520], ["rest"])
    with pytest.raises(ValueError, match=r"truth holds \['rest', 'seizure'\]"):
        score_events(truth, found)
    with pytest.raises(ValueError, match="No annotation is 'Seizure'"):
        score_events(truth, found, labels="Seizure")
    assert score_events(truth, found, labels="seizure").sensitivity == 0


def predictions(noise, n_sources=6, every=200, offset=0.0):
    """Windows of 2 s, with an event of 20 s in ``every`` windows."""
    index = np.tile(np.arange(600), n_sources)
    is_event = (index + every // 2) % every < 10
    windows = pd.DataFrame(
        {
            "source": np.repeat(range(n_sources), 600),
            "start": 2.0 * index,
            "stop": 2.0 * index + 2,
            "label": np.where(is_event, "seizure", "rest"),
        }
    )
    logits = (
        4 * is_event - 2 + np.random.default_rng(0).normal(offset, noise, len(index))
    )
    return windows, pd.DataFrame({"rest": expit(-logits), "seizure": expit(logits)})


def test_perfect_predictions_give_the_true_events_in_any_order_of_rows():
    windows, probabilities = predictions(0)
    rows = np.random.default_rng(0).permutation(len(windows))
    result = score_detections(windows.iloc[rows], probabilities.iloc[rows], "rest")
    pd.testing.assert_frame_equal(result.found[list(result.truth)], result.truth)
    assert result.truth.iloc[-1].tolist() == [5, 1000, 20, "seizure"]
    assert (result.score.n_detected, result.score.duration) == (18, 7200)
    assert (result.score.latency, result.background_marked) == (0, 0)
    assert result.rules == EventRules()
    assert tune_events(windows, probabilities, "rest") == EventSettings()


@pytest.mark.parametrize("n_sources", [1, 6])
def test_tuning_copes_with_noisy_and_miscalibrated_predictions(n_sources):
    windows, probabilities = predictions(1.3, n_sources, offset=2)
    score = score_detections(windows, probabilities, "rest").score
    assert score.sensitivity == 1
    assert score.n_false_alarms <= 1
    chosen = tune_events(windows, probabilities, "rest")
    assert chosen.threshold > 0.5
    assert chosen.smoothing + chosen.min_duration > 0


def test_a_part_is_marked_without_its_own_labels():
    windows, probabilities = predictions(1.5, 2)
    found = score_detections(windows, probabilities, "rest").found
    own = windows["source"] == 0
    windows.loc[own, "label"] = np.roll(windows["label"][own], 30)
    again = score_detections(windows, probabilities, "rest").found
    pd.testing.assert_frame_equal(
        again.query("source == 0"), found.query("source == 0")
    )
    assert len(again.query("source == 1")) != len(found.query("source == 1"))


def test_close_events_are_not_merged_and_always_on_shows():
    windows, probabilities = predictions(0, every=20)
    probabilities[:] = [0.001, 0.999]
    result = score_detections(windows, probabilities, "rest")
    assert result.score.n_events == 180
    assert result.background_marked == 1


def test_the_remainder_at_a_change_of_label_is_no_break():
    windows, probabilities = predictions(0, 2)
    changes = windows["label"].ne(windows["label"].shift()).cumsum()
    windows[["start", "stop"]] += 0.5 * changes.to_numpy()[:, None]
    probabilities[:] = [0.001, 0.999]
    assert len(score_detections(windows, probabilities, "rest").found) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": np.nan}, "start of a window is not known"),
        ({"label": "rest"}, "both 'rest' and events"),
        ({"source": 0}, "none may repeat"),
    ],
)
def test_unusable_windows_are_refused(change, message):
    windows, probabilities = predictions(0)
    with pytest.raises(ValueError, match=message):
        score_detections(windows.assign(**change), probabilities, "rest")
