"""Passing each of a unit's messages about talking to its conversation or its turn."""

import asyncio
import re
import uuid
from typing import Any

from companion.protocol import MAX_TURN, PHRASES, ProtocolError
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.agenda import speak_reminder
from companion_tools.gateway.dialogue.agenda.attempt import DeliveryAttempt
from companion_tools.gateway.dialogue.conversation import RESUMED, Conversation
from companion_tools.gateway.dialogue.help.help_control import HelpControl
from companion_tools.gateway.dialogue.help.safety_check import SafetyCheck
from companion_tools.gateway.dialogue.question import SkillReply
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.dialogue.talk import Talk
from companion_tools.gateway.dialogue.turn.lifecycle import Turn
from companion_tools.gateway.dialogue.turn.wake_phrase import WakeCandidate, WakeMatch
from companion_tools.language.en.day_lines import NOT_YET
from companion_tools.language.en.help_lines import YES
from companion_tools.language.en.talk_lines import NO_LONGER_WAITING
from companion_tools.plans.steps import Display
from companion_tools.store import clock

MAX_REASON_CHARS = 32
MAX_CHOICE_CHARS = 100
_KEY = re.compile("[0-9a-f]{16,32}")
MAX_AGO_S = 7 * 86400
# The parts of an utterance, and what takes the place of one
_OF_AN_UTTERANCE = ("audio", "pause", "resume", "commit", "choice", "check_in", "waited", "ring")


