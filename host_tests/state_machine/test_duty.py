"""Until somebody is there: whose turn it is, going and arriving, and what the resident hears."""

from contextlib import closing
from datetime import timedelta

import pytest

from companion_tools import logs
from companion_tools.care.help import response_times
from companion_tools.store import api_tokens, profiles
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Action, Call, CallEvent, TurnRow
from host_tests.state_machine.phones import Phone, write_ways_in
from host_tests.state_machine.world import NIGHTS, PEOPLE, SITE, World, set_options

pytestmark = pytest.mark.slow

FALL, FIRE = "I have fallen.", "Help, there is a fire!"
EVERYBODY = {"sue", "tom", "office", "warden"}
RUNG = "ring:+442079460123"


@pytest.fixture
def rota(world):
    """It is 08:50. The office is told first, then Sue and Tom, and the warden works nights."""
    world.store.transact(set_options, "sue", delay_min=5)
    world.store.transact(set_options, "tom", delay_min=10)
    world.change(set_options, "warden", hours=NIGHTS)


def minutes(world, count):
    """Let time pass, and return who was sent something urgent in which of its minutes."""
    began, earlier = utc_now(), len(world.sent)
    for _ in range(count * 3):
        world.wait(seconds=20)
    told = {}
    for sent in world.sent[earlier:]:
        if sent.urgent:
            told.setdefault(sent.to, []).append(round((sent.at - began) / timedelta(minutes=1)))
    return told


def first(told):
    return {who: times[0] for who, times in told.items()}


def answer(world, who, what):
    """Answer by the latest link, and return who is sent something because of that."""
    earlier = len(world.sent)
    world.visit(world.links(who)[-1], what)
    return {sent.to for sent in world.sent[earlier:]}


def told(world):
    return {sent.to for sent in world.sent if sent.urgent}


def heard(world):
    """Return what Ada's first unit has said since this was last asked."""
    world.wait(seconds=20)
    said, world.speech[:] = [one.text for one in world.speech if one.unit == "a1"], []
    return " ".join(said)


# Whose turn it is


def test_by_default_everybody_is_told_at_once(world, ada):
    ada.say(FALL)
    assert told(world) == EVERYBODY


@pytest.mark.parametrize("trouble", ["none", "outage", "restart", "crash"])
def test_each_is_told_in_their_turn_and_she_hears_only_of_those_who_were(world, ada, rota, trouble):
    world.database_down = trouble == "outage"
    assert ada.say(FALL).startswith("I have told Office that") and told(world) == {"office"}
    if trouble in ("restart", "crash"):
        world.restart(kill=trouble == "crash")
    assert first(minutes(world, 16)) == {"office": 2, "sue": 5, "tom": 10, "warden": 15}


def test_she_is_asked_about_those_who_would_be_told_at_once(world, ada, rota):
    assert ada.say("I feel very dizzy.").endswith("Shall I tell the staff?")


def test_with_nobody_on_duty_everybody_is_told_at_once(world, ada):
    for who in PEOPLE:
        world.change(set_options, who, hours=NIGHTS, delay_min=10)
    ada.say(FALL)
    assert told(world) == EVERYBODY


def test_if_all_on_duty_have_a_delay_the_shortest_is_not_waited_for(world, ada, rota):
    world.change(set_options, "office", hours=NIGHTS)
    ada.say(FALL)
    assert told(world) == {"sue"}


def test_the_rest_are_told_as_soon_as_all_who_were_told_decline(world, ada, rota):
    world.change(set_options, "sue", delay_min=0)
    ada.say(FALL)
    assert answer(world, "office", "cannot") == set()
    assert answer(world, "sue", "cannot") == {"tom", "warden"}
    assert "nobody" not in heard(world)


@pytest.mark.parametrize("outcome", ["refused", "timed out"])
def test_the_rest_are_told_at_once_if_the_first_cannot_be_reached(world, ada, rota, outcome):
    world.outcomes["office"] = outcome
    assert ada.say(FALL).startswith("I have told Sue and Tom that") and told(world) == EVERYBODY


def test_whoever_comes_on_duty_during_a_call_is_told(world, ada, rota):
    world.wait_until("21:57")
    ada.say(FALL)
    assert first(minutes(world, 4)) == {"office": 2, "warden": 3}


def test_a_second_emergency_does_not_begin_the_delays_again(world, ada, rota):
    ada.say(FALL)
    answer(world, "office", "going")
    assert minutes(world, 6) == {}
    ada.say(FIRE)
    assert told(world) == {"office", "sue"} and first(minutes(world, 5))["tom"] == 4


