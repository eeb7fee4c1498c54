"""What the gateway puts on the screen, and what it makes of a touch there when idle."""

from contextlib import closing

import pytest

from companion_tools.care.agenda import items, spoken_messages
from companion_tools.plans.files import shipped_plans
from companion_tools.store import plans, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Answer, Occurrence
from host_tests.state_machine.world import World

pytestmark = pytest.mark.slow

DOSE, SLEEP = "It is time for your tablets", "How did you sleep last night?"
KINDS = ["tablets", "done", "her own", "a message"]


@pytest.fixture
def world():
    with closing(World()) as world:
        world.change(units.assign, "a2", None)
        yield world


@pytest.fixture
def ada(world):
    return world.units["a1"]


def send(world, text, **options):
    world.change(lambda db: spoken_messages.send(db, residents.get(db, 1), text, "Sue", **options))


def leave_unanswered(world, kind="tablets"):
    if kind == "her own":
        nine = utc_now().replace(hour=9, minute=0, second=0)
        world.change(items.add_own, 1, "own", "reminder", "to take your tablets", nine)
    elif kind == "a message":
        send(world, "Please take your tablets.", at="09:00")
    else:
        world.remind("Ada", DOSE if kind == "tablets" else "Water the plants", "09:00", kind)
    world.wait_until("09:02")


def follow_the_morning_plan(world):
    world.change(plans.save, "morning", shipped_plans()["morning"].read_text())
    world.change(residents.change, 1, plan="morning")


def touch(unit, choice, **fields):
    unit._send("noted", **{"id": unit.rest["id"], "choice": choice} | fields)
    unit.world.wait(seconds=5)


def on_record(world):
    """All that is kept of the answer, and all that anybody is told of it."""
    world.wait(hours=1)
    first = min(world.rows(Occurrence), key=lambda one: one.due_at)
    given = [(a.topic, a.question, a.choice, a.wording, a.worrying) for a in world.rows(Answer)]
    told = [(sent.to, sent.title) for sent in world.sent]
    return first.state, bool(first.taken_at), first.on_screen, given, told


@pytest.mark.parametrize("choice", ["Yes", "Not yet"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_touch_on_the_idle_screen_is_recorded_as_the_spoken_answer_is(kind, choice):
    records = []
    for spoken in True, False:
        with closing(World()) as world:
            world.change(units.assign, "a2", None)
            leave_unanswered(world, kind)
            ada = world.units["a1"]
            assert ada.rest["choices"] == ["Yes", "Not yet"] and "Have you" in ada.rest["note"]
            ada.say(f"{choice}.") if spoken else touch(ada, choice)
            records.append(on_record(world))
            said = [one.text for one in world.speech]
            assert sum(DOSE in one or "take your" in one for one in said) == (kind != "done")
    _, taken, _, _, told = records[1]
    assert records[0] == records[1] and taken == (choice == "Yes")
    assert bool(told) == (choice == "Not yet" and kind in ("tablets", "done"))


def test_an_answer_that_waited_for_the_link_keeps_its_time_and_counts_once(world, ada):
    leave_unanswered(world)
    number = ada.rest["id"]
    world.wait_until("09:08")
    touch(ada, "Yes", ago_s=150)
    world.restart()
    world.wait(seconds=10)
    touch(ada, "Not yet", id=number)
    assert [answer.choice for answer in world.rows(Answer)] == ["Yes"]
    assert "You told me at 9:05 that you had taken them." in ada.say("Did I take my tablets?")


def test_a_touch_answers_its_own_note_though_a_later_one_has_come(world, ada):
    leave_unanswered(world)
    number = ada.rest["id"]
    send(world, "Tea is at four.")
    world.wait(seconds=30)
    touch(ada, "Yes", id=number)
    assert [one.id for one in world.rows(Occurrence) if one.answered_at] == [number]
    assert ada.rest["note"] == "From Sue: Tea is at four."


def test_a_touch_answers_nothing_that_did_not_ask_or_is_not_hers(world, ada):
    leave_unanswered(world)
    touch(world.units["b1"], "Yes", id=ada.rest["id"])
    send(world, "Tea is at four.")
    world.wait(seconds=30)
    touch(ada, "Yes")
    touch(ada, "Yes", id=(1 << 32) - 1, ago_s=10**400)
    assert ada.online and not any(one.answered_at for one in world.rows(Occurrence))


def test_a_dose_that_a_muted_resident_says_she_took_is_not_invited_afterwards(world, ada):
    ada.mute(True)
    leave_unanswered(world)
    touch(ada, "Yes")
    ada.mute(False)
    world.wait(hours=1)
    assert (world.speech, world.sent, ada.rest["note"]) == ([], [], "")


def test_nor_is_one_whose_invitation_was_on_its_way(world, ada):
    ada.mute(True)
    leave_unanswered(world)
    ada.mute(False)
    while "check_in" not in str(ada._inbox):
        world.tick(1)
    touch(ada, "Yes")
    assert world.speech and not any(DOSE in said.text for said in world.speech)


def test_after_not_yet_her_own_question_is_put_back_on_the_screen(world, ada):
    leave_unanswered(world, "her own")
    shown, ada.rest = ada.rest, {"id": ada.rest["id"]}
    touch(ada, "Not yet")
    assert ada.rest == shown


def test_a_message_that_is_a_dose_names_its_sender_and_only_asks(world, ada):
    leave_unanswered(world, "a message")
    assert ada.rest["note"] == "9:00 am, from Sue: Have you taken your tablets?"


@pytest.mark.parametrize(
    "words", ["What time is it?", "Remind me at four to ring my sister.", "Louder."]
)
def test_a_request_from_idle_leaves_no_question_that_nobody_asked(world, ada, words):
    follow_the_morning_plan(world)
    ada.say(words)
    assert (ada.screen["title"], ada.screen["choices"]) == ("", [])
    ada.disconnect()
    world.wait(seconds=5)
    assert ada.screen["title"] == ""


def test_the_question_is_shown_once_it_is_asked_and_stays_through_a_command(world, ada):
    follow_the_morning_plan(world)
    ada.say("What time is it?")
    assert ada.say("Good morning.").endswith(SLEEP) and ada.screen["title"] == SLEEP
    ada.say("Louder.")
    assert ada.screen["choices"] == ["Well", "Badly"]
