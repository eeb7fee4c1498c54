"""The dashboard on a real server, in a real browser."""

import re
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from companion_tools.dashboard import access
from companion_tools.store import operators
from companion_tools.store.columns import utc_now
from host_tests.chromium import launched
from host_tests.dashboard.sample_fleet import PASSWORD

PATIENCE_MS = 60_000
DESKTOP = {"width": 1280, "height": 720}


@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with launched() as browser:
        yield browser


class Site:
    """One server and one tab for a module's tests, since new ones cost more than most tests do."""

    def __init__(self, context):
        self.dashboard, self.requests, self.console = None, [], []
        context.clock.install()  # which runs as usual, until a test moves it on
        self.page = page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("console", lambda message: self.console.append(message.text))
        page.on("pageerror", lambda error: self.console.append(f"Uncaught {error}"))

    async def __call__(self, scope, receive, send):
        await self.dashboard(scope, receive, send)


@pytest.fixture(scope="module")
def site(chromium):
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    site = Site(chromium.new_context(base_url=url, viewport=DESKTOP))
    site.url = url
    server = uvicorn.Server(uvicorn.Config(site, log_config=None, lifespan="off"))
    serving = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    serving.start()
    yield site
    site.page.context.close()
    server.should_exit = True
    serving.join()


@pytest.fixture
def page(site, dashboard, store):
    """A tab that is logged in. It fails the test if a page breaks its policy or leaves the site."""
    site.dashboard, page = dashboard, site.page
    session = store.transact(operators.log_in, "Sam", "", utc_now())
    cookies = {access.COOKIE: session, access.BROWSER: "browser"}.items()
    page.context.add_cookies([{"name": name, "value": v, "url": site.url} for name, v in cookies])
    page.set_viewport_size(DESKTOP)
    yield page
    page.evaluate("sessionStorage.clear()")
    page.goto("about:blank")
    page.mouse.move(0, 0)
    page.context.set_offline(False)
    requests, console, site.requests, site.console = site.requests, site.console, [], []
    assert [url for url in requests if not url.startswith((site.url, "data:"))] == []
    assert [line for line in console if re.search("Content Security Policy|Uncaught", line)] == []


def press(page, button, within="main"):
    with page.expect_navigation():
        page.locator(within).get_by_role("button", name=button, exact=True).last.click()


def log_in(page, name="Sam"):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")


def confirm(page, button, within):
    page.locator(within).get_by_role("button", name=button, exact=True).first.click()
    press(page, f"Yes, {button.lower()}", within)
