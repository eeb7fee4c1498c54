"""What an operator's monitors see: /healthz, /metrics and the heartbeat."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from companion_tools.errors import UserError
from companion_tools.gateway.monitoring import Monitoring
from host_tests.gateway.rig import until

pytestmark = pytest.mark.slow

OFTEN = {"checks": True, "heartbeat_s": 0.02, "recheck_s": 0.01, "recheck_failing_s": 0.02}


class Switch(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.calls.append(self.path)
        self.server.answering.wait()
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def switch(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Switch) as server:
        server.calls, server.status, server.answering = [], 200, threading.Event()
        server.handle_error = lambda *_: None  # the gateway hangs up on a late answer
        server.answering.set()
        url = f"http://127.0.0.1:{server.server_port}/ping/s3cret?k=s3cret"
        monkeypatch.setenv("COMPANION_HEARTBEAT_URL", f" {url}\r\n")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture
def logged(capsys, caplog):
    """Waits for a new line of the log with these fields. No line may hold the secret."""

    def has(fields):
        text = capsys.readouterr().err
        assert "s3cret" not in text + caplog.text
        return any(fields.items() <= json.loads(line).items() for line in text.splitlines())

    return lambda **fields: until(lambda: has(fields))


def ask(rig, path, method="GET", **headers):
    url = f"http://127.0.0.1:{rig.gateway.port}{path}"
    return httpx.request(method, url, headers=headers, trust_env=False, timeout=60)


async def test_the_heartbeat_stops_while_a_stage_fails_and_then_goes_on(rig, switch, logged):
    rig.llm.failing = True
    rig.start(**OFTEN)
    await logged(event="heartbeat_withheld", failing=["llm"])
    switch.calls.clear()
    for _ in range(2):
        await logged(event="heartbeat_withheld")
    assert not switch.calls
    rig.llm.failing = False
    await until(lambda: len(switch.calls) >= 2)
    assert set(switch.calls) == {"/ping/s3cret?k=s3cret"}


@pytest.mark.postgres
@pytest.mark.servers
@pytest.mark.parametrize(("trouble", "cure"), [("freeze", "thaw"), ("stop", "start")])
async def test_a_database_outage_shows_though_nothing_is_being_written(
    own_postgres, rig, switch, logged, trouble, cure
):
    rig.database_url = own_postgres.url
    rig.start(**OFTEN, lookup_s=1)
    await until(lambda: switch.calls)
    getattr(own_postgres, trouble)()
    try:
        for _ in range(2):  # the first may be from before
            await logged(event="heartbeat_withheld", failing=["database"])
        switch.calls.clear()
        health = ask(rig, "/healthz")
        assert (health.status_code, health.json()) == (200, {"database": "failing"})
        assert not switch.calls
    finally:
        getattr(own_postgres, cure)()
    await until(lambda: switch.calls and ask(rig, "/healthz").json() == {"database": "ok"})


async def test_a_monitor_that_hangs_holds_up_no_turn_and_no_stop(rig, switch):
    switch.answering.clear()
    rig.start(**OFTEN, heartbeat_answer_s=3600)
    await until(lambda: switch.calls)
    assert (await rig.say(await rig.tap(), "Hello.")).said == "Here is something."
    assert ask(rig, "/healthz").json() == {"database": "ok"}
    await rig.stop()


async def test_a_monitors_faults_are_logged_without_its_address(rig, switch, logged):
    switch.status = 404
    rig.start(**OFTEN, heartbeat_answer_s=1)
    await logged(event="heartbeat_failed", cause="HTTP 404")
    switch.answering.clear()
    await logged(event="heartbeat_failed", cause="no answer came in time")


async def test_a_monitor_that_cannot_be_reached_is_no_fault_of_the_gateway(
    rig, logged, monkeypatch
):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"https://127.0.0.1:{deaf.getsockname()[1]}/s3cret"
        monkeypatch.setenv("COMPANION_HEARTBEAT_URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        rig.start(**OFTEN)
        await logged(cause="it cannot be reached; check its name, its port and its certificate")
        assert ask(rig, "/healthz").json() == {"database": "ok"}
        await rig.stop()


async def test_a_demos_gateway_does_not_beat_for_the_real_one(rig, switch):
    rig.start(heartbeat_s=0.001)
    await rig.say(await rig.tap(), "Hello.")
    assert not switch.calls


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COMPANION_HEARTBEAT_URL", "monitor.example.org/s3cret"),
        ("COMPANION_HEARTBEAT_URL", "ftp://monitor.example.org/s3cret"),
        ("COMPANION_HEARTBEAT_URL", "https:///s3cret"),
        ("COMPANION_HEARTBEAT_URL", "https://monitor.example.org:s3cret"),
        ("COMPANION_HEARTBEAT_URL", "https://monitor.example.org:99999/s3cret"),
        ("COMPANION_HEARTBEAT_URL", "https://[s3cret"),
        ("COMPANION_HEARTBEAT_URL", "https://monitor.example.org/s3cret # ours"),
        ("COMPANION_METRICS_TOKEN", '"s3cret"'),
        ("COMPANION_METRICS_TOKEN", "s3cret\u200b"),
        ("COMPANION_METRICS_TOKEN", "s3cret" * 400),
    ],
    ids=lambda text: ascii(text[:45]),
)
def test_a_bad_setting_is_named_and_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=f"^{name} must be") as refusal:
        Monitoring.from_environment()
    assert "s3cret" not in str(refusal.value)


async def metrics_status(rig, caller, headers):
    transport = httpx.ASGITransport(rig.gateway.gateway.app, client=(caller, 50000))
    async with httpx.AsyncClient(transport=transport) as client:
        answer = await client.get("http://127.0.0.1:8765/metrics", headers=headers)
    assert ("companion_units_connected" in answer.text) == answer.is_success
    return answer.status_code


async def test_without_a_token_metrics_are_only_for_this_machine(rig):
    rig.start()
    for caller in "127.0.0.1", "::1", "::ffff:127.0.0.1":
        for host in "127.0.0.1:8765", "localhost:8765", "[::1]:8765":
            assert await metrics_status(rig, caller, {"host": host}) == 200
    for caller in "192.0.2.7", "2001:db8::7", "::ffff:192.0.2.7":
        assert await metrics_status(rig, caller, {}) == 403


async def test_without_a_token_metrics_are_not_given_to_a_proxy_on_this_machine(rig):
    rig.start()
    for name, value in [
        ("x-forwarded-for", "192.0.2.7"),
        ("x-forwarded-for", "127.0.0.1"),
        ("x-forwarded-proto", "https"),
        ("forwarded", "for=192.0.2.7"),
        ("x-real-ip", "192.0.2.7"),
        ("via", "1.1 Caddy"),
        ("host", "care.example.org"),
    ]:
        assert ask(rig, "/metrics", **{name: value}).status_code == 403, name


async def test_with_a_token_metrics_can_be_read_from_anywhere(rig, monkeypatch):
    monkeypatch.setenv("COMPANION_METRICS_TOKEN", "s3cret")
    rig.start()
    headers = {"authorization": "Bearer s3cret", "x-forwarded-for": "192.0.2.8"}
    assert await metrics_status(rig, "192.0.2.7", headers) == 200


async def test_with_a_token_metrics_need_it_and_health_does_not(rig, monkeypatch):
    monkeypatch.setenv("COMPANION_METRICS_TOKEN", "s3cret\n")
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://example.org/care")
    rig.start()
    for path in "/metrics", "/care/metrics":
        assert ask(rig, path).headers["www-authenticate"] == "Bearer"
        for wrong in b"Bearer", b"Bearer s3cre", b"Bearer s3cret\xe9", b"Basic s3cret", b"s3cret":
            assert ask(rig, path, authorization=wrong).status_code == 401
        for right in "Bearer s3cret", "bearer  s3cret":
            assert "companion_units_connected" in ask(rig, path, authorization=right).text
    assert ask(rig, "/healthz", "HEAD").status_code == 200


async def test_a_prefix_gives_all_but_open_metrics_a_second_address(rig, monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://example.org/our/caf%C3%A9/")
    rig.start()
    root = "/our/caf%C3%A9"
    for path in "/healthz", "/login", "/static/page.css":
        assert ask(rig, path).status_code == ask(rig, root + path).status_code == 200
    for path in "/", root, f"{root}/":
        assert ask(rig, path).headers["location"] == f"{root}/login?next=%2F"
    assert ask(rig, "/metrics").status_code == 200
    assert ask(rig, f"{root}/metrics").status_code == ask(rig, f"{root}login").status_code == 404
