"""Reads the operator's file of settings to change from afar, which is a part of a unit.toml."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from companion import protocol, settings
from companion_tools.device.settings_file import (
    Address,
    WifiNetwork,
    one_or_more,
    warn_of_likely_mistakes,
)
from companion_tools.errors import UserError
from companion_tools.typed_files import Typed, read_toml

# The unit checks again, with its own settings in place of these.
_STAND_INS = {
    "gateway": "wss://gateway.example.org",
    "token": "-",
    "wifi": [{"ssid": "-", "password": ""}],
    "allow_unencrypted": True,
}
_MAX_BYTES = settings.MAX_BYTES - 1000  # the rest is for its signature, or the other settings


class Changes(Typed):
    gateway: Address | None = None
    wifi: Annotated[list[WifiNetwork], BeforeValidator(one_or_more), Field(min_length=1)] | None = (
        None
    )
    mic_gain: int | None = None
    vad_sensitivity: int | None = None
    wake: list[str] | None = None


def read(path: Path) -> dict[str, Any]:
    changes = read_toml(path, Changes).model_dump(exclude_none=True)
    if not changes:
        raise UserError(
            f"{path} changes nothing; it may set {', '.join(protocol.ORDERED_SETTINGS)}"
        )
    try:
        settings.check(_STAND_INS | changes)
    except settings.SettingsError as error:
        raise UserError(f"{path}: {error}") from None
    if len(json.dumps(changes)) > _MAX_BYTES:
        raise UserError(f"{path}: the Wi-Fi names and passwords are too long together")
    warn_of_likely_mistakes(path, changes)
    return changes
