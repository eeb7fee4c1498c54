import asyncio
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion_tools.language.en.sentences import MAX_SENTENCE_CHARS, split_sentences
from companion_tools.speech.reply_text import sentences


def spoken(tokens):
    async def stream():
        for token in tokens:
            yield token

    async def collect():
        return [sentence async for sentence in sentences(stream())]

    return asyncio.run(collect())


REPLIES = {
    "Hello, Ada. How did you sleep?": ["Hello, Ada.", "How did you sleep?"],
    "<think>She is 85. Be kind.</think>**Good** morning! 😊 Dr. Lee said 2.5 mg. All right?": [
        "Good morning!",
        "Dr. Lee said 2.5 mg.",
        "All right?",
    ],
    "<THINKING>\nOne.\n</THINKING>\n\nYes.": ["Yes."],
    "Yes. <think>It was cut off. Here": ["Yes."],
    "Come at 9 a.m. Monday, or 3 p.m. today. Or 4 p.m. Either suits.": [
        "Come at 9 a.m. Monday, or 3 p.m. today.",
        "Or 4 p.m.",
        "Either suits.",
    ],
    "Mrs. J. Smith likes fruit, e.g. Cox apples. Take vitamin D. It helps.": [
        "Mrs. J. Smith likes fruit, e.g. Cox apples.",
        "Take vitamin D.",
        "It helps.",
    ],
    "No. It is No. 5 on St. Mary's Road.": ["No.", "It is No. 5 on St. Mary's Road."],
    "It cost $1,200.50 in 1985. Take .5 ml at 10:30.": [
        "It cost $1,200.50 in 1985.",
        "Take .5 ml at 10:30.",
    ],
    "## Ideas\r\n1. A walk\n2. **Tea**.\n- A nap\n* A book\n---\n": [
        "Ideas",
        "A walk",
        "Tea.",
        "A nap",
        "A book",
    ],
    "So did I. Margaret takes one [2.5 mg] a day [1].": [
        "So did I.",
        "Margaret takes one 2.5 mg a day.",
    ],
    "85. What an age!": ["85. What an age!"],
    "-5°C is cold, and 2 * 3 < 7.": ["-5°C is cold, and 2 × 3 < 7."],
    "See [the menu](https://example.org/a_(b)). Or https://example.org/x?y=1.": [
        "See the menu.",
        "Or a link.",
    ],
    "*pours the tea* Here. (laughs softly) I *do* like it [pause] a lot *smiles*.": [
        "Here.",
        "I do like it a lot.",
    ],
    "Your son (the tall one) likes to *laugh*.": ["Your son (the tall one) likes to laugh."],
    'She said "Hello!" and left. Well... maybe.': ['She said "Hello!" and left.', "Well... maybe."],
    "Lovely!👩🏽‍🌾❤️ Café <b>time</b> :)<|im_end|>": ["Lovely!", "Café time"],
    "Look:\n```py\nx = 1. \n```\nDone.": ["Look:", "Done."],
    "🙂 ... **": [],
}


@pytest.mark.parametrize("reply", REPLIES)
def test_only_the_words_are_spoken_and_sentences_end_in_the_right_places(reply):
    assert spoken([reply]) == REPLIES[reply]


PIECES = [*"*_`[]()<>.!? \n#-1aZ😊", "<think>", "</think>", "```", "Dr.", "2.5", "word " * 30]
TEXTS = st.lists(st.sampled_from([*PIECES, *REPLIES]), max_size=12).map("".join)


@settings(max_examples=50)
@given(TEXTS, st.lists(st.integers(0, 400)))
def test_where_the_tokens_are_cut_makes_no_difference(text, cuts):
    whole = spoken([text])
    assert spoken(text[a:b] for a, b in pairwise([0, *sorted(cuts), None])) == whole
    assert all(0 < len(sentence) <= MAX_SENTENCE_CHARS for sentence in whole)


async def test_a_sentence_is_given_before_the_next_one_begins():
    async def tokens():
        yield "Good morning. "
        raise AssertionError("it waited for more")

    assert await anext(sentences(tokens())) == "Good morning."


@pytest.mark.parametrize("text", ["and so on " * 80, "a" * 700, "take 2.5 mg, " * 50])
def test_a_sentence_that_never_ends_is_cut_and_loses_nothing(text):
    found = spoken([text])
    assert max(map(len, found)) <= MAX_SENTENCE_CHARS
    assert "".join(found).replace(" ", "") == text.replace(" ", "")


def test_fixed_text_keeps_what_a_reply_would_lose():
    assert split_sentences("1. Take 2.5 mg [the *white* one].\nDr. Lee comes at 9.") == [
        "1. Take 2.5 mg [the *white* one].",
        "Dr. Lee comes at 9.",
    ]


@settings(max_examples=50)
@given(TEXTS)
def test_fixed_text_is_kept_word_for_word(text):
    assert " ".join(split_sentences(text)).split() == text.split()
