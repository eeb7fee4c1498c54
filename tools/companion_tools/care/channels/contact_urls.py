"""Whom an Apprise URL names, and whether Apprise would send to just whom it names.

Apprise drops or trims an address that it cannot read, often sends to the sender instead, and
reports success. Its `url()` loses parts of a login, so a URL is never rebuilt from a service:
the work is done on its fields, which are the arguments of the service's class.
"""
# All text in this file is for staff.

import re
from copy import deepcopy
from typing import Any

from apprise import Apprise, NotifyBase
from apprise.plugins import url_to_dict
from apprise.utils.parse import parse_emails, parse_phone_no

from companion_tools.care.channels.apprise_log import overheard

Fields = dict[str, Any]

_ENTRY = re.compile(r'(?:"[^"]*"|[^,;])+')  # a quoted name may hold a comma
_DROPPED = re.compile(
    r"(Dropp|Ignor\w+ (invalid|\w+ Entry)|Invalid/unrecognized|A specified ntfy topic)"
    r"(?![^(]*(Reply|XML))"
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


def recipients(url: str) -> list[Fields]:
    """The fields that send to each recipient alone. Empty if Apprise cannot use the URL."""
    try:
        fields: Fields | None = url_to_dict(url)  # type: ignore[no-untyped-call]
    except Exception:  # each plugin has its own parser, and some raise
        return []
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
    """Why one of `recipients` would not be the one to get a message, without quoting the URL."""
    with overheard() as heard:
        built = service(fields)
    targets = _entries(fields.get("targets"))
    if (
        built is None
        or any(_DROPPED.match(line) for line in heard.lines)
        or any(_trimmed(fields, built, entry) for entry in targets)
    ):
        return "is not an address or a number that this service takes"
    if any(re.search(r"\w'[^\s<]*@", entry) for entry in targets):
        return "has an apostrophe, at which Apprise would cut it and send to somebody else"
    if "'+0" in repr(getattr(built, "targets", "")):
        return "is a number without its country code"
    if not targets and (kind(built) in _RENTED or _meant_somebody(fields, built)):
        return "is missing, so the message would go to its sender"
    return None


def _entries(value: object) -> list[str]:
    if isinstance(value, list | tuple | set):
        return [entry for part in value for entry in _entries(part)]
    entries = []
    for entry in filter(None, map(str.strip, _ENTRY.findall(str(value or "")))):
        found = _readable(entry)
        entries += found if len(found) > 1 and not _has_more(entry, found) else [entry]
    return entries


def _as_written(fields: Fields) -> list[str]:
    """Some plugins have trimmed what follows `to=` by now. This undoes that, for `flaw` to see."""
    entries = _entries(fields.get("targets"))
    for entry in _entries(fields.get("qsd", {}).get("to")):
        found = _readable(entry)
        if found and _has_more(entry, found) and set(found) <= set(entries):
            entries = [other for other in entries if other not in found] + [entry]
    return entries


def _readable(entry: str) -> list[str]:
    """The mail addresses, or else the telephone numbers, that Apprise picks out of an entry."""
    mail: list[str] = parse_emails(entry, store_unparseable=False)
    return mail or parse_phone_no(entry, store_unparseable=False, prefix=True)


def _has_more(entry: str, found: list[str]) -> bool:
    return sum(map(str.isalnum, entry)) > sum(map(str.isalnum, "".join(found)))


def _trimmed(fields: Fields, built: NotifyBase, entry: str) -> bool:
    """Whether a part makes no difference to the service, as the `.u` of tom@example.co.u."""
    found = _readable(entry)
    if not found or not _has_more(entry, found):
        return False
    without = service({**fields, "targets": found})
    return without is not None and without.url() == built.url()  # type: ignore[no-untyped-call]


def _meant_somebody(fields: Fields, built: NotifyBase) -> bool:
    """Whether `to=` is there but empty, or is misspelt."""
    options: dict[str, str] = fields.get("qsd", {})
    known = {*built.template_args, *built.template_tokens, "name", "user", "pass", "password"}
    return "to" in built.template_args and (
        not options.get("to", "absent").strip(",; ")
        or any(
            key.isalnum() and key not in known and "@" in value for key, value in options.items()
        )
    )
