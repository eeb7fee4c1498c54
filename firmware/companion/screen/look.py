"""Colour is a function of the state and of nothing else. Each comes with a word and a shape.

All text has a contrast of 7:1 or more.
"""

from companion.fsm import IDLE, LISTENING, PROCESSING, SPEAKING
from companion.screen import wifi_panel
from companion.screen.captions import SIZE
from companion.screen.picture import BLACK, HEADER, HEIGHT, WHITE, WIDTH, Picture

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.screen.picture import Box, Stroke
    from companion.screen.text import Measure

# Dim, because a white LED at full power draws 60 mA.
RING = {IDLE: (0, 0, 0), LISTENING: (0, 0, 90), PROCESSING: (90, 45, 0), SPEAKING: (60, 54, 44)}
# Word, ink and paper
BANNER = {
    LISTENING: ("Listening", WHITE, 0x0847D6),
    PROCESSING: ("Thinking", BLACK, 0xFFB000),
    SPEAKING: ("Speaking", BLACK, 0xFFF4E0),
}

_GREY = 0xB0B0B0
_QUIET = (WHITE, 0x404040)
_CHOICE = (BLACK, WHITE)
_URGENT = (WHITE, 0xA80000)
_BRIGHT, _DIM = 200, 95  # the seventh and fourth of the backlight's nine levels
_FOOTER = HEIGHT - 48
_ANSWERS_END = HEIGHT - 60
_NEWS_HEIGHT = 54  # a rule, and two lines that hold 40 characters
_STILL_LISTENING = "Slow connection. I am still listening."
_PLEASE_WAIT = "Slow connection. Please wait."


class Content:
    """What is shown besides the state."""

    def __init__(self) -> None:
        self.help_control = False
        self.help_offered = False  # after a cry that reached nobody
        self.name = ""  # that wakes the unit
        self.muted = False
        self.link_problem = ""
        self.slow_line = False  # in a turn
        self.wifi_joined = False
        self.wifi_offered = False  # whether it can be set up from a phone
        self.wifi_panel: wifi_panel.Panel | None = None
        self.message = ""  # why the last turn ended, for a while
        self.news = ""  # of a call for help
        self.note = ""  # a reminder or a message, until it is acknowledged
        self.clock: list[str] = []  # the day, the time and what comes next
        self.title = ""
        self.choices: list[str] = []
        self.heard = ""
        self.caption: list[str] = []


def picture(state: str, content: Content, measure: "Measure") -> Picture:
    with_help = content.help_control or content.help_offered
    if state == IDLE:
        to_be_read = content.message or content.news or content.wifi_panel
        result = Picture(measure, BLACK, _BRIGHT if to_be_read else _DIM)
    else:
        result = Picture(measure, BANNER[state][2], _BRIGHT)
        _banner(result, state, 246 if with_help else WIDTH)
    if with_help:
        _help_control(result)
    _BODY[state](result, content)
    return result


def plain(words: str, detail: str, measure: "Measure") -> Picture:
    """For when the turn machine is not running."""
    result = Picture(measure, BLACK, _BRIGHT)
    result.text(words, (0, HEADER, WIDTH, 84))
    result.text(detail, (0, HEADER + 84, WIDTH, 100), _GREY, sizes=(24, 18))
    return result


def safe_mode(
    help_control: bool,
    news: str,
    wifi_offered: bool,
    panel: "wifi_panel.Panel | None",
    measure: "Measure",
) -> Picture:
    result = Picture(measure, BLACK, _BRIGHT)
    if help_control:
        _help_control(result)
    if panel:
        wifi_panel.draw(result, panel, _QUIET)
        return result
    result.text("Safe mode", (0, 0, 246 if help_control else WIDTH, HEADER), _GREY, sizes=(24,))
    if wifi_offered:
        _wifi_offer(result)
    elif news:
        result.text("I cannot talk just now", (0, _FOOTER, WIDTH, 48), _GREY, sizes=(24,))
    if news:
        result.text(news, (0, HEADER, WIDTH, 126))
    else:
        how = "touch the red button, or use" if help_control else "use"
        advice = "I cannot talk just now. For help, %s your phone or alarm." % how
        bottom = _FOOTER if wifi_offered else HEIGHT
        result.text(advice, (0, HEADER, WIDTH, bottom - HEADER), sizes=(24,))
    return result


