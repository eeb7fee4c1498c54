"""The unit's settings: what they are, their limits, and their file."""

# All text in this file is for staff.

import json

from companion.audio.vad.detector import THRESHOLD
from companion.protocol import PHRASES
from companion.system import flash
from companion.turn.fsm import WAYS_OF_WAKING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Settings = dict[str, Any]
else:
    Settings = dict  # so that other files import it like any name

FORMAT = 1
FILE = "settings.json"
# Wake phrases and `hand_margin`, which would make earlier firmware refuse FILE after a rollback
PHRASES_FILE = "phrases.json"
MAX_BYTES = 4096
MAX_NETWORKS = 8

REQUIRED = ("gateway", "token", "wifi")
DEFAULTS: "Settings" = {
    "board": "cores3",
    "allow_unencrypted": False,
    "patience_ms": 2000,
    "volume": 7,
    "mic_gain": 2,
    "vad_sensitivity": 5,
    "hand_margin": 50,
    "wake": ["tap", "hand"],
    "muted": False,
    "help_control": False,
}
RANGES = {
    "patience_ms": (200, 5000),
    "volume": (1, 10),
    "mic_gain": (1, 32),
    "vad_sensitivity": (1, 9),
    "hand_margin": (10, 1000),
}


class SettingsError(ValueError):
    """A setting is wrong. The text names it and the cause, but no value: some are secrets."""


class LiveSettings:
    """A running unit's settings. A change applies at once, and is saved when that suits."""

    def __init__(self, values: "Settings", apply: "Callable[[], None]") -> None:
        self.values = self.saved = values
        self._apply = apply

    def change(self, changes: "Settings") -> None:
        self.values = check(dict(self.values, **changes))
        self._apply()

    def unsaved(self) -> bool:
        return self.values is not self.saved

    def save(self, between: "flash.Between" = flash.nothing) -> None:
        if self.unsaved():
            save(self.values, between)
            self.saved = self.values


def check(given: "Settings") -> "Settings":
    """Return complete settings, or raise SettingsError."""
    settings: Settings = {"format": FORMAT}
    settings.update(DEFAULTS)
    if type(given.get("format", FORMAT)) is not int or given.get("format", FORMAT) != FORMAT:
        raise SettingsError("the settings are in a format that this firmware does not know")
    for key, value in given.items():
        if key not in settings and key not in REQUIRED:
            raise SettingsError("there is no setting called %s" % key)
        settings[key] = value
    for key in REQUIRED:
        if not settings.get(key) and (key, settings.get(key)) != ("wifi", []):  # to be posted
            raise SettingsError("%s is not set" % key)
    for key in ("gateway", "token", "board"):
        _require(is_word(settings[key]), key, "up to 200 letters, digits and signs, with no space")
    for key in ("allow_unencrypted", "muted", "help_control"):
        _require(type(settings[key]) is bool, key, "true or false")
    for key, (low, high) in RANGES.items():
        _require(
            _within(settings[key], low, high), key, "a whole number from %d to %d" % (low, high)
        )
    wake, ways = settings["wake"], ", ".join(WAYS_OF_WAKING)
    known = isinstance(wake, list) and all(way in WAYS_OF_WAKING for way in wake)
    _require(known and len(wake) <= len(WAYS_OF_WAKING), "wake", "a list out of " + ways)
    _check_networks(settings["wifi"])
    secure, host, _, _ = address(settings["gateway"])
    if not (secure or settings["allow_unencrypted"] or host in ("localhost", "127.0.0.1")):
        raise SettingsError("gateway is not encrypted: use wss://, or set allow_unencrypted")
    return settings


def add_networks(given: "list[Settings]", known: "list[Settings]") -> "list[Settings]":
    """Return the given Wi-Fi networks, and then the known ones that have other names."""
    names = [network["ssid"] for network in given]
    networks = given + [network for network in known if network["ssid"] not in names]
    if len(networks) > MAX_NETWORKS:
        raise SettingsError(
            "with the unit's own that makes %d Wi-Fi networks, and it holds %d; "
            "list fewer, or give --forget-wifi" % (len(networks), MAX_NETWORKS)
        )
    return networks


def threshold(vad_sensitivity: int) -> int:
    """Return the score from which a frame counts as voiced."""
    return THRESHOLD - 20 * (vad_sensitivity - 5)


