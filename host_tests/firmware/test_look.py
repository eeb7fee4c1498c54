import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.fsm import AWAKE, STATES
from companion.screen import look, text
from companion.screen.captions import Captions


def measure(words, size):
    """Wider than DejaVu's average letter."""
    return len(words) * size * 5 // 9


def luminance(colour):
    channels = [(colour >> shift & 0xFF) / 255 for shift in (16, 8, 0)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


WORDS = st.text(" abW.", max_size=120)
CHOICES = st.lists(WORDS, max_size=4)
CODE = "Companion 01C4", "hkzb-tcxn-pfds"


@given(st.sampled_from(STATES), WORDS, WORDS, CHOICES, st.booleans(), st.booleans())
def test_all_text_is_on_the_screen_with_a_contrast_of_7_to_1(
    state, words, news, choices, muted, control
):
    content = look.Content()
    content.news = news
    content.title = content.heard = content.link_problem = words
    content.choices, content.muted, content.help_control = choices, muted, control
    content.wifi_offered = bool(choices)
    content.wifi_panel = (words, CODE, True) if len(choices) == 1 else None
    picture = look.picture(state, content, measure)
    for stroke in picture.header + picture.body:
        if stroke[0] == "text":
            _, line, x, y, size, ink, paper = stroke
            assert 0 <= x <= 320 - measure(line, size)
            assert 0 <= y <= 240 - text.LINE_HEIGHT[size]
            darker, lighter = sorted(map(luminance, (ink, paper)))
            assert (lighter + 0.05) / (darker + 0.05) >= 7


def test_each_colour_has_its_own_word_and_shape():
    headers = [look.picture(state, look.Content(), measure).header for state in AWAKE]
    assert [header[-1][1] for header in headers] == ["Listening", "Thinking", "Speaking"]
    assert len({tuple(stroke[0] for stroke in header[1:-1]) for header in headers}) == 3


@pytest.mark.parametrize("choices", [[], ["Yes"], ["Yes", "No"], list("ABCD")])
@pytest.mark.parametrize("state", STATES)
def test_the_centre_of_the_screen_is_never_a_button(state, choices):
    content = look.Content()
    content.choices, content.help_control = choices, True
    assert look.picture(state, content, measure).touched(160, 120) == ("tap", 0)


@given(st.text("abcW ", max_size=300), st.sampled_from([3, 4]))
def test_captions_lose_no_letter(sentence, rows):
    captions, shown = Captions(measure), []
    captions.add(sentence, 0, 1000, rows)
    for heard in range(1000):
        if captions.turn_page(heard):
            assert len(captions.page) <= rows
            shown += captions.page
    assert "".join(shown).replace("-", "").replace(" ", "") == sentence.replace(" ", "")
