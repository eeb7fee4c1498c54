"""Released schedules, reminders and requests for help mean the same in today's tables."""

import asyncio
from contextlib import AsyncExitStack, ExitStack, closing
from datetime import UTC, time, timedelta

import pytest
from sqlalchemy import select

from companion_tools.care.agenda import check_in_plans, delivery, policies, scheduling
from companion_tools.care.help import calls, escalation
from companion_tools.care.notifications import fault_alerts
from companion_tools.gateway.released_records import OPERATIONS
from companion_tools.store import spool
from companion_tools.store.columns import utc_now
from companion_tools.store.database import open_store
from companion_tools.store.models import (
    Attempt,
    Call,
    CallEvent,
    Item,
    Message,
    Occurrence,
    Operator,
    PlanRow,
    Unit,
)
from companion_tools.store.tokens import hash_token
from host_tests.care.homes import at, claim, happens
from host_tests.gateway.rig import Rig, until, visit
from host_tests.released.files import FIRST, SECOND, WRITTEN, install, only

pytestmark = pytest.mark.usefixtures("when_written")

NOW = WRITTEN[SECOND]
CLEARED = "'2027-01-02 14:01:49.000000'"
CARERS = {
    "reminder 2.1": ("It is time for your heart tablet.", "tablets", "your heart tablet"),
    "reminder 2.2": ("Put the bins out.", "done", ""),
    "reminder 2.3": ("Your taxi comes at ten.", "nothing", ""),
    "reminder 4.1": ("Take your water tablet.", "tablets", "your water tablet"),
    "reminder 4.2": ("Water the plants.", "done", ""),
    "reminder 4.3": ("The bus comes at two.", "nothing", ""),
}


@pytest.fixture
def migrate(release, any_url, tmp_path):
    """Call it, with any SQL to run first, for the released rows and a session on today's."""

    def run(edits=""):
        released = install(release, any_url, tmp_path, edits)
        store = stack.enter_context(closing(open_store(any_url, migrate_shared=True)))
        return released, stack.enter_context(store.write())

    with ExitStack() as stack:
        yield run


@pytest.fixture
async def serve(release, tmp_path, inbox, monkeypatch):
    """Call it, with any SQL to run first, to start a gateway on the released database."""

    def start(edits=""):
        rig = Rig(stack, tmp_path)
        redirect = f"UPDATE contacts SET url = replace('{inbox.url('NAME')}', 'NAME', name);"
        install(release, rig.database_url, tmp_path, redirect + edits)
        rig.token = "unused"
        rig.start()
        return rig

    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")
    async with AsyncExitStack() as stack:
        yield start


def aware(moment):
    return moment and moment.replace(tzinfo=UTC)


def unsent(db):
    waiting = db.scalars(select(Message).filter_by(done=False))
    return sorted(one.key for one in waiting if not one.attempts)


def test_every_schedule_and_check_in_arrives(migrate):
    then, db = migrate()
    for old in then["schedules"]:
        item = db.get_one(Item, old["id"])
        kept = item.resident_id, item.at, item.days, item.weeks, item.removed_at
        assert kept == (old["resident_id"], old["at"], old["days"], 1, None)
        coming = db.scalars(select(Occurrence).filter_by(item_id=item.id, state="waiting")).one()
        assert (coming.day, coming.due_at) == (old["next_day"], aware(old["next_at"]))
        policy = policies.Policy(*(getattr(item, name) for name in policies.Policy._fields))
        if old["plan"] in CARERS:
            assert (item.text, item.asks, item.dose) == CARERS[old["plan"]]
            assert (item.kind, item.plan, db.get(PlanRow, old["plan"])) == (
                "care_reminder",
                None,
                None,
            )
            typed = scheduling.add_reminder(db, 1, item.text, item.asks, time(item.id))
            assert policy == tuple(getattr(typed, name) for name in policy._fields)
        else:
            assert (item.kind, item.plan) == ("check_in", old["plan"])
            assert policy == policies.of_plan(
                check_in_plans.stored(db, item.plan), old.get("tries", 3)
            )
        assert item.welfare == (old["plan"] not in ("reminiscing", "reminder 2.3", "reminder 4.3"))
    for old in then["check_ins"]:
        one = db.get_one(Occurrence, -old.pop("id"))
        assert (one.item_id, one.state) == (old.pop("schedule_id"), old.pop("outcome"))
        assert one.times_spoken == bool(old["conversation_id"])
        assert one.invited == bool(one.item.dose and old["conversation_id"])
        for name in old.keys() - {"plan", "welfare", "try_at"}:
            assert getattr(one, name) == (aware(old[name]) if "_at" in name else old[name]), name


