import pytest

from host_tests.released.conftest import released_source  # noqa: F401
from host_tests.released.files import FIRST


@pytest.fixture
def release():
    return FIRST
