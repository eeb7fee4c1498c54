"""The dashboard behind a proxy, which here has taken any prefix off and says nothing of TLS."""

import html
import re
from pathlib import Path

import pytest

from companion_tools.dashboard import access, app
from companion_tools.gateway import contact_page
from companion_tools.gateway.calls import Calls
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.outbox import Outbox
from companion_tools.store.journal import Journal
from companion_tools.tasks import BackgroundTasks
from host_tests.dashboard.conftest import Visitor

pytestmark = pytest.mark.slow


@pytest.fixture
def behind(dashboard, store, tmp_path):
    journal, limits = Journal(store, {}, tmp_path / "spool", 1), Limits(recall_s=60)
    calls = Calls(store, journal, Outbox(store, journal, BackgroundTasks(), limits, ""), limits)

    async def no_obstacle(case):
        return ""

    def behind(public_url):
        site = app.create(store, [contact_page.router(calls, no_obstacle)], public_url=public_url)
        return Visitor(site, follow_redirects=False)

    return behind


@pytest.fixture
def sam(behind):
    sam = behind("http://example.org/care")

    def without_paths(response):
        for cookie in response.cookies.jar:
            assert cookie.path == "/care"
            sam.cookies.set(cookie.name, cookie.value)

    sam.event_hooks = {"response": [without_paths]}
    assert sam.log_in(next="/fleet").headers["location"] == "/care/fleet"
    return sam


def test_every_link_form_and_file_of_every_page_is_under_the_prefix(sam):
    waiting, kinds = ["/", "/login", "/nothing", "/conversations/c1"], set()
    while waiting:
        path = waiting.pop()
        if (kind := re.sub(r"\?.*|\w*\d+", "", path)) in kinds:
            continue
        kinds.add(kind)
        page = sam.get(path)
        assert page.status_code == (404 if path == "/nothing" else 200), path
        for attribute, address in re.findall(r' (href|src|action)="([^"#?][^"#]*)', page.text):
            assert re.match("/care/(?!care)", address), (path, address)
            if attribute != "action":
                waiting.append(html.unescape(address).removeprefix("/care"))
    assert {"/releases", "/units/", "/residents/", "/calls/", "/log", "/static/page.js"} <= kinds


def test_no_template_has_a_link_that_forgets_the_prefix():
    """Some links are shown only with data that the sample lacks."""
    for template in Path(app.__file__).with_name("templates").iterdir():
        forgetful = re.findall(r' (?:href|src|action)="(?![#?]|{{ root }}).*', template.read_text())
        assert forgetful == [], template.name


def test_redirects_stay_under_the_prefix(sam):
    assert sam.get("/fleet/?days=7").headers["location"] == "/care/fleet?days=7"
    assert sam.get("/residents/1/settings").headers["location"] == "/care/residents/1"
    assert sam.get("/fleet").headers["referrer-policy"] == "same-origin"
    for came_from, back in ("/care/fleet?days=7",) * 2, ("/careers", "/care/"):
        sam.headers["Referer"] = f"http://example.org{came_from}"
        assert sam.submit("/calls/1/close", seen=1).headers["location"] == back
    assert sam.submit("/logout").headers["location"] == "/care/login"


def test_a_cookie_from_before_the_prefix_does_not_hide_the_login(sam):
    both = f"{access.COOKIE}={sam.cookies.get(access.COOKIE, path='/')}; {access.COOKIE}=old"
    assert sam.get("/", headers={"Cookie": both}).status_code == 200


@pytest.mark.parametrize(
    ("public_url", "headers", "secure"),
    [
        ("", {"Origin": "https://care.example.org"}, True),
        ("", {"Origin": "http://care.example.org"}, False),
        ("https://Care.example.org", {"Host": "care.example.org"}, True),
        ("https://care.example.org", {"Host": "care.example.org:443"}, True),
        ("https://care.example.org:8443", {"Host": "care.example.org"}, True),
        ("https://care.example.org:8443", {"Host": "care.example.org:8443"}, True),
        ("https://care.example.org", {"Host": "care.example.org:8765"}, False),
        ("https://care.example.org", {"Host": "127.0.0.1:8765"}, False),
        ("http://care.example.org", {"Host": "care.example.org"}, False),
    ],
)
def test_a_cookie_is_secure_just_when_the_browser_uses_tls(behind, public_url, headers, secure):
    cookie = behind(public_url).get("/login", headers=headers).headers["set-cookie"]
    assert ("Secure" in cookie) == secure
