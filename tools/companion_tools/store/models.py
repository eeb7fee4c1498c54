"""The tables. Each change here needs a migration in `migrations/versions`."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, ClassVar
from zoneinfo import ZoneInfo

from sqlalchemy import BigInteger, ForeignKey, Index, MetaData, UniqueConstraint, false, null
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from companion_tools.store.columns import Document, Instant, Words, utc_now

# A unit reports every 30 s. After three missed reports its gateway has died without a word.
SILENCE = timedelta(seconds=100)
RING = -1  # the address of a message that is a telephone call


def _part_of(column: str, index: bool = True) -> Mapped[Any]:
    """Return a foreign key to the row with which this one is deleted."""
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), index=index)


def _parts(order_by: str) -> Mapped[Any]:
    return relationship(lazy="selectin", order_by=order_by, passive_deletes="all")


Serial = Annotated[int, mapped_column(primary_key=True)]
Key = Annotated[str, mapped_column(primary_key=True)]
Big = Annotated[int, mapped_column(BigInteger)]
Flag = Annotated[bool, mapped_column(default=False, server_default=false())]
Created = Annotated[datetime, mapped_column(default=utc_now)]
UnitId = Annotated[str, mapped_column(ForeignKey("units.id"))]
# Erasing a resident erases every row that has this column.
ResidentId = Annotated[int, _part_of("residents.id")]
# A row's place in the order of changes, or None if it is new or has changed. See `store.feeds`.
Position = Annotated[int | None, mapped_column(BigInteger, onupdate=null())]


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

    def __init_subclass__(
        cls, table: str, never_reused: bool = False, in_key_order: bool = False
    ) -> None:
        """Name the table. A `never_reused` id in an old link never comes to mean somebody else."""
        options = {"sqlite_autoincrement": never_reused, "sqlite_with_rowid": not in_key_order}
        cls.__tablename__ = table
        cls.__table_args__ = (*vars(cls).get("__table_args__", ()), options)
        super().__init_subclass__()


class PlanRow(Base, table="plans"):
    name: Mapped[Key]
    text: Mapped[str]  # YAML, as its writer typed it
    saved_at: Mapped[Created]


class Resident(Base, table="residents", never_reused=True):
    __table_args__ = (Index(None, "position", "id"),)

    id: Mapped[Serial]
    name: Mapped[str]
    preferred_name: Mapped[str] = mapped_column(default="", server_default="")  # only spoken
    notes: Mapped[str] = mapped_column(default="")
    time_zone: Mapped[str]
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
    way_in: Mapped[str] = mapped_column(default="", server_default="")  # a secret: in no profile
    day_clock: Mapped[Flag]
    away_until: Mapped[date | None]  # the last day without check-ins
    doses_held_at: Mapped[datetime | None]  # a possible overdose, until staff resume doses
    added_at: Mapped[datetime | None] = mapped_column(default=utc_now)  # None before database 0008
    moved_out_at: Mapped[datetime | None]
    position: Mapped[Position]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def day(self, at: datetime) -> date:
        return at.astimezone(self.zone).date()

    def is_away(self, at: datetime) -> bool:
        return self.away_until is not None and self.day(at) <= self.away_until


class Memory(Base, table="memories", never_reused=True):
    id: Mapped[Serial]
    resident_id: Mapped[ResidentId]
    text: Mapped[str]
    conversation_id: Mapped[str | None]  # no foreign key: a memory outlives its transcript
    at: Mapped[Created]


class Unit(Base, table="units"):
    id: Mapped[Key]  # the hardware id
    token_hash: Mapped[str | None] = mapped_column(unique=True)  # None once revoked
    enrolled_at: Mapped[Created]
    resident_id: Mapped[int | None] = mapped_column(
        ForeignKey("residents.id", ondelete="SET NULL"), index=True
    )
    version: Mapped[str] = mapped_column(default="")
    connection: Mapped[str | None]  # its newest connection, to whichever gateway
    gateway: Mapped[str | None]  # the address at which other gateways reach that one
    seen_at: Mapped[datetime | None]
    status: Mapped[dict[str, Any]] = mapped_column(default=dict)
    mains_lost_at: Mapped[datetime | None]
    safe_mode_at: Mapped[datetime | None]
    switched_off: Mapped[Flag]  # its power key was held, and it has not been heard since `seen_at`
    assigned_at: Mapped[datetime | None]  # when it last changed hands
    plan: Mapped[str | None]  # one with an `audience`, which it follows while it is nobody's
    retune: Mapped[Flag]  # it may still have an earlier resident's volume or patience

    resident: Mapped[Resident | None] = relationship(lazy="joined")

    @property
    def revoked(self) -> bool:
        return self.token_hash is None

    @property
    def battery(self) -> int | None:
        """Return the battery's last known level in percent, or None if it is unknown."""
        level = self.status.get("battery")
        return level if type(level) is int and 0 <= level <= 100 else None

    def online(self, now: datetime) -> bool:
        return bool(self.connection and self.seen_at and now - self.seen_at < SILENCE)


