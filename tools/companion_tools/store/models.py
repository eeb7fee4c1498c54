"""The tables. Each change here needs a migration in `migrations/versions`."""

from collections.abc import Collection
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, ClassVar
from zoneinfo import ZoneInfo

from sqlalchemy import BigInteger, ForeignKey, Index, MetaData, UniqueConstraint, false
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from companion_tools.store.columns import Document, Instant, Words, utc_now

# A unit reports every 30 s. After three missed reports its gateway has died without a word.
SILENCE = timedelta(seconds=100)

Serial = Annotated[int, mapped_column(primary_key=True)]
Key = Annotated[str, mapped_column(primary_key=True)]
Big = Annotated[int, mapped_column(BigInteger)]
Flag = Annotated[bool, mapped_column(default=False, server_default=false())]
Created = Annotated[datetime, mapped_column(default=utc_now)]
UnitId = Annotated[str, mapped_column(ForeignKey("units.id"))]
# Erasing a resident erases every row that has this column.
ResidentId = Annotated[
    int, mapped_column(ForeignKey("residents.id", ondelete="CASCADE"), index=True)
]
# A number in an old link or command must never come to mean somebody else.
NEVER_REUSED = {"sqlite_autoincrement": True}
IN_KEY_ORDER = {"sqlite_with_rowid": False}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Words,
        datetime: Instant,
        dict[str, Any]: Document,
        list[Any]: Document,
    }


class Plan(Base):
    __tablename__ = "plans"

    name: Mapped[Key]
    text: Mapped[str]  # YAML, as its writer typed it
    saved_at: Mapped[Created]
    # Of a reminder that was written for one resident. They refer to plans, so no foreign key.
    owner_id: Mapped[int | None]


class Resident(Base):
    __tablename__ = "residents"
    __table_args__ = NEVER_REUSED

    id: Mapped[Serial]
    name: Mapped[str]
    notes: Mapped[str] = mapped_column(default="")
    time_zone: Mapped[str] = mapped_column(default="UTC")
    quiet_from: Mapped[time | None]
    quiet_until: Mapped[time | None]
    patience_ms: Mapped[int | None]  # None, here and for the volume, leaves the unit's own
    volume: Mapped[int | None]
    # While `patience_ms` is None: what has been learnt, what it returns to, and when it changed.
    learnt_patience_ms: Mapped[int | None]
    first_patience_ms: Mapped[int | None]
    learnt_at: Mapped[datetime | None]
    speech_rate: Mapped[float] = mapped_column(default=1.0)
    plan: Mapped[str | None] = mapped_column(ForeignKey("plans.name"))  # when they speak first
    # For whoever is asked to go to them.
    full_name: Mapped[str] = mapped_column(default="", server_default="")
    flat: Mapped[str] = mapped_column(default="", server_default="")
    phone: Mapped[str] = mapped_column(default="", server_default="")
    day_clock: Mapped[Flag]
    away_until: Mapped[date | None]  # the last day without check-ins

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def day(self, at: datetime) -> date:
        return at.astimezone(self.zone).date()

    def is_away(self, at: datetime) -> bool:
        return self.away_until is not None and self.day(at) <= self.away_until

    def next_time(self, at: time, days: Collection[int], after: datetime) -> tuple[date, datetime]:
        """When the clocks go back it is the first of two, and when they go forward over it, it is
        as much later."""
        coming = (self.day(after) + timedelta(offset) for offset in range(-1, 9))
        moments = ((day, datetime.combine(day, at, self.zone).astimezone(UTC)) for day in coming)
        return next((day, then) for day, then in moments if day.weekday() in days and then > after)


class Memory(Base):
    __tablename__ = "memories"
    __table_args__ = NEVER_REUSED

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId]
    text: Mapped[str]
    conversation_id: Mapped[str | None]  # no foreign key: a memory outlives its transcript
    at: Mapped[Created]


class Unit(Base):
    __tablename__ = "units"

    id: Mapped[Key]  # the hardware id
    token_hash: Mapped[str | None] = mapped_column(unique=True)  # None once revoked
    enrolled_at: Mapped[Created]
    resident_id: Mapped[int | None] = mapped_column(
        ForeignKey("residents.id", ondelete="SET NULL"), index=True
    )
    version: Mapped[str] = mapped_column(default="")
    connection: Mapped[str | None]  # its newest connection, to whichever gateway
    seen_at: Mapped[datetime | None]
    status: Mapped[dict[str, Any]] = mapped_column(default=dict)
    mains_lost_at: Mapped[datetime | None]
    safe_mode_at: Mapped[datetime | None]

    resident: Mapped[Resident | None] = relationship(lazy="joined")

    @property
    def revoked(self) -> bool:
        return self.token_hash is None

    def online(self, now: datetime) -> bool:
        return bool(self.connection and self.seen_at and now - self.seen_at < SILENCE)


