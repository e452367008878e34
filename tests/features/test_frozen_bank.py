"""The default bank of release 0.2.0, on simulated data.

Saved models find their columns by name. So the bank may grow, but no column may vanish
or change its value. The files are from ``tests/model/frozen/make.py``.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from frozen_inputs import BANKS, bank_epochs

import mne_sdejs as sdejs


@pytest.mark.parametrize("bank", BANKS)
def test_each_default_feature_keeps_its_name_and_value(bank):
    path = Path(__file__).parent / "frozen" / f"{bank}.csv"
    expected = pd.read_csv(path, index_col="name")
    extractor = sdejs.FeatureExtractor(**BANKS[bank])
    values = extractor.fit_transform(bank_epochs())
    found = pd.DataFrame(values.T, extractor.get_feature_names_out())
    assert expected.index.difference(found.index).tolist() == []
    # Amplitudes are in volts, and far below any tolerance that suits the rest.
    sizes = expected.abs().max(axis=1).to_numpy()[:, None]
    atol = np.where(sizes < 1e-4, 1e-11, 1e-6)
    same = np.isclose(found.loc[expected.index], expected, rtol=1e-6, atol=atol)
    assert expected.index[~same.all(axis=1)].tolist() == []
