"""Times, subjects, messages and answers, as people say them."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion_tools.language import moments
from companion_tools.language.en import messaging, reminding, yes_no
from companion_tools.language.en.medicines import dose_in_message, to_be_taken
from companion_tools.language.en.remembering import worth_keeping
from companion_tools.language.en.screen_text import drawable
from companion_tools.language.understanding import PATIENCE_MS, understand

LONDON = ZoneInfo("Europe/London")
WEDNESDAY = datetime(2026, 12, 30, 10, 0, tzinfo=LONDON)
TAKEN = "The resident has said that they have taken their tablets."


def due(text, now=WEDNESDAY):
    request = reminding.request(text, now)
    found = moments.decide(request.when, now, request.to_wake)
    return found and found.at


@pytest.mark.parametrize(
    ("hour", "said", "expected"),
    [
        (10, "at four", "Wed 30 16:00"),
        (17, "at four", "Thu 31 16:00"),
        (10, "at nine", "Wed 30 21:00"),
        (22, "at nine", "Thu 31 09:00"),
        (22, "at eleven", "Wed 30 23:00"),
        (10, "at twelve", "Wed 30 12:00"),
        (10, "at midnight", "Thu 31 00:00"),
        (10, "at half four", "Wed 30 16:30"),
        (10, "at ten to six", "Wed 30 17:50"),
        (10, "at quarter to one", "Wed 30 12:45"),
        (10, "at twenty-five past two", "Wed 30 14:25"),
        (10, "at seven oh five", "Wed 30 19:05"),
        (10, "at 4.30 p.m.", "Wed 30 16:30"),
        (10, "at 16:30", "Wed 30 16:30"),
        (10, "at four in the morning", "Thu 31 04:00"),
        (10, "tomorrow at eight", "Thu 31 08:00"),
        (10, "tomorrow evening at eight", "Thu 31 20:00"),
        (10, "on Wednesday at four", "Wed 30 16:00"),
        (10, "next Wednesday at four", "Wed 06 16:00"),
        (10, "on the third of January at ten fifteen", "Sun 03 10:15"),
        (10, "on the 15th at two o'clock", "Fri 15 14:00"),
        (10, "every Tuesday at nine", "Tue 05 09:00"),
        (10, "every day at nine", "Thu 31 09:00"),
        (10, "in ten minutes", "Wed 30 10:10"),
        (10, "in an hour and a half", "Wed 30 11:30"),
        (10, "in three quarters of an hour", "Wed 30 10:45"),
        (10, "at three on the 30th of December", "Wed 30 15:00"),
        (10, "at three a week on Friday", "Fri 08 15:00"),
        (10, "at three next week on Monday", "Mon 04 15:00"),
        (10, "at 8am and 8pm every day", None),
        (10, "at nine every day except Thursday", "Fri 01 09:00"),
        (10, "today at 9 am", None),
        (10, "on the 31st of February at two", None),
        (10, "tomorrow", None),
    ],
)
def test_a_spoken_time_is_the_next_sensible_one(hour, said, expected):
    found = due(f"Remind me {said} to ring my sister.", WEDNESDAY.replace(hour=hour))
    assert (found and f"{found:%a %d %H:%M}") == expected


@pytest.mark.parametrize(
    "said",
    [
        "Good morning, remind me at four to ring my sister.",
        "Remind me at 4 to put out the night light.",
        "Remind me at four to get tomorrow's dinner out.",
        "Remind me at four to book the taxi for Friday.",
        "Set a reminder for today at four.",
    ],
)
def test_words_in_passing_do_not_move_a_reminder(said):
    assert due(said) == WEDNESDAY.replace(hour=16)


def test_a_range_of_days_is_all_of_them():
    request = reminding.request("Wake me at seven every Monday to Friday", WEDNESDAY)
    assert request.when.every == (0, 1, 2, 3, 4)


@pytest.mark.parametrize(
    ("subject", "thing"),
    [
        ("to take your blood thinner and ring Sarah", "your blood thinner"),
        ("about your insulin", "your insulin"),
        ("not to take your tablets", ""),
        ("to collect your tablets", ""),
        ("It is time for your blue tablet", "your blue tablet"),
        ("to take a sachet", "your sachet"),
        ("to take the bins out", ""),
        ("Take a step forward.", ""),
    ],
)
def test_whatever_is_to_be_taken_is_only_asked_about_the_second_time(subject, thing):
    assert to_be_taken(subject) == thing


@pytest.mark.parametrize(
    ("message", "dose"),
    [
        ("Please take two paracetamol now.", "your paracetamol"),
        ("Don't forget your insulin", "your insulin"),
        ("Take the blue one.", "the blue one"),
        ("Take your tablets and do not drive.", "your tablets"),
        ("Take a Nurofen.", "a Nurofen"),
        ("Take two aspirin. Do not take more than eight a day.", "your aspirin"),
        ("Time for your tablets, ring me if you are stuck.", "your tablets"),
        ("Your tablets are in the bag. Please take them now.", "your tablets"),
        ("Your tablets have arrived.", ""),
        ("You mustn't take your tablets.", ""),
        ("Stop taking the antibiotics, remember.", ""),
        ("I will bring your tablets at tea time.", ""),
        ("Take good care of yourself. Take your purse.", ""),
        ("Don't forget the clocks go back in April.", ""),
        ("Sue will take you to the shops. Take care.", ""),
        ("Take deep breaths, I am on my way", ""),
    ],
)
def test_a_message_is_a_dose_only_if_it_urges_one(message, dose):
    assert dose_in_message(message) == dose


def test_an_hour_is_an_hour_when_the_clocks_change_and_four_is_still_four():
    night = datetime(2027, 3, 28, 0, 30, tzinfo=LONDON)
    assert due("Wake me in two hours", night).astimezone(UTC) - night == timedelta(hours=2)
    assert due("Remind me at four this afternoon", night).astimezone(UTC).hour == 15


@pytest.mark.parametrize(
    ("said", "subject"),
    [
        ("Remind me at four to ring my sister.", "to ring your sister"),
        ("Could you remind me to take one tablet at one, please?", "to take one tablet"),
        ("Remind me at three that the doctor comes at 4.", "that the doctor comes at 4"),
        ("Remind me at two to walk for ten minutes.", "to walk for 10 minutes"),
        ("The nurse is coming, so remind me at four.", "The nurse is coming"),
        ("Set a timer for ten minutes for the eggs.", "about the eggs"),
        ("Remind me at six.", ""),
    ],
)
def test_the_subject_is_the_residents_own_words(said, subject):
    assert reminding.request(said, WEDNESDAY).subject == subject and due(said)


WORDS = "remind me at in every on the of half past to 0 7 24 99 9999 31st may tell hours timer . ,"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join) | st.text(max_size=40))
def test_no_words_break_the_readers_or_give_a_time_that_has_passed(text):
    assert (due(text) or WEDNESDAY) >= WEDNESDAY
    assert isinstance(messaging.draft(text, ["Sarah"]).words, str)


@pytest.mark.parametrize(
    ("said", "who", "words"),
    [
        ("Tell Sara I'm fine.", ["Sarah"], "I'm fine."),
        ("Ask Tom to ring me, would you?", ["Tom Byron"], "Please ring me."),
        ("Let the front desk know that I am out.", ["Front desk"], "I am out."),
        ("Send a message to my daughter Sarah.", ["Sarah"], ""),
        ("Tell Tim not to worry.", [], "Please do not worry."),
    ],
)
def test_a_message_has_its_recipient_and_its_words(said, who, words):
    names = ["Sarah", "Tom Byron", "Front desk"]
    draft = messaging.draft(said, names)
    people = [messaging.Person(number, name, False, "") for number, name in enumerate(names)]
    assert ([one.name for one in messaging.meant(draft.who, people)], draft.words) == (who, words)


@pytest.mark.parametrize(
    "answer",
    ["Yes.", "Yes, thank you dear.", "I have.", "Yeah, with my tea.", "I've taken them.", "Done."],
)
def test_a_plain_yes_confirms_it(answer):
    assert yes_no.confirmation(answer, TAKEN) == "yes"


@pytest.mark.parametrize(
    "answer",
    [
        *("Okay.", "I've lost them.", "I've run out of tablets.", "Yes, I will.", "I think so."),
        *("Yes, but not the white one.", "I took them yesterday.", "I've had my breakfast."),
        *("I've used all my tablets.", "I've had it with these tablets.", "I took them on Monday."),
        *("Yes, just a minute.", "Yes, they're on the table.", "Of course I can take them."),
        *("I have them here.", "Yes?", "I've had enough of them.", "Not yet."),
    ],
)
def test_nothing_less_is(answer):
    assert yes_no.confirmation(answer, TAKEN) != "yes"


@pytest.mark.parametrize(
    ("said", "intent"),
    [
        ("I've lost track, is it Sunday?", "day"),
        ("What time is it?", "time"),
        ("What's on today?", "agenda"),
        ("Tell Sarah I'm fine.", "message"),
        ("Ask Tom to ring me.", "message"),
        ("Will it rain tomorrow?", "unable"),
        *(
            (words, "goodbye")
            for words in ("Stop", "Not now", "Leave me in peace", "Take care, bye now")
        ),
        *(
            (words, None)
            for words in (
                "That reminds me of my mother.",
                "Not yet.",
                "Tell me a story.",
                "Good morning to you.",
                "Yes, toast.",
            )
        ),
    ],
)
def test_requests_are_known_by_their_meaning(said, intent):
    assert understand(said).intent == intent


def test_a_reminder_gets_the_full_wait_and_leaves_no_memory():
    heard = understand("Remind me at four to ring my sister")
    assert (heard.intent, heard.wait_ms, heard.memories) == ("remind", PATIENCE_MS, ())


def test_only_lasting_facts_are_memories():
    assert worth_keeping("My husband is coming home tonight. My cat is called Tom.") == (
        "My cat is called Tom.",
    )


def test_money_is_shown_in_words():
    assert drawable("£5, £1 or €2.50") == "5 pounds, 1 pound or 2.50 euros"