def test_talk_of_suicide_goes_to_staff_on_duty_and_a_note_waits_for_no_turn(world, ada, rota):
    ada.say("I want to kill myself.")
    assert told(world) == {"office"} and answer(world, "office", "cannot") == {"warden"}
    world.units["b1"].say("My boiler has broken down.")
    world.units["b1"].say("Yes.")
    assert {sent.to for sent in world.sent if "Bea" in sent.title} == {"office", "warden"}


def test_somebody_whose_turn_never_came_hears_nothing_of_a_false_alarm(world, ada, rota):
    ada.say(FALL)
    ada.say("False alarm.")
    world.wait(hours=1)
    assert {sent.to for sent in world.sent} == {"office"}


# Ringing


def test_staff_are_rung_with_each_urgent_message_until_they_answer(world, ada):
    world.change(set_options, "office", ring=RUNG)
    ada.say("My boiler has broken down.")
    ada.say("Yes.")
    ada.say(FALL)
    assert minutes(world, 3)[RUNG] == [2]
    answer(world, "office", "cannot")
    assert RUNG not in minutes(world, 10)
    assert [sent.title for sent in world.inbox(RUNG)] == ["Ada needs help", "Ada still needs help"]
    assert all(sent.body.endswith("use the link in your message.") for sent in world.inbox(RUNG))


def test_nobody_waits_for_staff_who_were_rung_but_have_no_link(world, ada, rota):
    world.change(set_options, "office", ring=RUNG)
    world.outcomes["office"] = "refused"
    ada.say(FALL)
    assert told(world) == {*EVERYBODY, RUNG}


# Going and arriving


@pytest.mark.parametrize("trouble", ["none", "outage", "crash"])
def test_going_pauses_the_repeats_for_twenty_minutes(world, ada, rota, trouble):
    ada.say(FALL)
    answer(world, "office", "going")
    assert heard(world).endswith("Office. They say they are coming.")
    world.database_down = trouble == "outage"
    if trouble == "crash":
        world.restart(kill=True)
    assert minutes(world, 27) == {who: [20, 22, 26] for who in ["office", "sue", "tom"]}
    assert "has not said that they arrived" in world.inbox("tom")[-1].body
    assert "so I am asking again. I have told Sue, Tom and Office" in heard(world)


def test_an_arrival_ends_the_repeats_and_staff_close_the_call(world, ada, rota):
    ada.say(FALL)
    answer(world, "office", "arrived")
    assert "Office. They say they have arrived." in heard(world)
    assert minutes(world, 25) == {} and heard(world) == ""
    world.wait(hours=30)
    assert told(world) == {"office"} and world.rows(Call)[0].state == "attended"


def test_an_arrival_that_was_a_slip_can_be_taken_back(world, ada, rota):
    ada.say(FALL)
    answer(world, "office", "arrived")
    heard(world)
    assert answer(world, "office", "cannot") == EVERYBODY - {"office"}
    assert heard(world).startswith("Office cannot come after all. I have told Sue and Tom")


@pytest.mark.parametrize(
    "words",
    ["Help!", "There is nobody here.", "Nobody has come.", "No, they haven't.", "Tom is not here."],
)
def test_she_can_call_again_if_whoever_arrived_is_not_there(world, ada, rota, words):
    ada.say(FALL)
    minutes(world, 11)
    answer(world, "tom", "arrived")
    heard(world)
    assert "I have told" in ada.say(words)
    assert {sent.to for sent in world.sent if "again" in sent.title} == EVERYBODY - {"warden"}


@pytest.mark.parametrize("words", ["No.", "No, I'm not.", "It isn't.", "Nobody else has a key."])
def test_her_words_to_whoever_has_come_call_nobody(world, ada, words):
    ada.say(FALL)
    answer(world, "tom", "arrived")
    heard(world)
    ada.say(words)
    assert world.rows(Call)[0].state == "attended"


def test_that_nobody_has_come_yet_is_no_shortage(world, ada):
    ada.say(FALL)
    answer(world, "tom", "going")
    heard(world)
    assert ada.say("Nobody has come.").startswith("I have heard from Tom.")


def test_staff_get_a_note_of_a_call_that_a_relative_ended_before_their_turn(world, ada, rota):
    world.change(set_options, "office", delay_min=20)
    ada.say(FALL)
    assert answer(world, "sue", "arrived") == {"office", "warden"} and told(world) == {"sue"}


def test_whoever_is_going_still_is_once_anothers_arrival_is_taken_back(world, ada):
    ada.say(FALL)
    for who, what in ("office", "going"), ("tom", "arrived"), ("tom", "cannot"):
        answer(world, who, what)
    assert heard(world).endswith("Office. They say they are coming.")


