import pytest

from companion_tools.language.en import help_lines
from companion_tools.language.en.help_answers import is_all_clear, read_reply
from companion_tools.plans.files import parse_plan
from companion_tools.plans.format import companion_name

REPLIES = {
    "yes": ["Yes.", "Oh yes please, Robin", "Okay", "You'd better.", "No, yes, do.", "Please."],
    "no": [
        *("No.", "No, no, I'm fine, thank you.", "Don't bother him.", "I'd rather not.", "Stop"),
        *("Please don't", "There's no need.", "No, I was talking about the film.", "I'm OK"),
    ],
    "unclear": ["", "Oh.", "No one is", "I don't know", "the the the the the", "No idea"],
    "unrelated": ["And that is all from the studio tonight."],
}


@pytest.mark.parametrize(("reply", "text"), [(r, t) for r, ts in REPLIES.items() for t in ts])
def test_replies(reply, text):
    assert read_reply(text, "Robin", worrying=False, known_share=1) == reply


def test_a_worrying_no_is_a_yes_unless_it_only_refuses():
    assert read_reply("No, it is bleeding a lot.", "", worrying=True, known_share=1) == "yes"
    assert read_reply("No, don't call anyone.", "", worrying=True, known_share=1) == "no"


@pytest.mark.parametrize(
    "text",
    [
        *("I'm all right, it was a mistake", "I am alright now, thank you Robin.", "False alarm!"),
        *("Sorry, I pressed it by accident.", "No, I'm fine.", "I don't need help any more"),
    ],
)
def test_an_all_clear(text):
    assert is_all_clear(text, "Robin")


@pytest.mark.parametrize(
    "text",
    [
        *("I'm not all right.", "I'm all right but I can't move.", "All right.", "No.", ""),
        *("It was a mistake to climb the ladder.", "Am I all right?", "I'm fine, tell him to come"),
    ],
)
def test_no_all_clear(text):
    assert not is_all_clear(text, "Robin")


@pytest.mark.parametrize(
    ("names", "news"),
    [
        (["José"], "Jose is coming"),
        (["Tom", "Eve"], "Tom and Eve are coming"),
        (["Tom", "the night desk at Rosemary Court"], "Tom and others are coming"),
        (["🌷"], "Somebody is coming"),
        (["x" * 80], "Somebody is coming"),
    ],
)
def test_news_fits_the_screen_with_any_name(names, news):
    assert help_lines.news("coming", names) == news


@pytest.mark.parametrize(
    ("character", "name"),
    [
        ("You are Martha, a friend.", "Martha"),
        ("You are a friend called Émile.", "Émile"),
        ("Hi", ""),
    ],
)
def test_the_companions_name_comes_from_the_plan(character, name):
    plan = parse_plan(f"name: a\ncharacter: {character}\nsteps: [{{id: a, say: Hello.}}]")
    assert companion_name(plan) == name
