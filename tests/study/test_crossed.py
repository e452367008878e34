"""A study of crossed columns, from Python and from the command. Simulated data."""

import mne
import numpy as np
import pandas as pd
import pytest

from mne_sdejs import FeatureExtractor, run_study
from mne_sdejs.cli import main

PLAN = ["C3 alpha_log_power", "arm:visit"]


@pytest.fixture(scope="module")
def epochs():
    """People differ widely in alpha. Treatment raises it at C3, at the last visit."""
    rng = np.random.default_rng(0)
    subject, visit, _ = (index.ravel() for index in np.indices((24, 2, 3)))
    sizes = np.exp(rng.standard_normal(24)[subject] + 0.5 * visit * (subject % 2))
    signals = rng.standard_normal((144, 2, 200))
    phases = rng.uniform(0, 7, (144, 1))
    signals[:, 0] += 5 * sizes[:, None] * np.sin(np.arange(200) * np.pi / 5 + phases)
    rows = {
        "subject": subject,
        "arm": np.where(subject % 2, "treated", "<placebo>"),
        "visit": np.where(visit, "last", "first"),
    }
    info = mne.create_info(["C3", "C4"], 100, "eeg")
    return mne.EpochsArray(1e-6 * signals, info, metadata=pd.DataFrame(rows))


def study_of(epochs, target, **options):
    extractor = FeatureExtractor(features="band_power")
    return run_study(
        epochs, target=target, extractor=extractor, n_features=2, n_repeats=1, **options
    )


def test_the_score_of_an_interaction_predicts_the_group_from_the_change(
    epochs, tmp_path
):
    study = study_of(epochs, "visit*arm", only=PLAN, tail=1)
    assert study.score.value > 0.9 > study_of(epochs, "arm").score.value
    assert "predict arm from each subject's change (last vs first)" in study.verdict()
    assert len(study.predictions) == 24
    assert study.planned[["term", "significant"]].to_numpy().tolist() == [
        ["visit:arm", True]
    ]
    assert study.ranking.equals(study_of(epochs, "visit*arm").ranking)
    with pytest.raises(ValueError, match="no model of single recordings"):
        _ = study.model
    with pytest.raises(ValueError, match="dim"):
        study.decoder.predict(epochs.get_data())
    study.save(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("The plan has 1 test") < page.index(
        "These results are exploratory"
    )
    assert "the effect of arm depends on visit" in page
    assert "<placebo>" not in page
    assert (tmp_path / "figures" / "interaction-1.svg").exists()
    assert not (tmp_path / "study.model").exists()
    assert pd.read_csv(tmp_path / "groups.csv")["n"].eq(12).all()


def test_other_crossings_are_scored_for_their_first_column(epochs):
    both = epochs.copy()
    both.metadata["sex"] = np.where(both.metadata["subject"] < 12, "f", "m")
    study = study_of(both, "sex*arm")
    assert "are for the main effect of sex" in study.verdict()
    assert study.model.classes.tolist() == ["f", "m"]
    with pytest.raises(ValueError, match="needs a plan"):
        study_of(epochs, "arm", tail=1)


def test_the_command_crosses_columns_and_tests_a_region(epochs, tmp_path, capsys):
    epochs.save(tmp_path / "all-epo.fif", verbose=False)
    options = "--target arm*visit --features band_power -k 2 --n-jobs 1 --tail 1"
    plan = [
        "--regions",
        "centre=C3,C4",
        "--only",
        "centre alpha_log_power",
        "arm:visit",
    ]
    output = ["-o", str(tmp_path / "out")]
    assert (
        main(["rank", str(tmp_path / "all-epo.fif"), *options.split(), *plan, *output])
        == 0
    )
    assert "(last vs first): significant (d = " in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "out-planned.csv")["channel"].tolist() == ["centre"]
    assert not (tmp_path / "out.model").exists()
