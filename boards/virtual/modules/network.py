"""`network`: one Wi-Fi station, which retries for ever unless told otherwise."""

import hashlib

from virtual import clock
from virtual.host import parameters, world

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STA_IF = 0
STAT_IDLE, STAT_CONNECTING, STAT_GOT_IP = 1000, 1001, 1010
STAT_NO_AP_FOUND, STAT_WRONG_PASSWORD = 201, 202

_RSSI = -55

scans = 0  # under way
refusals = 0  # attempts to come that a busy access point turns away, which looks like a wrong key


def _access_points(ssid: str) -> "dict[bytes, int]":
    """The signal of each by its address. The last byte is its place in the driver's search."""
    signals = world["access_points"].get(ssid, [_RSSI])
    maker = hashlib.sha256(ssid.encode()).digest()[:5]
    return {maker + bytes((i,)): signal for i, signal in enumerate(signals)}


class _Station:
    def __init__(self) -> None:
        self.on = False
        self.state = STAT_IDLE
        self.failure = 0  # `status` repeats it during later attempts, until one succeeds
        self.ssid = self.key = ""
        self.bssid = b""
        self.attempt_ends: "int | None" = None
        self.retries = 0
        self.config: "dict[str, Any]" = {"reconnects": -1, "pm": 1}

    def attempt(self) -> None:
        self.attempt_ends = clock.now + int(parameters.wifi_join_ms * 1000)

    def become(self, state: int) -> None:
        if (state == STAT_GOT_IP) != (self.state == STAT_GOT_IP):
            clock.emit("wifi", state == STAT_GOT_IP)
        self.state = state
        if state not in (STAT_IDLE, STAT_CONNECTING):
            self.failure = 0 if state == STAT_GOT_IP else state

    def in_reach(self) -> "dict[str, str]":
        networks = world["networks"]
        if networks is None:  # any can be joined, and a scan shows one that hides its name
            networks = {"": "", self.ssid: self.key}
        return networks if world["router"] else {}

    def outcome(self) -> int:
        networks = self.in_reach()
        if self.ssid not in networks or self.bssid not in _access_points(self.ssid):
            return STAT_NO_AP_FOUND
        return STAT_GOT_IP if networks[self.ssid] == self.key else STAT_WRONG_PASSWORD


_station = _Station()


def update() -> None:
    global refusals
    station = _station
    if station.state == STAT_GOT_IP:
        if station.outcome() == STAT_GOT_IP:
            return
    elif station.attempt_ends is None or clock.now < station.attempt_ends:
        return
    outcome = station.outcome()
    if outcome == STAT_GOT_IP and refusals:
        outcome, refusals = STAT_WRONG_PASSWORD, refusals - 1
    station.become(outcome)
    station.attempt_ends = None
    if station.state == STAT_GOT_IP:
        station.retries = 0
    elif station.retries != station.config["reconnects"]:
        station.retries += 1
        station.attempt()


def joined() -> bool:
    return _station.state == STAT_GOT_IP


def reaches_internet() -> bool:
    return joined() and bool(world["internet"])


class WLAN:
    IF_STA = STA_IF
    PM_NONE, PM_PERFORMANCE, PM_POWERSAVE = 0, 1, 2

    def __init__(self, interface: int = STA_IF) -> None:
        if interface != STA_IF:
            raise NotImplementedError("the virtual Wi-Fi is only a station")

    def active(self, on: "bool | None" = None) -> bool:
        if on is not None:
            if _station.on and not on:
                self.disconnect()
            _station.on = bool(on)
        return _station.on

    def connect(self, ssid: str, key: "str | None" = None, *, bssid: "bytes | None" = None) -> None:
        with clock.inside:
            self._started()
            if scans:
                clock.crash("Wi-Fi was told to connect during a scan")
            self._not_connecting()
            _station.ssid, _station.key, _station.retries = ssid, key or "", 0
            _station.bssid = bssid or min(_access_points(ssid))
            _station.become(STAT_CONNECTING)
            _station.attempt()

    def disconnect(self) -> None:
        with clock.inside:
            self._started()
            _station.attempt_ends = None
            _station.become(STAT_IDLE)

    def isconnected(self) -> bool:
        clock.spend(parameters.call_us)
        return joined()

    def status(self, what: "str | None" = None) -> int:
        clock.spend(parameters.call_us)
        if what is None:
            return _station.failure or _station.state
        if what != "rssi":
            raise ValueError("unknown status param")
        if not joined():
            raise OSError("Wifi Not Connected")
        with clock.inside:
            return _access_points(_station.ssid)[_station.bssid]

    def config(self, key: "str | None" = None, **changes: "Any") -> "Any":
        if changes:
            self._not_connecting()
        if "pm" in changes:
            self._started()
            clock.emit("power_save", changes["pm"] != WLAN.PM_NONE)
        _station.config.update(changes)
        if key == "ssid":
            return _station.ssid
        return _station.config[key] if key else None

    def ifconfig(self) -> "tuple[str, str, str, str]":
        address = "127.0.0.1" if joined() else "0.0.0.0"
        return address, "255.0.0.0", address, address

    def scan(self) -> "list[tuple[bytes, bytes, int, int, int, bool]]":
        global scans
        with clock.inside:
            self._started()
            if _station.attempt_ends is not None:
                return []
            scans += 1
            try:
                clock.sleep(int(parameters.wifi_scan_ms * 1000))
            finally:
                scans -= 1
            return [
                (name.encode(), bssid, 1, signal, 3, False)
                for name in _station.in_reach()
                for bssid, signal in _access_points(name).items()
            ]

    def _not_connecting(self) -> None:
        if _station.attempt_ends is not None:
            raise OSError("Wifi Internal State Error")

    def _started(self) -> None:
        if not _station.on:
            raise OSError("Wifi Not Started")