class Count(Base):
    """How much one of a unit's counters rose in one hour."""

    __tablename__ = "counts"
    __table_args__ = IN_KEY_ORDER

    hour: Mapped[datetime] = mapped_column(primary_key=True)
    unit_id: Mapped[UnitId] = mapped_column(primary_key=True)
    counter: Mapped[Key]  # dropped, refused, cut_off or mic_restarts
    kind: Mapped[Key]  # what was dropped or refused, else empty
    state: Mapped[Key]  # where it was dropped, else empty
    count: Mapped[Big]


class ConversationRow(Base):
    __tablename__ = "conversations"
    __table_args__ = (Index(None, "unit_id", "began_at"),)

    id: Mapped[Key]
    unit_id: Mapped[UnitId]
    resident_id: Mapped[ResidentId | None]
    began_at: Mapped[datetime] = mapped_column(index=True)
    began_by: Mapped[str]
    ended_at: Mapped[datetime | None]
    ended_by: Mapped[str | None]
    plan: Mapped[str | None]
    progress: Mapped[dict[str, Any] | None]  # None when there is nothing to resume
    finished: Mapped[list[Any]] = mapped_column(default=list)  # step ids
    unfinished: Mapped[list[Any]] = mapped_column(default=list)


class TurnRow(Base):
    __tablename__ = "turns"

    id: Mapped[Key]
    conversation_id: Mapped[str] = mapped_column(
        ForeignKey("conversations.id", ondelete="CASCADE"), index=True
    )
    at: Mapped[Created]
    number: Mapped[Big | None]  # the unit's own id for it, which wraps
    heard: Mapped[str] = mapped_column(default="")
    understanding: Mapped[dict[str, Any] | None]  # None in turns from before it was kept
    said: Mapped[str] = mapped_column(default="")  # as much as was really played
    step: Mapped[str | None]
    prompt: Mapped[list[Any]] = mapped_column(default=list)  # the LLM's messages
    verdict: Mapped[str | None]
    outcome: Mapped[str | None]  # such as played, interrupted, cancelled or llm_failed
    # Each stage's start and end, in ms from the end of the utterance. A draft starts before 0.
    timings: Mapped[dict[str, Any]] = mapped_column(default=dict)


class Schedule(Base):
    __tablename__ = "schedules"
    __table_args__ = NEVER_REUSED

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId]
    plan: Mapped[str] = mapped_column(ForeignKey("plans.name"))
    at: Mapped[time]  # on the resident's clock
    days: Mapped[list[Any]]  # Monday is 0
    next_day: Mapped[date]
    next_at: Mapped[datetime] = mapped_column(index=True)
    tries: Mapped[int] = mapped_column(default=3, server_default="3")  # if it is about welfare

    resident: Mapped[Resident] = relationship(lazy="joined", innerjoin=True)

    def move_past(self, instant: datetime) -> None:
        self.next_day, self.next_at = self.resident.next_time(self.at, self.days, instant)


class CheckIn(Base):
    """One day's occasion of a schedule. `care.check_ins` says what each outcome means."""

    __tablename__ = "check_ins"
    __table_args__ = (UniqueConstraint("schedule_id", "day"), NEVER_REUSED)

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId]
    schedule_id: Mapped[int | None] = mapped_column(ForeignKey("schedules.id", ondelete="SET NULL"))
    day: Mapped[date]  # on the resident's calendar
    due_at: Mapped[datetime] = mapped_column(index=True)
    plan: Mapped[str]
    outcome: Mapped[str] = mapped_column(index=True)
    unit_id: Mapped[UnitId | None]
    conversation_id: Mapped[str | None]  # of the last try that was spoken
    welfare: Mapped[Flag]
    tries_left: Mapped[int] = mapped_column(default=0, server_default="0")  # after this one
    # This try may be made between these two times.
    try_at: Mapped[datetime | None]
    late_at: Mapped[datetime | None]
    answered_at: Mapped[datetime | None]
    raised: Mapped[Flag]  # its silence has become a request
    untold: Mapped[Flag] = mapped_column(index=True)  # lost to an outage that staff must hear of