def test_logged_in_staff_who_cannot_go_bring_the_rest_forward(world, ada, rota):
    ada.say(FALL)
    Phone(world).log_in().open("/calls/1").press("cannot")
    world.wait(seconds=3)
    assert told(world) == EVERYBODY


def test_talk_of_suicide_brings_no_relative_forward_unasked(world, ada, rota):
    ada.say(FALL)
    answer(world, "office", "going")
    ada.say("I want to kill myself.")
    world.wait(seconds=20)
    assert told(world) == {"office"}


def test_family_whom_she_is_asked_about_are_told_at_once_after_an_earlier_alarm(world, ada, rota):
    ada.say(FALL)
    ada.say("False alarm.")
    assert ada.say("I want to kill myself.").endswith("Shall I tell Sue and Tom?")
    ada.say("Yes.")
    assert told(world) == {"office", "sue", "tom"}


def test_when_nobody_can_go_everybody_is_asked_again_after_twenty_minutes(world, ada):
    ada.say(FALL)
    for who in EVERYBODY:
        answer(world, who, "cannot")
    assert "nobody has said that they can come" in heard(world)
    assert minutes(world, 21) == {who: [20] for who in EVERYBODY}


def test_without_a_link_the_repeats_go_on_until_staff_answer_on_the_calls_page():
    with closing(World(site="")) as world:
        world.units["a1"].say(FALL)
        assert minutes(world, 31)["tom"] == [2, 6, 14, 30]
        Phone(world).log_in().open("/calls/1").press("arrived")
        assert "Sam. They say they have arrived." in heard(world) and minutes(world, 35) == {}


def test_talks_and_looks_are_no_answers_and_move_no_repeat(world, ada):
    ada.say(FALL)
    calls = world.process.gateway.services.calls
    profile = world.store.transact(profiles.of_units, ["a1"])["a1"]

    async def look_and_talk():
        for number in range(45):
            for input in "see_details", "ring_ended", "talk_began", "talk_ended":
                calls.fire(profile, input, f"{input}/{number}", name="Sam")

    world.process.loop.run_until_complete(look_and_talk())
    assert minutes(world, 7) == {who: [2, 6] for who in EVERYBODY}
    assert response_times.of_call(calls.of(profile))[0].answer is None
    assert "Sam is going" in Phone(world).log_in().open("/calls/1").press("going").text


# How she is


def test_while_she_waits_she_is_asked_how_she_is_and_silence_changes_nothing(world, ada):
    ada.say(FALL)
    answer(world, "tom", "going")
    heard(world)
    assert minutes(world, 12) == {}
    assert heard(world).count("They say they are coming. How are you feeling now?") == 2
    assert [event.row for event in world.rows(CallEvent)] == ["alert", "going"]


@pytest.mark.parametrize(
    ("words", "reply", "state"),
    [
        ("I'm fine.", "Thank you for telling me.", "coming"),
        ("Help, I can't breathe!", "I have told", "calling"),
        ("Much worse.", "I have told", "calling"),
        ("I'm getting sleepy.", "I have told", "calling"),
        ("No worse.", "Thank you for telling me.", "coming"),
        ("False alarm.", "I am glad to hear it.", "withdrawn"),
    ],
)
def test_how_she_is_ends_the_call_only_if_she_says_so(world, ada, words, reply, state):
    ada.say(FALL)
    answer(world, "tom", "going")
    world.wait(minutes=2)
    assert any(world.wait(seconds=4) or ada.conversation for _ in range(90))
    assert ada.say(words).startswith(reply)
    world.wait(seconds=3)
    assert world.rows(Call)[0].state == state


def test_how_to_get_in_is_in_no_message_prompt_log_or_list_of_the_api(world, ada, capfd):
    world.change(write_ways_in)
    logs.configure("debug")
    ada.say("The roses are out.")
    ada.say(FALL)
    world.wait(seconds=3)
    assert "Key safe" in Phone(world).log_in().open("/calls/1").press("arrived").text
    token = {"Authorization": f"Bearer {world.store.transact(api_tokens.add, 'records')}"}
    lists = [f"{SITE}/api/v1/{name}" for name in ("residents", "concerns", "units")]
    given = [world.request("GET", url, headers=token).json()["items"] for url in lists]
    stored = [vars(row) for model in (TurnRow, Action, CallEvent) for row in world.rows(model)]
    logged = "".join(capfd.readouterr())
    assert "api_read" in logged and "Key safe" not in f"{world.sent} {given} {stored} {logged}"
