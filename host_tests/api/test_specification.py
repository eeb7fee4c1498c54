"""Schemathesis tests the API against its own OpenAPI description."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion_tools.api.app import LISTS
from companion_tools.store import conversations
from host_tests.api.poller import record
from host_tests.care.homes import live

pytestmark = pytest.mark.slow


@pytest.fixture
def described(any_store, client):
    with any_store.write() as db:
        live(db, "Ada", "a1")
        conversations.save_turn(db, "a1-1", "story", heard="I tripped")
        record(db, "story", "Answered", kind="words")
        record(db, "", "4", resident=None, kind="score", number=4)
    return schemathesis.openapi.from_asgi("/api/v1/openapi.json", client.app)


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
def test_every_response_is_as_described(described, client, mode):
    operations, statuses = [described[f"/api/v1/{name}"]["GET"] for name in LISTS], set()

    @given(st.one_of([one.as_strategy(generation_mode=mode) for one in operations]))
    @settings(max_examples=80, suppress_health_check=list(HealthCheck))
    def check(case):
        token = {"Authorization": client.headers["authorization"]}
        statuses.add(case.call_and_validate(headers=token).status_code)

    check()
    assert (200 if mode.value == "positive" else 422) in statuses
