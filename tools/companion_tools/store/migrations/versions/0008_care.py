"""One agenda, one call for each resident and one outbox, in place of six tables. Logins by id.

The policies and the escalation's rules here are copies, so that later changes do not alter it.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import count
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import op

from companion_tools.language.en.medicines import dose_in_message, to_be_taken
from companion_tools.store import released_plans
from companion_tools.store.columns import storable, utc_now
from companion_tools.store.copying import last_id, set_last_id
from companion_tools.store.migrations.tables import add, create, flags, optional, required

revision = "0008"
down_revision = "0007"

Row = sa.Row[Any]  # of an old table. Its times are in UTC, with no zone
Values = dict[str, Any]

OLD = ("help_messages", "help_requests", "alerts", "reminders", "check_ins", "schedules")
DAY = timedelta(days=1)


def upgrade() -> None:
    _create_tables()
    db = _Database()
    db.mend_json()
    _number_logins(db)
    _note_erasures(db)
    _take_back_rehearsal_units(db)
    _upgrade_plans(db)
    _move_agenda(db)
    _move_requests(db)
    for alert in db.rows("alerts"):
        if alert.delivered_at:
            topic = f"{alert.kind}/{alert.unit_id}/{alert.since:%Y%m%dT%H%M%S}"
            message = _message(topic, 0, 0, "", alert.delivered_at) | {"done": True}
            db.insert("outbox", [message])
            db.insert("attempts", [_without_a_link(message, alert.delivered_at)])
    db.drop(*OLD)
    op.drop_column("plans", "owner_id")
    add("residents", *required(sa.Text, "preferred_name", "way_in", server_default=""))


class _Database:
    """The old tables and the new, side by side."""

    def __init__(self) -> None:
        self.now, self.connection = utc_now().replace(tzinfo=None), op.get_bind()
        self._found = sa.MetaData()

    def _table(self, name: str) -> sa.Table:
        return sa.Table(name, self._found, autoload_with=self.connection, resolve_fks=False)

    def rows(self, name: str, **where: object) -> Sequence[Row]:
        table = self._table(name)
        query = table.select().filter_by(**where).order_by(*table.primary_key)
        return self.connection.execute(query).all()

    def insert(self, name: str, rows: Iterable[Values]) -> None:
        """Insert rows in order. A column that only some of them name is NULL in the rest."""
        if rows := list(rows):
            nulls = dict.fromkeys(column for row in rows for column in row)
            self.connection.execute(self._table(name).insert(), [nulls | row for row in rows])

    def update(self, table: str, values: Values, **where: object) -> None:
        self.connection.execute(self._table(table).update().filter_by(**where).values(values))

    def delete(self, table: str, **where: object) -> None:
        self.connection.execute(self._table(table).delete().filter_by(**where))

    def drop(self, *tables: str) -> None:
        for table in tables:
            op.drop_table(table)
        self._found.clear()

    def mend_json(self) -> None:
        """Replace the halves of surrogate pairs, which earlier releases could store."""
        for (_, name), columns in sa.inspect(self.connection).get_multi_columns().items():
            for found in (one for one in columns if isinstance(one["type"], sa.JSON)):
                table = self._table(name)
                column = table.c[found["name"]]
                escaped = sa.cast(column, sa.Text).contains("\\ud", autoescape=True)
                for row in self.connection.execute(table.select().where(escaped)).mappings().all():
                    mended = json.loads(storable(json.dumps(row[column], ensure_ascii=False)))
                    key = {part.name: row[part] for part in table.primary_key}
                    self.update(table.name, {column.name: mended}, **key)


# People


def _number_logins(db: _Database) -> None:
    operators, sessions = db.rows("operators"), db.rows("logins")
    numbers = {one.name: number for number, one in enumerate(operators, 1)}
    db.drop("logins", "operators")
    create(
        "operators",
        *required(sa.Integer, "id"),
        *required(sa.Text, "name", "key", "password_hash"),
        sa.Column("role", sa.Text, nullable=False, server_default="administrator"),
        sa.Column("resident_id", sa.Integer, index=True),
        *optional(sa.DateTime, "consent_at"),
        unique="key",
        never_reused=True,
    )
    create(
        "logins",
        *required(sa.Text, "token_hash"),
        *required(sa.Integer, "operator_id"),
        *required(sa.DateTime, "expires_at"),
        operator_id="operators.id CASCADE",
    )
    rows = [one._asdict() | {"id": numbers[one.name], "key": one.name} for one in operators]
    db.insert("operators", rows)
    set_last_id(db.connection, "operators", len(operators))
    for one in sessions:
        kept = {"token_hash": one.token_hash, "expires_at": one.expires_at}
        db.insert("logins", [kept | {"operator_id": numbers[one.operator]}])


def _note_erasures(db: _Database) -> None:
    given = set(range(1, last_id(db.connection, "residents") + 1))
    gone = given - {one.id for one in db.rows("residents")}
    db.insert("removals", [{"key": f"resident/{number}/"} for number in sorted(gone)])


def _take_back_rehearsal_units(db: _Database) -> None:
    """Unassign each rehearsal unit whose resident has a real one."""
    units = db.rows("units")
    served = {unit.resident_id for unit in units if not unit.id.startswith("rehearsal")}
    for unit in units:
        if unit.id.startswith("rehearsal") and unit.resident_id in served:
            db.update("units", {"resident_id": None}, id=unit.id)


# The agenda

_USUAL: Values = {"tries": 1, "gap_s": 600, "window_s": 1800, "again": "again", "asks": "ok"}
_USUAL |= {"quiet": "sound", "away": "sound", "in_call": "wait", "dose": "", "welfare": False}
_USUAL |= {"text": "", "sender": "", "months": 0, "skipped": []}
_POLICIES: dict[str, Values] = {
    "check_in": {"again": "same", "asks": "nothing", "quiet": "skip", "away": "skip"},
    "care_reminder": {"away": "skip"},
    "reminder": {"tries": 3, "gap_s": 300},
    "timer": {"tries": 3, "gap_s": 60},
    "message": {"window_s": 86400, "quiet": "wait"},
}
_QUESTIONS = {"Have you taken your tablets?": "tablets", "Have you done that?": "done"}
_LIVE = ("due", "asked")
_SPOKEN = ("answered", "delivered", "declined", "unanswered")
_ENDED = {"acknowledged": "answered", "withheld": "withheld", "unknown": "unknown"}


def _upgrade_plans(db: _Database) -> None:
    for plan in db.rows("plans", owner_id=None):
        text = released_plans.upgraded(plan.text, released=True)
        db.update("plans", {"text": text}, name=plan.name)


def _move_agenda(db: _Database) -> None:
    """Turn schedules and reminders into agenda items and occurrences, keeping their numbers."""
    items, times = (count(last_id(db.connection, old) + 1) for old in ("schedules", "reminders"))
    plans = {plan.name: _item_of_plan(db, plan) for plan in db.rows("plans")}
    for resident in db.rows("residents"):
        theirs = [*_schedules(db, resident, plans), *_reminders(db, resident)]
        for item, occurrences in theirs:
            item |= {"id": item.get("id") or next(items), "resident_id": resident.id}
            item["first_day"] = min(one["day"] for one in occurrences)
            item["added_at"] = min(item["added_at"], *(one["due_at"] for one in occurrences))
            for one in occurrences:
                one |= {"id": one.get("id") or next(times), "item_id": item["id"]}
                one |= {"resident_id": resident.id, "kind": item["kind"]}
        db.insert("agenda", [item for item, _ in theirs])
        db.insert("occurrences", [one for _, occurrences in theirs for one in occurrences])
    set_last_id(db.connection, "agenda", next(items) - 1)
    set_last_id(db.connection, "occurrences", next(times) - 1)
    for plan in db.rows("plans"):
        if plan.owner_id:
            db.update("conversations", {"progress": sa.null()}, plan=plan.name)
            db.update("residents", {"plan": None}, plan=plan.name)
            db.delete("schedules", plan=plan.name)
            db.delete("plans", name=plan.name)


def _item(kind: str, dose: str, **fields: object) -> Values:
    item = _USUAL | _POLICIES[kind] | {"kind": kind, **fields}
    if item["welfare"]:
        item["window_s"] = item["gap_s"]
    if dose:
        item |= {"dose": dose, "again": "question", "quiet": "sound", "in_call": "withhold"}
        item["window_s"] = 600 if item["welfare"] else 1800
    return item


def _item_of_plan(db: _Database, plan: Row) -> Values:
    """Return what a schedule of this plan becomes."""
    read = released_plans.keys(plan.text)
    steps = read.get("steps", [])
    if plan.owner_id:
        question = steps[0].get("fallback", "")
        words, asks = steps[0]["say"].removesuffix(question), _QUESTIONS.get(question, "nothing")
        dose = to_be_taken(words.strip()) or "your tablets" * (asks == "tablets")
        fields = {"text": words.strip(), "asks": asks, "welfare": asks != "nothing"}
        return _item("care_reminder", dose, added_at=plan.saved_at, **fields)
    welfare = read.get("welfare", "").lower() in ("yes", "y", "true", "t", "on", "1")
    dose = next(filter(None, map(_dose, steps)), "")
    return _item("check_in", dose, plan=plan.name, welfare=welfare, added_at=plan.saved_at)


def _dose(step: Values) -> str:
    if "say" in step:
        return to_be_taken(re.sub(r"[^.!?]*\?", "", step["say"]))
    instructions = step.get("instructions", "")
    only_asks = re.match(r"(?i)ask|find out|check|see ", instructions)
    return "" if only_asks else dose_in_message(instructions)


def _occurrence(state: str, day: date, due_at: datetime, **fields: object) -> Values:
    nothing_yet = {"tries_left": 0, "times_spoken": 0}
    flags = dict.fromkeys(("invited", "on_screen", "untold", "raised"), False)
    return {"state": state, "day": day, "due_at": due_at, **nothing_yet, **flags, **fields}


def _local(resident: Row, at: datetime) -> datetime:
    return at.replace(tzinfo=UTC).astimezone(ZoneInfo(resident.time_zone))


def _schedules(
    db: _Database, resident: Row, plans: dict[str, Values]
) -> Iterator[tuple[Values, list[Values]]]:
    """Yield a resident's schedules with their occurrences, and then those that were removed."""
    past: dict[object, list[Row]] = defaultdict(list)
    alike = Counter[object]()
    for one in db.rows("check_ins", resident_id=resident.id):
        alike[one.plan, one.due_at] += 1  # no item falls due twice at one instant
        past[one.schedule_id or (one.plan, alike[one.plan, one.due_at])].append(one)
    for schedule in db.rows("schedules", resident_id=resident.id):
        item = plans[schedule.plan] | {"id": schedule.id, "at": schedule.at}
        item |= {"days": schedule.days, "weeks": 1}
        item["tries"] = 1 if item["asks"] == "nothing" and item["text"] else schedule.tries
        by_day = {one.day: _check_in(db, one, item) for one in past.pop(schedule.id, [])}
        day, due_at = schedule.next_day, schedule.next_at
        # After a clock has gone back, the next day may have had its check-in already.
        while day in by_day and (by_day[day]["unit_id"] or by_day[day]["state"] == "unknown"):
            days = (day + DAY * n for n in range(1, 8))
            day = next(later for later in days if later.weekday() in schedule.days)
            local = datetime.combine(day, schedule.at, ZoneInfo(resident.time_zone))
            due_at = local.astimezone(UTC).replace(tzinfo=None)
        by_day[day] = _occurrence("waiting", day, due_at)
        yield item, list(by_day.values())
    for check_ins in past.values():
        last = check_ins[-1]
        unknown = _item("check_in", "", text=last.plan, added_at=last.due_at)
        item = plans.get(last.plan, unknown) | {"removed_at": last.due_at, "days": [], "weeks": 0}
        item["at"] = _local(resident, last.due_at).time()
        yield item, [_check_in(db, one, item) for one in check_ins]


