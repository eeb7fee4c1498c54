"""Units, staff and contacts reach a real gateway through a real Caddy and a real nginx."""

import re
import ssl
from types import SimpleNamespace

import pytest

from companion_tools.care.roster import sheet
from companion_tools.dashboard import access, app
from companion_tools.gateway import server
from companion_tools.sim.board import flash
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.store import api_tokens, operators
from host_tests.dashboard.sample_fleet import PASSWORD, QUICK_HASHER
from host_tests.firmware.scripted_gateway import WORDS
from host_tests.gateway.rig import keep_pace, until
from host_tests.operations.proxies import AUTHORITY, SHIPPED, proxy_in, substituted
from host_tests.talks.phone import Phone, name_sue, talk_both_ways

pytestmark = [pytest.mark.slow, pytest.mark.servers]

PREFIXES = pytest.mark.parametrize("prefix", ["", "/care"])


@pytest.fixture(params=["caddy", "nginx"])
def proxy(request, tmp_path):
    with proxy_in(request.param, tmp_path / "proxy") as proxy:
        yield proxy


@pytest.fixture
def start(rig, proxy, monkeypatch):
    def start(prefix="", **options):
        monkeypatch.setattr(operators, "_HASHER", QUICK_HASHER)
        monkeypatch.setenv("COMPANION_PUBLIC_URL", proxy.url + prefix)
        proxy.start(rig.start().port, **options)
        rig.change(operators.add, "Sam", QUICK_HASHER.hash(PASSWORD))

    return start


def submit(visitor, action, files=None, **fields):
    """As a browser would, from the login page or the residents'."""
    page = visitor.get(action.removesuffix("/import")).text
    fields["csrf"] = re.search(r'name="csrf" value="(\w+)"', page)[1]
    origin = {"Origin": str(visitor.base_url).rstrip("/")}
    return visitor.post(action, data=fields, files=files, headers=origin)


def log_in(visitor, prefix="", password=PASSWORD):
    return submit(visitor, f"{prefix}/login", name="Sam", password=password)


def cookies(visitor):
    return {(cookie.name, cookie.path, cookie.secure) for cookie in visitor.cookies.jar}


@PREFIXES
@pytest.mark.micropython
async def test_a_unit_has_a_turn(rig, proxy, start, prefix, tmp_path):
    start(prefix)
    files = tmp_path / "flash"
    (files / "ca").mkdir(parents=True)
    flash.install_firmware(files)
    (files / "ca/0.der").write_bytes(ssl.PEM_cert_to_DER_cert(AUTHORITY.cert_pem.bytes().decode()))
    settings = {
        "gateway": proxy.url.replace("https", "wss") + prefix,
        "token": rig.gateway.enrol(Parameters.unique_id),
    }
    unit = VirtualUnit(runtime="micropython", settings=settings, flash=files, speed=None)
    with unit, proxy.visitor() as pacer:
        # The unit's time waits for the proxy as well as for the gateway.
        keep_pace(unit, SimpleNamespace(catch_up=lambda: pacer.head("/static/ring.svg")))
        unit.wait_online()
        unit.tap()
        unit.play(WORDS)
        unit.wait_for("SPEAKING")
        unit.wait_for("LISTENING")
        assert len(unit.report()["board"]["speaker"]) == 1 and not unit.violations
    (turn,) = rig.gateway.turns()
    assert (turn["heard"], turn["said"]) == ("Tell me something.", "Here is something.")


@PREFIXES
async def test_staff_log_in_with_secure_cookies_and_send_forms_of_any_size(proxy, start, prefix):
    start(prefix)
    with proxy.visitor() as sam:
        assert log_in(sam, prefix).headers["location"] == f"{prefix}/"
        path = prefix or "/"
        assert cookies(sam) == {(access.COOKIE, path, True), (access.BROWSER, path, True)}
        added = submit(sam, f"{prefix}/residents", name="Bert", time_zone="Europe/London")
        assert "Bert" in sam.get(added.headers["location"]).text

        largest = {"file": ("list.csv", b"x" * (app.MAX_UPLOAD_BYTES - 1000))}
        answer = submit(sam, f"{prefix}/residents/import", largest)
        assert f"over the limit of {sheet.MAX_BYTES >> 20} MB" in answer.text