@only(SECOND)
def test_every_reminder_and_message_arrives(migrate):
    then, db = migrate()
    states = {}
    for old in then["reminders"]:
        one = db.get_one(Occurrence, old["id"])
        item, states[one.id] = one.item, one.state + ", shown" * one.on_screen
        assert all(getattr(item, n) == old[n] for n in ("resident_id", "kind", "text", "sender"))
        assert (item.at, one.times_spoken) == (old["at"], old["times_spoken"])
        assert (one.due_at, one.answered_at) == (aware(old["due_at"]), aware(old["ended_at"]))
        if one.kind == "message":
            relative = db.get_one(Operator, item.relative_id).key if item.relative_id else ""
            assert (item.key, relative) == (None, old["series"][32:].lower())
        else:
            assert item.key == old["series"]
        if one.state == "waiting":
            assert (item.days, item.weeks) == (old["days"], bool(old["days"]))
    assert states == {
        **dict.fromkeys([1, 3, 4, 5, 6, 7, 8], "missed"),
        **dict.fromkeys([2, 10, 11, 12], "waiting"),
        9: "due, shown",
        13: "answered",
        14: "unanswered, shown",
        15: "due, shown",
    }


@only(SECOND)
def test_every_request_and_message_about_help_arrives(migrate):
    then, db = migrate()
    events = {}
    for old in then["help_requests"]:
        key = "silence/-30" if old["kind"] == "silence" else f"{old['unit_id']}/{old['key']}"
        event = events[old["id"]] = db.scalars(select(CallEvent).filter_by(key=key)).one()
        call = db.get_one(Call, event.call_id)
        assert (event.row, event.detail) == (old["kind"], old["detail"])
        assert (call.resident_id, event.unit_id) == (old["resident_id"], old["unit_id"])
        assert (event.happened_at, event.at) == (aware(old["asked_at"]), aware(old["received_at"]))
        assert [m.name for m in escalation.messages(call, event) if m.taken] == old["told"]
    for old in then["help_messages"]:
        (call, _), message = calls.linked(db, old["token_hash"])
        attempt, event = db.get_one(Attempt, old["token_hash"]), events[old["request_id"]]
        event = escalation.taken_back_by(call, event) if old["follow_up"] else event
        assert message.key == f"{event.key}/{old['contact_id']}/{old['address']}"
        assert (attempt.sent_at, attempt.outcome) == (aware(old["sent_at"]), old["outcome"])
    assert {
        (call.resident_id, call.state): [f"{e.name} {e.row}".strip() for e in call.events]
        for call in db.scalars(select(Call))
    } == {
        (1, "coming"): ["alert", "alert", "Desk cannot", "Tom going"],
        (2, "calling"): ["answer", "silence", "declined", "unresolved", "distress", "declined"],
        (2, "closed"): ["alert", "withdrawn", "closed"],
        (None, "calling"): ["alert"],
    }
    assert unsent(db) == []


@only(FIRST)
def test_a_request_of_the_first_release_was_delivered(migrate):
    _, db = migrate("UPDATE contacts SET url = url || name")
    calls.keep_time(db, utc_now())
    [call] = calls.still_open(db)
    assert (call.state, call.events[0].touched) == ("calling", True)
    assert [(m.name, m.taken, m.done) for m in call.messages] == [
        ("Tom", 1, True),
        ("Desk", 0, True),
    ]


def test_a_unit_that_was_reported_offline_is_not_reported_again(migrate):
    then, db = migrate("UPDATE units SET seen_at = (SELECT since FROM alerts)")
    [old] = then["alerts"]
    for minute in range(40):
        db.get_one(Unit, "a1b2c3").seen_at = now = utc_now() + timedelta(minutes=minute)
        fault_alerts.report_units(db, now)
    assert [key for key in unsent(db) if old["unit_id"] in key] == [] != unsent(db)