def _check_in(db: _Database, one: Row, item: Values) -> Values:
    state = "unanswered" if one.outcome in _LIVE and not one.schedule_id else one.outcome
    spoken = bool(one.conversation_id) or state in _SPOKEN
    offered = state == "unknown" or (one.unit_id and state in _LIVE)
    lately = state in ("unanswered", "missed") and db.now - one.due_at < timedelta(hours=3)
    asks = item["asks"] != "nothing" and one.schedule_id
    kept = "unit_id", "conversation_id", "tries_left", "late_at", "answered_at", "raised", "untold"
    return _occurrence(
        state,
        one.day,
        one.due_at,
        id=-one.id,
        # A try that was claimed may have been spoken, so it is not offered again.
        try_at=one.late_at if state == "asked" else one.try_at,
        times_spoken=int(spoken),
        invited=bool(item["dose"] and (spoken or offered)),
        on_screen=bool(asks and (state in _LIVE or lately)),
        **{name: getattr(one, name) for name in kept},
    )


def _reminders(db: _Database, resident: Row) -> Iterator[tuple[Values, list[Values]]]:
    """Yield each series of a resident's reminders, timers and messages, with its occurrences."""
    by_series: dict[str, list[Row]] = defaultdict(list)
    for one in db.rows("reminders", resident_id=resident.id):
        by_series[one.series].append(one)
    for series, rows in by_series.items():
        last = max(rows, key=lambda one: (bool(one.days), one.due_at))  # the coming one has them
        if last.kind == "message":
            item = _item("message", dose_in_message(last.text))
            login = series[32:].casefold()
            for relative in db.rows("operators", key=login, resident_id=resident.id):
                item["relative_id"] = relative.id
        else:
            item = _item(last.kind, to_be_taken(last.text), key=series)
        item |= {"text": last.text, "sender": last.sender, "added_at": db.now, "at": last.at}
        item |= {"days": last.days, "weeks": int(bool(last.days))}
        yield item, [_reminder(db, one, item, _local(resident, one.due_at).date()) for one in rows]