async def test_one_visitors_wrong_passwords_lock_out_only_that_visitor(proxy, start):
    start()
    with proxy.visitor("127.0.0.3") as forgetful, proxy.visitor("127.0.0.4") as sam:
        for attempt in range(operators.ATTEMPTS_FOR_A_NAME):
            forgetful.headers["X-Forwarded-For"] = f"192.0.2.{attempt}"
            assert log_in(forgetful, password="wrong").status_code == 401
        assert (log_in(forgetful).status_code, log_in(sam).status_code) == (429, 303)


@PREFIXES
async def test_health_is_public_and_metrics_are_not(proxy, start, prefix):
    start(prefix)
    with proxy.visitor() as anybody:
        assert anybody.head(f"{prefix}/healthz").status_code == 200
        for path in "/metrics", "/metrics/", "/metrics?x", "/%6detrics", "/metrics%0A":
            assert anybody.get(path).status_code == anybody.get(prefix + path).status_code == 404


@PREFIXES
async def test_the_api_is_where_its_description_says_and_no_log_has_its_token(
    rig, proxy, start, prefix
):
    start(prefix)
    token = rig.change(api_tokens.add, "records")
    with proxy.visitor() as system:
        [server] = system.get(f"{prefix}/api/v1/openapi.json").json()["servers"]
        address = f"{server['url'].rstrip('/')}/api/v1/units"
        assert (address, system.get(address).status_code) == (f"{prefix}/api/v1/units", 401)
        assert system.get(address, headers={"Authorization": f"Bearer {token}"}).json()["items"]
    await until(lambda: proxy.logs().count("/api/v1/units") >= 2)
    assert token not in proxy.logs()


async def test_metrics_stay_private_behind_a_proxy_with_no_rule_for_them(proxy, start):
    start(edit=lambda text: substituted(text, {r"/metrics\b": "/nothing"}))
    with proxy.visitor() as anybody:
        assert anybody.get("/metrics").status_code == 403


@PREFIXES
async def test_a_contacts_link_works_and_is_in_no_log(rig, inbox, proxy, start, prefix):
    start(prefix)
    rig.add_contact(inbox)
    await rig.say(await rig.tap(), "I have fallen.")
    link = (await until(lambda: inbox.messages))[0]["message"].split()[-1]
    with proxy.visitor() as sue:
        page = sue.post(link, data={"answer": "going"}, follow_redirects=True)
        assert page.url == link and "you are going" in page.text
        assert page.headers["referrer-policy"] == "strict-origin"
        await rig.stop()
        assert sue.get(link).status_code == sue.get("/the-end").status_code == 502
    await until(lambda: proxy.logs().count("/the-end") >= 2)  # as an error, and as a request
    assert link.rpartition("/")[2] not in proxy.logs()


@PREFIXES
async def test_a_contact_talks_to_her_and_the_link_is_in_no_log(rig, inbox, proxy, start, prefix):
    start(prefix)
    rig.add_contact(inbox)
    rig.change(name_sue)
    unit = await rig.tap()
    await rig.say(unit, "I have fallen.")
    link = (await until(lambda: inbox.messages))[0]["message"].split()[-1]
    sue = Phone(link, "", ssl.create_default_context(cadata=AUTHORITY.cert_pem.bytes().decode()))
    await talk_both_ways(await sue.talk(), unit)
    await sue.socket.close()
    await unit.expect("hang_up")
    with proxy.visitor() as visitor:
        visitor.get("/the-end")
    await until(lambda: "/the-end" in proxy.logs())
    assert link.rpartition("/")[2] not in proxy.logs()


@pytest.mark.parametrize("proxy", ["nginx"], indirect=True)
async def test_an_nginx_that_takes_the_prefix_off_and_passes_no_header_on(proxy, start):
    def bare(text):
        text = re.sub(r"proxy_set_header (Host|X-).*", "", text)
        block = "location %s {\n        proxy_pass http://127.0.0.1:8765%s;"
        return substituted(text, {block % ("/", ""): block % ("/care/", "/")})

    start("/care", edit=bare)
    with proxy.visitor() as sam:
        assert sam.get("/care/fleet/", follow_redirects=True).url.path == "/care/login"
        log_in(sam, "/care")
        assert cookies(sam) == {(access.COOKIE, "/care", True), (access.BROWSER, "/care", True)}
        assert "Ada" in sam.get("/care/").text


def test_nginx_waits_out_a_quiet_unit():
    patience = re.search(r"proxy_read_timeout (\d+)s", (SHIPPED / "nginx.conf").read_text())
    assert int(patience[1]) > 2 * server.PING_S
