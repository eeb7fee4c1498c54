"""Reads settings files, for an install or a change from afar, and combines them with a unit's."""

import hashlib
import json
import re
import sys
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator

from companion import protocol, settings
from companion_tools.errors import UserError
from companion_tools.paths import BOARDS
from companion_tools.typed_files import Typed, read_toml

Settings = dict[str, Any]

TEMPLATE = Path(__file__).with_name("unit.example.toml")
_FILES = {"ca", "release_key", "wake_model"}
_FROM_THE_FILE = ("gateway", "allow_unencrypted")  # whatever the unit has

_Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_ANY_TOKEN = {"token": "-" * 200}  # as long as any that it will get
# For what a change leaves out. The unit checks again, with its own settings in place of these.
_STAND_INS = {"gateway": "wss://gateway.example.org", "wifi": [], "allow_unencrypted": True}
_MAX_CHANGE_BYTES = settings.MAX_BYTES - 1000  # the rest is for a signature, or the other settings


def _within_limits(key: str) -> Any:
    low, high = settings.RANGES[key]
    return Field(None, ge=low, le=high)


def known_board(name: str) -> str:
    known = sorted(path.stem for path in BOARDS.glob("cores3/*.json"))
    if name not in known:
        raise ValueError(f"choose among {', '.join(known)}")
    return name


def websocket_address(address: str) -> str:
    """Accept the dashboard's http:// or https:// address for the gateway's."""
    scheme, separator, rest = address.partition("://")
    if re.search(r"[?#]|/login/?$", rest):
        raise ValueError("this is the address of a page; leave out /login, and all from a ? or #")
    scheme = {"https": "wss", "http": "ws"}.get(scheme.lower(), scheme.lower())
    return scheme + separator + rest


Address = Annotated[_Word, AfterValidator(websocket_address)]


class WifiNetwork(Typed):
    ssid: Annotated[str, Field(min_length=1)]
    password: str  # "" for an open network

    @field_validator("password")
    @classmethod
    def _possible(cls, password: str) -> str:
        if password and not 8 <= len(password.encode()) <= 64:
            raise ValueError('a Wi-Fi password has 8 to 64 characters, or is "" if there is none')
        return password


_NETWORK_COUNT = Field(max_length=settings.MAX_NETWORKS)
_ONE_OR_MORE = BeforeValidator(lambda networks: [networks] if type(networks) is dict else networks)


class SettingsFile(Typed):
    format: Literal[1] = 1
    gateway: Address
    ca: _Word | None = None
    release_key: _Word | None = None
    wake_model: _Word | None = None
    allow_unencrypted: bool = False
    wifi: Annotated[list[WifiNetwork], _NETWORK_COUNT, _ONE_OR_MORE] = Field([])
    board: Annotated[_Word, AfterValidator(known_board)] | None = None
    patience_ms: int | None = _within_limits("patience_ms")
    volume: int | None = _within_limits("volume")
    mic_gain: int | None = _within_limits("mic_gain")
    vad_sensitivity: int | None = _within_limits("vad_sensitivity")
    hand_margin: int | None = _within_limits("hand_margin")
    wake: list[str] | None = None


class _Changes(Typed):
    gateway: Address | None = None
    wifi: Annotated[list[WifiNetwork], _ONE_OR_MORE, Field(min_length=1)] | None = None
    mic_gain: int | None = None
    vad_sensitivity: int | None = None
    hand_margin: int | None = None
    wake: list[str] | None = None


def read(path: Path) -> tuple[Settings, dict[str, Path]]:
    """Return the settings that the file gives, and the paths of the files that it names."""
    if not path.exists():
        raise UserError(f"there is no {path}; copy {TEMPLATE} to it and fill it in")
    given = read_toml(path, SettingsFile).model_dump(exclude={"format"}, exclude_none=True)
    named = {key: path.parent / Path(given.pop(key)).expanduser() for key in _FILES & given.keys()}
    if len(encode(_completed(path, given))) > settings.MAX_BYTES:
        raise UserError(f"{path}: the Wi-Fi names and passwords are too long together")
    _warn_of_likely_mistakes(path, given)
    return given, named


