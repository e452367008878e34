import numpy as np
import pandas as pd
import pytest

from mne_sdejs.design import is_continuous, plural

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (rng.integers(20, 80, 150), True),
        (np.repeat(rng.integers(20, 80, 30), 20), True),
        ([0.5, 1.5, 0.5], True),
        (pd.Series(rng.integers(20, 80, 150)).astype("category"), False),
        (rng.choice([33024, 33025, 33027], 150), False),
        (np.repeat(np.arange(101, 131), 8), False),
        (np.arange(400) % 40 + 1.0, False),
        (np.append(np.arange(26), rng.geometric(0.3, 200) % 26), False),
        (["1.5", "2.5"], False),
    ],
)
def test_ages_are_continuous_and_codes_are_classes(y, expected):
    assert is_continuous(y) is expected


def test_the_names_of_several_units():
    names = "epoch", "stretch", "family", "day", "ID"
    assert [*map(plural, names)] == ["epochs", "stretches", "families", "days", "IDs"]
