"""Joins whichever of the unit's networks is there, for ever.

After a failure, status() repeats it all through later attempts, until one succeeds. So the end of
an attempt cannot always be seen, and it is a scan that says which network is worth the wait. The
scan also finds the strongest access point: left to itself, the driver takes the first.
"""

import network

from companion.net.errand import Errand
from companion.ticks import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_NO_FAILURE = (1000, 1001, 1010)  # idle, connecting, got an address
_REFUSALS = (202, 204, 15)  # ESP-IDF's "auth fail" and its two handshake time-outs
_ATTEMPT_MS = 10_000
_LEAST_SCAN_MS = 1000  # one that the driver refuses ends at once
_HIDDEN = b""
_LOOKING = "Looking for Wi-Fi"

# Connecting during a scan can crash the board, and a scan may outlive the Wifi that began it.
_SCAN = Errand(lambda: network.WLAN(network.STA_IF).scan())


class Wifi:
    def __init__(self, networks: "list[dict[str, str]]") -> None:
        self.problem = _LOOKING
        self._networks = list(networks)  # the one tried longest ago is first
        self._now = 0
        self._wlan = network.WLAN(network.STA_IF)
        self._wlan.active(True)
        self._search: Iterator[None] | None = None

    def connected(self, now: int) -> bool:
        self._now = now
        if self._wlan.isconnected():
            self._search, self.problem = None, _LOOKING
            return True
        search, self._search = self._search or self._look(), None
        try:
            next(search)
            self._search = search
        except (OSError, MemoryError):  # the driver is busy, or there is no room for a thread
            pass
        return False

    def rssi(self) -> "int | None":
        return self._wlan.status("rssi") if self._wlan.isconnected() else None

    def _look(self) -> "Iterator[None]":
        tries: dict[bytes | None, int] = {}  # by access point
        refused = set()  # networks, at their last attempt
        while True:
            self._wlan.disconnect()  # the driver does not scan during an attempt
            began, _SCAN.result = self._now, []
            _SCAN.start()
            while _SCAN.busy or elapsed(self._now, began) < _LEAST_SCAN_MS:
                yield
            chosen, points = self._choose()
            if not chosen:
                continue
            point = min(points, key=lambda point: tries.get(point, 0))
            tries[point] = tries.get(point, 0) + 1
            yield from self._attempt(chosen, point)
            # A busy access point gets the same status as a wrong password, so once proves nothing.
            if self._wlan.status() not in _REFUSALS:
                refused.discard(chosen["ssid"])
            elif chosen["ssid"] in refused:
                self.problem = "The Wi-Fi password is wrong"
            else:
                refused.add(chosen["ssid"])

    def _choose(self) -> "tuple[dict[str, str] | None, list[bytes | None]]":
        """A network, and its access points with the strongest first. A hidden one's are unknown."""
        seen = sorted(_SCAN.result, key=lambda found: -found[3])
        for candidate in self._networks:
            points = [found[1] for found in seen if found[0] == candidate["ssid"].encode()]
            if points:
                return candidate, points
        return self._networks[0] if any(found[0] == _HIDDEN for found in seen) else None, [None]

    def _attempt(self, chosen: "dict[str, str]", point: "bytes | None") -> "Iterator[None]":
        wlan, began = self._wlan, self._now
        self._networks.remove(chosen)
        self._networks.append(chosen)
        # It would retry one network for ever, and power saving delays replies by 100-300 ms.
        wlan.config(reconnects=0, pm=wlan.PM_NONE)
        wlan.connect(chosen["ssid"], chosen["password"], bssid=point)
        stale = wlan.status()
        while elapsed(self._now, began) < _ATTEMPT_MS:
            yield
            if wlan.status() != stale and wlan.status() not in _NO_FAILURE:
                break
