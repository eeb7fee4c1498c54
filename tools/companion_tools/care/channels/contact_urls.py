"""Splitting an Apprise URL into its recipients, and checking that each would get a message.

Apprise drops or trims an address that it cannot read, often sends to the sender instead, and
reports success. Its `url()` loses parts of a login, so the work is done on a URL's fields, which
`Apprise.instantiate` also takes. Only names that Apprise exports are used.
"""
# All text in this file is for staff.

import re
from contextlib import suppress
from copy import deepcopy
from typing import Any

from apprise import Apprise, NotifyBase
from apprise.plugins import url_to_dict

from companion_tools.care.channels.apprise_log import captured

Fields = dict[str, Any]

_ENTRY = re.compile(r'(?:"[^"]*"|[^,;])+')  # a quoted name may hold a comma
# Between two addresses, or two numbers, that have no comma between them
_GAP = re.compile(r"(\w@\S+)\s+(?=.*\w@)|(\d{4})\s+(?=\+\d)")
_LIKE_AN_ADDRESS = re.compile(r"\w@|\d{7}")
_WELL_FORMED = re.compile(  # an address or a number, after any name
    r"(?i)(?:[^@]*[:<\s])?[\w.%+-]+@(?:[\w-]+\.)+[a-z]{2,}>?|(?:[^@:]*:)?\+?[\d\s().-]+"
)
_COPIES = ("cc", "bcc")
# Their targets are parts of one message, or cannot be sent to side by side.
_INDIVISIBLE = {"HomeAssistant", "IRC", "Mastodon", "Pingram"}
# Given no number, these send to the one that is rented for sending, which nobody reads.
_RENTED = {
    *("46Elks", "BulkVS", "Eight00com", "Exotel", "MessageBird", "Plivo", "RingCentral"),
    *("Sinch", "Telnyx", "Twilio", "Voipms", "Vonage"),
}


def service(fields: Fields) -> NotifyBase | None:
    return Apprise.instantiate(deepcopy(fields))


def kind(of: NotifyBase) -> str:
    return type(of).__name__.removeprefix("Notify")


def is_spoken(of: NotifyBase) -> bool:
    """Return whether a service rings its recipient, and reads the message aloud."""
    how = getattr(of, "method" if kind(of) == "Twilio" else "mode", "")
    return kind(of) == "ClawdCall" or (kind(of) in ("Twilio", "CallMeBot") and how == "call")


def recipients(url: str) -> list[Fields]:
    """Return for each recipient the fields that send to them alone, or none for a bad URL."""
    with suppress(Exception):  # each plugin has its own parser, and some raise
        return _split(url_to_dict(url))  # type: ignore[no-untyped-call]
    return []


def _split(fields: Fields | None) -> list[Fields]:
    if not fields or (whole := service(fields)) is None:
        return []
    if kind(whole) in _INDIVISIBLE:
        return [fields]
    named = _as_written(fields)
    copies = [entry for key in _COPIES for entry in _entries(fields.get(key))]
    if not named and not copies:
        return [fields]
    alone = {key: value for key, value in fields.items() if key not in _COPIES}
    each = [{**alone, "targets": [entry]} for entry in dict.fromkeys(named + copies)]
    return each if named else [alone, *each]


def flaw(fields: Fields) -> str | None:
    """Return why one of `recipients` would not get a message, if so, without quoting the URL."""
    targets = _entries(fields.get("targets"))
    with captured() as named:
        built = service(fields)
    with captured() as unnamed:  # a warning that comes even so is about some other option
        if named.warnings:
            service({**fields, "targets": []})
    if any(re.search(r"\w'[^\s<]*@", entry) for entry in targets):
        return "has an apostrophe, at which Apprise would cut it and send to somebody else"
    is_dropped = named.warnings - unnamed.warnings
    if built is None or is_dropped or any(_is_trimmed(fields, entry) for entry in targets):
        return "is not an address or a number that this service takes"
    if "'+0" in repr(getattr(built, "targets", "")):
        return "is a number without its country code"
    if not targets and (kind(built) in _RENTED or _meant_somebody(fields, built)):
        return "is missing, so the message would go to its sender"
    return None


def _entries(value: object) -> list[str]:
    if isinstance(value, list | tuple | set):
        return [entry for part in value for entry in _entries(part)]
    parts = _ENTRY.findall(_GAP.sub(r"\1\2,", str(value or "")))
    return list(filter(None, map(str.strip, parts)))


def _as_written(fields: Fields) -> list[str]:
    """Return the targets, with any that a plugin has trimmed put back as `to=` gave it."""
    odd = [entry for entry in _entries(fields.get("qsd", {}).get("to")) if _is_odd(entry)]
    targets = _entries(fields.get("targets"))
    trimmed = [entry for entry in odd if entry not in " ".join(targets)]
    return [next((one for one in trimmed if target in one), target) for target in targets]


def _is_odd(entry: str) -> bool:
    return bool(_LIKE_AN_ADDRESS.search(entry)) and not _WELL_FORMED.fullmatch(entry)


def _is_trimmed(fields: Fields, entry: str) -> bool:
    """Return whether the service ignores an end of an address, as the `u` of tom@example.co.u."""
    shorter = (re.sub(end, "", entry, count=1) for end in (r"\w", r"\w(?=\W*$)"))
    urls = (_url_of({**fields, "targets": [one]}) for one in shorter)
    return _is_odd(entry) and _url_of(fields) in urls


def _url_of(fields: Fields) -> str:
    built = service(fields)
    return "" if built is None else built.url()  # type: ignore[no-untyped-call]


def _meant_somebody(fields: Fields, built: NotifyBase) -> bool:
    """Return whether `to=` is there but empty, or is misspelt."""
    options: dict[str, str] = fields.get("qsd", {})
    known = {*built.template_args, *built.template_tokens, "name", "user", "pass", "password"}
    return "to" in built.template_args and (
        not options.get("to", "absent").strip(",; ")
        or any(
            key.isalnum() and key not in known and "@" in value for key, value in options.items()
        )
    )
