"""Hands each of a unit's messages about talking to its conversation or its turn."""

from typing import Any

from companion.protocol import ProtocolError
from companion_tools.gateway.dialogue.check_in import Offer
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.dialogue.turn import Turn
from companion_tools.gateway.help import CallForHelp
from companion_tools.gateway.services import Services
from companion_tools.tasks import spawn

MAX_REASON_CHARS = 32
MAX_CHOICE_CHARS = 100


class Dialogue:
    def __init__(self, room: Room, services: Services) -> None:
        self.conversation: Conversation | None = None
        self.turn: Turn | None = None
        self._room, self._link, self._services = room, room.link, services
        self._offer: Offer | None = None

    @property
    def idle(self) -> bool:
        return not (self.conversation or (self._offer and self._offer.waiting))

    def handle(self, message: dict[str, Any]) -> None:
        match message["type"]:
            case "open":
                self._open(message["reason"][:MAX_REASON_CHARS])
            case "close":
                self._close(message["reason"][:MAX_REASON_CHARS])
            case "audio" | "pause" | "resume" | "commit" | "choice" | "check_in":
                self._listen(message)
            case "progress" | "played" | "cancel":
                self._follow(message)
            case "help":
                self._help(message)

    def offer(self, check_in_id: int, plan: str) -> None:
        services = self._services
        self._offer = Offer(check_in_id, plan, services.journal, services.limits.offer_s)
        self._link.send("check_in")

    def end(self) -> None:
        self._close("link_lost")
        if self._offer:
            self._offer.withdraw()

    def _open(self, reason: str) -> Conversation:
        self._close("reopened")
        offer, services = None, self._services
        if reason == "check_in" and self._offer:
            offer, self._offer = self._offer, None
            offer.accept()
        self.conversation = Conversation(
            reason, offer, self._room, services.judge, services.journal, services.limits
        )
        return self.conversation

    def _close(self, reason: str) -> None:
        if self.turn:
            self.turn.finish("cut_off")
        if self.conversation:
            self.conversation.close(reason)
        self.conversation = self.turn = None

    def _turn(self, number: int, opened_by: str) -> Turn:
        """A message of a new turn ends the one before, and implies `open` if that was missed."""
        conversation = self.conversation or self._open(opened_by)
        if self.turn is None or self.turn.number != number:
            if self.turn:
                self.turn.finish("cut_off")
            self.turn = Turn(number, conversation, self._room, self._services)
        return self.turn

    def _listen(self, message: dict[str, Any]) -> None:
        kind = message["type"]
        turn = self._turn(message["turn"], "check_in" if kind == "check_in" else "tap")
        if turn.phase != "listening":
            return
        match kind:
            case "audio":
                turn.utterance.add(message["codes"])
            case "pause":
                turn.pause(message["pause"])
            case "resume":
                turn.utterance.void()
            case "commit":
                turn.commit()
            case "choice" if not 0 < len(message["text"].strip()) <= MAX_CHOICE_CHARS:
                raise ProtocolError("choice has no valid text")
            case "choice":
                turn.choose(message["text"])
            case "check_in":
                turn.speak_first()

    def _follow(self, message: dict[str, Any]) -> None:
        turn = self.turn
        if turn is None or turn.over or turn.number != message["turn"]:
            return
        if message["type"] == "cancel":
            turn.finish("cancelled")
            return
        turn.progress(message["samples"])
        if message["type"] == "played":
            turn.finish("interrupted")

    def _help(self, message: dict[str, Any]) -> None:
        home, key = self._room.home, str(message["id"])
        request = self._services.help_line.ask(home, key, spoken=False, at=message.get("at"))
        spawn(self._acknowledge(request, message["id"]))
        if message.get("turn") is not None:
            turn = self._turn(message["turn"], "help")
            if turn.phase == "listening":
                turn.report_help(request)

    async def _acknowledge(self, request: CallForHelp, help_id: int) -> None:
        await request.safe.wait()
        self._link.send("help_ack", id=help_id)