def _help_control(result: Picture) -> None:
    result.button("Help", (246, 0, 74, HEADER), _URGENT, "help")


def _wifi_offer(result: Picture) -> None:
    result.button("Set up Wi-Fi", (0, _FOOTER, 184, 48), _CHOICE, "wifi")


def _link_problem(result: Picture, content: Content) -> None:
    """The offer alone would blame the Wi-Fi, when it may be the gateway that is down."""
    joined = "The Wi-Fi is joined. " if content.wifi_offered and content.wifi_joined else ""
    result.text(joined + content.link_problem, (0, HEADER + 50, WIDTH, 84), _GREY, sizes=(24, 18))


def _mute_switch(result: Picture, muted: bool) -> None:
    label = "Unmute" if muted else "Mute"
    result.button(label, (200, _FOOTER, 120, 48), _QUIET, "mute", int(not muted))


def _above_news(result: Picture, news: str, bottom: int) -> "Box":
    """Put any news just above `bottom`, and return the room that is left."""
    if news:
        bottom -= _NEWS_HEIGHT
        result.add(bottom, ("fillRect", 20, bottom, WIDTH - 40, 1, _GREY))
        result.text(news, (0, bottom + 2, WIDTH, _NEWS_HEIGHT - 2), sizes=(24, 18))
    return 0, HEADER, WIDTH, bottom - HEADER


def _banner(result: Picture, state: str, width: int) -> None:
    word, ink, paper = BANNER[state]
    x = (width - 48 - result.measure(word, 40)) // 2
    result.add(0, *_SHAPE[state](x, 6, ink, paper))
    result.add(0, ("text", word, x + 48, 8, 40, ink, paper))


def _idle(result: Picture, content: Content) -> None:
    if content.wifi_panel:
        wifi_panel.draw(result, content.wifi_panel, _QUIET)
        _mute_switch(result, content.muted)
        return
    middle, words = (0, HEADER, WIDTH, _FOOTER - HEADER), content.news or content.message
    noted = content.note and not content.news and (content.muted or not words)
    if content.wifi_offered:
        _wifi_offer(result)
    elif noted and content.link_problem:
        result.text("Not connected", (0, _FOOTER, 120, 48), _GREY, sizes=(18,))
    elif noted:
        result.button("OK", (0, _FOOTER, 170, 48), _CHOICE, "noted", 0, 40)
    if content.muted:
        result.add(0, *_microphone(140, 8, WHITE, BLACK))
        slash = ("fillTriangle", 136, 12, 142, 6, 184, 48, 0xFF5050)
        result.add(0, slash, ("fillTriangle", 136, 12, 178, 54, 184, 48, 0xFF5050))
        if content.wifi_offered and not (content.news or content.note):
            result.text("Microphone is off", (0, HEADER, WIDTH, 50), sizes=(24,))
            _link_problem(result, content)
        else:
            result.text(content.news or content.note or "Microphone is off", middle)
        if noted or content.wifi_offered:
            _mute_switch(result, True)
        else:
            result.button("Turn microphone on", (20, _FOOTER, 280, 48), _QUIET, "mute", 0)
        return
    if noted:
        result.text(content.note, middle)
    elif content.news and content.title:
        result.text(content.title, _above_news(result, content.news, _FOOTER))
    elif words or content.title:
        result.text(words or content.title, (0, HEADER, WIDTH, 102))
        hint = "Not connected" if content.link_problem else "Tap to talk"
        result.text(hint, (0, HEADER + 102, WIDTH, 30), _GREY, sizes=(24,))
    elif content.link_problem:
        result.text("Not connected", (0, HEADER, WIDTH, 50), _GREY)
        _link_problem(result, content)
    elif content.clock:
        day, time, following = content.clock
        beside_help = 246 if content.help_control or content.help_offered else WIDTH
        result.text(following, (0, 0, beside_help, HEADER), _GREY, sizes=(24, 18))
        result.lines(day.split(" ", 1) + [time], 40, middle, _GREY, BLACK)
    elif content.name:
        result.text("Say", (0, HEADER, WIDTH, 30), _GREY, sizes=(24,))
        result.text('"%s"' % content.name, (0, HEADER + 30, WIDTH, 72), _GREY)
        result.text("or tap to talk", (0, HEADER + 102, WIDTH, 30), _GREY, sizes=(24,))
    else:
        result.text("Tap to talk", middle, _GREY)
    _mute_switch(result, False)


