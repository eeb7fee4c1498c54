"""Composes the picture for each state. A state has one colour, one word and one shape.

All text has a contrast of 7:1 or more. What matters most is in the middle, in the largest type
that holds it. A control is in the same place in every picture that has it.
"""

from companion import english
from companion.turn.fsm import IDLE, LISTENING, PROCESSING, SPEAKING
from companion.ui import wifi_panel
from companion.ui.captions import SIZE
from companion.ui.picture import BLACK, FOOTER, HEADER, HEIGHT, WHITE, WIDTH, Picture
from companion.ui.text import LINE_HEIGHT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.ui.picture import Box, Stroke
    from companion.ui.text import Measure

# Dim, because a white LED at full power draws 60 mA.
RING = {IDLE: (0, 0, 0), LISTENING: (0, 0, 90), PROCESSING: (90, 45, 0), SPEAKING: (60, 54, 44)}
# Word, ink and paper
BANNER = {
    LISTENING: (english.LISTENING, WHITE, 0x0847D6),
    PROCESSING: (english.THINKING, BLACK, 0xFFB000),
    SPEAKING: (english.SPEAKING, BLACK, 0xFFF4E0),
}

_GREY = 0xB0B0B0
_QUIET = (WHITE, 0x404040)
_CHOICE = (BLACK, WHITE)
_URGENT = (WHITE, 0xA80000)
_BRIGHT, _DIM = 200, 95  # the seventh and fourth of the backlight's nine levels
_MIDDLE = (0, HEADER, WIDTH, FOOTER - HEADER)
_STATUS = (0, 0, 238, 52)  # beside Help
_STOP = (0, FOOTER, 80, HEIGHT - FOOTER)
_OK = (90, FOOTER, 106, HEIGHT - FOOTER)
_MUTE = (208, FOOTER, 112, HEIGHT - FOOTER)
_WHOLE_FOOTER = (0, FOOTER, WIDTH, HEIGHT - FOOTER)
_ANSWERS_END = FOOTER - 14
_ASIDE_HEIGHT = 54  # a rule, and two lines that hold 40 characters


class Content:
    """What is shown besides the state."""

    def __init__(self) -> None:
        self.help_control = False
        self.help_offered = False  # after a wake phrase that reached nobody
        self.name = ""  # that wakes the unit
        self.muted = False
        self.link_problem = ""
        self.power = ""  # a warning
        self.slow_link = self.missed_touch = False  # in a turn
        self.wifi_joined = False
        self.wifi_offered = False  # whether it can be set up from a phone
        self.wifi_panel: wifi_panel.Panel | None = None
        self.message = ""  # why the last turn ended, for a while
        self.news = ""  # of a call for help
        self.responder = ""  # who is on the line
        self.note = ""  # a reminder or a message, until it is answered
        self.note_choices: list[str] = []
        self.clock: list[str] = []  # the day, the time and what comes next
        self.title = ""
        self.choices: list[str] = []
        self.heard = ""
        self.caption: list[str] = []
        self.said = ""  # the last sentence of the last reply
        self.page = 0  # of words that are too long for the screen


def picture(state: str, content: Content, measure: "Measure") -> Picture:
    with_help = content.help_control or content.help_offered
    if state == IDLE:
        words = content.news or content.message or content.note or content.title or content.power
        to_be_read = words or content.muted or content.link_problem or content.wifi_panel
        result = Picture(measure, BLACK, _BRIGHT if to_be_read else _DIM)
    else:
        result = Picture(measure, BANNER[state][2], _BRIGHT)
        _banner(result, state, 246 if with_help else WIDTH)
    if with_help:
        _help_control(result)
    (_talk if content.responder else _BODY[state])(result, content)
    return result


def plain(words: str, detail: str, measure: "Measure") -> Picture:
    """Return a picture of a heading and its detail."""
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
    if wifi_offered:
        _status(result, [], True)
    else:
        result.text(english.SAFE_MODE, _STATUS, _GREY, sizes=(24,))
    advice = english.SAFE_MODE_ADVICE_WITH_BUTTON if help_control else english.SAFE_MODE_ADVICE
    _words(result, news or advice, _MIDDLE)
    if news or wifi_offered:
        footer = english.CANNOT_TALK if news else english.SAFE_MODE
        result.text(footer, _WHOLE_FOOTER, _GREY, sizes=(24,))
    return result


def _help_control(result: Picture) -> None:
    result.button(english.HELP, (246, 0, 74, HEADER), _URGENT, "help")


def _status(result: Picture, lines: "list[str]", wifi_offered: bool) -> None:
    """Draw up to two lines in the header, or the first inside the "Set up Wi-Fi" button."""
    if wifi_offered:
        result.button("", _STATUS, _CHOICE, "wifi")
        result.lines(lines[:1] + [english.SET_UP_WIFI], 24, _STATUS, *_CHOICE)
    elif lines:
        result.lines(lines, 24, _STATUS, WHITE, BLACK)
        result.add(0, ("fillRect", 20, HEADER - 1, 198, 1, _GREY))


