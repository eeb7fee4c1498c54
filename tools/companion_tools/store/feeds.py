"""Reading a table's rows in the order of their changes, so that a reader misses none.

Ids and times cannot give that order: rows are replaced, come late from the spool, and are committed
out of turn by two gateways. So a writer only clears the row's `position`, and waits for nobody.
Readers number such rows once they are committed, one reader at a time, and so a position never
appears below one that has been read.
"""

import secrets
from typing import NamedTuple, TypeVar

from sqlalchemy import BigInteger, Select, delete, func, literal, select, update
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import flag_modified

from companion_tools.store.columns import insert_once
from companion_tools.store.database import Store
from companion_tools.store.models import Answer, Call, Feed, Resident

Row = TypeVar("Row", Resident, Answer, Call)


class Place(NamedTuple):
    """How far a reader has come."""

    series: str
    position: int


class Changes(NamedTuple):
    ids: list[int]
    place: Place  # after the last of them
    more: bool
    restarted: bool  # the reader's place was not in this database, so these are the first rows


def mark_changed(row: Row) -> None:
    """Have a row read again although none of its columns may change, as when it gains an event."""
    row.position = None
    flag_modified(row, "position")


def restart(db: Session) -> None:
    """Send every reader back to the first row, since a restore takes the positions back."""
    db.execute(delete(Feed))


def after(store: Store, model: type[Row], place: Place | None, limit: int) -> Changes:
    """Return the rows that were added or changed after this place, or with None from the first."""
    with store.read() as db:
        feed = db.get(Feed, model.__tablename__)
        waiting = db.scalar(_unnumbered(model, 1)) is not None
    known = bool(place and feed and place.series == feed.series and place.position <= feed.last)
    if waiting or not feed:
        feed = store.transact(_number, model, limit + 1)
    start = place.position if place and known else 0
    query = select(model.id, model.position).where(model.position > start).order_by(model.position)
    with store.read() as db:
        found = db.execute(query.limit(limit + 1)).all()
    page = found[:limit]
    end = Place(feed.series, page[-1].position if page else start)
    return Changes([row.id for row in page], end, len(found) > limit, bool(place) and not known)


def _unnumbered(model: type[Row], most: int) -> Select[int]:
    query = select(model.id).where(model.position.is_(None))
    return query.order_by(model.position, model.id).limit(most)  # as the index has them


def _number(db: Session, model: type[Row], most: int) -> Feed:
    """Give positions to some rows that have none. One that is being written waits its turn."""
    highest = db.scalar(select(func.max(model.position))) or 0
    insert_once(db, Feed, name=model.__tablename__, series=secrets.token_hex(4), last=highest)
    feed = db.get_one(Feed, model.__tablename__, with_for_update=True)
    free = _unnumbered(model, most).with_for_update(key_share=True, skip_locked=True)
    if ids := db.scalars(free).all():
        position = literal(feed.last, BigInteger) + model.id  # gaps do no harm
        db.connection().execute(update(model).where(model.id.in_(ids)).values(position=position))
        feed.last += max(ids)
    return feed
