"""The outbox: one row for each message and recipient, with leases and back-off.

Whatever tells people posts here, and `gateway.outbox` does the sending.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from companion_tools.store.columns import insert_once, upsert
from companion_tools.store.models import RING, Contact, Lease, Message
from companion_tools.store.profiles import ContactProfile

ANSWER_PATH = "/a/"  # short, since the link must fit in an SMS
HER_WORDS = "said/"  # how the topic of a resident's own message begins
CONFIRMED = "confirmed"  # the outcome of a test, once its recipient has pressed the button
MAX_DOUBLINGS = 5
GIVE_UP_AFTER = timedelta(days=1)
A_DAY_OF_TRIES = 95  # an urgent message gets so many, whatever the clock says
FIELDS = ("key", "topic", "resident_id", "contact_id", "address", "name", "title", "body", "urgent")
_UNKNOWN = (None, "interrupted")  # outcomes that say nothing of the contact


class RetryPolicy(NamedTuple):
    retry: timedelta  # the first wait after a failure, which then doubles
    resend: timedelta  # and before an urgent message is repeated


@lru_cache(maxsize=16384)  # parsing takes milliseconds
def addresses(url: str) -> list[str]:
    from companion_tools.care.channels import notify  # slow to import, and few commands send

    return notify.addresses(url)


def urls(contact: Contact | ContactProfile, urgent: bool) -> dict[int, str]:
    """Return a contact's URLs by address. Only an urgent message rings them."""
    ring = {RING: contact.ring} if urgent and contact.ring else {}
    return dict(enumerate(addresses(contact.url))) | ring


def address(
    topic: str, to: Iterable[ContactProfile], now: datetime, urgent: bool = False, **fields: object
) -> list[Message]:
    """Return a message for each address. Somebody who is both family and staff gets one."""
    found: dict[str, Message] = {}
    fields = {"topic": topic, "title": "", "body": "", "urgent": urgent, "done": False} | fields
    for contact in to:
        for number, url in urls(contact, urgent).items():
            who = {"contact_id": contact.id, "address": number, "name": contact.name}
            message = Message(key=f"{topic}/{contact.id}/{number}", posted_at=now, **who, **fields)
            message.url = url
            found.setdefault(url, message)
    return list(found.values())


def post(
    db: Session,
    topic: str,
    to: Iterable[ContactProfile],
    title: str,
    body: str,
    now: datetime,
    resident_id: int | None = None,
) -> None:
    """Post a message to these people, unless its topic has been posted before."""
    if not is_posted(db, topic):
        for message in address(topic, to, now, title=title, body=body, resident_id=resident_id):
            insert_once(db, Message, posted_at=now, **{f: getattr(message, f) for f in FIELDS})


def is_posted(db: Session, topic: str) -> bool:
    return db.scalar(select(Message.key).filter_by(topic=topic).limit(1)) is not None


def is_due(
    message: Message, now: datetime, policy: RetryPolicy, since: datetime | None = None
) -> bool:
    """Return whether a message should be sent now. Its back-off begins afresh at `since`."""
    from companion_tools.care.channels import notify

    if message.attempts and message.sending:
        return False
    # A clock that has been set back is before `since`, and must not make every moment due.
    attempts = [one for one in message.attempts if not (since and one.sent_at < since <= now)]
    if not attempts:
        return True
    last, taken = attempts[-1], sum(one.outcome == "taken" for one in attempts)
    if last.outcome == "taken":
        wait, count = policy.resend, taken
    else:
        wait, count = policy.retry, len(attempts) - taken
    # A service that times out may be delivering every one, so a lesser message backs off further.
    most = count if last.outcome == notify.TIMED_OUT and not message.urgent else MAX_DOUBLINGS
    return bool(abs(now - last.sent_at) >= wait * 2 ** min(count - 1, most))


def is_finished(message: Message, now: datetime) -> bool:
    if message.taken:
        return not message.urgent
    tried_enough = len(message.attempts) >= (A_DAY_OF_TRIES if message.urgent else 1)
    return tried_enough and now - message.posted_at > GIVE_UP_AFTER


def note_outcome(db: Session, message: Message, now: datetime) -> None:
    """Mark a message's contact as failing, until each of their addresses has taken one."""
    alike = select(Message).filter_by(topic=message.topic, contact_id=message.contact_id)
    latest = set[str | None]()
    for one in db.scalars(alike):
        latest.update([a.outcome for a in one.attempts if a.outcome not in _UNKNOWN][-1:])
    contact = update(Contact).filter_by(id=message.contact_id)
    if latest - {"taken", CONFIRMED}:
        db.execute(contact.values(failed_at=now))
    else:
        db.execute(contact.where(Contact.failed_at.is_not(None)).values(failed_at=None))


def renew(db: Session, holder: str, beat: int, dead: Collection[str]) -> dict[str, int]:
    """Store this gateway's beat, end the leases of the dead, and return the others' beats."""
    beats = {lease.holder: lease.beat for lease in db.scalars(select(Lease))}
    if beats.pop(holder, None) != beat:
        upsert(db, Lease, {"holder": holder}, beat=beat)
    for other in dead:
        let_go(db, other)
    return {other: number for other, number in beats.items() if other not in dead}


def let_go(db: Session, holder: str) -> None:
    db.execute(delete(Lease).filter_by(holder=holder))


def is_free(holder: InstrumentedAttribute[str | None]) -> ColumnElement[bool]:
    return holder.is_(None) | holder.not_in(select(Lease.holder))


_UNSENT = select(Message).filter_by(done=False)
_FREE = _UNSENT.where(is_free(Message.holder)).with_for_update(skip_locked=True)
_HELD = _UNSENT.filter_by(holder=bindparam("holder"))


def claim(db: Session, holder: str) -> list[Message]:
    """Take the messages that no running gateway holds, and return all that this one does."""
    for message in db.scalars(_FREE).all():
        message.holder = holder
        for attempt in message.attempts:
            attempt.outcome = attempt.outcome or "interrupted"
    if not (held := list(db.scalars(_HELD, {"holder": holder}))):
        return []
    theirs = select(Contact).where(Contact.id.in_({m.contact_id for m in held}))
    found = {contact.id: urls(contact, urgent=True) for contact in db.scalars(theirs)}
    for message in held:  # one whose contact has been removed gets none
        message.url = found.get(message.contact_id, {}).get(message.address, "")
    return held
