import pytest

from host_tests.gateway.conftest import *  # noqa: F403
from host_tests.talks.phone import SITE


@pytest.fixture(autouse=True)
def public_url(monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", SITE)