class Assignment(Base, table="assignments"):
    """A past period in which a unit belonged to a resident, or to nobody."""

    id: Mapped[Serial]
    unit_id: Mapped[UnitId] = mapped_column(index=True)
    resident_id: Mapped[int | None] = mapped_column(ForeignKey("residents.id", ondelete="SET NULL"))
    until: Mapped[datetime]


class Count(Base, table="counts", in_key_order=True):
    """How much one of a unit's counters rose in one hour."""

    hour: Mapped[datetime] = mapped_column(primary_key=True)
    unit_id: Mapped[UnitId] = mapped_column(primary_key=True)
    counter: Mapped[Key]  # dropped, refused, cut_off or mic_restarts
    kind: Mapped[Key]  # what was dropped or refused, else empty
    state: Mapped[Key]  # where it was dropped, else empty
    count: Mapped[Big]


class ConversationRow(Base, table="conversations"):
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
    invited: Mapped[list[Any] | None]  # the steps whose doses are from now on only asked about

    resident: Mapped[Resident | None] = relationship(viewonly=True)


class TurnRow(Base, table="turns"):
    id: Mapped[Key]
    conversation_id: Mapped[str] = _part_of("conversations.id")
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


class Item(Base, table="agenda", never_reused=True):
    """Something that the companion is to say at set times: one row of a resident's agenda."""

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId]
    # check_in, care_reminder (a carer's), reminder (the resident's own), timer or message
    kind: Mapped[str]
    key: Mapped[str | None] = mapped_column(unique=True)  # the turn in which it was set
    plan: Mapped[str | None] = mapped_column(ForeignKey("plans.name"))  # of a check-in
    text: Mapped[str] = mapped_column(default="")  # of any other kind
    sender: Mapped[str] = mapped_column(default="")  # of a message, as it is spoken
    relative_id: Mapped[int | None]  # the login that sent it. No foreign key: it outlives that
    broadcast: Mapped[str | None] = mapped_column(index=True)  # shared by a message to everybody
    added_at: Mapped[Created]
    removed_at: Mapped[datetime | None]

    # When, on the resident's clock. With neither `weeks` nor `months` it does not repeat.
    at: Mapped[time]
    first_day: Mapped[date]
    last_day: Mapped[date | None]
    weeks: Mapped[int] = mapped_column(default=0)
    days: Mapped[list[Any]] = mapped_column(default=list)  # of those weeks. Monday is 0
    months: Mapped[int] = mapped_column(default=0)  # on the date of `first_day`
    skipped: Mapped[list[Any]] = mapped_column(default=list)  # ISO dates
    length_s: Mapped[int | None]  # if it was set for a length of time
    changed_in: Mapped[str | None]  # the turn in which it was last changed

    # Its policy. `care.agenda.policies` says what each means.
    tries: Mapped[int]
    gap_s: Mapped[int]
    window_s: Mapped[int]
    again: Mapped[str]
    asks: Mapped[str]
    quiet: Mapped[str]
    away: Mapped[str]
    in_call: Mapped[str]
    dose: Mapped[str]
    welfare: Mapped[bool]

    resident: Mapped[Resident] = relationship(lazy="joined", innerjoin=True)

    @property
    def label(self) -> str:
        return self.plan or f"“{self.text}”"