def _mute_switch(result: Picture, muted: bool) -> None:
    label, colours = (english.UNMUTE, _CHOICE) if muted else (english.MUTE, _QUIET)
    result.button(label, _MUTE, colours, "mute", int(not muted))


def _words(result: Picture, words: str, box: "Box", page: int = 0) -> None:
    """Fill a box, in pages if need be. If not all can be large, the first sentence may be."""
    x, y, width, height = box
    first, stop, rest = words.partition(". ")
    large, small = result.wrap(first + stop, 40, width), result.wrap(rest, 24, width)
    top, bottom = len(large) * LINE_HEIGHT[40], len(small) * LINE_HEIGHT[24]
    all_large = len(result.wrap(words, 40, width)) * LINE_HEIGHT[40] <= height
    if " " in first and rest and not all_large and top + bottom <= height:
        y += (height - top - bottom) // 2
        result.lines(large, 40, (x, y, width, top), WHITE, BLACK)
        result.lines(small, 24, (x, y + top, width, bottom), WHITE, BLACK)
    else:
        result.pages(words, box, page)


def _above(result: Picture, aside: str, bottom: int) -> "Box":
    """Draw any secondary text just above `bottom`, and return the box that is left."""
    if aside:
        bottom -= _ASIDE_HEIGHT
        result.add(bottom, ("fillRect", 20, bottom, WIDTH - 40, 1, _GREY))
        result.text(aside, (0, bottom + 2, WIDTH, _ASIDE_HEIGHT - 2), sizes=(24, 18))
    return 0, HEADER, WIDTH, bottom - HEADER


def _warning(content: Content, if_slow: str) -> str:
    """Return what to say, in a turn, of a missed touch or a slow connection."""
    if content.missed_touch:
        return english.TOUCH_AGAIN
    return if_slow if content.slow_link else ""


def _banner(result: Picture, state: str, width: int) -> None:
    word, ink, paper = BANNER[state]
    x = (width - 48 - result.measure(word, 40)) // 2
    result.add(0, *_SHAPE[state](x, 6, ink, paper))
    result.add(0, ("text", word, x + 48, 8, 40, ink, paper))


def _idle(result: Picture, content: Content) -> None:
    muted, offline = content.muted, bool(content.link_problem)
    if content.wifi_panel:
        wifi_panel.draw(result, content.wifi_panel, _QUIET)
        _mute_switch(result, muted)
        return
    words = content.news or content.message
    note = "" if words else content.note
    power = [content.power.split(".")[0]] if content.power else []
    troubles = [english.NOT_CONNECTED] * offline + [english.MUTED] * muted
    status = (power + troubles)[:2]
    if note:
        _status(result, status, content.wifi_offered)
        _question(result, note, content.note_choices, "noted", content.page)
    elif words or (content.title and not status):
        _status(result, status or [english.TAP_TO_TALK], content.wifi_offered)
        aside = content.title if content.news else ""
        _words(result, words or content.title, _above(result, aside, FOOTER), content.page)
    elif power:
        _status(result, troubles or [english.TAP_TO_TALK], content.wifi_offered)
        _words(result, content.power, _MIDDLE)
    elif offline:
        _status(result, [], content.wifi_offered)
        _link_problem(result, content)
    elif muted:
        slash = ("fillTriangle", 136, 12, 142, 6, 184, 48, 0xFF5050)
        result.add(0, *_microphone(140, 8, WHITE, BLACK))
        result.add(0, slash, ("fillTriangle", 136, 12, 178, 54, 184, 48, 0xFF5050))
        result.text(english.MUTED, _MIDDLE)
    else:
        _clock_or_invitation(result, content)
    if muted and not note:
        result.button(english.TURN_MICROPHONE_ON, _WHOLE_FOOTER, _CHOICE, "mute")
    else:
        _mute_switch(result, muted)


def _link_problem(result: Picture, content: Content) -> None:
    """Draw why the unit is offline. Alone, the set-up button would seem to blame the Wi-Fi."""
    joined = english.WIFI_IS_JOINED if content.wifi_offered and content.wifi_joined else ""
    bottom = FOOTER - 30 * content.muted
    result.text(english.NOT_CONNECTED, (0, HEADER, WIDTH, 50))
    box = 0, HEADER + 50, WIDTH, bottom - HEADER - 50
    result.text(joined + content.link_problem, box, sizes=(24, 18))
    if content.muted:
        result.text(english.MUTED, (0, bottom, WIDTH, 28), sizes=(24,))


def _clock_or_invitation(result: Picture, content: Content) -> None:
    if content.clock:
        day, time, following = content.clock
        beside_help = 246 if content.help_control or content.help_offered else WIDTH
        result.text(following, (0, 0, beside_help, HEADER), _GREY, sizes=(24, 18))
        result.lines(day.split(" ", 1) + [time], 40, _MIDDLE, WHITE, BLACK)
    elif content.name:
        result.text(english.BEFORE_THE_NAME, (0, HEADER, WIDTH, 30), _GREY, sizes=(24,))
        result.text('"%s"' % content.name, (0, HEADER + 30, WIDTH, 72))
        result.text(english.AFTER_THE_NAME, (0, HEADER + 102, WIDTH, 30), _GREY, sizes=(24,))
    else:
        result.text(english.TAP_TO_TALK, _MIDDLE)


