"""`network`: a Wi-Fi station, which retries for ever unless told otherwise, and an access point."""

import binascii
import hashlib

from virtual import clock, soft_ap
from virtual.host import parameters, world
from virtual.runtime import Any

STA_IF, AP_IF = 0, 1
STAT_IDLE, STAT_CONNECTING, STAT_GOT_IP = 1000, 1001, 1010
STAT_NO_AP_FOUND, STAT_WRONG_PASSWORD = 201, 202
STAT_NO_AP_FOUND_W_COMPATIBLE_SECURITY, STAT_NO_AP_FOUND_IN_AUTHMODE_THRESHOLD = 210, 211

_RSSI = -55
_CHANNEL = 6
_WPA2 = 3
_WITH_A_PASSWORD = (3, 4, 6, 7)  # WPA2 and WPA3. The driver refuses less, and has no 802.1X login

scans = 0  # under way
unknown_errors = 0  # calls to come that fail with a code that MicroPython has no name for
refusals = 0  # attempts to come that a busy access point turns away, which looks like a wrong key


def _access_points(ssid: str) -> "dict[bytes, int]":
    """Return the signal of each by its BSSID, whose last byte is its order in a search."""
    signals = world["access_points"].get(ssid, [_RSSI])
    maker = hashlib.sha256(ssid.encode()).digest()[:5]
    return {maker + bytes((i,)): signal for i, signal in enumerate(signals)}


def _router(name: str, trait: str, usual: "Any") -> "Any":
    """Return a field of a network's `WifiRouter`, or `usual` if it is not set."""
    value = world["routers"].get(name, {}).get(trait)
    return usual if value is None else value


def _broadcast(name: str) -> bytes:
    """Return a network's name on the air, which may be any bytes and so travels as hex."""
    return binascii.unhexlify(_router(name, "broadcast", "")) or name.encode()


def _security(name: str, password: str) -> int:
    kind: int = _router(name, "security", _WPA2 if password or not name else soft_ap.OPEN)
    return kind


class _Station:
    def __init__(self) -> None:
        self.on = False
        self.state = STAT_IDLE
        self.failure = 0  # `status` repeats it during later attempts, until one succeeds
        self.ssid = self.key = ""
        self.bssid = b""
        self.associated = False  # which comes before an address
        self.attempt_ends: "int | None" = None
        self.retries = 0
        self.config: "dict[str, Any]" = {"reconnects": -1, "pm": 1}
        self.quick: bool = parameters.quick_first_join

    def takes_us(self, ms: float) -> int:
        return 0 if self.quick else int(ms * 1000)

    def attempt(self) -> None:
        self.attempt_ends = clock.now + self.takes_us(parameters.wifi_join_ms)

    def become(self, state: int) -> None:
        if (state == STAT_GOT_IP) != (self.state == STAT_GOT_IP):
            clock.emit("wifi", state == STAT_GOT_IP and _router(self.ssid, "internet", True))
        self.state, self.associated = state, state == STAT_GOT_IP
        if state not in (STAT_IDLE, STAT_CONNECTING):
            self.failure = 0 if state == STAT_GOT_IP else state
            self.quick = False

    def in_reach(self) -> "dict[str, str]":
        networks = world["networks"]
        if networks is None:  # any can be joined, and a scan shows one that hides its name
            networks = {"": "", self.ssid: self.key}
        return networks if world["router"] else {}

    def outcome(self) -> int:
        """Return the status in which an attempt to join would end now."""
        networks = self.in_reach()
        if self.ssid not in networks or self.bssid not in _access_points(self.ssid):
            return STAT_NO_AP_FOUND
        security = _security(self.ssid, networks[self.ssid])
        if self.key and security < _WPA2:
            return STAT_NO_AP_FOUND_IN_AUTHMODE_THRESHOLD
        if security != soft_ap.OPEN and not (self.key and security in _WITH_A_PASSWORD):
            return STAT_NO_AP_FOUND_W_COMPATIBLE_SECURITY
        soft_ap.follow(_router(self.ssid, "channel", _CHANNEL))
        return STAT_GOT_IP if networks[self.ssid] == self.key else STAT_WRONG_PASSWORD


_station = _Station()


