"""What a person does at the page."""

import contextlib
import re

from playwright.sync_api import expect

from companion_tools import audio, paths

PATIENCE_MS = 90_000
SPEECH = audio.from_mulaw((paths.FIRMWARE / "companion/clips/unheard.ulaw").read_bytes())[:22_000]


@contextlib.contextmanager
def visit(chromium, url, permissions):
    with chromium.new_context(permissions=permissions) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert errors == []
    assert [
        other for other in requests if not other.startswith(("http://127.0.0.1:", "data:"))
    ] == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_state(page, state):
    expect(page.locator(".node.lit")).to_have_text(state)


def type_in(page, text):
    page.get_by_label("A sentence to say").fill(text)
    page.get_by_label("A sentence to say").press("Enter")


def stop(page):
    """Press Stop once it listens, unless it comes to rest by itself."""
    expect(page.locator(".node.lit")).to_have_text(re.compile("LISTENING|IDLE"))
    button(page, "Stop").evaluate_all("buttons => buttons.forEach(button => button.click())")
    expect_state(page, "IDLE")