def address(url: str) -> "tuple[bool, str, int, str]":
    """Split a gateway's URL into (secure, host, port, path prefix)."""
    scheme, _, others = url.partition("://")
    place, slash, path = others.partition("/")
    host, colon, port = place.partition(":")
    if not colon:
        port = "443" if scheme == "wss" else "80"
    plain_host = bool(host) and all(c.isalpha() or c.isdigit() or c in ".-" for c in host)
    valid = scheme in ("ws", "wss") and plain_host and port.isdigit() and 0 < int(port) < 65536
    _require(valid, "gateway", "an address such as wss://gateway.example.org")
    return scheme == "wss", host, int(port), (slash + path).rstrip("/")


def parse(data: bytes) -> "Settings":
    try:
        given = json.loads(data) if len(data) <= MAX_BYTES else None
    except (ValueError, RuntimeError):  # the second is nesting too deep for the stack
        given = None
    if not isinstance(given, dict):
        raise SettingsError("the settings file is damaged")
    return check(given)


def load() -> "Settings":
    data = flash.read(FILE, MAX_BYTES + 1)
    if data is None:
        raise SettingsError("this unit has no settings yet")
    return joined(parse(data), _stored_phrases())


def save(settings: "Settings", between: "flash.Between" = flash.nothing) -> None:
    others, phrases = split(settings)
    if phrases != (_stored_phrases() or split(DEFAULTS)[1]):
        flash.write(PHRASES_FILE, json.dumps(phrases).encode(), between)
    flash.write(FILE, json.dumps(others).encode(), between)


def split(settings: "Settings") -> "tuple[Settings, Settings]":
    """Return what goes into FILE, and what into PHRASES_FILE."""
    others = dict(settings, wake=[way for way in settings["wake"] if way not in PHRASES])
    on = [way for way in PHRASES if way in settings["wake"]]
    return others, {"format": 2, "wake": on, "hand_margin": others.pop("hand_margin")}


def joined(others: "Settings", phrases: "Settings") -> "Settings":
    """Undo `split`. A damaged PHRASES_FILE gives its settings their defaults, and no more."""
    on, margin, whole = phrases.get("wake"), phrases.get("hand_margin"), dict(others)
    if isinstance(on, list) and isinstance(others.get("wake"), list):
        whole["wake"] = others["wake"] + [w for w in PHRASES if w in on and w not in others["wake"]]
    if _within(margin, *RANGES["hand_margin"]):
        whole["hand_margin"] = margin
    return whole


def _stored_phrases() -> "Settings":
    try:
        phrases = json.loads(flash.read(PHRASES_FILE, 100) or b"")
    except ValueError:
        return {}
    return phrases if isinstance(phrases, dict) else {}


def load_board(name: str) -> "Settings":
    """Return the wiring profile that the `board` setting names."""
    try:
        profile: Settings = json.loads(flash.read("boards/%s.json" % name, MAX_BYTES) or b"")
        wired = type(profile["ring"]["pin"]) is type(profile["ring"]["count"]) is int
    except (ValueError, KeyError, TypeError):
        wired = False
    if not wired:
        raise SettingsError("board names a profile that is missing or damaged")
    return profile


def _check_networks(networks: object) -> None:
    shape = "a list of up to %d networks, each with an ssid and a password" % MAX_NETWORKS
    if not isinstance(networks, list) or len(networks) > MAX_NETWORKS:
        raise SettingsError("wifi must be " + shape)
    for network in networks:
        whole = isinstance(network, dict) and sorted(network) == ["password", "ssid"]
        _require(whole, "wifi", shape)
        _require(_fits(network["ssid"], 1, 32), "a wifi ssid", "text of 1 to 32 bytes")
        _require(_fits(network["password"], 0, 64), "a wifi password", "text of up to 64 bytes")


def _within(value: object, low: int, high: int) -> bool:
    return type(value) is int and low <= value <= high


def _fits(value: object, shortest: int, longest: int) -> bool:
    return isinstance(value, str) and shortest <= len(value.encode()) <= longest


def is_word(value: object) -> bool:
    """Return whether a value is safe in an HTTP header or a file name."""
    return isinstance(value, str) and len(value) <= 200 and all("!" <= c <= "~" for c in value)


def _require(holds: bool, key: str, expected: str) -> None:
    if not holds:
        raise SettingsError("%s must be %s" % (key, expected))
