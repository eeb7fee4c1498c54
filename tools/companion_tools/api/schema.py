"""What the API takes and gives. Only the fields that are named here can leave by it."""

from datetime import date, datetime
from typing import Generic, TypeVar

from pydantic import BaseModel, Field

from companion_tools.care.help import escalation
from companion_tools.care.records.answer_export import ExportedAnswer

Item = TypeVar("Item")


class Resident(BaseModel, from_attributes=True):
    """A resident, who may have moved out."""

    id: int
    name: str
    full_name: str
    flat: str
    time_zone: str
    away_until: date | None = Field(description="The last day without check-ins.")
    added_at: datetime | None
    moved_out_at: datetime | None


class Event(BaseModel, from_attributes=True):
    """One thing that happened in a concern."""

    kind: str = Field(validation_alias="row", examples=list(escalation.TRANSITIONS))
    state: str = Field(description="The concern's state after it.")
    at: datetime = Field(description="When the gateway learnt of it.")
    happened_at: datetime = Field(description="Earlier, if Help was touched offline, for example.")
    unit_id: str | None
    dangers: list[str] = Field(description="Their kinds, such as `fall`, and never the words.")
    by: str = Field(validation_alias="name", description="The contact or operator, if any.")


class Concern(BaseModel, from_attributes=True):
    """A call for help or attention. It gathers all of a resident's trouble until it is closed."""

    id: int
    resident_id: int | None = Field(description="Null at a unit that is nobody's.")
    unit_id: str | None = Field(description="The unit that heard it first.")
    state: str = Field(examples=[*escalation.OPEN, escalation.CLOSED])
    changed_at: datetime
    events: list[Event] = Field(description="Oldest first.")


class Unit(BaseModel):
    """A unit, as it is now."""

    id: str
    resident_id: int | None
    version: str = Field(description="Of its firmware. Empty until it has connected.")
    online: bool
    revoked: bool
    seen_at: datetime | None
    battery: int | None = Field(description="The last known level, in percent.")
    mains_lost_at: datetime | None = Field(description="Since when it has run on its battery.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    cursor: str = Field(description="Send it with the next request, even if `more` is false.")
    more: bool = Field(description="Whether another page is ready now.")
    restarted: bool = Field(
        description="The cursor was from before a restore, or from another database, so the list"
        " has begun again from its first item."
    )


class Residents(Page[Resident]):
    """A page of residents."""


class Answers(Page[ExportedAnswer]):
    """A page of answers and scores."""


class Concerns(Page[Concern]):
    """A page of concerns."""


class Units(Page[Unit]):
    """A page of units."""


class Refusal(BaseModel):
    detail: str = Field(description="The cause, for a person to read.")
