"""How people really answer a number, a scale, or a yes or no."""

import pytest

from companion_tools.language.en import choices, numbers

PAIN, FALLS = "How bad is the pain, from 0 to 10?", "How many times have you fallen?"
WORRY = "How often do you worry about falling?", ["Never", "Rarely", "Sometimes", "Often", "Always"]
LEFT_OUT = "How often do you feel left out?", ["Hardly ever", "Some of the time", "Often"]
AGREE = "Do you agree, or strongly agree?", ["Disagree", "Agree", "Strongly agree"]
DRINK = "Tea or coffee?", ["Tea", "Coffee", "Neither"]
LUNCH = "Have you had lunch?", ["Yes", "No", "Not sure"]
GOOD_TIME = "Is now a good time?", ["Yes", "Not now"]
EXERCISE = "", ["Next", "It hurts"]


@pytest.mark.parametrize(
    ("question", "answer", "number"),
    [
        (PAIN, "I have never had it so bad.", None),
        (PAIN, "Nothing to say.", None),
        (PAIN, "It was eight, now it's fine.", None),
        (PAIN, "No pain at all.", 0),
        (PAIN, "It's about seven this morning.", 7),
        (PAIN, "On a scale of 0 to 10, I'd put it at six.", 6),
        (FALLS, "Once, and once in the hall.", None),
        (FALLS, "Once, and again on Sunday.", None),
        ("How many hours did you sleep?", "At eleven.", None),
        ("How many cups have you had?", "One cup.", 1),
    ],
)
def test_a_number_is_recorded_only_if_it_is_the_answer(question, answer, number):
    assert numbers.meant(answer, question) == number


@pytest.mark.parametrize(
    ("asked", "answer", "choice"),
    [
        (WORRY, "I never stop worrying.", None),
        (LEFT_OUT, "I hardly ever see anyone.", None),
        (LEFT_OUT, "My daughter comes often.", None),
        (LEFT_OUT, "Often, since my husband died.", "Often"),
        (LEFT_OUT, "Every so often.", "Some of the time"),
        (AGREE, "I agree strongly.", None),
        (DRINK, "Anything but tea.", None),
        (DRINK, "I'd like a cup of tea, please.", "Tea"),
        (LUNCH, "I have no idea.", None),
        (LUNCH, "No, I haven't.", "No"),
        (LUNCH, "Yeah.", "Yes"),
        (GOOD_TIME, "No.", "Not now"),
        (GOOD_TIME, "Go on then.", "Yes"),
        (("Are you in pain?", ["Yes", "No"]), "All right.", None),
        (("How was it?", ["1", "2", "3", "4", "5"]), "Four out of five.", "4"),
        (EXERCISE, "I can't, it hurts.", "It hurts"),
        (EXERCISE, "My knee has gone sore.", "It hurts"),
        (EXERCISE, "Nothing hurts.", None),
        (EXERCISE, "The lady next door does these.", None),
    ],
)
def test_a_choice_is_recorded_only_if_it_is_the_answer(asked, answer, choice):
    question, offered = asked
    assert choices.meant(answer, offered, question) == choice
