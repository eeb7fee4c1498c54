"""A responder's live talk with a resident: the ring, the announcement, and then sound each way.

The sound is only passed on. It reaches no turn, provider or store.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from companion_tools.audio import Samples, from_mulaw
from companion_tools.gateway.dialogue.help.safety_check import SafetyCheck
from companion_tools.gateway.dialogue.question import Asked, SkillReply, yes_or_no
from companion_tools.gateway.dialogue.reply.live_voice import LiveVoice
from companion_tools.gateway.dialogue.reply.synthesis import CHIME, Reply, StageFailedError
from companion_tools.language.en import talk_lines, yes_no
from companion_tools.language.en.screen_text import drawable
from companion_tools.plans.replies import ReplySpec
from companion_tools.store import clock
from companion_tools.tasks import spawn

State = Literal["waiting", "ringing", "announcing", "connected", "ended"]
TRANSITIONS: dict[State, dict[str, State]] = {
    "waiting": {"rang": "ringing", "put_through": "announcing", "end": "ended"},
    "ringing": {"yes": "waiting", "displaced": "waiting", "end": "ended"},
    "announcing": {"announced": "connected", "end": "ended"},
    "connected": {"end": "ended"},
}
# The ending when a state has lasted too long
_OVERDUE = {
    "waiting": "failed",
    "ringing": "unanswered",
    "announcing": "failed",
    "connected": "too_long",
}
# The ending, by the row with which the unit closed the conversation
_CLOSED_BY = {"muted": "muted", "dismiss": "declined", "stop_talk": "stopped", "notice": "failed"}


class Talk:
    def __init__(self, safety: SafetyCheck, name: str, unasked: bool) -> None:
        """Begin in `waiting`. It is put through after her yes, or without one if `unasked`."""
        self.state: State = "waiting"
        self.ending = ""  # as `talk_lines.ending` names it
        self.agreed = unasked
        self.sounded = self.connected = False  # whether it got so far
        self.on_change: Callable[[], None] = lambda: None
        self.on_sound: Callable[[Samples], None] = lambda samples: None
        self._safety, self._session, self._name = safety, safety.session, name
        self._link, self._limits = self._session.link, self._session.services.limits
        self._voice = LiveVoice(self._link, self._session.buffer_samples)
        self._entered = clock.ticks()
        self._taken = False  # whether the unit has taken `put_through`
        self._announcement = b""
        self._voicing = spawn(self._voice_announcement())

    @property
    def has_the_unit(self) -> bool:
        return self.state in ("announcing", "connected")

    @property
    def left_s(self) -> float:
        """How much longer the present state may last."""
        most_s = self._limits.talk_s if self.state == "connected" else self._limits.ring_s
        return self._entered + most_s - clock.ticks()

    def go_on(self, mid_turn: bool = True) -> None:
        """Ring, put through or give up, if it is time to. A ring waits for the end of a turn."""
        if self.state == "ended":
            return
        if self._session.muted:
            self.end("muted")
        elif self.left_s <= 0:
            self.end(_OVERDUE[self.state])
        elif self.state == "ringing" and not (mid_turn or self._safety.slot.question):
            self._fire("displaced")  # by the news of a call for help, so she is asked again
        elif self.state != "waiting" or self._safety.slot.about_help:
            return  # cutting a question about trouble short would count as her yes to it
        elif self.agreed and self._announcement:
            self._link.send("put_through", name=drawable(self._name))
            self._fire("put_through")
        elif not (self.agreed or mid_turn or self._safety.announcer.has_pending):
            self._link.send("ring")

    def end(self, ending: str) -> None:
        if self.state != "ended":
            if self.has_the_unit:
                self._link.send("hang_up")
            self._voicing.cancel()
            self.ending = ending
            self._fire("end")

    # The responder

    def speak(self, samples: Samples) -> None:
        if self.state == "connected":
            self._voice.add(samples)

    def release(self) -> None:
        if self.state == "connected":
            self._voice.release()

    # The unit

    def question(self) -> SkillReply | None:
        """Return the first words for a unit that has taken `ring`, if anybody is still ringing."""
        if self.state != "waiting" or self.agreed:
            return None
        self.sounded = True
        self._fire("rang")
        return self._ask(again=False)

    def take(self, message: dict[str, Any]) -> None:
        """Follow one of the unit's messages. Her sound is passed on only once it was announced."""
        match self.state, message["type"]:
            case "ringing", "close":
                self.end(_CLOSED_BY.get(message["reason"], "unanswered"))
            case "announcing", "put_through":
                self._taken = self.sounded = True
                self._voice.answer(message["turn"])
                self._voice.say(self._announcement)
            case "announcing", "played" if self._taken:
                if message["samples"] >= len(self._announcement):
                    self.connected = True
                    self._fire("announced")
            case "connected", "talk_audio":
                self._voice.answer(message["turn"])
                self.on_sound(from_mulaw(message["codes"]))
            case _, "progress":
                self._voice.progress(message["turn"], message["samples"])
            case _, "close" if self._taken:
                self.end(_CLOSED_BY.get(message["reason"], "failed"))

    def _ask(self, again: bool) -> SkillReply:
        question = yes_or_no(partial(self._take_answer, again), talk_lines.ring_title(self._name))
        return SkillReply(talk_lines.ring(self._name, again), replace(question, hear=self._hear))

    def _hear(self, words: str) -> None:
        if self.state == "ringing" and yes_no.read(words, yes_no.RING) == "yes":
            self.agreed = True
            self._fire("yes")

    async def _take_answer(self, again: bool, asked: Asked) -> SkillReply | None:
        if self.state == "ended":
            return SkillReply(talk_lines.NO_LONGER_WAITING, goodbye=True)
        if self.agreed:
            return SkillReply(talk_lines.ONE_MOMENT, goodbye=True)
        refused = yes_no.is_no(asked.text)
        if not (refused or again or asked.heard.intent):
            return self._ask(again=True)
        self.end("declined" if refused else "unanswered")
        return None if asked.heard.intent else SkillReply(talk_lines.NOT_PUT_THROUGH, goodbye=True)

    async def _voice_announcement(self) -> None:
        """Voice who is on the line. A TTS that is down must not keep a person from her."""
        spec = ReplySpec(None, text=talk_lines.on_the_line(self._name))
        reply, codes = Reply(self._session.services.stages, spec, self._session.rate), b""
        try:
            async with asyncio.timeout(wait_s := self._limits.announcement_s):
                while sentence := await reply.next(wait_s):
                    await sentence.wait_for(1 << 30, wait_s)
                    codes += sentence.codes
        except (TimeoutError, StageFailedError):
            codes = talk_lines.SOMEBODY_IS_ON_CLIP.read_bytes()
        finally:
            reply.abandon()
        self._announcement = CHIME + codes
        self.go_on()

    def _fire(self, event: str) -> None:
        self.state, self._entered = TRANSITIONS[self.state][event], clock.ticks()
        self.on_change()