class Occurrence(Base, table="occurrences", never_reused=True):
    """One due time of an agenda item. `care.agenda.delivery` lists its states."""

    __table_args__ = (
        UniqueConstraint("item_id", "due_at"),
        Index(None, "state", "due_at"),
        Index(None, "kind", "due_at"),
        Index(None, "resident_id", "state", "due_at"),
        Index(None, "resident_id", "on_screen", "due_at"),
    )

    id: Mapped[Serial]
    item_id: Mapped[int] = _part_of("agenda.id", index=False)
    resident_id: Mapped[int] = _part_of("residents.id", index=False)
    kind: Mapped[str]  # its item's, for the index
    day: Mapped[date]  # on the resident's calendar
    due_at: Mapped[datetime] = mapped_column(index=True)
    state: Mapped[str] = mapped_column(default="waiting")
    # This try may be made between these two times.
    try_at: Mapped[datetime | None]
    late_at: Mapped[datetime | None]
    tries_left: Mapped[int] = mapped_column(default=0)  # after this one
    times_spoken: Mapped[int] = mapped_column(default=0)
    invited: Mapped[Flag]  # its dose may have been, so from now on it only asks
    on_screen: Mapped[Flag]
    untold: Mapped[Flag] = mapped_column(index=True)  # lost to an outage that staff must hear of
    raised: Mapped[Flag]  # its silence is in a call
    unit_id: Mapped[UnitId | None]
    conversation_id: Mapped[str | None]  # of the last try that was spoken
    answered_at: Mapped[datetime | None]
    taken_at: Mapped[datetime | None]  # when they said that they took it. OK is not enough

    item: Mapped[Item] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_open(self) -> bool:
        return self.on_screen or self.state in ("waiting", "due", "asked")

    @property
    def status(self) -> str:
        """Return what became of a reminder or a message, as staff read it in a list."""
        if self.state in ("waiting", "due", "asked", "unanswered"):
            return "not acknowledged" if self.times_spoken else "waiting"
        return {"answered": "acknowledged", "missed": "not delivered"}.get(self.state, self.state)


class Answer(Base, table="answers"):
    """What was answered at one step, or a plan's score. Words stay in turns, and go with them."""

    __table_args__ = (UniqueConstraint("conversation_id", "step"), Index(None, "position", "id"))

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId | None]  # None at a unit that is nobody's
    unit_id: Mapped[str | None]  # None, as is the plan, before database 0008
    plan: Mapped[str | None]  # None also for a carer's reminder
    conversation_id: Mapped[str]  # no foreign keys: it outlives its transcript
    turn_id: Mapped[str]
    earlier_turn_ids: Mapped[list[Any] | None]  # in which an answer in their own words began
    step: Mapped[str]  # empty for a score
    at: Mapped[datetime] = mapped_column(index=True)
    day: Mapped[date]  # on the resident's calendar
    kind: Mapped[str] = mapped_column(server_default="choice")  # or number, words or score
    topic: Mapped[str]
    question: Mapped[str]
    choice: Mapped[str]  # or a number, Answered for their own words, Unclear or Incomplete
    number: Mapped[int | None]  # the number that was given, or a complete score
    points: Mapped[int | None]  # towards the score
    wording: Mapped[str]  # as others are told it: "said that they took them"
    worrying: Mapped[bool]  # the plan tells staff of it, at once or if it goes on
    position: Mapped[Position]