def _reminder(db: _Database, one: Row, item: Values, day: date) -> Values:
    claimed = one.try_at not in (None, one.due_at)
    if one.days or not (one.try_at is None or claimed or one.times_spoken or item["weeks"]):
        return _occurrence("waiting", day, one.due_at, id=one.id)
    heard = one.times_spoken or claimed or one.ended in ("acknowledged", "unknown")
    fields = {"id": one.id, "times_spoken": one.times_spoken, "on_screen": not one.ended}
    fields["invited"] = bool(item["dose"] and heard)
    fields["answered_at"] = one.ended_at if one.ended == "acknowledged" else None
    state = _ENDED.get(one.ended, "unanswered" if one.times_spoken else "missed")
    # The agenda reports what was missed as it ends it, so one that nobody knows of stays due.
    untold = state == "missed" and not (one.ended or one.reported) and db.now - one.due_at < 2 * DAY
    if one.try_at or untold:
        state, fields["try_at"] = "due", one.try_at or one.due_at
        fields["late_at"] = one.due_at + timedelta(seconds=item["window_s"])
        fields["tries_left"] = max(item["tries"] - 1 - one.times_spoken, 0)
    return _occurrence(state, day, one.due_at, **fields)


# Calls

_ALARMS = ("alert", "distress")
_UNTOLD = ("asking", "declined")


