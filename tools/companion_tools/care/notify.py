"""Sending plain text to contacts through Apprise. Their URLs hold secrets, so none is logged."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from typing import Literal

import apprise

from companion_tools.errors import UserError
from companion_tools.store.homes import Recipient
from companion_tools.store.models import Contact

Outcome = Literal[
    "taken",
    "bad URL",
    "unreachable",
    "timed out",
    "credentials refused",
    "address refused",
    "rate limited",
    "refused",
]

MAX_URL = 2000
DEADLINE_S = 12  # a resident may be waiting to hear whether anyone was told
STRAGGLERS_S = 1

# Both quote URLs, whole or in part. Apprise's own masking misses a token in a path.
logging.getLogger("apprise").disabled = True
logging.getLogger("urllib3").setLevel(logging.CRITICAL)


def checked(url: str) -> str:
    """The URL, if Apprise knows how to send to it."""
    url = url.strip()
    if len(url) > MAX_URL or apprise.Apprise.instantiate(url) is None:
        raise UserError(
            "that is not an Apprise URL, or a part of it is missing; they look like"
            " mailtos://USER:PASSWORD@example.org?to=ADDRESS or ntfys://TOPIC"
        )
    return url


def masked(url: str) -> str:
    return url.partition("://")[0] + "://…"


def recipients(contacts: Sequence[Contact]) -> list[Recipient]:
    return [Recipient(contact.name, contact.url, bool(contact.tested_at)) for contact in contacts]


def warm_up() -> None:
    """Load Apprise's plugins, so that the first call for help does not wait for them."""
    apprise.Apprise.instantiate("json://localhost")


def addresses(url: str) -> list[str]:
    """One URL for each recipient that this one names."""
    return [url]


def send(url: str, title: str, body: str, *, urgent: bool) -> Outcome:
    """Blocks until the service answers. The body must make sense without the title."""
    service = apprise.Apprise.instantiate(url)
    if service is None:
        return "bad URL"
    kind = apprise.NotifyType.FAILURE if urgent else apprise.NotifyType.WARNING
    # Naming the format makes Apprise escape the text for services that take markup.
    taken = service.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT)
    return "taken" if taken else "refused"


def send_to_all(contacts: Sequence[Recipient], title: str, body: str) -> list[str]:
    """The names of those reached. One slow service holds up neither the others nor the answer."""
    if not contacts:
        return []
    pool = ThreadPoolExecutor(len(contacts))
    sends = {pool.submit(send, c.url, title, body, urgent=True): c.name for c in contacts}
    pool.shutdown(wait=False)
    with suppress(TimeoutError):
        for sent in as_completed(sends, DEADLINE_S):
            if sent.result() == "taken":
                wait(sends, STRAGGLERS_S)
                break
    return [name for s, name in sends.items() if s.done() and s.result() == "taken"]
