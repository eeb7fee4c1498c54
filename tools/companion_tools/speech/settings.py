"""Read and check the stages' `COMPANION_*` environment variables."""

import json
import os
import re
from typing import Any
from urllib.parse import urlsplit

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from companion_tools.errors import UserError

MAX_THREADS = 256


def text(name: str) -> str:
    return os.environ.get(f"COMPANION_{name}", "").strip()


def url(stage: str) -> str:
    value, speech = text(f"{stage}_URL").rstrip("/"), stage in ("ASR", "TTS")
    try:
        parts = urlsplit(value)
        schemes = ("http", "https", "ws", "wss") if speech else ("http", "https")
        usable = bool(parts.scheme in schemes and parts.hostname and parts.port != 0)
        if parts.scheme == "tcp" and speech:
            usable = bool(parts.hostname and parts.port and not (parts.path or parts.query))
    except ValueError:
        usable = False
    if value and not (usable and value.isprintable() and "@" not in parts.netloc):
        raise UserError(
            f"COMPANION_{stage}_URL must look like https://HOST/v1 or http://HOST:PORT/v1,"
            f" with any key in COMPANION_{stage}_API_KEY"
            + (", or like tcp://HOST:PORT for Wyoming" if speech else "")
        )
    return value


def key(stage: str) -> str:
    value = text(f"{stage}_API_KEY")
    if not (value.isascii() and value.isprintable()):
        raise UserError(
            f"COMPANION_{stage}_API_KEY holds a character that no key has; copy it again"
        )
    return value


def extra(stage: str) -> dict[str, Any]:
    try:
        fields = json.loads(text(f"{stage}_EXTRA") or "{}")
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise UserError(f'COMPANION_{stage}_EXTRA must be a JSON object, like {{"seed": 1}}')
    return fields


def headers(stage: str) -> dict[str, str]:
    """Return a stage's extra headers, given as a JSON object or as lines of `Name: value`."""
    try:
        fields = YAML(typ="base", pure=True).load(text(f"{stage}_HEADERS") or "{}")
    except YAMLError:
        fields = None
    if not isinstance(fields, dict) or not all(map(_is_header, fields, fields.values())):
        raise UserError(
            f"COMPANION_{stage}_HEADERS must be a JSON object of names and ASCII values,"
            ' like {"api-key": "KEY"}'
        )
    return {name: value.strip() for name, value in fields.items()}


def _is_header(name: str, value: object) -> bool:
    plain = isinstance(value, str) and value.isascii() and value.isprintable()
    return plain and bool(re.fullmatch(r"[\w-]+", name, re.ASCII))


def failover() -> bool:
    if (value := text("TAKEOVER").lower() or "on") not in ("on", "off"):
        raise UserError(f"COMPANION_TAKEOVER must be on or off, not {value!r}")
    return value == "on"


def threads() -> int:
    if not (value := text("THREADS")):
        # A model's threads spin while they wait for each other, so one that must share its core
        # stalls them all. Half of the cores leaves room for the gateway and the other stages.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return max(1, min(4, (cores or 1) // 2))
    if not (value.isdecimal() and 1 <= int(value) <= MAX_THREADS):
        raise UserError(
            f"COMPANION_THREADS must be a number from 1 to {MAX_THREADS}, not {value!r}"
        )
    return int(value)
