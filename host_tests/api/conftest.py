import pytest

from host_tests.api.poller import client_of
from host_tests.databases import *  # noqa: F403


@pytest.fixture
def client(any_store):
    with client_of(any_store) as client:
        yield client
