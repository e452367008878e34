import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from mne_sdejs import annotate, make_labeled_epochs


def recording(data, events, sfreq=100.0, meas_date=None):
    raw = mne.io.RawArray([data], mne.create_info(1, sfreq, "eeg"), first_samp=1234)
    raw.set_meas_date(meas_date)
    return raw.set_annotations(mne.Annotations(*zip(*events, strict=True)))


@pytest.mark.parametrize("meas_date", [None, 1e9])
@pytest.mark.parametrize("overlap", [0, 0.7])
def test_windows_are_pure_and_groups_share_no_sample(overlap, meas_date):
    events = [(2, 6, "a"), (5, 7, "a2"), (10, 8, "b"), (14, 1, "bad_eye")]
    events += [(25.5, 0, "EDGE boundary"), (30, 3, "other"), (47.5, 2.5, "b")]
    truth = np.full(5000, "rest")
    truth[200:1000], truth[1200:1800], truth[4750:] = "a", "b", "b"
    truth[1000:1200] = truth[1400:1500] = truth[3000:3300] = ""
    epochs = make_labeled_epochs(
        recording(np.arange(5000), events, meas_date=meas_date),
        1,
        overlap=overlap,
        labels={"a": "a", "a2": "a", "b": "b"},
        background="rest",
        block_duration=4,
    )
    samples, table = epochs.get_data()[:, 0].astype(int), epochs.metadata
    assert (truth[samples] == table[["label"]].to_numpy()).all()
    assert not ((samples[:, 0] < 2550) & (samples[:, -1] >= 2550)).any()
    assert_allclose(table["onset"], samples[:, 0] / 100)
    assert_array_equal(table["label"].map(epochs.event_id), epochs.events[:, 2])
    owned = [np.unique(samples[table["group"] == g]) for g in set(table["group"])]
    assert sum(map(len, owned)) == len(np.unique(samples))
    if not overlap:
        assert table["label"].value_counts().to_dict() == {"rest": 27, "a": 8, "b": 7}


def test_long_recording_stays_on_disk(tmp_path):
    raw = recording(np.arange(17 * 18_000), [(1, 0, "marker")], sfreq=173.61)
    raw.save(tmp_path / "raw.fif")
    raw = mne.io.read_raw(tmp_path / "raw.fif")
    epochs = make_labeled_epochs(raw, 0.1, background="rest")
    assert (len(epochs), epochs.preload, raw.preload) == (18_000, False, False)
    assert_array_equal(epochs[:9].get_data().ravel(), np.arange(9 * 17))


def test_missing_labels_are_named():
    raw = recording(np.zeros(900), [(1, 3, "a")])
    with pytest.warns(RuntimeWarning, match="typo"):
        make_labeled_epochs(raw, 1, labels=["a", "typo"])
    with pytest.raises(ValueError, match=r"No clean 5 s window for \['a'\]"):
        make_labeled_epochs(raw, 5)


@pytest.mark.parametrize("meas_date", [None, 1e9])
@pytest.mark.parametrize("by_code", [False, True])
def test_annotate_recovers_planted_events(meas_date, by_code):
    def planted(seed, spans):
        data = np.random.default_rng(seed).normal(size=10_000)
        for onset, length in spans:
            data[round(onset * 173.61) : round((onset + length) * 173.61)] *= 3
        events = [(*span, "burst") for span in spans] + [(30, 2, "BAD")]
        return recording(data, events, 173.61, meas_date)

    train = make_labeled_epochs(planted(0, [(5, 20)]), 1, background="rest")
    spread = FunctionTransformer(lambda epochs: epochs.get_data().std(axis=-1))
    model = make_pipeline(spread, DecisionTreeClassifier())
    model.fit(train, train.events[:, 2] if by_code else train.metadata["label"])
    raw = planted(1, [(10, 5), (50, 7.6)])
    raw.set_annotations(
        annotate(raw, model, 1, overlap=0.5, event_id=train.event_id, background="rest")
    )
    assert list(raw.annotations.description) == ["burst", "burst"]
    assert_allclose(raw.annotations.onset - raw.first_time, [10, 50], atol=0.6)
    assert_allclose(raw.annotations.duration, [5, 7.6], atol=0.8)


def test_touching_annotations_of_one_label_are_one_group():
    stages = [(0, 5, "N2"), (5, 5, "N2"), (10, 5, "N3"), (15, 5, "N2"), (21, 5, "N2")]
    table = make_labeled_epochs(recording(np.zeros(3000), stages), 2).metadata
    assert table["onset"].tolist() == [0, 2, 5, 7, 10, 12, 15, 17, 21, 23]
    assert table["group"].tolist() == [0, 0, 0, 0, 1, 1, 2, 2, 3, 3]