def _listening(result: Picture, content: Content) -> None:
    choices, title = content.choices, content.message or content.title
    if choices:
        _question(result, title or content.news, choices)
    else:
        news = content.news or (_STILL_LISTENING if content.slow_line else "")
        result.text(title or "Go ahead", _above_news(result, news, _FOOTER))
    result.button("Stop", (0, HEIGHT - 40, 120, 40), _QUIET, "stop")
    result.button("Mute", (200, HEIGHT - 40, 120, 40), _QUIET, "mute", 1)


def _question(result: Picture, title: str, choices: "list[str]") -> None:
    """No answer is in larger type than its question, or within a finger's slip of Stop."""
    three_fit = len(choices) == 3 and all(result.measure(one, 24) <= 93 for one in choices)
    across = 3 if three_fit else min(len(choices), 2)
    rows, width = (len(choices) + across - 1) // across, (WIDTH + 8) // across
    top = HEADER + (
        38 if rows > 1 else 76 if len(title) > 44 else 68
    )  # one row is below the centre
    size = result.text(title, (0, HEADER, WIDTH, top - HEADER))
    height = (_ANSWERS_END + 6 - top) // rows
    large = size == 40 and all(result.measure(one, 40) <= width - 16 for one in choices)
    for i, choice in enumerate(choices):
        box = (i % across * width, top + i // across * height, width - 8, height - 6)
        result.button(choice, box, _CHOICE, "choice", i, 40 if large and rows == 1 else 24)


def _processing(result: Picture, content: Content) -> None:
    words = '"%s"' % content.heard if content.heard else "One moment"
    news = content.news or (_PLEASE_WAIT if content.slow_line else "")
    result.text(words, _above_news(result, news, HEIGHT), sizes=(40, 24))


def _speaking(result: Picture, content: Content) -> None:
    news = content.news if not content.title else ""
    news = news or (_PLEASE_WAIT if content.slow_line else "")
    if news:
        size = SIZE if len(content.caption) <= 3 else 24  # it was laid out before the news came
        result.lines(content.caption, size, _above_news(result, news, HEIGHT), WHITE, BLACK)
        return
    titled = content.title and len(content.caption) <= 3
    bottom = _FOOTER if titled else HEIGHT
    result.lines(content.caption, SIZE, (0, HEADER, WIDTH, bottom - HEADER), WHITE, BLACK)
    if titled:
        result.text(content.title, (0, _FOOTER, WIDTH, 48), _GREY, sizes=(24, 18))


# Each shape fills a square of 40 by 44.


def _microphone(x: int, y: int, ink: int, paper: int) -> "list[Stroke]":
    return [
        ("fillRoundRect", x + 4, y + 4, 32, 33, 15, ink),
        ("fillRoundRect", x + 8, y, 24, 33, 12, paper),
        ("fillRect", x + 2, y, 36, 16, paper),
        ("fillRoundRect", x + 12, y, 16, 29, 8, ink),
        ("fillRect", x + 18, y + 36, 4, 5, ink),
        ("fillRect", x + 10, y + 40, 20, 4, ink),
    ]


def _dots(x: int, y: int, ink: int, paper: int) -> "list[Stroke]":
    return [("fillCircle", x + 5 + 15 * i, y + 24, 5, ink) for i in range(3)]


def _loudspeaker(x: int, y: int, ink: int, paper: int) -> "list[Stroke]":
    return [
        ("fillRect", x, y + 14, 12, 16, ink),
        ("fillTriangle", x + 2, y + 22, x + 24, y + 2, x + 24, y + 42, ink),
        ("fillRoundRect", x + 28, y + 15, 4, 14, 2, ink),
        ("fillRoundRect", x + 36, y + 8, 4, 28, 2, ink),
    ]


_SHAPE = {LISTENING: _microphone, PROCESSING: _dots, SPEAKING: _loudspeaker}
_BODY = {IDLE: _idle, LISTENING: _listening, PROCESSING: _processing, SPEAKING: _speaking}
