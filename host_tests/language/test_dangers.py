import pytest

from companion_tools.language.en import dangers


@pytest.mark.parametrize(
    "words",
    [
        "I have taken too many tablets.",
        "I took an overdose.",
        "I took them all an hour ago.",
        "I think I've had tomorrow's tablets as well as today's.",
        "I've taken my insulin twice.",
        "I got my pills in a muddle and took the wrong ones.",
        "I've had 20 paracetamol.",
    ],
)
def test_too_much_medicine_is_an_overdose(words):
    assert dangers.OVERDOSE in dangers.named(words)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("Oh, help me, somebody!", set()),
        ("", set()),
        ("I've fallen and I can't reach my tablets.", {"fall"}),
        ("There is smoke and I can't breathe.", {"fire", "breathing"}),
        ("I feel very dizzy.", {"faint"}),
        ("My leg has gone blue.", {dangers.OTHER}),
    ],
)
def test_each_danger_is_named_and_a_bare_cry_names_none(words, named):
    assert dangers.named(words) == named