def _move_requests(db: _Database) -> None:
    """Make a call of each closed request, and one of all of a resident's open ones."""
    grouped: dict[object, list[Row]] = defaultdict(list)
    for one in db.rows("help_requests"):
        grouped[one.id if one.closed_at else (one.resident_id or one.unit_id,)].append(one)
        if one.kind == "overdose" and not one.closed_at:
            db.update("residents", {"doses_held_at": one.received_at}, id=one.resident_id)
    for requests in grouped.values():
        _Call(db, requests).store()
    set_last_id(db.connection, "calls", last_id(db.connection, "help_requests"))


def _message(topic: str, contact_id: int, address: int, name: str, at: datetime) -> Values:
    who = {"contact_id": contact_id, "address": address, "name": name}
    key = {"key": f"{topic}/{contact_id}/{address}", "topic": topic}
    return key | who | {"title": "", "body": "", "urgent": False, "posted_at": at}


def _without_a_link(message: Values, at: datetime) -> Values:
    """Return the attempt of a message that was delivered. No token has this for its hash."""
    which = {"token_hash": f"no link/{message['key']}", "message_key": message["key"]}
    return which | {"number": 0, "sent_at": at, "outcome": "taken"}


class _Call:
    """Requests, and what came of them, as the events of one call in the order of their times."""

    def __init__(self, db: _Database, requests: list[Row]) -> None:
        self.db, self.requests, self.first = db, requests, requests[0]
        self.state = "noted"
        self.asking = [one for one in requests if one.kind == "asking" and self._is_news(one)]
        self.events: list[Values] = []
        self.alarms: dict[int, Row] = {}  # the requests that stand
        self.going: set[tuple[int, int]] = set()
        self.event_of: dict[tuple[int, bool], Values] = {}  # by request, and whether a follow-up
        self.messages: dict[str, Values] = {}
        self.attempts: dict[str, list[Values]] = defaultdict(list)
        self.sent = {
            one.id: sorted(db.rows("help_messages", request_id=one.id), key=lambda m: m.sent_at)
            for one in requests
        }

    def store(self) -> None:
        self._follow()
        for request in self.requests:
            self._copy_messages(request)
        for request in self.requests:
            self._add_unsent(request)
        alarms = [event["at"] for event in self.events if event["row"] in _ALARMS]
        call = {"id": self.first.id, "state": self.state, "changed_at": self.events[-1]["at"]}
        call |= {"resident_id": self.first.resident_id, "unit_id": self.first.unit_id}
        call["trouble_at"] = alarms[-1] if alarms else None
        call["asked_by"] = (self.asking[-1].holder or "gone") if self.asking else None
        self.db.insert("calls", [call])
        self.db.insert("call_events", self.events)
        self.db.insert("outbox", self.messages.values())
        self.db.insert("attempts", [one for its in self.attempts.values() for one in its])

    def _is_news(self, request: Row) -> bool:
        return not request.closed_at and abs(self.db.now - request.received_at) <= DAY

    def _follow(self) -> None:
        steps: list[tuple[datetime, Row, Callable[[datetime, Row], None]]] = []
        for one in self.requests:
            steps.append((one.received_at, one, self._ask))
            for sent in self.sent[one.id]:
                if sent.answer:
                    at = max(sent.answered_at, one.received_at)
                    steps.append((at, one, partial(self._answer, sent)))
            if one.cleared_at and one.kind in ("alert", "silence"):
                steps.append((max(one.cleared_at, one.received_at), one, self._clear))
        # One from a clock that was ahead goes first, or it would speak for every later call.
        # An open question goes last, or the answer to another would settle it.
        ahead = self.db.now + DAY
        steps.sort(key=lambda step: (step[1] in self.asking, step[1].received_at < ahead, step[0]))
        for at, request, take in steps:
            self._lapse(at)
            take(at, request)
        if self.first.closed_at:
            self.state = "closed"
            self._add("closed", f"close/{self.first.id}/{len(self.events)}", self.first.closed_at)
        else:
            self._lapse(self.db.now)

    def _add(self, row: str, key: str, at: datetime, **fields: object) -> Values:
        event = {"call_id": self.first.id, "key": key, "row": row, "state": self.state, "at": at}
        event |= {"happened_at": at, "unit_id": self.first.unit_id, "touched": False}
        self.events.append(event | {"dangers": [], "detail": "", "address": 0, "name": ""} | fields)
        return self.events[-1]

    def _ask(self, at: datetime, request: Row) -> None:
        key = f"{request.unit_id}/{request.key}"
        if request.kind == "silence":
            key = f"silence/-{request.key.removeprefix('check-in-')}"
        if request.kind in _ALARMS:
            self.state, self.going, self.alarms[request.id] = "calling", set(), request
        fields = {"happened_at": request.asked_at, "unit_id": request.unit_id}
        fields["touched"] = request.kind == "alert" and not request.spoken
        event = self._add(request.kind, key, at, detail=request.detail, **fields)
        self.event_of[request.id, False] = event

    def _clear(self, at: datetime, request: Row) -> None:
        key = self.event_of[request.id, False]["key"]
        if request.kind == "silence":
            event = self._add("answered_late", key.replace("silence", "answered"), at, about=key)
            self.event_of[request.id, True] = event
        elif request.id in self.alarms:
            alerts = [one.id for one in self.alarms.values() if one.kind == "alert"]
            self.alarms = {n: one for n, one in self.alarms.items() if n not in alerts}
            self.state, self.going = "calling" if self.alarms else "withdrawn", set()
            row = "alert_withdrawn" if self.alarms else "withdrawn"
            event = self._add(row, f"{key}/cleared", at, unit_id=request.unit_id)
            self.event_of |= {(number, True): event for number in alerts}

    def _answer(self, sent: Row, at: datetime, request: Row) -> None:
        who, row = (sent.contact_id, sent.address), sent.answer
        if row == "going" and request.id in self.alarms:
            self.state = "coming"
            self.going.add(who)
        elif row == "going":
            row = "looking_in"
        else:
            if self.going == {who}:
                self.state, row = "calling", "not_going"
            self.going.discard(who)
        key = f"{sent.answer}/{self.first.id}/{len(self.events)}"
        self._add(row, key, at, contact_id=sent.contact_id, address=sent.address, name=sent.name)

    def _lapse(self, at: datetime) -> None:
        times = [one.received_at for one in self.alarms.values()]
        if times and all(abs(at - then) > DAY for then in times):
            self.state, self.alarms, self.going = "lapsed", {}, set()
            key = f"time/{self.first.id}/{len(self.events)}"
            event = self._add("lapsed", key, min(max(times) + DAY, at))
            if not self.first.closed_at and abs(self.db.now - event["at"]) <= DAY:
                for to in self._audience("lapsed"):  # or the call's next event would post it
                    self._post(event, *to, done=True)

    def _post(self, event: Values, contact_id: int, address: int, name: str, done: bool) -> Values:
        message = _message(event["key"], contact_id, address, name, event["at"])
        message |= {"call_id": self.first.id, "resident_id": self.first.resident_id}
        message |= {"urgent": event["row"] in _ALARMS, "done": done}
        return self.messages.setdefault(message["key"], message)

    def _copy_messages(self, request: Row) -> None:
        for sent in self.sent[request.id]:
            event = self.event_of.get((request.id, sent.follow_up))
            to, over = (sent.contact_id, sent.address, sent.name), not self._is_news(request)
            message = self._post(event or self.event_of[request.id, False], *to, done=over)
            message["done"] |= sent.outcome == "taken" and not message["urgent"]
            attempts = self.attempts[message["key"]]
            which = {"token_hash": sent.token_hash, "message_key": message["key"]}
            outcome = sent.outcome or ("interrupted" if over else None)
            which |= {"number": len(attempts), "sent_at": sent.sent_at}
            attempts.append(which | {"outcome": outcome})

    def _add_unsent(self, request: Row) -> None:
        """Add the messages that have no record: those yet to be sent, and the first release's."""
        event, follow_up = self.event_of[request.id, False], self.event_of.get((request.id, True))
        if request.told and not self.sent[request.id]:  # it was over once anybody was told
            people = self._audience(request.kind)
            gone = [name for name in request.told if name not in [to[2] for to in people]]
            for to in *people, *((0, number, name) for number, name in enumerate(gone)):
                if to[2] in request.told or self._is_news(request):
                    message = self._post(event, *to, done=True)
                if to[2] in request.told:
                    at = request.delivered_at or request.received_at
                    self.attempts[message["key"]] = [_without_a_link(message, at)]
        elif not self._is_news(request) or request.kind in _UNTOLD:
            return
        elif not follow_up and (request.kind not in _ALARMS or self._speaks(request)):
            for to in self._audience(request.kind):
                self._post(event, *to, done=False)
        elif follow_up and follow_up["row"] != "alert_withdrawn":  # which the gateway addresses
            for sent in self.sent[request.id]:
                if sent.outcome == "taken":
                    self._post(follow_up, sent.contact_id, sent.address, sent.name, done=False)

    def _speaks(self, request: Row) -> bool:
        """Return whether it is the latest alarm of its kind, whose message covers earlier ones."""
        return [request] == [one for one in self.alarms.values() if one.kind == request.kind][-1:]

    def _audience(self, kind: str) -> list[tuple[int, int, str]]:
        """Return each contact, address and name. Somebody who is family and staff has one."""
        from companion_tools.care.channels.notify import addresses  # as the outbox numbers them

        whose = self.first.resident_id
        theirs = self.db.rows("contacts", resident_id=whose) if whose else []
        family = [one for one in theirs if kind == "alert" or (kind == "silence" and one.alerts)]
        found: dict[str, tuple[int, int, str]] = {}
        for contact in *family, *self.db.rows("contacts", resident_id=None):
            for number, url in enumerate(addresses(contact.url)):
                found.setdefault(url, (contact.id, number, contact.name))
        return list(found.values())


