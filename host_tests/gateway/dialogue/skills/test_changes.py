"""Changing, snoozing, cancelling and asking about reminders, on a Tuesday from 08:50."""

import re
from contextlib import closing

import pytest

from companion_tools.language import requests
from companion_tools.store import units
from companion_tools.store.models import Answer, CallEvent, Item
from host_tests.state_machine.world import World

pytestmark = pytest.mark.slow

DOSE = "It is time for your tablets"
TABLETS = "Remind me every day at nine to take my tablets."
INTENTS = {
    "remind": "Remind|Set a|Wake",
    "cancel": "Cancel|Don't",
    "reminders": "How long|What reminders",
    "agenda": "What|When",
    "taken": "Did I",
    "change": "Change|Move|Add|Take|Increase|Decrease|Pause|Resume|Snooze|Make|Bring|Set",
}


@pytest.fixture
def world(monkeypatch):
    def request(text):
        return next((name for name, words in INTENTS.items() if re.match(words, text)), None)

    monkeypatch.setattr(requests, "request", request)
    with closing(World()) as world:
        world.longest_step_s = 12 * 3600  # only the agenda matters here
        world.change(units.assign, "a2", None)
        yield world


def say(world, *utterances):
    """Return the answer to the last, and end the conversation."""
    ada = world.units["a1"]
    answer = [ada.say(words) for words in utterances][-1]
    ada.close()
    return answer


def sounded(world, until, words=""):
    """Return when each thing that has these words is said, from now until then."""
    before = len(world.speech)
    world.wait_until(until)
    return [f"{said.at:%a %H:%M}" for said in world.speech[before:] if words in said.text]


def wait_for(world, words, at="09:00"):
    """Return what is said at about that time, while its conversation is still open."""
    before = len(world.speech)
    world.wait_until(at)
    for _ in range(10):
        if any(words in said.text for said in world.speech[before:]):
            return world.speech[-1].text
        world.wait(seconds=6)
    raise AssertionError(f"it never said {words}")


@pytest.mark.parametrize(
    ("words", "when"),
    [
        ("No, not Thursday, Friday.", "on Friday at 4 o'clock in the afternoon"),
        ("No, Friday, not Thursday.", "on Friday at 4 o'clock in the afternoon"),
        ("No, at ten to six.", "on Thursday at 5:50 in the evening"),
        ("Not four, five.", "on Thursday at 5 o'clock in the evening"),
        ("Make it half past three.", "on Thursday at 3:30 in the afternoon"),
        ("Change it from four to six.", "on Thursday at 6 o'clock in the evening"),
        ("Move the reminder to ring Sue to tomorrow.", "tomorrow at 4 o'clock in the afternoon"),
        ("Make it half an hour later.", "on Thursday at 4:30 in the afternoon"),
        ("Bring it forward an hour.", "on Thursday at 3 o'clock in the afternoon"),
        ("No, remind me at two instead.", "on Thursday at 2 o'clock in the afternoon"),
        ("No, every Thursday.", "every Thursday at 4 o'clock in the afternoon"),
    ],
)
def test_that_one_changes_and_no_other_is_made(world, words, when):
    answer = say(world, "Remind me on Thursday at four to ring Sue.", words)
    assert answer == f"I will now remind you {when} to ring Sue."
    assert say(world, "What reminders have I got?").lower() == (
        f"you have one reminder. {when}, to ring sue.".lower()
    )


def test_its_words_can_be_corrected(world):
    answer = say(world, "Remind me at four to ring Sue.", "No, to ring Tom.")
    assert answer.endswith("4 o'clock in the afternoon to ring Tom.")


def test_a_change_asks_for_a_time_that_it_did_not_follow(world):
    say(world, "Remind me at four to ring Sue.")
    assert "When" in say(world, "Change my reminder to after lunch.")
    assert "at 2 o'clock" in say(world, "Change my reminder.", "Two o'clock.")


def test_of_two_it_asks_which_to_change(world):
    say(world, "Remind me at four to ring Sue.", "Remind me at five to feed the cat.")
    assert say(world, "Change my reminder to six.", "No.", "Yes.").endswith(
        "6 o'clock in the evening to feed the cat."
    )


def test_a_day_that_was_not_understood_is_asked_for(world):
    assert say(world, "Remind me on pension day at ten to ring Sue.") == "On which day?"
    assert say(world, "Remind me on pension day at ten to ring Sue.", "At ten.") == "On which day?"
    assert say(world, "Remind me on pension day at ten to ring Sue.", "Thursday.") == (
        "I will remind you on Thursday at 10 o'clock in the morning to ring Sue."
    )