def _listening(result: Picture, content: Content) -> None:
    title = content.message or content.title
    if content.choices:
        _question(result, title or content.news, content.choices, "choice", content.page)
    elif content.news:
        _words(result, content.news, _above(result, title, FOOTER))
    else:
        box = _above(result, _warning(content, english.SLOW_STILL_LISTENING), FOOTER)
        _words(result, title or content.said or english.GO_AHEAD, box, content.page)
    _stop_and_mute(result)


def _talk(result: Picture, content: Content) -> None:
    """Draw who is on the line. It is the same in each state, so Stop and Mute are always there."""
    aside = _warning(content, english.SLOW_PLEASE_WAIT) or content.news
    result.text(english.ON_THE_LINE % content.responder, _above(result, aside, FOOTER))
    _stop_and_mute(result)


def _stop_and_mute(result: Picture) -> None:
    result.button(english.STOP, _STOP, _QUIET, "stop")
    _mute_switch(result, False)


def _note(result: Picture, note: str, page: int) -> None:
    """Draw a note. Its sender or time, which ends in a colon, has a line on every page."""
    label, _, words = note.partition(": ")
    if words and len(result.wrap(label, 24, WIDTH)) == 1:
        result.text(label + ":", (0, HEADER + 2, WIDTH, 28), sizes=(24, 18))
        result.pages(words, (0, HEADER + 30, WIDTH, FOOTER - HEADER - 30), page)
    else:
        result.pages(note, _MIDDLE, page)


def _question(result: Picture, title: str, choices: "list[str]", name: str, page: int) -> None:
    """Draw a question and its answers. Only OK may be larger than the question, or next to Stop."""
    if choices == [english.OK]:
        _note(result, title, page)
        result.button(english.OK, _OK, _CHOICE, name, 0, 40)
        return
    if len(choices) > 4:
        _five_choices(result, title, choices, name)
        return
    three_fit = len(choices) == 3 and all(result.measure(one, 24) <= 93 for one in choices)
    across = 3 if three_fit else min(len(choices), 2)
    rows, width = (len(choices) + across - 1) // across, (WIDTH + 8) // across
    top = HEADER + (50 if rows > 1 else 76)  # one row is below the centre
    box = 0, HEADER, WIDTH, top - HEADER
    size = result.text(title, box) if rows > 1 else result.pages(title, box, page)
    height = (_ANSWERS_END + 6 - top) // rows
    large = size == 40 and all(result.measure(one, 40) <= width - 16 for one in choices)
    for i, choice in enumerate(choices):
        box = (i % across * width, top + i // across * height, width - 8, height - 6)
        result.button(choice, box, _CHOICE, name, i, 40 if large and rows == 1 else 24)


def _five_choices(result: Picture, title: str, choices: "list[str]", name: str) -> None:
    """Draw two rows of buttons, each as wide as its longest word needs."""
    result.text(title, (0, HEADER, WIDTH, 40))
    words = [[result.measure(word, 18) for word in one.split()] for one in choices]
    needs = [min(max([0] + widths), 120) + 16 for widths in words]  # with a margin and a gap
    split = 3 if sum(needs[:3]) <= WIDTH + 8 else 2
    for first, last, top in (0, split, HEADER + 40), (split, 5, HEADER + 86):
        left, spare = 0, (WIDTH + 8 - sum(needs[first:last])) // (last - first)
        for i in range(first, last):
            result.button(choices[i], (left, top, needs[i] + spare - 8, 40), _CHOICE, name, i, 18)
            left += needs[i] + spare


def _processing(result: Picture, content: Content) -> None:
    heard = '"%s"' % content.heard if content.heard else ""
    if content.news:
        _words(result, content.news, _above(result, heard, HEIGHT))
    else:
        box = _above(result, _warning(content, english.SLOW_PLEASE_WAIT), HEIGHT)
        result.text(heard or english.ONE_MOMENT, box, sizes=(40, 24))


def _speaking(result: Picture, content: Content) -> None:
    news = content.news if not content.title else ""
    news = news or _warning(content, english.SLOW_PLEASE_WAIT)
    if news:
        size = SIZE if len(content.caption) <= 3 else 24  # it was laid out before the news came
        result.lines(content.caption, size, _above(result, news, HEIGHT), WHITE, BLACK)
        return
    titled = content.title and len(content.caption) <= 3
    bottom = HEIGHT - _ASIDE_HEIGHT if titled else HEIGHT
    result.lines(content.caption, SIZE, (0, HEADER, WIDTH, bottom - HEADER), WHITE, BLACK)
    if titled:
        result.text(content.title, (0, bottom, WIDTH, _ASIDE_HEIGHT), _GREY, sizes=(24, 18))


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