@only(SECOND)
@pytest.mark.parametrize("hours", [30, 60])
def test_an_urgent_request_over_a_day_old_has_lapsed_in_silence(migrate, hours):
    with at(now := NOW + timedelta(hours=hours)):
        _, db = migrate("DELETE FROM help_messages; UPDATE help_requests SET told = '[]'")
    calls.keep_time(db, now)
    happens(db, "a1b2c3", now, "worry")
    assert ({call.state for call in calls.still_open(db)}, unsent(db)) == ({"lapsed"}, [])


@only(SECOND)
def test_a_question_that_was_open_becomes_an_alert(migrate):
    _, db = migrate("UPDATE help_requests SET kind = 'asking', holder = NULL WHERE id = 3")
    calls.keep_time(db, NOW)
    assert (db.get_one(Call, 1).events[-1].row, len(unsent(db))) == ("alert", 2)


@only(SECOND)
def test_a_late_answer_finds_the_silence(migrate):
    _, db = migrate()
    delivery.record_late_answer(db, 2, "morning", "late", NOW)
    assert unsent(db) == ["answered/-30/3/0"]


@only(SECOND)
def test_a_removed_schedule_leaves_its_check_ins_and_its_number(migrate):
    _, db = migrate(
        "PRAGMA foreign_keys = ON; UPDATE check_ins SET due_at = (SELECT max(due_at) FROM"
        " check_ins) WHERE id IN (29, 30); DELETE FROM schedules WHERE id IN (5, 11, 12, 13)"
    )
    removed = db.scalars(select(Occurrence).join(Item).where(Item.removed_at.is_not(None))).all()
    assert sorted(-one.id for one in removed) == [4, 6, 10, 13, 17, 21, 25, 29, 30, 31]
    assert not any(one.is_open or one.item_id <= 14 for one in removed)
    assert {one.item.label for one in removed} == {"morning", "“Take your water tablet.”"}


@only(SECOND)
@pytest.mark.parametrize(
    ("number", "edit", "invites"),
    [
        (-26, "check_ins SET outcome = 'due' WHERE id = 26", False),
        (-26, "check_ins SET outcome = 'due', conversation_id = NULL, unit_id = NULL", True),
        (9, "reminders SET times_spoken = 1 WHERE id = 9", False),
        (9, f"reminders SET try_at = {CLEARED} WHERE id = 9", False),
        (9, "reminders SET reported = reported", True),
    ],
)
def test_a_dose_that_may_have_been_spoken_is_not_invited_again(migrate, number, edit, invites):
    _, db = migrate(
        "DELETE FROM help_messages; DELETE FROM help_requests;"
        "DELETE FROM check_ins WHERE id != 26;"
        f"UPDATE units SET resident_id = 4 WHERE id = 'Flo'; UPDATE {edit}"
    )
    offered = {one.entry.id: one.invites for one in claim(db, ["d4e5f6", "Flo"], NOW)}
    assert offered[number] == invites


@only(SECOND)
def test_a_check_in_that_was_claimed_is_not_offered_again(migrate):
    _, db = migrate()
    assert claim(db, ["Flo", "Gil"], NOW + timedelta(minutes=2)) == []


@only(SECOND)
def test_a_day_that_had_its_check_in_before_the_clock_went_back_gets_no_other(migrate):
    _, db = migrate("UPDATE schedules SET next_day = '2027-01-02', next_at = '2027-01-02 ' || at")
    hers = db.scalars(select(Occurrence).filter_by(item_id=1).order_by(Occurrence.due_at))
    assert [(one.day.day, one.state) for one in hers] == [(2, "answered"), (3, "waiting")]


OWN_STEP = "name: morning  # by Sam\nsteps:\n  - {id: a, say: Are you up?}"
SHIPPED_STEPS = (FIRST / "morning.yaml").read_text()


