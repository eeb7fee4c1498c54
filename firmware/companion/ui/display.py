"""Keeps the ring and the screen true to the state, and says what a touch on it means."""

from companion import english
from companion.drivers.ring import Ring
from companion.protocol import MAX_CHOICES
from companion.settings import Settings
from companion.system.ticks import elapsed
from companion.turn.fsm import IDLE
from companion.ui import look
from companion.ui.captions import Captions
from companion.ui.idle_screen import IdleScreen
from companion.ui.screen import Screen, measure
from companion.ui.text import drawable

MESSAGE_MS = 30_000
BRIEF_MS = 3000  # for a message that a note may be waiting behind
PAGE_MS = 10_000
NEW_NOTE_MS = 500  # a finger that lands sooner was on its way to something else
HELP_OFFERED_MS = 30 * 60_000  # somebody on the floor may take long to reach the screen
TREMOR_MS = 1000  # from the last landing
TREMOR_PIXELS = 40


class UnitDisplay:
    def __init__(self, board: Settings) -> None:
        self.content = look.Content()
        self.idle_screen = IdleScreen()
        self.drawing = True
        self._captions = Captions(measure)
        self._ring = Ring(board)
        self._screen = Screen()
        self._state = IDLE
        self._picture = look.picture(IDLE, self.content, measure)
        self.shown_choices: list[str] = []  # as in the picture that a touch landed on
        self._shown_note = 0  # its id, if it is in the picture
        self._stale = True
        self._notice = ""
        self._message_ms = MESSAGE_MS
        self._message_at = self._offered_at = self._note_at = self._paged_at = 0
        self._last_touch: tuple[int, int, int, tuple[str, int]] | None = None
        self._ring.show(look.RING[IDLE])

    def follow(self, state: str, reason: str, now: int) -> None:
        if state == self._state:
            return
        self._ring.show(look.RING[state])
        self._state, self._stale, content = state, True, self.content
        content.caption, content.page = [], 0
        cause = self._notice if state == IDLE and self._notice else reason
        self._show_message(english.AFTER_A_TURN.get(cause, ""), now)
        if state == IDLE:
            if reason == "no_speech" and self.idle_screen.note:
                # A slow answer to another question must not land on the note's.
                self._message_ms = 0 if content.title == self.idle_screen.note else BRIEF_MS
            content.said = ""
            self.step("", [])
        if reason != "notice":
            self._notice = ""

    def set(self, name: str, value: object) -> None:
        """Change one of `look.Content`'s fields."""
        if getattr(self.content, name) != value:
            setattr(self.content, name, value)
            self._stale = True

    def step(self, title: str, choices: "list[object]") -> None:
        self.set("title", drawable(title))
        self.set("choices", [drawable(str(choice)) for choice in choices[:MAX_CHOICES]])

    def invite(self, name: str) -> None:
        self.set("name", drawable(name))

    def new_turn(self) -> None:
        """Forget the coming captions. The page that is showing stays until the state changes."""
        self._captions.clear()
        self.set("heard", "")

    def caption(self, text: str, start: int, samples: int) -> None:
        footer = self.content.title or self.content.news
        self._captions.add(text, start, samples, 3 if footer else 4)

    def notice(self, name: str, samples: int) -> None:
        self._notice = name
        self.step("", [])
        self._captions.add(english.NOTICES[name], 0, samples, 3)  # news may be about to appear

    def offer_help(self, now: int) -> None:
        """Show the help control for a while, even on a unit that otherwise has none."""
        self._offered_at = now
        self.set("help_offered", True)

    def turn_page(self, heard: int) -> None:
        if self._captions.turn_page(heard):
            self.set("caption", self._captions.page)
            self.content.said = "" if self._notice else self._captions.sentence

    def answer_note(self, index: int, now: int) -> None:
        self.idle_screen.choose(index, now)
        self._show_message(english.THANK_YOU, now, BRIEF_MS)

    def touched(self, x: int, y: int, now: int) -> "tuple[str, int] | None":
        """Return what a touch means, or None if that has just changed under the finger."""
        meaning = self._picture.touched(x, y)
        if meaning[0] == "noted" and not self._may_answer_note(now):
            return None
        if self._last_touch and meaning[0] != "help":
            last_x, last_y, at, meant = self._last_touch
            near = max(abs(x - last_x), abs(y - last_y)) <= TREMOR_PIXELS
            # The next question's answer, or the next note's OK, may be where the last one was.
            changed = meaning != meant or meaning[0] in ("choice", "noted")
            if near and elapsed(now, at) < TREMOR_MS and changed:
                self._last_touch = last_x, last_y, now, meant
                return None
        self._last_touch = x, y, now, meaning
        return meaning

    def draw(self, now: int) -> None:
        content, idle = self.content, self.idle_screen
        untrue = content.message == english.AFTER_A_TURN["offline"] and not content.link_problem
        if untrue or (content.message and elapsed(now, self._message_at) >= self._message_ms):
            self.set("message", "")
        if content.help_offered and elapsed(now, self._offered_at) > HELP_OFFERED_MS:
            self.set("help_offered", False)
        idle.expire(now, not content.link_problem)
        if self._picture.has_pages and elapsed(now, self._paged_at) >= PAGE_MS:
            self.set("page", content.page + 1)
        if content.note != idle.note:
            content.page = 0
        self.set("note", idle.note)
        self.set("note_choices", idle.choices)
        self.set("clock", idle.clock)
        if self._stale or (self._shown_note and self._shown_note != idle.note_id):
            self._compose(now)
        self.drawing = self._screen.draw()
        self._ring.refresh(now)

    def _compose(self, now: int) -> None:
        self._stale, self._picture = False, look.picture(self._state, self.content, measure)
        self._screen.show(self._picture)
        self.shown_choices, self._paged_at = self.content.choices, now
        has_note = "noted" in [name for _, name, _ in self._picture.buttons]
        shown = self.idle_screen.note_id if has_note else 0
        if shown != self._shown_note:
            self._shown_note, self._note_at = shown, now

    def _may_answer_note(self, now: int) -> bool:
        idle = self.idle_screen
        same = self._shown_note == idle.note_id and self.content.note_choices == idle.choices
        return same and bool(idle.note) and elapsed(now, self._note_at) >= NEW_NOTE_MS

    def _show_message(self, message: str, now: int, lasts_ms: int = MESSAGE_MS) -> None:
        self.set("message", message)
        self._message_at, self._message_ms = now, lasts_ms


def show_halted(board: "Settings | None", words: str, detail: str) -> None:
    """Switch the ring off and show a few words, while the turn machine is not running."""
    if board:
        Ring(board).show(look.RING[IDLE])
    Screen().show_at_once(look.plain(words, drawable(detail), measure))
