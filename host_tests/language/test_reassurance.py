import pytest

from companion_tools.language.en.reassurance import reassures
from companion_tools.language.understanding import PATIENCE_MS, understand

MEAL, MOOD = "Have you had your breakfast?", "How are you feeling today?"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (MEAL, "Yes."),
        (MEAL, "Oh yes, I have, thank you."),
        ("Did you sleep well?", "Yeah"),
        ("Hello. And have you had a cup of tea yet, Ada?", "Yes."),
        ("Do you have a drink within reach?", "Yes, I do."),
        (MOOD, "Good."),
        (MOOD, "I'm very well, thank you dear."),
    ],
)
def test_plain_good_news_reassures(question, answer):
    assert reassures(answer, "Good", question)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        *[(MEAL, words) for words in ("Yes but", "Yes,", "Yes...", "Um, yes.", "Yes?", "No.")],
        *[(MOOD, words) for words in ("Well.", "Oh, well.", "Well, good.", "Not good.", "Fine, I")],
        ("Have you missed your breakfast?", "Yes."),
        ("Did you fall on your walk?", "Yes."),
        ("Have you had your insulin before breakfast?", "Yes."),
        ("Have you had breakfast, or not?", "Yes."),
        ("Are you lonely?", "Yes."),
        ("How is the pain today?", "Fine."),
        ("Did you sleep well? Are you cold?", "Yes."),
    ],
)
def test_anything_else_does_not(question, answer):
    assert not reassures(answer, "Good", question)


@pytest.mark.parametrize(
    "question",
    [
        "Did you cough during your meal?",
        "Have you vomited since lunch?",
        "Are you still waiting for your breakfast?",
        "Did you leave the cooker on after dinner?",
        "Have you had your Sinemet before lunch?",
        "Have you had a drink of whisky today?",
        "Have you been out of sorts?",
        "Are you afraid to have a bath?",
        "Have you given up things you enjoy?",
    ],
)
def test_a_question_that_only_mentions_a_good_thing_makes_no_yes_good_news(question):
    assert not reassures("Yes.", "Yes", question)


def test_fine_is_no_news_where_it_means_yes():
    assert not reassures("Fine.", "Yes", "Would you like the nurse to call?")


def test_talk_of_medicine_gets_the_full_patience():
    assert understand("The chemist brought my tablets.").wait_ms == PATIENCE_MS
