"""Sending plain text to contacts through Apprise. Their URLs hold secrets, so none is logged."""
# All text in this file is for staff.

import html
import re
import smtplib
import ssl
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from apprise import NotifyBase, NotifyFormat, NotifyType
from apprise.conversion import convert_between

from companion_tools.care.channels import accounts, contact_urls
from companion_tools.care.channels.apprise_log import Capture, captured
from companion_tools.care.channels.contact_urls import Fields
from companion_tools.care.channels.priorities import with_priority
from companion_tools.errors import UserError
from companion_tools.language.en.contact_messages import LINK_LABEL

Outcome = Literal[
    "taken",
    "bad URL",
    "no account",
    "bad address",  # Apprise would drop or change it, so nothing was sent
    "unreachable",
    "certificate refused",
    "timed out",
    "credentials refused",
    "address refused",
    "rate limited",
    "refused",
]

TIMED_OUT: Outcome = "timed out"
MAX_URL = 2000
TIMEOUT_S = 30  # for connecting, and for each answer
SMS_CHARACTERS = 160

_ONE_OF = re.compile(r"(.*)#recipient=(\d{1,4})", re.DOTALL)
_LINK = re.compile(r"(?<!\S)https?://[^\s<>]+\Z")
_LABELLED_LINK = re.compile(rf"(?: \w+: )?{_LINK.pattern}")
_STATUSES: dict[int | None, Outcome] = {
    401: "credentials refused",
    403: "credentials refused",
    404: "address refused",
    408: "timed out",
    410: "address refused",
    429: "rate limited",
    504: "timed out",
}
# The first that fits. All of these are OSErrors, and so are those of `requests`.
_ERRORS: dict[type[BaseException], Outcome] = {
    TimeoutError: "timed out",
    ssl.SSLCertVerificationError: "certificate refused",
    smtplib.SMTPAuthenticationError: "credentials refused",
    smtplib.SMTPRecipientsRefused: "address refused",
    smtplib.SMTPServerDisconnected: "unreachable",
    smtplib.SMTPException: "refused",
    OSError: "unreachable",
}


def warm_up() -> None:
    """Load Apprise's plugins, so that the first call for help does not wait for them."""
    contact_urls.recipients("json://localhost")


def checked(url: str) -> str:
    """Return the URL, or raise UserError if Apprise would not send to everybody whom it names."""
    url = url.strip()
    each = contact_urls.recipients(url) if len(url) <= MAX_URL else []
    if not each:
        raise UserError(
            "that is not an Apprise URL, or a part of it is missing; they look like"
            " mailtos://USER:PASSWORD@example.org?to=ADDRESS or ntfys://TOPIC"
        )
    for number, fields in enumerate(each, 1):
        if flaw := contact_urls.flaw(fields):
            who = f"recipient {number} of {len(each)}" if len(each) > 1 else "the recipient"
            raise UserError(
                f"{who} in that URL {flaw}; write each in full, such as ?to=tom@example.org"
                " or ?to=+447700900123, with commas between them"
            )
    return url


def from_typed(text: str, time_zone: str = "UTC", urls: bool = True) -> str:
    """Return the stored form of an e-mail address, a number or, with `urls`, an Apprise URL."""
    if "://" not in text:
        return accounts.stored_form(text[:MAX_URL], time_zone)
    if not urls:
        raise UserError("only an administrator can enter a URL; give an e-mail address or a number")
    return checked(text)


def masked(url: str) -> str:
    """Return as much of a contact's URL as may be shown."""
    return accounts.address(url) or url.partition("://")[0] + "://…"


def addresses(url: str) -> list[str]:
    """Return a URL for each recipient that this one names. Only `send` can tell them apart."""
    count = len(_recipients(url))
    return [f"{url}#recipient={n}" for n in range(1, count + 1)] if count > 1 else [url]