class TimeCheck(Base, table="upkeep"):
    """The one row in which gateways record that they are running. `care.outages` reads it."""

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    noted_at: Mapped[datetime]
    since: Mapped[datetime]  # the end of the last outage
    tell_at: Mapped[datetime | None]  # staff are told of none before this
    told_of: Mapped[datetime | None]  # when the units fell silent, in the last that they heard of
    keep_until: Mapped[datetime | None]  # nothing expires, in case a gap was a wrong clock


class Lease(Base, table="leases"):
    """A running gateway. Others take over its messages once `beat` has stopped rising."""

    holder: Mapped[Key]
    beat: Mapped[Big]


class Contact(Base, table="contacts", never_reused=True):
    id: Mapped[Serial]
    resident_id: Mapped[ResidentId | None]  # None for the operators, who watch every unit
    name: Mapped[str]
    url: Mapped[str]  # Apprise's, which holds a secret; or one of `care.channels.accounts`
    alerts: Mapped[bool]  # also told of a check-in with no answer, and of a unit's troubles
    tested_at: Mapped[datetime | None]  # the last test that the service took
    failed_at: Mapped[datetime | None]  # the last message or test, if that one failed
    daily_note: Mapped[Flag]
    named: Mapped[Flag]  # by the resident, to see her words and how to get in, and to talk at once
    hours: Mapped[str] = mapped_column(default="", server_default="")  # see `store.duty_hours`
    delay_min: Mapped[int] = mapped_column(default=0, server_default="0")  # of an urgent message
    ring: Mapped[str] = mapped_column(default="", server_default="")  # a number, as `ring:+44…`
    noted_on: Mapped[date | None]  # the day of the last note, on the resident's calendar


class Call(Base, table="calls", never_reused=True):
    """A resident's call for help or attention, open until staff close it. See `care.help`."""

    __table_args__ = (Index(None, "position", "id"), Index(None, "state", "changed_at"))

    id: Mapped[Serial]
    resident_id: Mapped[ResidentId | None]
    unit_id: Mapped[UnitId | None]  # which heard it first. Without a resident, the call is its own
    state: Mapped[str]
    changed_at: Mapped[datetime] = mapped_column(index=True)
    trouble_at: Mapped[datetime | None]  # the last sign of urgent trouble
    asked_by: Mapped[str | None]  # the gateway that waits for the answer to "Shall I tell Sue?"
    position: Mapped[Position]

    resident: Mapped[Resident | None] = relationship(viewonly=True)
    events: Mapped[list["CallEvent"]] = _parts("CallEvent.id")
    messages: Mapped[list["Message"]] = _parts("Message.contact_id, Message.address")


class CallEvent(Base, table="call_events"):
    """One transition of a call."""

    id: Mapped[Serial]
    call_id: Mapped[int] = _part_of("calls.id")
    key: Mapped[str] = mapped_column(unique=True)  # so that it is recorded once
    row: Mapped[str]  # of the escalation table
    state: Mapped[str]  # that it led to
    at: Mapped[datetime]
    happened_at: Mapped[datetime]  # earlier, if Help was touched offline
    unit_id: Mapped[UnitId | None]
    touched: Mapped[Flag]  # it came from the help control
    dangers: Mapped[list[Any]] = mapped_column(default=list)  # their kinds, never the words
    detail: Mapped[str] = mapped_column(default="")  # what a check-in found
    about: Mapped[str | None]  # the key of the event that it answers
    contact_id: Mapped[int | None]  # who answered. No foreign key: the record outlives them
    address: Mapped[int] = mapped_column(default=0)
    name: Mapped[str] = mapped_column(default="")  # of that contact, or of an operator