class Dialogue:
    """One unit's conversations, one after another. It outlasts a short loss of the link."""

    def __init__(self, session: UnitSession) -> None:
        self.conversation: Conversation | None = None
        self.turn: Turn | None = None
        self.talk: Talk | None = None  # with a responder
        self.session, self._services = session, session.services
        self._giving_up: asyncio.TimerHandle | None = None  # runs out if a lost unit stays away
        self._offer: DeliveryAttempt | None = None
        self._candidate: WakeCandidate | None = None
        self.safety = SafetyCheck(session)
        self._help_control = HelpControl(self.safety)
        self._wake_again_at = 0.0

    @property
    def idle(self) -> bool:
        """Whether the unit can be offered something from the agenda."""
        safety = self.safety
        return self._unit_is_idle and not (
            safety.has_something_to_say or safety.undecided or self.talk
        )

    @property
    def suspended(self) -> bool:
        """Whether a conversation is waiting for its unit to connect again."""
        return self._giving_up is not None

    @property
    def checking_in(self) -> bool:
        """Whether a check-in is waiting for the providers, or is about to."""
        if not (self.conversation and self.conversation.offer):
            return bool(self._offer and self._offer.waiting)
        return not self.turn or (self.turn.phase == "answering" and not self.turn.playback.sent)

    @property
    def _unit_is_idle(self) -> bool:
        offered, talking = self._offer and self._offer.waiting, self.talk and self.talk.has_the_unit
        return not (self.conversation or self._candidate or offered or talking)

    def handle(self, message: dict[str, Any]) -> None:
        if self._candidate and self._candidate.holds(message):
            return
        if self.talk:
            self.talk.take(message)
        match message["type"]:
            case "open" if message["reason"] == "put_through":  # which is no conversation
                self._close("reopened")
            case "open" if message["reason"] in PHRASES:
                self._close("reopened")
                self._candidate = WakeCandidate(message, self._services, self._on_scored)
            case "open":
                reason = RESUMED if message.get("again") else message["reason"]
                self._open(reason[:MAX_REASON_CHARS], message.get("key"))
                self._go_on_playing(message)
            case "close":
                self._close(message["reason"][:MAX_REASON_CHARS])
                self.session.muted |= message["reason"] == "muted"
                if message["reason"] != "make_way":  # or the unit is busy again already
                    self.follow_help()
                self.session.show_idle_screen()
            case "noted" if message.get("choice") in (YES, NOT_YET):
                self._services.background.spawn(self._answer_note(message))
            case "noted":
                self.session.acknowledge(message["id"])
                self.session.show_idle_screen()
            case kind if kind in _OF_AN_UTTERANCE:
                self._listen(message)
            case "take_back":
                self._turn(message["turn"], "tap", continues=self.turn)
            case "progress" | "played" | "cancel":
                self._follow_playback(message)
            case "help":
                just_now = message.get("turn") is not None
                touch = self._help_control.touch(message["id"], message.get("at") or 0, just_now)
                if just_now and (turn := self._turn(message["turn"], "help")).phase == "listening":
                    turn.report_help(touch)

    def offer(self, offer: DeliveryAttempt) -> None:
        self._offer = offer
        self.session.link.send("check_in")

    def follow_help(self) -> None:
        """Show how a call stands, and wake an idle unit if there is something to say."""
        safety, now = self.safety, clock.ticks()
        safety.follow()
        if not self._unit_is_idle:
            return
        if self.session.muted:
            safety.conversation_closed("muted")
        elif safety.has_something_to_say and now >= self._wake_again_at:
            # A unit that is playing a notice drops this.
            self._wake_again_at = now + self._services.limits.offer_s
            self.session.link.send("check_in")

    def lose_link(self) -> None:
        """Suspend the conversation for a while. A question about help lapses at once."""
        if self.talk:
            self.talk.end("offline")
        if self.turn:
            self.turn.lose_link()
        if not self.conversation:
            self.give_up()
        elif not self.suspended:
            wait_s = self._services.limits.resume_s
            self._giving_up = asyncio.get_running_loop().call_later(wait_s, self.give_up)
        self.safety.lose_link()
        if self._offer:
            self._offer.withdraw()

    def give_up(self) -> None:
        self._stop_waiting()
        self._close("link_lost")

    def resume(self, first: dict[str, Any]) -> bool:
        """Go on with the conversation if `first`, a new link's first message, opens it again."""
        self.safety.connected = True
        conversation, turn = self.conversation, self.turn
        again = first["type"] == "open" and first.get("again") and first["reason"] not in PHRASES
        if not (again and conversation and conversation.id == self._id_for(first.get("key"))):
            self.give_up()
            self.follow_help()
            self.session.screen.redraw(conversation.display if conversation else Display())
            return False
        self._stop_waiting()
        match first.get("played"):
            case [int(number), int(samples)]:
                self._follow_playback({"type": "played", "turn": number, "samples": samples})
        if not self._go_on_playing(first):
            if turn:
                turn.finish("cancelled")  # none of its reply was heard, and it will come again
            self.turn = None
        self.session.screen.redraw(conversation.display)
        return True

    def _go_on_playing(self, opened: dict[str, Any]) -> bool:
        """Send the rest of a reply that a lost link cut off, if it is still here."""
        turn, link = self.turn, self.session.link
        match opened.get("playing"):
            case [int(number), int(heard), int(received)] if 0 <= number <= MAX_TURN:
                if turn and turn.number == number and not turn.over:
                    turn.progress(heard)
                    turn.playback.go_on(link, received)
                    return True
                link.send("error", turn=number, cause="gateway")
        return False

    def _stop_waiting(self) -> None:
        if self._giving_up:
            self._giving_up.cancel()
        self._giving_up = None

    def _open(self, reason: str, key: object = None) -> Conversation:
        self._close("reopened")
        asked_to = reason == "check_in" and (self._offer or self._wake_again_at)
        self.session.muted, self._wake_again_at = False, 0.0
        if not (offer := self._take_offer(reason)) and asked_to:
            self.safety.woken()
        self.conversation = Conversation(self._id_for(key), reason, offer, self.safety)
        return self.conversation

    async def _answer_note(self, message: dict[str, Any]) -> None:
        """Take a touch of Yes or Not yet on the idle screen, which may have waited for a link."""
        session, ago_s = self.session, message.get("ago_s")
        entry = await session.unanswered(message["id"])
        if entry and message["choice"] in day.choices(entry):
            waited_s = min(max(ago_s, 0), MAX_AGO_S) if isinstance(ago_s, int) else 0
            at = max(clock.now() - waited_s, entry.due_at.timestamp())
            speak_reminder.take_touch(entry, message["choice"], at, session)
        session.show_idle_screen(afresh=True)  # the unit took the note off at the touch

    def _take_offer(self, reason: str) -> DeliveryAttempt | None:
        """Return the offer that a conversation accepts, unless trouble or its answer came first."""
        offer, self._offer, safety = self._offer, None, self.safety
        if offer and offer.waiting and reason == "check_in":
            held = safety.call.holds_agenda and offer.entry.in_call != "sound"
            taken = offer.invites and self.session.has_answered(offer.entry)
            if not (held or taken or safety.announcer.has_pending or safety.undecided):
                offer.accept()
                return offer
        if offer:
            offer.withdraw()
        return None

    def _id_for(self, key: object) -> str:
        """Return a conversation's id for a unit's key: the same at any gateway, and its own."""
        key = key if isinstance(key, str) and _KEY.fullmatch(key) else uuid.uuid4().hex
        profile = self.session.profile
        return uuid.uuid5(uuid.NAMESPACE_OID, f"{key} {profile.resident_id} {profile.unit_id}").hex

    def _on_scored(self, wake: WakeMatch | None) -> None:
        """Open a conversation for a confirmed wake phrase, and replay the messages held back."""
        candidate = self._candidate
        assert candidate
        # Whether a cry is a call for help is known only from the whole utterance.
        if not wake or wake.way == "name":
            self.session.link.send("called", turn=candidate.turn, right=wake is not None)
        if wake:
            conversation = self._open(wake.way, candidate.key)
            self.turn = Turn(candidate.turn, conversation, wake=wake)
            for message in candidate.held:
                self.handle(message)

    def _close(self, reason: str) -> None:
        if self._candidate:
            self._candidate.drop()
        if self.turn:
            self.turn.finish("cut_off")
        if self.conversation:
            self.conversation.close(reason)
        if self.conversation or self._candidate:
            self.session.screen.conversation_closed()
            self.session.muted = reason == "muted"
        if self.conversation:
            self.safety.conversation_closed(reason)
        self.conversation = self.turn = self._candidate = None

    def _turn(self, number: int, opened_by: str, continues: Turn | None = None) -> Turn:
        """Return the turn of this number. A new one ends the last, and implies a missed `open`."""
        conversation = self.conversation or self._open(opened_by)
        if self.turn is None or self.turn.number != number:
            if self.turn:
                self.turn.finish("cut_off")
            self.turn = Turn(number, conversation, continues)
        return self.turn

    def _listen(self, message: dict[str, Any]) -> None:
        kind = message["type"]
        turn = self._turn(message["turn"], kind if kind in ("check_in", "ring") else "tap")
        if turn.phase != "listening":
            return
        match kind:
            case "audio":
                turn.add(message["codes"])
            case "pause":
                turn.pause(message["pause"])
            case "resume":
                turn.utterance.drop_draft()
            case "commit":
                turn.commit()
            case "choice" if not 0 < len(message["text"].strip()) <= MAX_CHOICE_CHARS:
                raise ProtocolError("choice has no valid text")
            case "choice":
                turn.choose(message["text"])
            case "check_in":
                turn.speak_first()
            case "ring":
                question = self.talk.question() if self.talk else None
                turn.speak_first(question or SkillReply(NO_LONGER_WAITING, goodbye=True))
            case "waited":
                turn.go_on_unanswered()

    def _follow_playback(self, message: dict[str, Any]) -> None:
        turn = self.turn
        if turn is None or turn.over or turn.number != message["turn"]:
            return
        if message["type"] == "cancel":
            turn.finish("cancelled")
            return
        turn.progress(message["samples"])
        if message["type"] == "played":
            turn.by_voice = message.get("by_voice") is True
            turn.finish("interrupted")
