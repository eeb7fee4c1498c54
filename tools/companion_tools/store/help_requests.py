"""Requests for help, and the messages sent about them. `care.help` has the rules."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from companion_tools.store import clock
from companion_tools.store.columns import insert_once, utc_now
from companion_tools.store.models import HelpMessage, HelpRequest

# It is polled, and building it would take longer than running it.
_LATELY = HelpRequest.received_at.between(bindparam("since"), bindparam("until"))
_TROUBLED = select(HelpRequest.unit_id).where(_LATELY, HelpRequest.closed_at.is_(None))
_RECENT = (
    select(HelpRequest)
    .where(_LATELY, HelpRequest.unit_id.in_(_TROUBLED))
    .order_by(HelpRequest.received_at, HelpRequest.id)
)


def record(db: Session, unit_id: str, key: str, **fields: object) -> HelpRequest:
    """Keep a request once. The key is the unit's id for a touch, or else the turn's id."""
    insert_once(db, HelpRequest, unit_id=unit_id, key=key, **fields)
    return db.scalars(select(HelpRequest).filter_by(unit_id=unit_id, key=key)).one()


def concern(
    db: Session, unit_id: str, resident_id: int, key: str, kind: str, detail: str, at: datetime
) -> None:
    """What a check-in found. No gateway holds it yet, so the first to see it sends it."""
    fields = {"resident_id": resident_id, "spoken": False, "asked_at": at, "received_at": utc_now()}
    record(db, unit_id, key, kind=kind, detail=detail, **fields)


def find(db: Session, unit_id: str, key: str) -> HelpRequest | None:
    return db.scalar(select(HelpRequest).filter_by(unit_id=unit_id, key=key))


def note_outcome(request: HelpRequest, message: HelpMessage, outcome: str) -> None:
    message.outcome = outcome
    if outcome == "taken" and not message.follow_up and message.name not in request.told:
        request.told = [*request.told, message.name]
        request.delivered_at = request.delivered_at or utc_now()


def recent(db: Session, since: datetime, until: datetime) -> list[HelpRequest]:
    """All of that time, oldest first, of each unit that has one still open."""
    return list(db.scalars(_RECENT, {"since": since, "until": until}))


def redate(request: HelpRequest, by: timedelta) -> None:
    """Move the times that the gateway's clock gave. A unit's own may have given `asked_at`."""
    if request.received_at - request.asked_at <= clock.STEP:
        request.asked_at += by
    request.received_at += by
    request.tried_at = utc_now()
    for message in request.messages:
        message.sent_at += by
        message.answered_at = message.answered_at and message.answered_at + by


def hold(db: Session, holder: str, ids: Collection[int], lapsed: datetime) -> None:
    """Renew a gateway's hold on these, and take over any that nobody has held since `lapsed`."""
    free = HelpRequest.holder.is_(None) | (HelpRequest.tried_at < lapsed)
    wanted = select(HelpRequest).where(
        HelpRequest.id.in_(ids), free | (HelpRequest.holder == holder)
    )
    for request in db.scalars(wanted.with_for_update(skip_locked=True)):
        if request.holder != holder:
            _take_over(request)
        request.holder, request.tried_at = holder, utc_now()


def _take_over(request: HelpRequest) -> None:
    """Its gateway is gone, and with it any answer to its question or its messages."""
    if request.kind == "asking":
        request.kind = "alert"
    for message in request.messages:
        message.outcome = message.outcome or "interrupted"


def let_go(db: Session, holder: str) -> None:
    db.execute(update(HelpRequest).filter_by(holder=holder).values(holder=None))


def still_open(db: Session) -> list[HelpRequest]:
    """Those that no operator has marked as dealt with, newest first."""
    query = select(HelpRequest).where(HelpRequest.closed_at.is_(None))
    return list(db.scalars(query.order_by(HelpRequest.asked_at.desc())))


def of_resident(db: Session, resident_id: int, since: datetime) -> list[HelpRequest]:
    """Those that are open or recent, newest first."""
    shown = HelpRequest.closed_at.is_(None) | (HelpRequest.asked_at >= since)
    query = select(HelpRequest).filter_by(resident_id=resident_id).where(shown)
    return list(db.scalars(query.order_by(HelpRequest.asked_at.desc())))


def close(db: Session, unit_id: str, request_id: int) -> HelpRequest | None:
    """None if it was not open."""
    which = {"unit_id": unit_id, "id": request_id, "closed_at": None}
    if request := db.scalar(select(HelpRequest).filter_by(**which)):
        request.closed_at = utc_now()
    return request
