import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.turn.fsm import AWAKE, STATES
from companion.ui import look, text
from companion.ui.captions import Captions
from host_tests.firmware import screens


def measure(words, size):
    """Wider than DejaVu's average letter."""
    return len(words) * size * 5 // 9


def luminance(colour):
    channels = [(colour >> shift & 0xFF) / 255 for shift in (16, 8, 0)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


WORDS = st.text(" abW.:", max_size=120)
CHOICES = st.lists(WORDS, max_size=4)
CODE = "Companion 01C4", "hkzb-tcxn-pfds"


@given(st.sampled_from(STATES), WORDS, WORDS, CHOICES, st.booleans(), st.booleans())
def test_all_text_is_on_the_screen_with_a_contrast_of_7_to_1(
    state, words, news, choices, muted, control
):
    content = look.Content()
    content.news = news
    content.title = content.heard = content.link_problem = content.said = words
    content.note, content.note_choices = words * control, ["Yes", "Not yet"] if muted else ["OK"]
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


def texts(shown):
    """Each line's size and ink, by its words."""
    return {s[1]: (s[4], s[5]) for s in shown.header + shown.body if s[0] == "text"}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("message", "Tea is at four"),
        ("message, no Wi-Fi", "Tea is at four"),
        ("dose", "taken your tablets?"),
        ("muted", "Microphone is"),
        ("offline", "Not connected"),
        ("no Wi-Fi, muted", "Not connected"),
        ("after a lost link", "I can't"),
        ("after a reply", "It is 10:20 in"),
        ("call, listening", "Nobody can"),
        ("call, thinking", "Nobody can"),
        ("call, no Wi-Fi", "Nobody was"),
        ("four choices", "out?"),
    ],
)
def test_what_matters_most_is_largest_white_and_fully_lit(name, line):
    shown = screens.picture(name)
    largest = max(stroke[4] for stroke in shown.body if stroke[0] == "text")
    assert texts(shown)[line] == (largest, 0xFFFFFF)
    assert shown.brightness == screens.picture("listening").brightness


@pytest.mark.parametrize("name", ["idle", "day clock"])
def test_with_nothing_to_tell_the_backlight_is_dim(name):
    assert screens.picture(name).brightness < screens.picture("listening").brightness / 2


@pytest.mark.parametrize("name", ["message", "dose", "call, idle"])
@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        (screens.OFFLINE, {"Not connected"}),
        (screens.NO_WIFI, {"Not connected", "Set up Wi-Fi"}),
        (screens.OFFLINE | screens.MUTED, {"Not connected", "Microphone is off"}),
    ],
)
def test_trouble_is_shown_as_well_and_no_control_gives_way_to_another(name, trouble, words):
    before, after = screens.picture(name), screens.picture(name, **trouble)
    assert set(texts(after)) >= words | set(texts(before)) - {"Mute", "Tap to talk"}
    for (x, y, width, height), meaning, _ in before.buttons:
        assert after.touched(x + width // 2, y + height // 2)[0] == meaning


@pytest.mark.parametrize("name", ["message", "dose"])
def test_the_answers_stay_where_they_were_when_the_unit_stops_listening(name):
    listening, idle = screens.picture(f"{name}, listening"), screens.picture(name)
    kept = [(box, value) for box, meaning, value in listening.buttons if meaning != "stop"]
    assert [(box, value) for box, _, value in idle.buttons] == kept


@pytest.mark.parametrize("name", screens.SCREENS)
def test_no_words_are_cut_off_and_no_two_controls_overlap(name):
    shown = screens.picture(name)
    assert shown.has_pages or not any(line.endswith("...") for line in texts(shown))
    for (x, y, width, height), *meaning in shown.buttons:
        corners = (x, y), (x + width - 1, y + height - 1)
        assert [list(shown.touched(*corner)) for corner in corners] == [meaning] * 2


def test_a_long_message_is_shown_whole_in_pages_that_each_name_its_sender():
    words = []
    for page in range(10):
        lines = texts(screens.picture("long message", page=page))
        assert lines["From Sue:"] and min(size for size, _ in lines.values()) == 24
        words += [line for line in lines if line not in ("From Sue:", "Help", "OK", "Mute")]
        if not words[-1].endswith("..."):
            break
    assert "From Sue: " + " ".join(words).replace("...", "") == screens.LONG