class Answer(Base):
    """The choice that a resident made at one step. Their words stay in the turn, and go with it."""

    __tablename__ = "answers"
    __table_args__ = (UniqueConstraint("conversation_id", "step"),)

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId]
    conversation_id: Mapped[str]  # no foreign keys: it outlives its transcript
    turn_id: Mapped[str]
    step: Mapped[str]
    at: Mapped[datetime] = mapped_column(index=True)
    day: Mapped[date]  # on the resident's calendar
    topic: Mapped[str]
    question: Mapped[str]
    choice: Mapped[str]
    wording: Mapped[str]  # for staff: "said that they took them"
    worrying: Mapped[bool]  # the plan tells staff of it, at once or if it goes on


class Upkeep(Base):
    """One row, in which gateways note that they are at work. `care.outages` reads it."""

    __tablename__ = "upkeep"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    noted_at: Mapped[datetime]
    since: Mapped[datetime]  # the end of the last outage
    tell_at: Mapped[datetime | None]  # staff are told of none before this
    told_of: Mapped[datetime | None]  # when the units fell silent, in the last that they heard of
    keep_until: Mapped[datetime | None]  # nothing expires, in case a gap was a wrong clock


class Reminder(Base):
    """One occasion of a resident's reminder or timer, or a carer's message."""

    __tablename__ = "reminders"
    __table_args__ = (UniqueConstraint("series", "due_at"), NEVER_REUSED)

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId]
    series: Mapped[str]  # shared by all the times of one that repeats
    kind: Mapped[str]  # reminder, timer or message
    text: Mapped[str]
    sender: Mapped[str]
    due_at: Mapped[datetime] = mapped_column(index=True)
    at: Mapped[time]  # on the resident's clock
    days: Mapped[list[Any]]  # on which it repeats. Only the coming one of a series has them
    try_at: Mapped[datetime | None] = mapped_column(index=True)  # None once it is not to be spoken
    times_spoken: Mapped[int] = mapped_column(default=0)
    # acknowledged, withheld, replaced by the next of its series, or unknown since a restore
    ended: Mapped[str | None]
    ended_at: Mapped[datetime | None]
    reported: Mapped[bool] = mapped_column(default=False)  # as not delivered

    resident: Mapped[Resident] = relationship(lazy="joined", innerjoin=True)

    @property
    def standing(self) -> str:
        if self.ended in ("acknowledged", "withheld", "unknown"):
            return self.ended
        if self.times_spoken:
            return "not acknowledged"
        return "waiting" if self.try_at else "not delivered"


class Contact(Base):
    __tablename__ = "contacts"
    __table_args__ = NEVER_REUSED

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId | None]  # None for the operators, who watch every unit
    name: Mapped[str]
    url: Mapped[str]  # Apprise's, which holds a secret; or one of `care.accounts`
    alerts: Mapped[bool]  # also told of a check-in with no answer, and of a unit's troubles
    tested_at: Mapped[datetime | None]  # the last test that went through
    failed_at: Mapped[datetime | None]  # the last test, if that one did not
    daily_note: Mapped[Flag]
    noted_on: Mapped[date | None]  # the day of the last note, on the resident's calendar

    @property
    def standing(self) -> str:
        if self.failed_at:
            return f"failing on {self.failed_at:%d %b %Y}"
        return f"tested on {self.tested_at:%d %b %Y}" if self.tested_at else "not tested"


class HelpRequest(Base):
    """A call for help, or a lesser concern. `care.help` says what each kind means."""

    __tablename__ = "help_requests"
    __table_args__ = (UniqueConstraint("unit_id", "key"), NEVER_REUSED)

    id: Mapped[Serial]
    unit_id: Mapped[UnitId]
    key: Mapped[str]
    resident_id: Mapped[ResidentId | None]
    spoken: Mapped[bool]
    asked_at: Mapped[datetime]
    received_at: Mapped[datetime] = mapped_column(index=True)
    tried_at: Mapped[Created]  # when its holder last showed that it is still at work
    told: Mapped[list[Any]] = mapped_column(default=list)  # the names of the contacts reached
    delivered_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]  # when an operator marked it as dealt with
    kind: Mapped[str] = mapped_column(default="alert", server_default="alert")
    cleared_at: Mapped[datetime | None]  # when the resident said that they are all right
    holder: Mapped[str | None]  # the gateway that sends its messages
    detail: Mapped[str] = mapped_column(default="", server_default="")  # what a check-in found

    messages: Mapped[list["HelpMessage"]] = relationship(
        lazy="selectin", order_by="HelpMessage.sent_at", passive_deletes="all"
    )


