"""The environment's settings for calls for help: the public address and the helpline."""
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

    def warnings(self) -> list[str]:
        pairs = (self.public_url, _NO_ADDRESS), (self.helpline, _NO_HELPLINE)
        return [warning for value, warning in pairs if not value]


def from_environment() -> HelpSettings:
    url = _setting("COMPANION_PUBLIC_URL").rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if url and (not usable or any(mark in url for mark in " ?#@")):
        raise UserError(
            "COMPANION_PUBLIC_URL must be the gateway's address as a contact's phone reaches it,"
            " like https://care.example.org"
        )
    return HelpSettings(url, _setting("COMPANION_HELPLINE").rstrip("."))


def _setting(name: str) -> str:
    text = " ".join(os.environ.get(name, "").split())
    if len(text) > MAX_CHARS:
        raise UserError(f"{name} has {len(text)} characters, and the most is {MAX_CHARS}")
    return text
