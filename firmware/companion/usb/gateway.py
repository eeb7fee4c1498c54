"""The self-test of the way to the gateway."""

import time

import companion
from companion import settings, usb
from companion.net.clock import FAST_BY, WallClock
from companion.net.dial import Dialler
from companion.net.link import IDLING, IN_A_TURN, Link
from companion.net.websocket import PING, WebSocket
from companion.stream import messages
from companion.system.ticks import elapsed

_CONNECT_MS = 20_000
_FLOOD_MS = 2000
_PING = bytearray(125)  # the largest there is
_IN_FLIGHT = 100  # pings: over twice the TCP window
_NEEDED_BYTES_PER_S = 17_000  # mu-law at 16 kHz, with its framing
_NO_WIFI = "the unit has no Wi-Fi set up, so the way to the gateway was not checked"


class SelfTestLink:
    """A link to the gateway, as a context manager."""

    def __init__(self) -> None:
        self.clock = WallClock()
        self.link = Link(settings.load(), self.clock, messages.hello(companion.VERSION))

    def __enter__(self) -> "SelfTestLink":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.link.drop("Stopped")

    def connect(self) -> bool:
        began, limit_ms = time.ticks_ms(), _CONNECT_MS if settings.load()["wifi"] else 0
        while not self.link.online and elapsed(time.ticks_ms(), began) < limit_ms:
            self.poll(False)
            time.sleep_ms(2)
        return self.link.online

    def poll(self, in_turn: bool) -> int:
        """Keep the link going, and return how many pongs arrived."""
        link = self.link
        link.poll(time.ticks_ms(), IN_A_TURN if in_turn else IDLING)
        before = link.websocket.frames
        message = link.receive()
        if message and not link.online:  # the first is the welcome
            link.welcomed()
        return (link.websocket.frames - before) % 0xFFFF - bool(message)

    def echo(self, for_ms: int, in_flight: int) -> "tuple[int, int]":
        """Keep pings in flight, and return how many came back in how many ms."""
        began, sent, back = time.ticks_ms(), 0, 0
        while self.link.online:
            more = elapsed(time.ticks_ms(), began) < for_ms
            if not more and back >= sent:
                return sent, elapsed(time.ticks_ms(), began)
            while more and sent - back < in_flight:
                self.link.websocket.send(PING, _PING, len(_PING))
                sent += 1
            back += self.poll(True)
            time.sleep_ms(1)
        raise RuntimeError(self.link.problem)


def handshake() -> "usb.Findings":
    """Time a TLS handshake, and say which clock the certificate was accepted with."""
    config = settings.load()
    if not config["wifi"]:
        return {"skipped": _NO_WIFI}
    if not settings.address(config["gateway"])[0]:
        return {"skipped": "the gateway's address is not wss://"}
    usb.show("Self-test", "Connecting to the gateway")
    with SelfTestLink() as probe:
        if not probe.connect():
            return {"ok": False, "error": probe.link.problem}
    dialler, longest = Dialler(config["gateway"], config["token"], probe.clock), 0
    began = before = time.ticks_ms()
    try:
        for limit_ms, problem in dialler.dial(WebSocket()):  # again, now that the clock is known
            longest = max(longest, elapsed(time.ticks_ms(), before))
            if elapsed(time.ticks_ms(), began) > limit_ms:
                raise RuntimeError(problem)
            time.sleep_ms(1)
            before = time.ticks_ms()
        return {
            "ok": True,
            "clock_accepted": "put back 30 years" if probe.clock.checks_run_fast else "true",
            "tls_clock_error_s": FAST_BY * probe.clock.checks_run_fast,
            "connect_ms": elapsed(time.ticks_ms(), began),
            "tls_handshake_ms": max(longest, elapsed(time.ticks_ms(), before)),
        }
    finally:
        dialler.hang_up()


def throughput() -> "usb.Findings":
    if not settings.load()["wifi"]:
        return {"skipped": _NO_WIFI}
    usb.show("Self-test", "Measuring the connection")
    with SelfTestLink() as probe:
        if not probe.connect():
            return {"ok": False, "error": probe.link.problem}
        trips, trips_ms = probe.echo(500, 1)
        pings, pings_ms = probe.echo(_FLOOD_MS, _IN_FLIGHT)
        rate = pings * len(_PING) * 1000 // pings_ms
        return {
            "ok": rate >= _NEEDED_BYTES_PER_S,
            "round_trip_ms": trips_ms // trips,
            "echoed_bytes_per_s": rate,
            "rssi": probe.link.wifi.rssi(),
        }