# The tables


def _create_tables() -> None:
    add("residents", *optional(sa.DateTime, "doses_held_at", "added_at", "moved_out_at"))
    add("actions", *optional(sa.Integer, "operator_id"), *optional(sa.Text, "form_hash"))
    op.create_index("ix_actions_form_hash", "actions", ["form_hash"], unique=True)
    create("removals", *required(sa.Text, "key"))
    add("units", *optional(sa.DateTime, "assigned_at"), *flags("retune", "switched_off"))
    add("conversations", *optional(sa.JSON, "invited"))
    add("units", *optional(sa.Text, "plan", "gateway"))
    add("contacts", *flags("named"), *required(sa.Text, "hours", "ring", server_default=""))
    add("contacts", *required(sa.Integer, "delay_min", server_default="0"))
    with op.batch_alter_table("answers") as answers:
        answers.alter_column("resident_id", existing_type=sa.Integer, nullable=True)
    add("answers", *required(sa.Text, "kind", server_default="choice"))
    add("answers", *optional(sa.Text, "unit_id", "plan"), *optional(sa.JSON, "earlier_turn_ids"))
    add("answers", *optional(sa.Integer, "number", "points"))
    create(
        "assignments",
        *required(sa.Integer, "id"),
        *required(sa.Text, "unit_id"),
        *optional(sa.Integer, "resident_id"),
        *required(sa.DateTime, "until"),
        indexes="unit_id",
        resident_id="residents.id SET NULL",
    )
    create(
        "agenda",
        *required(sa.Integer, "id", "resident_id", "weeks", "months"),
        *required(sa.Text, "kind", "text", "sender"),
        *optional(sa.Text, "key", "plan", "changed_in", "broadcast"),
        *optional(sa.Integer, "length_s", "relative_id"),
        *required(sa.DateTime, "added_at"),
        *optional(sa.DateTime, "removed_at"),
        *required(sa.Time, "at"),
        *required(sa.Date, "first_day"),
        *optional(sa.Date, "last_day"),
        *required(sa.JSON, "days", "skipped"),
        *required(sa.Integer, "tries", "gap_s", "window_s"),
        *required(sa.Text, "again", "asks", "quiet", "away", "in_call", "dose"),
        *required(sa.Boolean, "welfare"),
        unique="key",
        indexes="resident_id, broadcast",
        never_reused=True,
        plan="plans.name",
    )
    create(
        "occurrences",
        *required(sa.Integer, "id", "item_id", "resident_id", "tries_left", "times_spoken"),
        *required(sa.Text, "kind", "state"),
        *required(sa.Date, "day"),
        *required(sa.DateTime, "due_at"),
        *optional(sa.DateTime, "try_at", "late_at", "answered_at", "taken_at"),
        *flags("invited", "on_screen", "untold", "raised"),
        *optional(sa.Text, "unit_id", "conversation_id"),
        unique="item_id due_at",
        indexes="due_at, untold, state due_at, kind due_at, resident_id state due_at,"
        " resident_id on_screen due_at",
        never_reused=True,
        item_id="agenda.id CASCADE",
    )
    create("leases", *required(sa.Text, "holder"), *required(sa.BigInteger, "beat"))
    create(
        "calls",
        *required(sa.Integer, "id"),
        *optional(sa.Integer, "resident_id"),
        *optional(sa.Text, "unit_id", "asked_by"),
        *required(sa.Text, "state"),
        *required(sa.DateTime, "changed_at"),
        *optional(sa.DateTime, "trouble_at"),
        indexes="resident_id, state changed_at, changed_at",
        never_reused=True,
    )
    create(
        "call_events",
        *required(sa.Integer, "id", "call_id", "address"),
        *required(sa.Text, "key", "row", "state", "detail", "name"),
        *required(sa.DateTime, "at", "happened_at"),
        *optional(sa.Text, "unit_id", "about"),
        *flags("touched"),
        *required(sa.JSON, "dangers"),
        *optional(sa.Integer, "contact_id"),
        unique="key",
        indexes="call_id",
        call_id="calls.id CASCADE",
    )
    create(
        "outbox",
        *required(sa.Text, "key", "topic", "name", "title", "body"),
        *optional(sa.Integer, "call_id", "resident_id"),
        *required(sa.Integer, "contact_id", "address"),
        *required(sa.Boolean, "urgent"),
        *required(sa.DateTime, "posted_at"),
        *flags("done"),
        *optional(sa.Text, "holder"),
        indexes="topic, call_id, resident_id, posted_at, done",
        call_id="calls.id CASCADE",
    )
    create(
        "attempts",
        *required(sa.Text, "token_hash", "message_key"),
        *required(sa.Integer, "number"),
        *required(sa.DateTime, "sent_at"),
        *optional(sa.Text, "outcome"),
        indexes="message_key",
        message_key="outbox.key CASCADE",
    )
    create(
        "api_tokens",
        *required(sa.Text, "token_hash", "name"),
        *flags("own_words"),
        *required(sa.DateTime, "added_at"),
        *optional(sa.Date, "used_on"),
        unique="name",
    )
    create("feeds", *required(sa.Text, "name", "series"), *required(sa.BigInteger, "last"))
    for table in "residents", "answers", "calls":
        add(table, *optional(sa.BigInteger, "position"))
        op.create_index(f"ix_{table}_position_id", table, ["position", "id"])