def test_a_repeat_ends_when_she_said(world):
    say(world, "Remind me every day at ten for two days to ring Sue.")
    days = [sounded(world, "10:30", "You asked me") + sounded(world, "09:00") for _ in range(3)]
    assert days == [["Tue 10:00"], ["Wed 10:00"], []]


@pytest.mark.parametrize(
    ("words", "rings"),
    [
        ("Add five minutes to my timer.", "Tue 09:05"),
        ("Increase the 10 minute timer by half an hour.", "Tue 09:30"),
        ("Take 3 minutes off the timer for 10 minutes.", "Tue 08:57"),
        ("Decrease the kitchen timer by an hour.", "Tue 09:00"),
        ("Move the timer to half past nine.", "Tue 09:30"),
        ("Change the timer to twenty minutes.", "Tue 09:10"),
    ],
)
def test_a_timer_is_made_longer_or_shorter(world, words, rings):
    say(world, "Set a timer for ten minutes.")
    say(world, words)
    assert sounded(world, "09:40", "your timer.") == [rings]


def test_a_bare_number_is_a_timers_length_and_no_time_of_day(world):
    assert say(world, "Set a timer for ten.") == "For how long?"
    assert say(world, "Set a timer.", "Fifty.", "No, fifteen.") == "Your timer has 15 minutes left."


@pytest.mark.parametrize(
    ("had", "words", "rings"),
    [
        ("Remind me at four to ring Sue.", "Set the timer to 20 minutes.", ["Tue 09:10"]),
        (TABLETS, "Set my alarm for ten.", ["Tue 10:00"]),
        (TABLETS, "Set my alarm to ten.", ["Tue 10:00"]),
        (TABLETS, "Set my tablet alarm to ten.", []),
        ("Wake me at ten.", "Set the timer to 20 minutes.", ["Tue 09:10", "Tue 10:00"]),
        ("Set a timer for ten minutes.", "Set my alarm for ten.", ["Tue 09:00", "Tue 10:00"]),
        ("Set a timer for ten minutes.", "Set the timer to 20 minutes.", ["Tue 09:10"]),
    ],
)
def test_setting_the_timer_or_alarm_makes_one_only_if_she_has_none(world, had, words, rings):
    say(world, had)
    say(world, words)
    assert sounded(world, "10:05", "your timer.") == rings


def test_a_paused_timer_keeps_what_it_had_left(world):
    say(world, "Set a timer for twenty minutes.")
    world.wait(minutes=5)
    assert say(world, "Pause the timer.") == "Your timer is paused, with 15 minutes left."
    assert sounded(world, "10:00") == []
    assert "paused, with 15 minutes" in say(world, "How long is left on my timer?")
    assert say(world, "Resume the timer.") == "Your timer has 15 minutes left."
    assert sounded(world, "11:00", "your timer.") == ["Tue 10:15"]


def test_a_turn_that_comes_again_after_a_restart_adds_its_minutes_once(world, monkeypatch):
    say(world, "Set a timer for twenty minutes.")
    ada = world.units["a1"]
    ada.say("Add five minutes to my timer.")
    key = ada.conversation
    world.restart()
    world.wait(seconds=3)
    ada.conversation, ada._turn = key, ada._turn - 1
    ada._send("open", reason="tap", key=key, again=True)
    assert ada.say("Add five minutes to my timer.") == "Your timer has 25 minutes left."


def test_nothing_is_promised_while_the_database_is_away(world):
    say(world, "Set a timer for ten minutes.")
    world.database_down = True
    assert "cannot get at my notes" in say(world, "Add five minutes to my timer.")


def test_the_timer_that_she_names_is_the_one(world):
    say(world, "Set a timer for an hour.", "Set a timer for two hours.")
    say(world, "Set a timer for half an hour for the cake.")
    assert say(world, "Cancel the 2-hour timer.") == (
        "You have a timer for 2 hours. Shall I cancel it?"
    )
    assert say(world, "Cancel the 3-hour timer.") == "You have no timer like that."
    assert say(world, "How long is left on the cake timer?") == (
        "Your timer about the cake has 30 minutes left."
    )


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("Don't wake me tomorrow.", "You have no alarm."),
        ("Cancel the reminder about the bins.", "You have no reminder like that."),
        ("Cancel my four o'clock reminder.", "You have no reminder like that."),
        ("Change my alarm to seven.", "You have no alarm."),
        ("Snooze it.", "Nothing has just sounded, so I have not changed anything."),
    ],
)
def test_another_is_not_offered_in_place_of_one_that_she_has_not_got(world, words, answer):
    say(world, TABLETS)
    assert say(world, words) == answer


