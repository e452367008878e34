"""Exported tables read back as they were. All data here is simulated."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mne_sdejs import FeatureExtractor, FeatureTable
from mne_sdejs.cohort import as_table
from mne_sdejs.datasets import simulate_epochs
from mne_sdejs.table import write_frame

NAMES = ["C3 8-13 Hz power", "=cmd()", '额, "x"']


@pytest.fixture
def table():
    X = np.random.default_rng(0).normal(size=(12, 3)) * [1e-12, 1, 1e20]
    undefined = np.zeros(X.shape, bool)
    undefined[0, 1] = True
    metadata = pd.DataFrame(
        {
            "label": ["rest", "+go"] * 6,
            "subject": ["01", "01", "1", "1"] + ["02"] * 8,
            "age": [-30.5] * 4 + [41] * 8,
            "value": range(12),
            "mixed": [1, "NA", None, "a\nb"] * 3,
            "seen": [True, False] * 6,
        }
    )
    return FeatureTable(X, metadata, None, undefined, names=NAMES)


def test_by_epoch_leaves_undefined_values_empty(table):
    frame = table.to_data_frame()
    own = ["epoch", "label", "subject", "age", "metadata_value", "mixed", "seen"]
    assert list(frame) == own + NAMES
    assert_array_equal(frame[NAMES], np.where(table.undefined, np.nan, table.X))
    assert np.isfinite(table.X).all()
    assert "value" in table.metadata


def test_by_subject_gives_medians_and_the_columns_that_hold(table):
    frame = table.to_data_frame("subject")
    assert frame[["label", "subject", "age", "n_epochs"]].to_numpy().tolist() == [
        ["rest", "01", -30.5, 2],
        ["+go", "01", -30.5, 2],
        ["rest", "02", 41, 4],
        ["+go", "02", 41, 4],
    ]
    assert not {"metadata_value", "mixed"} & set(frame)
    assert frame[NAMES[1]][0] == table.X[2, 1]
    assert_array_equal(frame[NAMES].iloc[3], np.median(table.X[5::2], axis=0))
    assert len(as_table(table, target="age").to_data_frame("subject")) == 2


@pytest.mark.parametrize(
    ("by", "keys"), [("epoch", ["epoch"]), ("subject", ["subject", "label"])]
)
def test_the_long_form_pivots_to_the_wide(table, by, keys):
    wide = table.to_data_frame(by).set_index(keys)
    long = table.to_data_frame(by, "long")
    pivoted = long.pivot(index=keys, columns="feature", values="value")
    assert_array_equal(pivoted.loc[wide.index, NAMES], wide[NAMES])


@pytest.mark.parametrize("form", ["wide", "long"])
def test_parquet_is_exact(table, tmp_path, form):
    path, beside = table.save(tmp_path / "t.parquet", form=form)
    frame, expected = pd.read_parquet(path), table.to_data_frame(form=form)
    assert frame.pop("mixed").dropna().unique().tolist() == ["1", "NA", "a\nb"]
    for name in frame:
        assert_array_equal(frame[name].to_numpy(), expected[name].to_numpy())
    described = pd.read_parquet(beside).set_index("name")
    assert set(described.index) == {*expected, *NAMES}
    assert described["type"][["subject", "age", "seen"]].tolist() == [
        "text",
        "number",
        "logical",
    ]


def test_csv_keeps_digits_and_disarms_formulas(table, tmp_path):
    path, beside = table.save(tmp_path / "t.csv")
    described = pd.read_csv(beside)
    words = dict.fromkeys(described.query("type == 'text'")["name"], str)
    frame = pd.read_csv(path, dtype=words)
    assert list(frame) == list(described["name"])
    assert list(frame)[-3:] == [NAMES[0], "'=cmd()", NAMES[2]]
    assert frame.iloc[1, :4].tolist() == [1, "'+go", "01", -30.5]
    assert_allclose(frame.iloc[:, -3:], table.to_data_frame()[NAMES], rtol=1e-15)
    table.save(path, form="long", overwrite=True)
    assert pd.read_csv(path)["feature"][1] == "'=cmd()"


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_reads_the_same_numbers_and_names(table, tmp_path):
    table.save(tmp_path / "t.csv")
    script = """t <- read.csv("t.csv", check.names = FALSE, fileEncoding = "UTF-8-BOM")
    writeLines(c(names(t), sprintf("%.17g", t[["C3 8-13 Hz power"]])))"""
    run = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True)
    lines = run.stdout.decode().splitlines()
    assert lines[:10] == list(pd.read_csv(tmp_path / "t.csv"))
    assert_allclose(np.array(lines[10:], float), table.X[:, 0], rtol=1e-15)


def test_extracted_features_are_described(tmp_path):
    epochs = simulate_epochs(6, 2, duration=1)
    table = as_table(epochs, extractor=FeatureExtractor(features=["amplitude"]))
    described = pd.read_csv(table.save(tmp_path / "t.csv")[1]).query(
        "role == 'feature'"
    )
    for name in "name", "channel", "fmax":
        assert_array_equal(described[name], table.columns[name])


def test_a_table_too_wide_for_a_spreadsheet_is_offered_the_long_form(tmp_path):
    wide = FeatureTable(np.zeros((2, 16_383)), pd.DataFrame({"label": ["a", "b"]}))
    with pytest.warns(RuntimeWarning, match="16,385 columns.*long form"):
        wide.save(tmp_path / "wide.csv")
    assert len(pd.read_csv(wide.save(tmp_path / "long.csv", form="long")[0])) == 32_766
    with pytest.raises(ValueError, match="No subjects are named"):
        wide.to_data_frame("subject")


def test_older_files_outlive_a_refusal_or_a_failure(table, tmp_path, monkeypatch):
    paths = table.save(tmp_path / "t.csv")
    before = [path.read_bytes() for path in paths]
    with pytest.raises(FileExistsError, match="overwrite=True"):
        table.save(paths[0], "subject")
    with pytest.raises(ValueError, match=r"must end in \.parquet or \.csv"):
        table.save(tmp_path / "t.xlsx")

    def fail_at_the_second(frame, path):
        if "columns" in path.name:
            raise OSError("The disk is full")
        write_frame(frame, path)

    monkeypatch.setattr("mne_sdejs.table._export.write_frame", fail_at_the_second)
    with pytest.raises(OSError, match="full"):
        table.save(paths[0], "subject", overwrite=True)
    assert [path.read_bytes() for path in paths] == before
    assert len(list(tmp_path.iterdir())) == 2
