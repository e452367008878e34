"""Models that release 0.2.0 saved predict as they did then. All data is simulated.

If a test here fails, mend the package and not the files: see ``frozen/make.py``.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from frozen_inputs import RECORDINGS, UNSEEN

import mne_sdejs as sdejs

FROZEN = Path(__file__).parent / "frozen"


def assert_as_frozen(found, name):
    expected = pd.read_csv(FROZEN / f"{name}.csv", index_col=0)
    pd.testing.assert_frame_equal(
        found[expected.columns],
        expected,
        check_dtype=False,
        check_index_type=False,
        rtol=0,
        atol=1e-6,
    )


def stored(name):
    with ZipFile(FROZEN / f"{name}.model") as archive:
        return json.loads(archive.read("model.json"))


@pytest.mark.parametrize("name", RECORDINGS)
def test_an_old_model_predicts_as_it_did(name):
    model = sdejs.read_model(FROZEN / f"{name}.model")
    assert_as_frozen(model.predict_windows(RECORDINGS[name](*UNSEEN)), name)


@pytest.mark.parametrize("name", RECORDINGS)
def test_an_old_model_that_is_saved_again_predicts_as_it_did(name, tmp_path):
    sdejs.read_model(FROZEN / f"{name}.model").save(tmp_path / "again.model")
    model = sdejs.read_model(tmp_path / "again.model")
    assert_as_frozen(model.predict_windows(RECORDINGS[name](*UNSEEN)), name)


def test_an_old_detector_lists_the_events_that_it_did():
    model = sdejs.read_model(FROZEN / "detector.model")
    assert_as_frozen(model.list_events(RECORDINGS["detector"](*UNSEEN)), "events")


def test_the_files_are_of_format_1_and_use_every_view_and_step():
    headers = [stored(name) for name in RECORDINGS]
    assert {header["format"] for header in headers} == {1}
    models = [header["model"] for header in headers]
    views = [view for model in models for view in model["decoder"]["spatial"]["views"]]
    assert {view["kind"] for view in views} == {"Tangent", "Waveform", "Tones"}
    in_use = {
        field
        for model in models
        for field, value in model["recipe"].items()
        if value and value != [None, None]
    }
    assert in_use == set(models[0]["recipe"])
