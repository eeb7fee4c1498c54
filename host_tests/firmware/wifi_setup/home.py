"""Somebody with a phone, beside a unit that cannot join its Wi-Fi."""

import contextlib
import json
import re
from urllib.parse import urlencode

import zxingcpp

from companion_tools.sim.board.phone import Phone
from host_tests.firmware import scripted_gateway

ADDRESS = "192.0.2.1"
SET_UP = SHOW_THE_CODE = 100, 24
CLOSE, CLOSE_UNDER_WORDS = (260, 160), (60, 215)
QUICK = {"step_ms": 100, "wifi_scan_ms": 1000, "wifi_join_ms": 300}


class Visitor:
    def __init__(self, room):
        self.room, self.unit, self.phone = room, room.unit, Phone(room.unit)

    def sees(self, words, timeout_ms=40_000):
        self.unit.wait_until(lambda: words in self.room.showing(), timeout_ms, repr(words))

    def touch(self, point):
        self.unit.run(1000)  # or it is taken for a tremor
        self.unit.tap(*point, ms=100)
        self.unit.run(300)

    def scan(self):
        """The name and password in the QR code, which must also be there in writing."""
        self.sees("Scan this")
        self.unit.run(200)
        written = self.room.showing()
        [code] = zxingcpp.read_barcodes(self.unit.screen(), zxingcpp.BarcodeFormat.QRCode)
        name, password = re.fullmatch(r"WIFI:T:WPA;S:([\w ]+);P:([\w-]+);;", code.text).groups()
        assert name in written and password in written
        return name, password

    def join(self):
        self.sees("Set up Wi-Fi")
        self.touch(SET_UP)
        self.code = self.scan()
        assert self.phone.join(*self.code)

    def get(self, host=ADDRESS, path="/"):
        """It asks twice, since a try may drop the phone."""
        request = f"GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode()
        return (self.phone.ask(request) or self.phone.ask(request)).decode()

    def post(self, **fields):
        fields.setdefault("visit", re.search(r'name="visit" value="(\w+)"', self.get())[1])
        body = urlencode(fields)
        head = f"POST / HTTP/1.1\r\nHost: {ADDRESS}\r\nContent-Length: {len(body)}\r\n\r\n"
        assert self.phone.ask((head + body).encode()).startswith(b"HTTP/1.1 303")

    def submit(self, **fields):
        """What the page says once it has stopped reloading."""
        self.post(**fields)
        while 'http-equiv="refresh"' in (page := self.get()):
            self.unit.run(1000)
        said = re.search(r'role="(?:alert|status)">(.*?)</p>', page)
        return said[1].replace("&quot;", '"') if said else ""

    def stored(self):
        return json.loads((self.unit.flash / "settings.json").read_text())

    def networks(self):
        return [(one["ssid"], one["password"]) for one in self.stored()["wifi"]]


@contextlib.contextmanager
def session(stored, in_range, runtime="micropython", parameters=None, **settings):
    wifi = [{"ssid": name, "password": password} for name, password in stored.items()]
    options = {"online": False, "runtime": runtime, "parameters": QUICK | (parameters or {})}
    with scripted_gateway.room({"wifi": wifi, "muted": True, **settings}, **options) as room:
        room.unit.networks(in_range)
        yield Visitor(room)
        assert "exception" not in [record.get("fault") for record in room.unit.trace()]
