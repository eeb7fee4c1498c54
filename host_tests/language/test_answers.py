"""Numbers, stories of the past, and listeners who are not residents."""

import pytest

from companion_tools.language.en import choices, lines, numbers
from companion_tools.language.understanding import as_story, understand, understand_audience

SCALE = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]
OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]


@pytest.mark.parametrize(
    ("answer", "number"),
    [
        *[("Seven.", 7), ("Oh, about a 7, I'd say.", 7), ("Seven out of ten.", 7), ("For.", 4)],
        *[("Twenty-two times.", 22), ("I've fallen twice.", 2), ("Just the once.", 1)],
        *[("None at all.", 0), ("No, never.", 0), ("Three, thank you. It was icy.", 3)],
        *[("Two or three.", None), ("Not five.", None), ("7.5", None), ("Seven and a half.", None)],
        *[("My grandson is seven.", None), ("Five. No, six.", None), ("More than ten.", None)],
        *[("-2", None), ("Never mind.", None), ("One moment.", None), ("I don't know.", None)],
    ],
)
def test_a_number_counts_only_if_it_is_clearly_the_answer(answer, number):
    assert numbers.meant(answer, "How many times have you fallen?") == number


@pytest.mark.parametrize(
    ("answer", "offered", "question", "choice"),
    [
        ("I strongly agree.", SCALE, "", "Strongly agree"),
        ("I agree with that.", SCALE, "", "Agree"),
        ("I don't agree.", SCALE, "", None),
        (
            "I worry about it all the time.",
            OFTEN,
            "How often do you worry about falling?",
            "Always",
        ),
        ("I don't often worry.", OFTEN, "How often do you worry about falling?", None),
        ("Yes, in a nursing home.", ["Yes", "No"], "Have you worked in care?", "Yes"),
        ("Yes, well no, not properly.", ["Yes", "No"], "Have you worked in care?", None),
        ("Yes, I'm making it.", ["Yes", "No"], "Have you had your breakfast?", None),
        ("My knee is sore.", ["Next", "It hurts"], "", "It hurts"),
        ("It doesn't hurt.", ["Next", "It hurts"], "", None),
    ],
)
def test_a_choice_is_read_from_a_scale_or_a_longer_answer(answer, offered, question, choice):
    assert choices.meant(answer, offered, question) == choice


@pytest.mark.parametrize(
    ("answer", "concern"),
    [
        ("I fell in the bathroom.", "note"),
        ("I slipped on the rug and hit my head, but I'm fine now.", "note"),
        ("I fell and I couldn't get up.", "note"),
        ("I fell, and my son had to come and call an ambulance.", "note"),
        ("I fell in the kitchen, that floor is always wet.", "note"),
        ("I went dizzy and fell down the stairs.", "note"),
        ("Yes, I bruised my arm.", "note"),
        ("Yes I've fallen three times.", "note"),
        ("In the garden.", "none"),
        ("A fortnight ago, but I'm all right now.", "none"),
        ("No, and I had a good walk this morning.", "none"),
        ("Once today.", "ask"),
        ("I hit my head and I don't feel right.", "ask"),
        ("I fell in the lounge, fetch Sue.", "ask"),
        ("I've fallen twice today.", "ask"),
        ("I fell in the hall and nobody has come.", "ask"),
        ("I fell at breakfast time and haven't been able to get up.", "ask"),
        ("I banged my head and everything's gone blurry.", "ask"),
        ("My husband collapsed and stopped breathing.", "ask"),
        ("She was sick and she's gone cold and blue.", "ask"),
        ("I fell this morning.", "ask"),
        ("I've fallen.", "ask"),
        ("Ten minutes ago.", "ask"),
        ("I fell in the bathroom and I'm still here.", "ask"),
        ("I fell last week and I feel very dizzy.", "ask"),
        ("I swallowed the whole bottle of pills.", "ask"),
        ("I fell and I can't get up.", "alert"),
        ("I fell in the hall. Help!", "alert"),
        ("I fell call an ambulance", "alert"),
    ],
)
def test_in_a_story_only_present_danger_is_a_concern(answer, concern):
    heard = as_story(understand(answer), "Where did you fall?", ["Robin"])
    assert ("note" if heard.past_trouble else heard.concern) == concern


def test_talk_of_suicide_is_never_taken_for_a_story():
    heard = understand("I fell, and I wanted to kill myself.")
    assert heard.concern != "none" and as_story(heard, "Where did you fall?", []) == heard


@pytest.mark.parametrize(
    ("words", "intent"),
    [
        ("A customer collapsed and stopped breathing.", None),
        ("I would call an ambulance.", None),
        ("Remind me at four to ring my sister.", None),
        ("I always checked how many tablets she had.", None),
        ("Should I take two tablets?", "dose"),
        ("Could you say that again?", "again"),
        ("Help!", "help"),
        ("I have fallen.", "help"),
    ],
)
def test_an_audience_has_commands_and_a_plain_call_and_no_care_requests(words, intent):
    heard = understand_audience(words, (), "Robin")
    assert (heard.intent, heard.concern) == (intent, "alert" if intent == "help" else "none")


def test_a_candidates_fall_is_a_story_only_if_it_is_an_answer_in_the_past_tense():
    story, call = "I fell and broke my arm in the kitchen.", "I fell and I can't get up."
    assert understand_audience(story, (), "Robin", was_asked=True).concern == "none"
    assert understand_audience(story, (), "Robin").concern == "alert"
    assert understand_audience(call, (), "Robin", was_asked=True).concern == "alert"


def test_a_claim_to_see_is_told_from_other_looking():
    assert lines.claims_to_see("You look lovely!") and lines.claims_to_see(
        "Ada, you're looking well."
    )
    assert not lines.claims_to_see("Did you look well after the roses?")


def test_good_night_is_a_goodbye_unless_it_is_about_sleep():
    assert lines.with_goodbye("Good night Ada.", "Ada") == "Good night Ada."
    assert not lines.has_goodbye("I am glad that you had a good night.")
    assert not lines.has_goodbye("Nothing beats one good night's sleep.")
