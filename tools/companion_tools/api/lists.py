"""The four lists, and their cursors. A cursor begins with its list's name, so fits no other."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session, lazyload

from companion_tools.api import schema
from companion_tools.care.records import answer_export
from companion_tools.store import feeds
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Answer, ApiToken, Call, Resident, Unit

MAX_ITEMS = 1000

Cursor = Annotated[str, Field(description="From this list's last page. Empty for the first.")]
_PLACE = r"[0-9a-f]{8}\.[0-9]{1,18}"


class Paging(BaseModel, extra="forbid"):
    limit: int = Field(100, ge=1, le=MAX_ITEMS, description="The most items in the page.")
    cursor: Cursor = ""


class ResidentPaging(Paging):
    cursor: Cursor = Field("", pattern=rf"^(residents\.{_PLACE})?$")


class AnswerPaging(Paging):
    cursor: Cursor = Field("", pattern=rf"^(answers\.{_PLACE})?$")


class ConcernPaging(Paging):
    cursor: Cursor = Field("", pattern=rf"^(concerns\.{_PLACE})?$")


class UnitPaging(Paging):
    cursor: Cursor = Field("", pattern=r"^(units\.[A-Za-z0-9_.:-]{0,64})?$")


def residents(store: Store, _: ApiToken, paging: Paging) -> schema.Residents:
    """List the residents who were added or changed after the cursor, even those who moved out."""

    def read(db: Session, ids: list[int]) -> dict[int, Resident]:
        return {one.id: one for one in db.scalars(select(Resident).where(Resident.id.in_(ids)))}

    return schema.Residents(**_changes(store, "residents", Resident, paging, read))


def answers(store: Store, token: ApiToken, paging: Paging) -> schema.Answers:
    """List the answers and scores that were recorded or changed after the cursor."""

    def read(db: Session, ids: list[int]) -> dict[int, dict[str, Any]]:
        return answer_export.read(db, Answer.id.in_(ids), own_words=token.own_words)

    return schema.Answers(**_changes(store, "answers", Answer, paging, read))


def concerns(store: Store, _: ApiToken, paging: Paging) -> schema.Concerns:
    """List the concerns that began or had an event after the cursor, each with all its events."""

    def read(db: Session, ids: list[int]) -> dict[int, Call]:
        query = select(Call).where(Call.id.in_(ids)).options(lazyload(Call.messages))
        return {one.id: one for one in db.scalars(query)}

    return schema.Concerns(**_changes(store, "concerns", Call, paging, read))


def units(store: Store, _: ApiToken, paging: Paging) -> schema.Units:
    """List the units as they are now, by id. The cursor only pages, so begin each poll without."""
    after, now = paging.cursor.removeprefix("units."), utc_now()
    query = select(Unit).where(Unit.id > after).order_by(Unit.id).options(lazyload(Unit.resident))
    with store.read() as db:
        found = db.scalars(query.limit(paging.limit + 1)).all()
    stored = schema.Unit.model_fields.keys() - {"online"}
    items = [
        schema.Unit(online=one.online(now), **{name: getattr(one, name) for name in stored})
        for one in found[: paging.limit]
    ]
    cursor = f"units.{items[-1].id if items else after}"
    return schema.Units(items=items, cursor=cursor, more=len(found) > len(items), restarted=False)


def _changes(
    store: Store,
    name: str,
    model: type[feeds.Row],
    paging: Paging,
    read: Callable[[Session, list[int]], Mapping[int, object]],
) -> dict[str, Any]:
    """Return the fields of a page of changed rows. `read` returns its items by their rows' ids."""
    place = None
    if paging.cursor:
        _, series, position = paging.cursor.split(".")
        place = feeds.Place(series, int(position))
    ids, place, more, restarted = feeds.after(store, model, place, paging.limit)
    with store.read() as db:
        found = read(db, ids)
    return {
        "items": [found[number] for number in ids if number in found],  # unless just erased
        "cursor": f"{name}.{place.series}.{place.position}",
        "more": more,
        "restarted": restarted,
    }
