"""`companion talk --gateway`, with a real gateway behind TLS and a path prefix."""

import socket

import pytest
from fastapi.routing import APIWebSocketRoute
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from companion.turn.fsm import NO_SPEECH_MS
from companion_tools.errors import UserError
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.rehearsal import rehearsal
from companion_tools.sim.rehearsal.relay import Relay
from companion_tools.speech.stages import Stages
from companion_tools.store import contacts, units
from companion_tools.store.columns import utc_now
from host_tests.cli.command import invoke
from host_tests.device.certificates import Authority
from host_tests.gateway.rig import Asr, Llm, Scorer, Tts
from host_tests.sim.rehearsal.browser import button, visit
from host_tests.sim.rehearsal.conftest import talking

pytestmark = pytest.mark.slow


@pytest.fixture
def gateway(tmp_path):
    authority = Authority()
    stages = Stages(Asr("Hello."), Llm("Hello."), Tts(None), scorer=Scorer("Hello Robin"))
    with LocalGateway(stages, None, "Edith", **authority.issue(tmp_path, "localhost")) as gateway:
        routes = gateway.gateway.app.router.routes
        routes[:] = [APIWebSocketRoute("/care/unit", gateway.gateway.fleet.serve)]
        gateway.site = f"https://localhost:{gateway.port}/care"
        gateway.ca, gateway.file = tmp_path / "ca.pem", tmp_path / "token"
        gateway.ca.write_bytes(authority.pem)
        gateway.token = gateway.enrol("rehearsal")
        gateway.file.write_text(f"rehearsal {gateway.token}\r\n")
        yield gateway


def talk(*options):
    invoke("talk", "--port=0", "--no-browser", *options)


@pytest.mark.browser
def test_help_from_a_joined_page_reaches_the_residents_real_contact(
    chromium, gateway, inbox, tmp_path
):
    with gateway.store.write() as db:
        contacts.add(db, gateway.resident_id, "Sue", inbox.url("sue")).tested_at = utc_now()
    no_models = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    options = "--gateway", f"{gateway.site}/", "--ca", gateway.ca, "--token-file", gateway.file
    with talking(no_models, *options) as url, visit(chromium, url, []) as page:
        page.goto(url)
        expect(page.get_by_role("note")).to_contain_text("help here reaches real contacts")
        expect(button(page, "Start a check-in")).to_be_hidden()
        button(page, "Help").click()
        expect(page.locator("#turns")).to_contain_text("I have told Sue that you need help.")
        site = url.partition("?")[0]
        assert page.request.get(site).status == page.request.get(f"{site}?key=1").status == 403
        with pytest.raises(InvalidStatus):
            connect(f"ws{site[4:]}hardware", origin=site[:-1], proxy=None)
        link = page.request.get(f"{site}dashboard", max_redirects=0).headers
        assert (link["location"], link.get("set-cookie")) == (f"{gateway.site}/", None)

        with gateway.store.write() as db:
            units.revoke(db, "rehearsal")
        expect(page.get_by_role("alert")).to_contain_text("refused the token of unit rehearsal")
    assert inbox.titles() == [("sue", "Edith needs help")]


def test_typing_holds_the_wait_for_speech_for_a_limited_time(gateway, monkeypatch):
    monkeypatch.setattr("companion_tools.sim.rehearsal.unit._HOLD_MS", 20_000)
    relay = Relay(gateway.site, gateway.ca)
    relay.use("rehearsal", gateway.token)
    with rehearsal.joined(None, "cores3", relay) as opened:
        unit = opened.unit
        unit.typing, unit._speed = True, 4
        unit.tap()
        unit.wait_until(lambda: unit.held)
        began = unit.now
        unit.wait_until(lambda: unit.state == "IDLE", 60_000)
        assert unit.now - began == pytest.approx(20_000 + NO_SPEECH_MS, abs=1000)
        assert unit.report()["transitions"][-1]["reason"] == "no_speech"
        assert gateway.token not in (unit.flash / "settings.json").read_text()


def test_a_gateway_that_cannot_be_joined_is_explained(gateway):
    def cause(site, ca=gateway.ca):
        with pytest.raises(UserError) as refusal:
            Relay(site, ca).dial()
        return str(refusal.value)

    assert "--ca FILE" in cause(gateway.site, None)
    assert "mismatch" in cause(gateway.site.replace("localhost", "127.0.0.1"))
    assert "HTTP 403 at wss://localhost" in cause(gateway.site.removesuffix("/care"))
    assert "http:// or https://" in cause(gateway.site.replace("https", "http"))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "nothing answers" in cause(f"localhost:{unused.getsockname()[1]}")

    gateway.file.write_text("rehearsal stale")
    with pytest.raises(UserError, match=r"refused the token.*companion unit enrol rehearsal"):
        talk("--gateway", gateway.site, "--ca", gateway.ca, "--token-file", gateway.file)


def test_a_real_units_token_and_other_mistakes_are_refused_before_anything_is_sent(tmp_path):
    (real := tmp_path / "real").write_text("48ca43000001 secret")
    for options, cause in [
        (["https://localhost:1", "--token-file", real], "would cut a real unit off"),
        (["https://localhost:1"], "companion unit enrol rehearsal --save-token"),
        (["https://localhost:1", "--name=Ada"], "stored resident"),
        (["https://localhost:1", "--ca", real], "holds no certificate"),
        (["http://gateway.test"], "unencrypted"),
        (["ftp://localhost"], "an address like"),
    ]:
        with pytest.raises(UserError, match=cause):
            talk("--gateway", *options)