class Message(Base, table="outbox"):
    """One row of the outbox: one thing to tell one recipient."""

    key: Mapped[Key]  # its topic, contact and address
    topic: Mapped[str] = mapped_column(index=True)  # in a call, the key of its event
    call_id: Mapped[int | None] = _part_of("calls.id")
    resident_id: Mapped[ResidentId | None]
    contact_id: Mapped[int]  # no foreign key: the record outlives the contact
    address: Mapped[int]  # which of those in the contact's URL, from 0; or `RING`
    name: Mapped[str]
    title: Mapped[str] = mapped_column(default="")  # a call's are worded when they are sent
    body: Mapped[str] = mapped_column(default="")
    urgent: Mapped[bool]  # it is repeated until it is answered
    posted_at: Mapped[datetime] = mapped_column(index=True)
    done: Mapped[Flag] = mapped_column(index=True)
    holder: Mapped[str | None]  # the gateway that sends it

    attempts: Mapped[list["Attempt"]] = _parts("Attempt.number")
    url = ""  # of its address, while a gateway holds it. A secret, which is not stored here

    @property
    def taken(self) -> int:
        """Return how often the recipient's service has accepted it."""
        return sum(attempt.outcome == "taken" for attempt in self.attempts)

    @property
    def sending(self) -> bool:
        """Return whether the latest attempt, or the first, has no outcome yet."""
        return self.attempts[-1].outcome is None if self.attempts else not self.done


class Attempt(Base, table="attempts"):
    """One sending of a message."""

    token_hash: Mapped[Key]  # of its link
    message_key: Mapped[str] = _part_of("outbox.key")
    number: Mapped[int]
    sent_at: Mapped[datetime]
    outcome: Mapped[str | None]  # "taken", "confirmed" or a cause; None until the service answers


class TraceRun(Base, table="trace_runs"):
    """Consecutive trace records as the unit packed them. Runs never overlap."""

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


class Release(Base, table="releases"):
    version: Mapped[Key]
    data: Mapped[bytes] = mapped_column(deferred=True)  # the signed file
    added_at: Mapped[Created]
    withdrawn_at: Mapped[datetime | None]


class Order(Base, table="orders"):
    """One release, or one change of settings, for one unit."""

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


class Operator(Base, table="operators", never_reused=True):
    id: Mapped[Serial]
    name: Mapped[str]  # as it was typed
    key: Mapped[str] = mapped_column(unique=True)  # the name without its case, to log in with
    password_hash: Mapped[str]
    role: Mapped[str] = mapped_column(default="administrator", server_default="administrator")
    resident_id: Mapped[ResidentId | None]  # whose relative they are
    consent_at: Mapped[datetime | None]  # when that resident agreed to their seeing the answers

    resident: Mapped[Resident | None] = relationship(lazy="joined")


class Action(Base, table="actions", never_reused=True):
    """What an operator read or changed. It names settings, and never holds what they say."""

    id: Mapped[Serial]
    at: Mapped[Created] = mapped_column(index=True)
    operator: Mapped[str]  # their name at the time
    operator_id: Mapped[int | None]  # no foreign key: the record outlives the login
    form_hash: Mapped[str | None] = mapped_column(index=True, unique=True)  # so that it acts once
    resident_id: Mapped[ResidentId | None]
    what: Mapped[str]

    resident: Mapped[Resident | None] = relationship(lazy="joined")


class Login(Base, table="logins"):
    """An operator's session in one browser."""

    token_hash: Mapped[Key]
    operator_id: Mapped[int] = _part_of("operators.id", index=False)
    expires_at: Mapped[datetime]


class LoginAttempt(Base, table="login_attempts"):
    id: Mapped[Serial]
    name_hash: Mapped[str]  # people type passwords into the name field
    address: Mapped[str]
    at: Mapped[datetime]


class ApiToken(Base, table="api_tokens"):
    """Another system's access to the API."""

    token_hash: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    own_words: Mapped[Flag]  # it may read the text of answers in the listener's own words
    added_at: Mapped[Created]
    used_on: Mapped[date | None]  # the last day, in UTC


class Feed(Base, table="feeds"):
    """How far one table's changes have been numbered. See `store.feeds`."""

    name: Mapped[Key]  # the table's
    series: Mapped[str]  # random, and new after a restore
    last: Mapped[Big]  # the highest position given out


class Removal(Base, table="removals"):
    """A resident, login, contact or token that no restore may bring back. See `store.removals`."""

    key: Mapped[Key]
