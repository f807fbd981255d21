"""Fixtures that all tests share."""

from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and benchmark sets, which is not distributed with the source."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real data sets (../shared) are not distributed with the source")
    return folder
