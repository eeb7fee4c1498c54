"""Proving that a contact can be reached: a test with a link, which counts once that is pressed.

A test is sent at once and only once, so that it needs no running gateway and its cause of failure
can be shown. The outbox keeps one message for each address, with an attempt for each test.
"""
# All text in this file is for staff.

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from companion_tools.care import help_settings
from companion_tools.care.channels import notify
from companion_tools.care.notifications import outbox
from companion_tools.care.notifications.outbox import CONFIRMED
from companion_tools.errors import UserError
from companion_tools.language.en import contact_messages
from companion_tools.language.en.contact_messages import TEST_TITLE
from companion_tools.store import contacts, residents
from companion_tools.store.columns import insert_once, utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import RING, Attempt, Contact, Message
from companion_tools.store.tokens import hash_token, new_link_token

LINK_LASTS = timedelta(days=7)
_MISTYPED = "remove the contact, and add it again to see what is wrong"
_NEXT_STEP: dict[notify.Outcome, str] = {
    "bad URL": _MISTYPED,
    "no account": "whoever runs the gateway must give it one; set `COMPANION_MAIL_URL`,"
    " `COMPANION_SMS_URL` or `COMPANION_RING_URL`",
    "bad address": _MISTYPED,
    "unreachable": "check the host and port in the URL, and that this machine can reach them",
    "certificate refused": "check the host in the URL, and that this machine trusts its issuer",
    "timed out": "it may still arrive; check that this machine can reach the service",
    "credentials refused": "check the password or token in the URL",
    "address refused": "check the recipient in the URL",
    "rate limited": "try again later, and check the account's allowance",
    "refused": "check the URL, and the account with the service",
}


class TestPage(NamedTuple):
    """What the page behind a test's link shows."""

    body: str
    confirmed: bool
    expired: bool


def send_test(store: Store, contact_id: int) -> str:
    """Send a test, and return what was done and what comes next. Raises UserError if it failed."""
    public_url, now = help_settings.from_environment().public_url, utc_now()
    with store.write() as db:
        contact = contacts.get(db, contact_id)
        whose = residents.get(db, contact.resident_id).name if contact.resident_id else None
        body = contact_messages.test(whose)
        urls = outbox.urls(contact, urgent=True)
        tokens = [_add_attempt(db, contact, address, body, now) for address in urls]
    page = public_url + outbox.ANSWER_PATH
    bodies = [body + contact_messages.confirm_at(page + t) * bool(public_url) for t in tokens]
    # As urgent as a call for help, or it would prove nothing about one.
    outcomes = notify.send_each(list(urls.values()), TEST_TITLE, bodies, urgent=True)
    failed = {address: o for address, o in zip(urls, outcomes, strict=True) if o != "taken"}
    with store.write() as db:
        for token, outcome in zip(tokens, outcomes, strict=True):
            unanswered = update(Attempt).filter_by(token_hash=hash_token(token), outcome=None)
            db.execute(unanswered.values(outcome=outcome))
        tested = contacts.get(db, contact_id)
        tested.failed_at = now if failed else None
        tested.tested_at = tested.tested_at if failed else now
    if failed:
        count = len(urls.keys() - {RING})
        causes = ", ".join(cause + _which(address, count) for address, cause in failed.items())
        raise UserError(
            f"the test did not reach {contact.name} ({notify.masked(contact.url)}): {causes};"
            f" {_NEXT_STEP[failed[min(failed)]]}"
        )
    if not public_url:
        return f"sent {contact.name} a test, with no link to confirm it by; ask whether it arrived"
    return f"sent {contact.name} a test, which counts once they confirm it by its link"


def linked(db: Session, token_hash: str, confirming: bool = False) -> TestPage | None:
    """Return the test that a link was sent with, after recording any confirmation."""
    if not (attempt := db.get(Attempt, token_hash)):
        return None
    message = db.get_one(Message, attempt.message_key)
    if message.topic != _topic(message.contact_id):
        return None
    contact = db.get(Contact, message.contact_id)
    if contact is None or utc_now() - attempt.sent_at > LINK_LASTS:
        return TestPage("", confirmed=False, expired=True)
    if confirming:
        attempt.outcome = CONFIRMED
        if contact.failed_at == attempt.sent_at:  # it timed out, but arrived all the same
            outbox.note_outcome(db, message, attempt.sent_at)
    return TestPage(message.body, attempt.outcome == CONFIRMED, expired=False)


def status(db: Session, contact: Contact) -> str:
    """Return what is known of whether messages reach a contact, such as "tested on 03 Jan 2027"."""
    if contact.failed_at:
        return f"failing on {contact.failed_at:%d %b %Y}"
    confirmed = [
        [attempt.sent_at for attempt in message.attempts if attempt.outcome == CONFIRMED]
        for message in db.scalars(select(Message).filter_by(topic=_topic(contact.id)))
        if message.address != RING  # which has no link
    ]
    if confirmed and all(confirmed):
        return f"tested on {min(map(max, confirmed)):%d %b %Y}"
    if contact.tested_at:
        return f"test sent on {contact.tested_at:%d %b %Y}, not confirmed"
    return "not tested"


def _which(address: int, count: int) -> str:
    if address == RING:
        return " when ringing them"
    return f" for recipient {address + 1} of {count}" if count > 1 else ""


def _topic(contact_id: int) -> str:
    return f"test/{contact_id}"


def _add_attempt(db: Session, contact: Contact, address: int, body: str, now: datetime) -> str:
    """Store a test of one address before it is sent, and return the token of its link."""
    topic, token = _topic(contact.id), new_link_token()
    key = f"{topic}/{contact.id}/{address}"
    whose = {"resident_id": contact.resident_id, "contact_id": contact.id, "address": address}
    fixed = {"key": key, "topic": topic, "title": TEST_TITLE, "urgent": True, "done": True}
    insert_once(db, Message, name=contact.name, posted_at=now, **whose, **fixed)
    message = db.get_one(Message, key)
    message.body, message.posted_at = body, now
    attempt = Attempt(token_hash=hash_token(token), number=len(message.attempts), sent_at=now)
    message.attempts.append(attempt)
    return token
