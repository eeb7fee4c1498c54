"""From a phone-sized Chromium with no script, through the firmware's own server."""

import pytest
from playwright.sync_api import expect

from companion_tools.sim.board.unit import WifiRouter
from host_tests.dashboard.browser import PATIENCE_MS, chromium  # noqa: F401
from host_tests.firmware.wifi_setup.home import ADDRESS, session

pytestmark = [pytest.mark.browser, pytest.mark.micropython]

NAME, PASSWORD = 'Zoë’s  "<b>Wi-Fi</b>" & 🌷', "pä&=+%20 \"'\\ 🌷"
NEIGHBOURS = {"W" * 32: "a password", "Guest": "", "latin": "a password"}
PHONE = {"viewport": {"width": 320, "height": 568}, "is_mobile": True, "has_touch": True}


def test_a_posted_unit_is_set_up_from_a_phone(chromium):  # noqa: F811
    with session({}, NEIGHBOURS | {NAME: PASSWORD}) as visitor, visitor.phone.browsing() as url:
        visitor.unit.routers({"latin": WifiRouter(broadcast=b"Caf\xe9\n".hex())})
        visitor.join()
        options = PHONE | {"java_script_enabled": False, "proxy": {"server": url}}
        with chromium.new_context(**options) as context:
            page = context.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto("http://captive.test/hotspot-detect.html")
            assert page.url == f"http://{ADDRESS}/"
            assert set(page.locator("bdi").all_inner_texts()) == {NAME, "W" * 32, "Guest", "Caf??"}
            assert page.evaluate("document.documentElement.scrollWidth") == 320

            def join(password, shown):
                page.get_by_label("Wi-Fi password").fill(password)
                page.get_by_role("button", name="Join").tap()
                expect(page.get_by_role("status")).to_contain_text("Trying")
                visitor.sees(shown)  # time passes only while the test or the page waits

            page.get_by_label(NAME).tap()
            join(PASSWORD + "?", "is wrong")
            expect(page.get_by_role("alert")).to_contain_text(f'The password for "{NAME}" is wrong')
            expect(page.get_by_label(NAME)).to_be_checked()
            expect(page.get_by_label("Wi-Fi password")).to_have_value(PASSWORD + "?")
            join(PASSWORD + " ", "Connected to")
            expect(page.get_by_role("heading")).to_have_text("The unit is online")
        assert visitor.networks() == [(NAME, PASSWORD)]
        visitor.unit.power_cycle()
        visitor.unit.wait_online()