@pytest.mark.parametrize(
    ("utterances", "rings"),
    [
        (["Don't wake me tomorrow.", "Yes."], ["Thu 07:00", "Fri 07:00"]),
        (["Pause my alarm until Friday."], ["Fri 07:00"]),
        (["Pause my alarm.", "Thursday."], ["Thu 07:00", "Fri 07:00"]),
        (["Pause my alarm for a week.", "Resume it."], ["Wed 07:00", "Thu 07:00", "Fri 07:00"]),
        (["Change tomorrow's alarm to six."], ["Wed 06:00", "Thu 07:00", "Fri 07:00"]),
        (["Change my alarm to half six."], ["Wed 06:30", "Thu 06:30", "Fri 06:30"]),
    ],
)
def test_some_days_of_an_alarm_change_and_the_rest_stay(world, utterances, rings):
    say(world, "Wake me at seven every day.")
    say(world, *utterances)
    world.wait(days=3)
    assert [f"{one.at:%a %H:%M}" for one in world.speech if "your timer." in one.text] == rings


@pytest.mark.parametrize(
    "words",
    [
        *("Snooze it for ten minutes.", "Snooze.", "Remind me again in ten minutes."),
        *("Not yet, give me ten more minutes.", "Remind me in ten minutes to take my tablets."),
    ],
)
@pytest.mark.parametrize("whose", ["her own", "a carer's"])
def test_a_snoozed_dose_returns_only_as_the_question(world, whose, words):
    say(world, TABLETS) if whose == "her own" else world.remind("Ada", DOSE, "09:00")
    wait_for(world, "your tablets")
    assert say(world, words) == "All right. I will ask you again in 10 minutes."
    assert sounded(world, "09:09") == []
    assert wait_for(world, "", "09:10") == "I am asking you again. Have you taken your tablets?"
    assert say(world, "Yes.") == "Thank you."
    assert (sounded(world, "12:00"), len(world.rows(Item))) == ([], 1)


def test_it_can_be_snoozed_after_its_conversation_has_ended(world):
    say(world, "Remind me at nine to ring Sue.", "Remind me at four to feed the cat.")
    world.wait_until("09:02")
    assert "again in 30 minutes" in say(world, "Snooze it for half an hour.")
    assert sounded(world, "09:35", "ring Sue") == ["Tue 09:32"]


def test_snoozing_does_not_put_off_a_carers_follow_up(world):
    world.remind("Ada", DOSE, "09:00")
    wait_for(world, DOSE)
    say(world, "Snooze it for two hours.")
    assert [answer.choice for answer in world.rows(Answer)] == ["Not yet"]
    world.wait(minutes=1)
    assert "not taken" in " ".join(sent.body for sent in world.inbox("office"))
    assert "cannot put that one off" in say(world, "Snooze my tablet reminder for four hours.")
    world.wait_until("12:00")
    assert "silence" in [event.row for event in world.rows(CallEvent)]


@pytest.mark.parametrize(
    "words",
    [
        *("Change my tablet reminder to seven.", "Cancel my tablet reminder."),
        *("Snooze my tablet reminder for an hour.", "Cancel the nine o'clock reminder."),
    ],
)
def test_she_cannot_move_or_cancel_a_carers_dose(world, words):
    world.remind("Ada", DOSE, "09:00")
    say(world, "Remind me at four to ring Sue.")
    assert "set by your carer" in say(world, words)
    assert sounded(world, "09:05", DOSE) == ["Tue 09:00"]


def test_moving_a_daily_dose_that_has_sounded_starts_tomorrow(world):
    say(world, TABLETS)
    wait_for(world, "your tablets")
    say(world, "Yes.")
    assert "cannot move that dose" in say(world, "Change my tablet reminder to noon today.")
    assert "11 o'clock in the morning, starting tomorrow" in say(
        world, "Change my tablet reminder to eleven."
    )
    assert sounded(world, "08:00") + sounded(world, "12:00", "to take") == ["Wed 11:00"]


def test_a_dose_that_was_moved_for_a_day_is_not_brought_back_beside_it(world):
    say(world, TABLETS)
    assert "Just this once" in say(world, "Change my tablet reminder to noon today.")
    say(world, "Resume my tablet reminder.")
    assert sounded(world, "13:00", "to take") == ["Tue 12:00"]


def test_moving_a_single_dose_that_has_sounded_only_asks(world):
    say(world, "Remind me at nine to take my tablets.")
    world.wait_until("09:02")
    assert say(world, "Change my tablet reminder to three.") == (
        "I will now ask you today at 3 o'clock in the afternoon about your tablets."
    )
    assert sounded(world, "14:59") == []
    assert wait_for(world, "", "15:00") == "Have you taken your tablets?"