@only(FIRST)
@pytest.mark.parametrize(
    ("text", "welfare"),
    [
        (OWN_STEP, True),
        (f"welfare: no\n{OWN_STEP}", False),
        (SHIPPED_STEPS, True),
        ("{name: morning, steps: [{id: a, say: Up?}]}", True),
    ],
    ids=["own steps", "says no", "shipped steps", "one line"],
)
def test_a_plan_that_was_about_welfare_by_its_name_still_is(migrate, text, welfare):
    _, db = migrate(f"UPDATE plans SET text = '{text}'")
    assert check_in_plans.stored(db, "morning").welfare == db.get_one(Item, 1).welfare == welfare
    assert all(line in db.get_one(PlanRow, "morning").text for line in text.splitlines())


def test_a_spool_that_is_replayed_twice_changes_nothing(release, migrate):
    def replay():
        for entry in spool.load(release / "spool"):
            if entry.operation in OPERATIONS:
                OPERATIONS[entry.operation](db, **entry.fields)
        db.flush()
        models = CallEvent, Message, Attempt, Occurrence
        return [sorted(db.execute(model.__table__.select()), key=repr) for model in models]

    _, db = migrate()
    with at(WRITTEN[release]):
        assert replay() == replay()


@only(SECOND)
@pytest.mark.parametrize("kind", ["declined", "unresolved", "alert"])
def test_a_spool_settles_a_question_that_was_stored_open(migrate, kind):
    then, db = migrate("UPDATE help_requests SET kind = 'asking' WHERE id = 3")
    [key] = [old["key"] for old in then["help_requests"] if old["id"] == 3]
    now, whose = NOW.timestamp(), {"unit_id": "d4e5f6", "key": key, "resident_id": 2}
    to = {"contact_id": 3, "address": 0, "name": "Desk", "sent_at": now}
    state = {"kind": kind, "spoken": True, "holder": "then", "asked_at": now, "received_at": now}
    for cleared_at, token in (None, "first"), (now, "second"):
        OPERATIONS["help_state"](db, cleared_at=cleared_at, **whose, **state)
        if kind == "alert":
            follow_up = bool(cleared_at)
            OPERATIONS["help_message"](db, token_hash=token, follow_up=follow_up, **whose, **to)
            OPERATIONS["help_outcome"](db, token_hash=token, outcome="taken")
    call = db.get_one(Call, 1)
    rows = [kind, "alert_withdrawn"] if kind == "alert" else [kind]
    assert (call.asked_by, [event.row for event in call.events[6:]]) == (None, rows)
    if kind == "alert":
        topics = [calls.linked(db, token)[1].topic for token in ("first", "second")]
        assert topics == [event.key for event in call.events[6:]]


@pytest.mark.slow
async def test_a_gateway_repeats_nothing(serve, inbox):
    serve("UPDATE check_ins SET outcome = 'answered'")  # or staff would hear of Dot's outage
    await asyncio.sleep(1)
    assert inbox.titles() == []


@only(SECOND)
@pytest.mark.slow
async def test_a_gateway_sends_what_was_undelivered(serve, inbox):
    serve(
        "UPDATE check_ins SET untold = 0; DELETE FROM help_messages WHERE request_id = 2;"
        "UPDATE help_messages SET outcome = 'refused' WHERE request_id = 12;"
        "UPDATE help_requests SET told = '[]' WHERE id IN (2, 12);"
        f"UPDATE help_requests SET cleared_at = {CLEARED} WHERE resident_id = 1"
    )
    await until(lambda: len(inbox.messages) >= 4)
    await asyncio.sleep(0.5)
    assert inbox.titles() == [
        ("Desk", "Ada Byron now says they are all right"),
        ("Desk", "Bea has not answered a check-in"),
        ("Desk", "Someone at unit 778899 needs help"),
        ("Tom", "Ada Byron now says they are all right"),
    ]


@only(SECOND)
@pytest.mark.slow
async def test_a_link_that_was_sent_before_still_works(serve):
    rig = serve(f"UPDATE help_messages SET token_hash = '{hash_token('old')}' WHERE request_id = 9")
    sent = {"message": "Answer: https://care.example.org/a/old"}
    assert "Bea" in (await visit(rig.gateway, sent)).text
    assert (await visit(rig.gateway, sent, "POST", "going")).status_code == 200
    [call] = [call for call in rig.rows(Call) if call.id == 1]
    assert (call.state, call.events[-1].name) == ("coming", "Desk")
