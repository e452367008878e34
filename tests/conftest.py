import os
from pathlib import Path

import matplotlib
import mne
import pytest
from hypothesis import settings

matplotlib.use("agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _quiet():
    with mne.use_log_level("WARNING"):
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings. CI may not skip the tests that use it."""
    folder = os.environ.get("MNE_SDEJS_TEST_DATA")
    if not folder:
        stop = pytest.fail if os.environ.get("MNE_SDEJS_NO_SKIP") else pytest.skip
        stop("needs real recordings: set MNE_SDEJS_TEST_DATA to their folder")
    return Path(folder)