def test_she_can_ask_about_the_week_or_an_appointment(world):
    say(world, "Remind me on Thursday at ten about my doctor's appointment.", TABLETS)
    say(world, "Remind me next Monday at two about my hair appointment.")
    doctor = "on Thursday at 10 o'clock in the morning"
    assert say(world, "What have I got on this week?") == (
        "This is what I have for the rest of today, up to Sunday the 17th of January. "
        f"O{doctor[1:]}, I will remind you about your doctor's appointment. "
        "Every day at 9 o'clock in the morning, I will remind you to take your tablets."
    )
    assert "hair" in say(world, "What is on next week?")
    assert "hair" in say(world, "What is on my calendar for January 18th?")
    assert say(world, "When's my doctor's appointment?") == (
        f"I will remind you {doctor} about your doctor's appointment."
    )
    assert "nothing written down" in say(world, "When is my dentist appointment?")
    assert "not sure which day" in say(world, "What is on at Easter?")


def test_a_carers_dose_is_not_mistaken_for_her_own(world):
    world.remind("Ada", "It is time for your blue tablet", "09:00")
    say(world, "Remind me at ten to take my red pills.")
    for words in "Move my blue tablet reminder to eleven.", "Cancel my blue tablet reminder.":
        assert say(world, words).startswith("That one was set by your carer")


def test_one_that_fits_only_in_part_is_asked_about(world):
    say(world, "Remind me at ten to ring Sue.")
    assert say(world, "Move my reminder to ring Tom an hour later.").endswith("Is that the one?")


def test_one_day_of_a_dose_stays_on_its_day(world):
    say(world, TABLETS)
    say(world, "Change tomorrow's tablet reminder to eleven.")
    said = say(world, "Move the eleven o'clock reminder to today at twelve.")
    assert "you might take it twice" in said


def test_a_dose_that_is_cancelled_and_set_again_only_asks_today(world):
    say(world, TABLETS)
    wait_for(world, "take your tablets")
    say(world, "Yes.", "Goodbye.")
    say(world, "Cancel my tablet reminder.", "Yes.")
    say(world, "Remind me every day at eleven to take my tablets.")
    assert sounded(world, "08:00", "to take your tablets") == []
    assert sounded(world, "11:02", "to take your tablets") == ["Wed 11:00"]


@pytest.mark.parametrize(
    "words",
    [
        "Cancel my tablet reminder on Easter Sunday.",
        "Cancel my tablet reminder tomorrow or Thursday.",
        "Change my tablet reminder to ten at weekends.",
    ],
)
def test_nothing_changes_if_a_word_about_days_would_be_passed_over(world, words):
    say(world, TABLETS)
    say(world, words, "Yes.")
    [item] = world.rows(Item)
    assert (item.removed_at, item.skipped, len(item.days), item.at.hour) == (None, [], 7, 9)


def test_it_says_all_the_days_that_it_would_cancel(world):
    say(world, TABLETS)
    said = say(world, "Cancel my tablets from Thursday until Saturday.")
    assert re.search(r"just for .*Thursday.* to .*Saturday", said)


def test_the_new_time_of_one_day_can_be_corrected(world):
    say(world, "Wake me every day at seven.")
    assert "11 o'clock" in say(world, "Change tomorrow's alarm to ten.", "No, eleven.")


def test_a_dose_that_she_has_taken_is_not_snoozed(world):
    world.remind("Ada", DOSE, "09:00")
    wait_for(world, DOSE)
    say(world, "Yes.")
    assert "I will not ask you again" in say(world, "Snooze it.")
    assert sounded(world, "12:00") == [] and world.sent == []


def test_a_snooze_that_was_not_understood_asks_for_how_long(world):
    world.remind("Ada", DOSE, "09:00")
    wait_for(world, DOSE)
    assert say(world, "Snooze it until teatime.", "Twenty.").endswith("again in 20 minutes.")


def test_a_snoozed_dose_has_one_record_with_her_last_answer(world):
    world.remind("Ada", DOSE, "09:00")
    wait_for(world, DOSE)
    say(world, "Snooze.")
    wait_for(world, "Have you taken", "09:10")
    say(world, "Yes.")
    said = say(world, "Did I take my tablets?")
    assert said.endswith("that you had taken them.") and "Not yet" not in said
    for other in "at six", "with my supper", "on Sunday":
        assert say(world, f"Did I take my tablets {other}?").startswith("I have no record of that")


def test_another_request_in_answer_to_shall_i_cancel_is_carried_out(world):
    say(world, "Remind me at four to ring Sue.")
    assert "ten minutes" in say(
        world, "Cancel my reminder to ring Sue.", "Set a timer for ten minutes."
    ).replace("10", "ten")
    assert "ring Sue" in say(world, "What are my reminders?")
