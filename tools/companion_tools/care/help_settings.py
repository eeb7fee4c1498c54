"""The environment's settings for calls for help: the gateway's addresses, and the helpline."""
# All text in this file is for staff.

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from companion_tools.errors import UserError

MAX_CHARS = 200
_NO_ADDRESS = (
    "COMPANION_PUBLIC_URL is not set, so a message about help has no link to answer by,"
    " and is repeated until staff answer on the dashboard."
)
_NO_HELPLINE = (
    "COMPANION_HELPLINE is not set, so a resident who talks of suicide is offered only the"
    " emergency services."
)


class HelpSettings(NamedTuple):
    public_url: str = ""  # where a contact's phone reaches the gateway
    helpline: str = ""  # as it is spoken: "the Samaritans on 116 123"
    peer_url: str = ""  # where other gateways reach this one, if not where its units do

    def warnings(self) -> list[str]:
        pairs = (self.public_url, _NO_ADDRESS), (self.helpline, _NO_HELPLINE)
        return [warning for value, warning in pairs if not value]


def from_environment() -> HelpSettings:
    public = _address("COMPANION_PUBLIC_URL", "a contact's phone", "https://care.example.org")
    peer = _address("COMPANION_PEER_URL", "another gateway", "http://10.0.0.2:8765")
    return HelpSettings(public, _setting("COMPANION_HELPLINE").rstrip("."), peer)


def _address(name: str, whose: str, example: str) -> str:
    url = _setting(name).rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if url and (not usable or any(mark in url for mark in " ?#@")):
        raise UserError(
            f"{name} must be the gateway's address as {whose} reaches it, like {example}"
        )
    return url


def _setting(name: str) -> str:
    text = " ".join(os.environ.get(name, "").split())
    if len(text) > MAX_CHARS:
        raise UserError(f"{name} has {len(text)} characters, and the most is {MAX_CHARS}")
    return text
