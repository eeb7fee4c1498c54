import pytest

from host_tests.fake_openai import FakeOpenAI


@pytest.fixture
def provider(monkeypatch):
    with FakeOpenAI() as provider:
        provider.export(monkeypatch)
        yield provider