class HelpMessage(Base):
    """One attempt to reach one address."""

    __tablename__ = "help_messages"

    token_hash: Mapped[Key]  # of its link
    request_id: Mapped[int] = mapped_column(
        ForeignKey("help_requests.id", ondelete="CASCADE"), index=True
    )
    contact_id: Mapped[int]  # no foreign key: the record outlives the contact
    address: Mapped[int]  # which of those in the contact's URL, from 0
    name: Mapped[str]
    follow_up: Mapped[bool]  # it says that the resident is all right after all
    sent_at: Mapped[datetime]
    outcome: Mapped[str | None]  # "taken" or a class of cause; None until the service answers
    answer: Mapped[str | None]  # "going" or "cannot"
    answered_at: Mapped[datetime | None]


class Alert(Base):
    """One episode of a unit being offline or without mains power."""

    __tablename__ = "alerts"

    unit_id: Mapped[UnitId] = mapped_column(primary_key=True)
    kind: Mapped[Key]
    since: Mapped[datetime] = mapped_column(primary_key=True)
    tried_at: Mapped[datetime]
    delivered_at: Mapped[datetime | None]


class TraceRun(Base):
    """Consecutive trace records as the unit packed them. Runs never overlap."""

    __tablename__ = "trace_runs"
    __table_args__ = (Index(None, "unit_id", "last_at"),)

    unit_id: Mapped[UnitId] = mapped_column(primary_key=True)
    boot: Mapped[Big] = mapped_column(primary_key=True)
    first: Mapped[Big] = mapped_column(primary_key=True)
    next: Mapped[Big]
    resident_id: Mapped[ResidentId | None]
    first_at: Mapped[datetime]
    last_at: Mapped[datetime]
    arrived_at: Mapped[datetime]
    arrived_ticks: Mapped[Big]  # the unit's clock at that moment
    format: Mapped[int] = mapped_column(default=1)
    records: Mapped[bytes]


class Release(Base):
    __tablename__ = "releases"

    version: Mapped[Key]
    data: Mapped[bytes] = mapped_column(deferred=True)  # the signed file
    added_at: Mapped[Created]
    withdrawn_at: Mapped[datetime | None]


class Order(Base):
    """One release, or one change of settings, for one unit."""

    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    unit_id: Mapped[UnitId]
    version: Mapped[str | None] = mapped_column(ForeignKey("releases.version"), index=True)
    settings: Mapped[dict[str, Any] | None]  # erased once the unit has them
    changes: Mapped[str] = mapped_column(default="")  # the settings' names
    state: Mapped[str] = mapped_column(default="waiting", index=True)
    percent: Mapped[int] = mapped_column(default=0)
    detail: Mapped[str] = mapped_column(default="")
    made_at: Mapped[Created]
    changed_at: Mapped[Created]


class Operator(Base):
    __tablename__ = "operators"

    name: Mapped[Key]
    password_hash: Mapped[str]
    role: Mapped[str] = mapped_column(default="administrator", server_default="administrator")
    resident_id: Mapped[ResidentId | None]  # whose relative they are
    consent_at: Mapped[datetime | None]  # when that resident agreed to their seeing the answers


class Action(Base):
    """What an operator read or changed. It names settings, and never holds what they say."""

    __tablename__ = "actions"
    __table_args__ = NEVER_REUSED

    id: Mapped[Serial]
    at: Mapped[Created] = mapped_column(index=True)
    operator: Mapped[str]  # no foreign key: the record outlives the login
    resident_id: Mapped[ResidentId | None]
    what: Mapped[str]

    resident: Mapped[Resident | None] = relationship(lazy="joined")


class Login(Base):
    """An operator's session in one browser."""

    __tablename__ = "logins"

    token_hash: Mapped[Key]
    operator: Mapped[str] = mapped_column(ForeignKey("operators.name", ondelete="CASCADE"))
    expires_at: Mapped[datetime]


class LoginAttempt(Base):
    __tablename__ = "login_attempts"

    id: Mapped[Serial]
    name_hash: Mapped[str]  # people type passwords into the name field
    address: Mapped[str]
    at: Mapped[datetime]
