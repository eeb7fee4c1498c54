"""Joins whichever of the unit's networks is there, for ever, and says why when it cannot.

After a failure, status() repeats it all through later attempts, until one succeeds. So the end of
an attempt cannot always be seen, and it is a scan that says which network is worth the wait. The
scan also finds the strongest access point: left to itself, the driver takes the first.
"""

import network
from companion import english
from companion.english import LOOKING_FOR_WIFI, WIFI_ABSENT
from companion.net.background_call import BackgroundCall
from companion.net.ssid import is_called
from companion.system.ticks import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterator
    from typing import Any

    Network = dict[str, str]
    Point = tuple[bytes, bytes | None]  # a name as it is on the air, and an access point's address

_NO_FAILURE = (1000, 1001, 1010)  # idle, connecting, got an address
# By ESP-IDF's reason. A wrong password may show as "auth fail" or as either handshake time-out.
_FAILURES = {
    15: english.WRONG_PASSWORD,
    201: WIFI_ABSENT,
    202: english.WRONG_PASSWORD,
    204: english.WRONG_PASSWORD,
    210: english.WRONG_SECURITY,
    211: english.WRONG_SECURITY,
}
_ATTEMPT_MS = 10_000
_LEAST_SCAN_MS = 1000  # one that the driver refuses ends at once
_DEAD_END_MS = 120_000  # on a network that has never led to the gateway
_HIDDEN = b""
_DRIVER_ERRORS = (OSError, RuntimeError)  # the second is for a code that MicroPython does not know

# Connecting during a scan can crash the board, and a scan may outlive the Wifi that began it.
_SCAN = BackgroundCall(lambda: network.WLAN(network.STA_IF).scan())


