import pytest


@pytest.fixture
def formats(shared):
    return shared / "data" / "formats"