def read_changes(path: Path) -> Settings:
    """Return the settings to change from afar, from a file that is a part of a unit.toml."""
    changes = read_toml(path, _Changes).model_dump(exclude_none=True)
    if not changes:
        possible = ", ".join(protocol.ORDERED_SETTINGS)
        raise UserError(f"{path} changes nothing; it may set {possible}")
    _completed(path, _STAND_INS | changes)
    if len(json.dumps(changes)) > _MAX_CHANGE_BYTES:
        raise UserError(f"{path}: the Wi-Fi names and passwords are too long together")
    _warn_of_likely_mistakes(path, changes)
    return changes


def _completed(path: Path, given: Settings) -> Settings:
    try:
        return settings.check(given | _ANY_TOKEN)
    except settings.SettingsError as error:
        raise UserError(f"{path}: {error}") from None


def _warn_of_likely_mistakes(path: Path, given: Settings) -> None:
    """Name what copying and pasting leaves behind. It is kept, since it may be meant."""
    warnings = [
        f"the {key} of Wi-Fi network {number} {slip}; unless the router's does too, type it again"
        for number, network in enumerate(given.get("wifi", []), 1)
        for key, text in network.items()
        if (slip := _invisible_mistake(text))
    ]
    if "gateway" in given and settings.address(given["gateway"])[3]:
        warnings.append(
            "gateway has a path; unless a proxy serves it there, end it at host and port"
        )
    for warning in warnings:
        print(f"Check {path}: {warning}", file=sys.stderr)


def _invisible_mistake(text: str) -> str | None:
    for character in text:
        if not character.isprintable():
            return f"holds a {unicodedata.name(character, 'control character').lower()}"
    return "starts or ends with a space" if text != text.strip() else None


def combine(given: Settings, given_before: Settings, on_unit: Settings) -> Settings:
    """Return the settings to install. The unit's own stay, unless the file's have changed."""
    combined = dict(given)
    for key in settings.DEFAULTS.keys() & on_unit.keys() - set(_FROM_THE_FILE):
        changed = key in given and given[key] != given_before.get(key)
        if not changed and _is_valid(given | {key: on_unit[key]}):
            combined[key] = on_unit[key]
    return combined


def networks(given: Settings, given_before: Settings, on_unit: Settings) -> list[Settings]:
    """Return the file's Wi-Fi networks and the unit's own, or raise SettingsError.

    A password that was changed on the unit stays, unless the file's has changed since.
    A file with no network is for a unit to be posted, and takes back those of the last install.
    """
    before, stored = _list(given_before.get("wifi")), _list(on_unit.get("wifi"))
    own = [one for one in stored if _is_valid(given | {"wifi": [one]})]
    if not given["wifi"]:
        return [one for one in own if _digest(one) not in before]
    by_name = {one["ssid"]: one for one in own}
    listed = [
        by_name.get(one["ssid"], one) if _digest(one) in before else one for one in given["wifi"]
    ]
    return settings.add_networks(listed, own)


def remembered(given: Settings) -> Settings:
    """Return what the next install needs as `given_before`. It holds no password."""
    tunable = {key: value for key, value in given.items() if key not in _FROM_THE_FILE}
    return tunable | {"format": 1, "wifi": [_digest(one) for one in given["wifi"]]}


def _list(stored: object) -> list[Any]:
    return stored if isinstance(stored, list) else []


def _digest(network: Settings) -> str:
    return hashlib.sha256(encode(network)).hexdigest()


def encode(values: Settings) -> bytes:
    """Return JSON without escapes, as MicroPython does not join the two halves of an emoji."""
    return json.dumps(values, ensure_ascii=False, sort_keys=True).encode()


def _is_valid(values: Settings) -> bool:
    try:
        known_board(settings.check(values | _ANY_TOKEN)["board"])
    except ValueError:
        return False
    return True
