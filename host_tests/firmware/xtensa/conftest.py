import pytest

from host_tests.released.source import FIRST, released_source  # noqa: F401


@pytest.fixture
def release():
    return FIRST
