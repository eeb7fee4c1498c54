"""A call's page on a phone, where it must keep up to date by itself, and the resident's card."""

import asyncio
import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from companion_tools.store import residents
from companion_tools.store.models import Contact
from host_tests.chromium import launched
from host_tests.gateway.rig import until

pytestmark = [pytest.mark.browser, pytest.mark.slow]

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
REFRESH_MS = 10_000
CARD = Path(__file__).parents[2] / "docs/card.html"


async def test_the_page_follows_the_call_and_leaves_a_talk_alone(rig, inbox, monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "http://care.example.org")
    for name in "Sue", "Tom":
        rig.add_contact(inbox, name)
    where = {"full_name": "Adelaide Featherstone", "flat": "12B", "phone": "01632 960123"}
    rig.change(residents.change, rig.resident, **where)
    rig.change(lambda db: db.query(Contact).filter_by(name="Sue").update({"named": True}))
    await rig.say(await rig.tap(), "I have fallen in the bathroom.")
    await until(lambda: len(inbox.messages) == 2)
    site = f"http://127.0.0.1:{rig.gateway.port}"
    links = {one["to"]: site + re.search(r"/a/\w+$", one["message"])[0] for one in inbox.messages}

    def use_it():
        expect.set_options(timeout=60_000)
        with launched() as browser:
            page, requests = browser.new_page(**PHONE), []
            page.clock.install()
            page.on("request", lambda request: requests.append(request.url))
            page.goto(links["sue"])
            main, talk = page.locator("main"), page.locator("main > [data-still]")
            for name in "I am going", "I can't", "I have arrived":
                box = page.get_by_role("button", name=name).bounding_box()
                assert box["height"] >= 48 and box["y"] + box["height"] <= 640
            assert page.evaluate("document.documentElement.scrollWidth") == 360

            talk.evaluate("part => part.toggleAttribute('data-busy')")
            httpx.post(links["tom"], data={"answer": "going"}, trust_env=False)
            page.clock.fast_forward(REFRESH_MS)
            expect(main).to_contain_text("Tom is going")
            page.get_by_role("button", name="I have arrived").tap()
            expect(main).to_contain_text("Sue has arrived")
            expect(main).to_contain_text("I have fallen in the bathroom.")
            expect(talk).to_have_attribute("data-busy", "")

            rig.close_call()
            while httpx.get(links["tom"], trust_env=False).status_code == 200:
                page.wait_for_timeout(20)
            page.clock.fast_forward(REFRESH_MS)
            expect(main).to_contain_text("no longer in use")
            expect(main).not_to_contain_text("fallen")
            requests.clear()
            page.clock.fast_forward(REFRESH_MS)
            page.evaluate("fetch('/healthz')")
            assert requests == [f"{site}/healthz"]

    await asyncio.to_thread(use_it)


def test_the_residents_card_prints_on_one_page():
    with launched() as browser:
        page = browser.new_page()
        page.goto(CARD.as_uri())
        for paper in "A4", "Letter":
            assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
