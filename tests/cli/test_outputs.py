"""No run replaces an input, or another run's result."""

import pytest
from recordings import noise, signal, write_edf

from mne_sdejs._utils import only_writer
from mne_sdejs.cli import main

ONSETS = "onset,duration,label\n0,20,a\n20,20,b\n"


@pytest.fixture
def night(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_edf(tmp_path / "night.edf", [signal(noise(0)[0], "Cz")])
    (tmp_path / "night.csv").write_text(ONSETS)
    (tmp_path / "files.csv").write_text("file,annotations\nnight.edf,night.csv\n")
    return tmp_path


@pytest.mark.parametrize("command", ["rank -o night", "extract -o night.csv"])
@pytest.mark.parametrize("inputs", ["night.edf night.csv", "--table files.csv"])
def test_an_input_is_never_replaced(night, command, inputs, capsys):
    assert main(f"{command} {inputs} --overwrite".split()) == 1
    assert "night.csv is an input" in capsys.readouterr().err
    assert (night / "night.csv").read_text() == ONSETS


def test_a_second_run_into_one_output_is_refused(night, capsys):
    before = set(night.iterdir())
    with only_writer(night / "out"):
        assert main(["rank", "night.edf", "night.csv", "-o", "out"]) == 1
    assert "Another run is writing" in capsys.readouterr().err
    assert set(night.iterdir()) == before
