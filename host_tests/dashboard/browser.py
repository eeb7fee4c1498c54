"""The dashboard on a real server, in a real browser."""

import socket
import threading
from urllib.parse import urljoin

import pytest
import uvicorn
from playwright.sync_api import expect

from host_tests.chromium import launched
from host_tests.dashboard.sample_fleet import PASSWORD

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with launched() as browser:
        yield browser


@pytest.fixture
def page(chromium, dashboard):
    """Logged in, on Today. It fails the test if a page breaks its policy or leaves the site."""
    listener = socket.create_server(("127.0.0.1", 0))
    site = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = uvicorn.Server(uvicorn.Config(dashboard, log_config=None))
    serving = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    serving.start()
    page, requests, console = chromium.new_context().new_page(), [], []
    page.set_default_timeout(PATIENCE_MS)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: console.append(message.text))
    page.on("pageerror", lambda error: console.append(f"Uncaught {error}"))
    page.goto(site)
    log_in(page)
    yield page
    page.context.close()
    server.should_exit = True
    serving.join()
    assert [url for url in requests if not url.startswith((site, "data:"))] == []
    assert [
        line for line in console if "Content Security Policy" in line or "Uncaught" in line
    ] == []


def press(page, button, within="main"):
    with page.expect_navigation():
        page.locator(within).get_by_role("button", name=button, exact=True).last.click()


def log_in(page, name="Sam"):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")


def visit(page, path):
    page.goto(urljoin(page.url, path))


def confirm(page, button, within):
    page.locator(within).get_by_role("button", name=button, exact=True).first.click()
    press(page, f"Yes, {button.lower()}", within)