class Wifi:
    def __init__(self, networks: "list[Network]") -> None:
        self.name = ""  # of the network that was tried last
        self.joined = False
        self.seen: list[Any] = []  # by the last scan, the strongest first
        self._now = self._joined_at = 0
        self._wlan = network.WLAN(network.STA_IF)
        self._wlan.active(True)
        self._search: Iterator[None] | None = None
        self._held = self._dead_end = False
        self._proven: str | None = None  # the network that last led to the gateway
        self._tries: dict[Point, int] = {}
        self._failures: dict[str, str] = {}  # by network, at its last attempt
        self._verdicts: dict[str, str] = {}  # by network, once it has failed twice in a row
        self.use(networks)

    def use(self, networks: "list[Network]") -> None:
        self._networks = list(networks)  # the one tried longest ago is first
        self._forget_failures()

    def stuck(self) -> bool:
        """Return whether it is time to offer another network, or another password."""
        return self.problem != LOOKING_FOR_WIFI or self._dead_end

    def led_to_the_gateway(self) -> None:
        self._proven, self._dead_end = self.name, False

    def hold(self, held: bool) -> None:
        """Pause or resume the search. While it is paused, the caller may `scan` and `attempt`."""
        if held and self._search:
            self._search = None
            self.leave()
        self._held = held

    def connected(self, now: int) -> bool:
        """Take one step of the search, and return whether a network is joined."""
        self._now = now
        if self._wlan.isconnected():
            self._stay_or_move_on()
            return True
        self.joined = False
        if self._networks and not self._held:
            self._search_on()
        return False

    def rssi(self) -> "int | None":
        """Return the signal in dBm, or None unless an access point has let the unit in."""
        try:
            signal: int = self._wlan.status("rssi")
        except _DRIVER_ERRORS:
            return None
        return signal

    def leave(self) -> None:
        try:
            self._wlan.disconnect()
        except _DRIVER_ERRORS:  # the driver is busy, and the next scan asks again
            pass

    def scan(self) -> "Iterator[None]":
        if not self._wlan.isconnected():
            self.leave()  # the driver does not scan during an attempt
        began, _SCAN.result = self._now, []
        _SCAN.start()
        while _SCAN.busy or elapsed(self._now, began) < _LEAST_SCAN_MS:
            yield
        self.seen = sorted(_SCAN.result, key=lambda found: -found[3])

    def sees(self, name: str) -> bool:
        return any(is_called(found[0], name) for found in self.seen)

    def attempt(self, name: str, password: str) -> "Generator[None, None, str]":
        """Try to join a network of the last scan. Return why that failed, or ""."""
        wlan, began, points = self._wlan, self._now, self._points(name)
        if not points:
            return WIFI_ABSENT
        point = min(points, key=lambda point: self._tries.get(point, 0))
        self.name, self._tries[point] = name, self._tries.get(point, 0) + 1
        # It would retry one network for ever, and power saving delays replies by 100-300 ms.
        wlan.config(reconnects=0, pm=wlan.PM_NONE)
        wlan.connect(point[0], password, bssid=point[1])  # type: ignore[arg-type]
        stale = wlan.status()
        while elapsed(self._now, began) < _ATTEMPT_MS:
            yield
            if wlan.isconnected():
                return ""
            if wlan.status() != stale and wlan.status() not in _NO_FAILURE:
                break
        if self.rssi() is not None:
            return english.NO_ADDRESS
        return _FAILURES.get(wlan.status(), english.WIFI_REFUSED)

    def _search_on(self) -> None:
        search, self._search = self._search or self._look(), None
        try:
            next(search)
            self._search = search
        except (OSError, RuntimeError, MemoryError):  # a busy driver, or no room for a thread
            pass

    def _stay_or_move_on(self) -> None:
        """Leave a network that never leads to the gateway, such as one with a sign-in page."""
        if not self.joined:
            self.joined, self._joined_at, self._search = True, self._now, None
            self._forget_failures()
        elif self.name != self._proven and elapsed(self._now, self._joined_at) >= _DEAD_END_MS:
            self._dead_end, self._joined_at = True, self._now
            if len(self._networks) > 1 and not self._held:
                self._verdicts[self.name] = ""  # so that any other comes first
                self.leave()

    def _forget_failures(self) -> None:
        self.problem = LOOKING_FOR_WIFI if self._networks else english.NO_WIFI
        for memory in (self._tries, self._failures, self._verdicts):
            memory.clear()

    def _look(self) -> "Iterator[None]":
        while True:
            yield from self.scan()
            possible = [one for one in self._networks if self._points(one["ssid"])]
            for one in self._networks:
                if one not in possible:
                    self._note(one["ssid"], WIFI_ABSENT)
            if possible:
                chosen = min(possible, key=self._is_unlikely)
                self._networks.remove(chosen)
                self._networks.append(chosen)
                failure = yield from self.attempt(chosen["ssid"], chosen["password"])
                if failure:
                    self._note(chosen["ssid"], failure)

    def _is_unlikely(self, one: "Network") -> bool:
        name = one["ssid"]
        return not self.sees(name) or self._verdicts.get(name, WIFI_ABSENT) != WIFI_ABSENT

    def _points(self, name: str) -> "list[Point]":
        """Return a network's access points, strongest first. Any hidden network may be it."""
        points: list[Point] = [found[:2] for found in self.seen if is_called(found[0], name)]
        if not points and any(found[0] == _HIDDEN for found in self.seen):
            return [(name.encode(), None)]
        return points

    def _note(self, name: str, failure: str) -> None:
        """Record a failure to join. It takes two, since a busy router looks like a bad password."""
        before, self._failures[name] = self._failures.get(name), failure
        if before == failure:
            self._verdicts[name] = failure
        elif before == WIFI_ABSENT:  # it has just come back
            self._verdicts.pop(name, "")
        elif before:
            self._verdicts[name] = english.WIFI_REFUSED
        verdicts = [self._verdicts.get(one["ssid"]) for one in self._networks]
        nearby = [verdict for verdict in verdicts if verdict and verdict != WIFI_ABSENT]
        self.problem = min(nearby) if nearby else WIFI_ABSENT if all(verdicts) else LOOKING_FOR_WIFI