def send(url: str, title: str, body: str, *, urgent: bool) -> Outcome:
    """Send a message, and return "taken" if every recipient's service took it, or else a cause.

    It blocks, and never raises. The body must make sense alone, since some services have no titles.
    A URL at its end is sent as a link, and is never cut, nor read aloud.
    """
    outcomes = [_send(fields, title, body, urgent) for fields in _recipients(url)]
    if not outcomes:
        return "no account" if accounts.address(url) else "bad URL"
    return next((outcome for outcome in outcomes if outcome != "taken"), "taken")


def send_each(
    urls: Sequence[str], title: str, bodies: Sequence[str], *, urgent: bool
) -> list[Outcome]:
    """Send each URL its body, side by side, so that one slow service holds up no other."""
    with ThreadPoolExecutor(len(urls) or 1) as pool:
        return list(pool.map(lambda url, body: send(url, title, body, urgent=urgent), urls, bodies))


def _recipients(url: str) -> list[Fields]:
    if accounts.address(url):
        return accounts.recipient(url)
    if one := _ONE_OF.fullmatch(url):
        return contact_urls.recipients(one[1])[int(one[2]) - 1 : int(one[2])]
    return contact_urls.recipients(url)


def _send(fields: Fields, title: str, body: str, urgent: bool) -> Outcome:
    fields = fields | {"cto": TIMEOUT_S, "rto": TIMEOUT_S}
    try:
        if contact_urls.flaw(fields) or (service := contact_urls.service(fields)) is None:
            return "bad address"
        # Another option may rule out the priority, and the message matters more.
        service = contact_urls.service(with_priority(fields, service, urgent)) or service
        with captured() as capture:
            taken = _hand_over(service, title, body, urgent)
        return "taken" if taken else _cause(capture)
    except Exception as error:
        return _cause(Capture(error=error))


def _hand_over(service: NotifyBase, title: str, body: str, urgent: bool) -> bool:
    """Give a message to one service, and return whether it took it.

    An `Apprise` object would queue all sends for a few threads, and obey a URL that asks for copies
    (retry=) or for failure to count as success (optional=).
    """
    if contact_urls.is_spoken(service):
        body = _LABELLED_LINK.sub("", body)
    if contact_urls.kind(service) == "Twilio":
        body = re.sub(r"^[\s<]+", "", body)  # or a call would take it for TwiML
    markup = service.resolve_format(NotifyFormat.TEXT)
    words, link = _marked_up(body, markup)
    fits = len(words + link) <= max(SMS_CHARACTERS, service.body_maxlen)
    # A URL that asks for a long message to be cut or split gets the link as a message of its own.
    whole = fits or not link or service.overflow_mode == "upstream"
    return all(
        service.notify(
            body=part,
            body_format=markup,
            body_passthrough=False,
            title=title if service.title_maxlen > 0 else "",
            notify_type=NotifyType.FAILURE if urgent else NotifyType.WARNING,
            overflow="upstream" if fits or part == link else None,
        )
        for part in ([words + link] if whole else [words, link])
    )


def _marked_up(body: str, markup: NotifyFormat) -> tuple[str, str]:
    """Return a body's words, escaped for this format, and the link that ends it, if any."""
    link = found[0] if (found := _LINK.search(body)) else ""
    # Escaped here, since some plugins, such as Telegram's, take it as already done.
    words = convert_between(NotifyFormat.TEXT, markup, body.removesuffix(link))  # type: ignore[no-untyped-call]
    if markup == NotifyFormat.HTML:
        words = words.replace("&nbsp;", " ")  # or no line could wrap
        link = link and f'<a href="{html.escape(link)}">{html.escape(link)}</a>'
    elif markup == NotifyFormat.MARKDOWN:
        link = link and f"[{LINK_LABEL}]({link.replace('(', '%28').replace(')', '%29')})"
    return words, link


def _cause(capture: Capture) -> Outcome:
    if capture.status in _STATUSES:
        return _STATUSES[capture.status]
    chain, error = [], capture.error
    while error:
        chain.append(error)
        error = error.__context__
    for kind, outcome in _ERRORS.items():
        if any(isinstance(error, kind) for error in chain):
            return outcome
    return "refused"