def update(world_changed: bool = False) -> None:
    if world_changed or _station.state != STAT_GOT_IP:  # nothing else ends a good connection
        _update_station()
    soft_ap.update(radio_is_away=scans > 0 or _station.attempt_ends is not None)


def _update_station() -> None:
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
    station.attempt_ends = None
    if outcome == STAT_GOT_IP and not _router(station.ssid, "gives_addresses", True):
        station.associated = True
        return
    station.become(outcome)
    if station.state == STAT_GOT_IP:
        station.retries = 0
    elif station.retries != station.config["reconnects"]:
        station.retries += 1
        station.attempt()


def joined() -> bool:
    return _station.state == STAT_GOT_IP


def reaches_internet() -> bool:
    return joined() and bool(world["internet"] and _router(_station.ssid, "internet", True))


class _AccessPoint:
    SEC_OPEN, SEC_WPA2 = soft_ap.OPEN, _WPA2

    def active(self, on: "bool | None" = None) -> bool:
        if on is not None:
            with clock.inside:
                clock.spend_ms(parameters.hotspot_switch_ms if bool(on) != soft_ap.on else 0)
                soft_ap.switch(bool(on))
        return soft_ap.on

    def config(self, name: "str | None" = None, **changes: "Any") -> "Any":
        with clock.inside:
            return soft_ap.setting(name) if name else soft_ap.configure(changes)

    def ifconfig(self, four: "tuple[str, str, str, str] | None" = None) -> "Any":
        with clock.inside:
            return soft_ap.set_addresses(four) if four else soft_ap.addresses

    def isconnected(self) -> bool:
        """Return whether any phone has joined."""
        clock.spend(parameters.call_us)
        return bool(soft_ap.phones)

    def status(self, what: "str | None" = None) -> "list[tuple[bytes]] | None":
        if what not in (None, "stations"):
            raise OSError("STA required") if what == "rssi" else ValueError("unknown status param")
        if what and not soft_ap.on:
            raise OSError("Wifi Invalid Mode")
        macs = [(hashlib.sha256(phone.encode()).digest()[:6],) for phone in soft_ap.phones]
        return macs if what else None


class WLAN:
    IF_STA, IF_AP = STA_IF, AP_IF
    PM_NONE, PM_PERFORMANCE, PM_POWERSAVE = 0, 1, 2

    def __new__(cls, interface: int = STA_IF) -> "Any":
        if interface not in (STA_IF, AP_IF):
            raise ValueError("invalid WLAN interface identifier")
        return _AccessPoint() if interface == AP_IF else object.__new__(cls)

    def active(self, on: "bool | None" = None) -> bool:
        if on is not None:
            if _station.on and not on:
                self.disconnect()
            _station.on = bool(on)
        return _station.on

    def connect(
        self, ssid: "Any", key: "str | None" = None, *, bssid: "bytes | None" = None
    ) -> None:
        with clock.inside:
            self._started()
            if scans:
                clock.crash("Wi-Fi was told to connect during a scan")
            self._not_connecting()
            if isinstance(ssid, bytes):
                named = [name for name in world["routers"] if _broadcast(name) == ssid]
                ssid = named[0] if named else ssid.decode()
            elif _broadcast(ssid) != ssid.encode():
                ssid = ""
            clock.emit("radio", "connect", ssid)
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
        if not _station.associated:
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
            clock.emit("radio", "scan", "")
            try:
                clock.sleep(_station.takes_us(parameters.wifi_scan_ms))
            finally:
                scans -= 1
            return [
                (
                    b"" if _router(name, "hidden", False) else _broadcast(name),
                    bssid,
                    _router(name, "channel", _CHANNEL),
                    signal,
                    _security(name, password),
                    False,  # even for a hidden one
                )
                for name, password in _station.in_reach().items()
                for bssid, signal in _access_points(name).items()
            ]

    def _not_connecting(self) -> None:
        if _station.attempt_ends is not None:
            raise OSError("Wifi Internal State Error")

    def _started(self) -> None:
        global unknown_errors
        if unknown_errors:
            unknown_errors -= 1
            raise RuntimeError("Wifi Unknown Error 0xffffffff")
        if not _station.on:
            raise OSError("Wifi Not Started")
