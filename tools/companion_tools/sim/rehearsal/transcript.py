"""The rehearsal's transcript: what the unit heard and played, whatever a gateway meant to say."""

import re
from collections import deque
from dataclasses import dataclass
from typing import Literal

from companion import english
from companion.turn.fsm import IDLE, LISTENING, PROCESSING, SPEAKING
from companion_tools.sim.rehearsal.screen_content import ScreenContent

MAX_LINES = 60

_SAME_UTTERANCE = ("vad_end", "far_voice", "take_back")
_PLAYED_OUT = ("tts_end", "goodbye")
_UNANSWERED = {
    "cancel": "You took this back.",
    "make_way": "",
    "put_through": "",
    "no_reply": "It made out no words.",
    "responder": "The responder spoke over this.",
    "no_speech": "It did not hear this.",
    "uncalled": "It took this for other talk, and went back to rest.",
}


def plain(text: str) -> str:
    """Return only the words, for comparing what was typed with what was heard or is shown."""
    return " ".join(re.findall(r"\w+", text.casefold()))


@dataclass
class _Line:
    who: Literal["resident", "unit"]
    text: str = ""
    typed: str = ""
    note: str = ""

    def shown(self) -> dict[str, str]:
        misheard = self.typed and self.text and plain(self.typed) != plain(self.text)
        note = f"It heard “{self.text}” {self.note}".strip() if misheard else self.note
        return {"who": self.who, "text": self.typed or self.text, "note": note}


class Transcript:
    def __init__(self) -> None:
        self._lines: deque[_Line] = deque(maxlen=MAX_LINES)
        self._last = ScreenContent()
        self._utterance: _Line | None = None  # until it is answered
        self._reply: _Line | None = None  # while it is played

    @property
    def awaits_answer(self) -> bool:
        return self._utterance is not None

    def lines(self) -> list[dict[str, str]]:
        return [line.shown() for line in list(self._lines)]

    def add_typed(self, text: str) -> None:
        self._utterance = self._add(_Line("resident", typed=text))

    def give_up(self, note: str) -> None:
        """Say why the last utterance got no answer, if it is still waiting for one."""
        if self._utterance:
            self._utterance.note, self._utterance = note, None

    def follow(self, picture: ScreenContent) -> None:
        """Update the transcript from the unit's newest screen."""
        last, self._last = self._last, picture
        moved = (picture.state, picture.reason) != (last.state, last.reason)
        if moved:
            self._end_reply(picture.reason)
            if not _goes_on(last, picture):
                self.give_up(_UNANSWERED.get(picture.reason, "No answer to this was played."))
        if picture.responder and not last.responder:
            self._add(_Line("unit", english.ON_THE_LINE % picture.responder))
        if picture.heard and picture.heard != last.heard:
            self._utterance = self._utterance or self._add(_Line("resident"))
            self._utterance.text = picture.heard
        if picture.state == SPEAKING:
            self._utterance = None
            if picture.caption and (moved or picture.caption != last.caption):
                self._reply = self._reply or self._add(_Line("unit"))
                self._reply.text = f"{self._reply.text} {picture.caption}".lstrip()

    def _end_reply(self, reason: str) -> None:
        if self._reply and reason not in _PLAYED_OUT:
            self._reply.note = "You interrupted this." if reason == "barge_in" else "Cut short."
        self._reply = None

    def _add(self, line: _Line) -> _Line:
        self._lines.append(line)
        return line


def _goes_on(last: ScreenContent, now: ScreenContent) -> bool:
    """Return whether this transition leaves an utterance on its way to an answer."""
    woke = last.state == IDLE and now.state == LISTENING
    chosen = last.state == LISTENING and now.state == PROCESSING and now.reason == "choice"
    return woke or chosen or now.reason in (*_SAME_UTTERANCE, "tts_start")
