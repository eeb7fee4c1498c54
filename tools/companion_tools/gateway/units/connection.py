"""Hands each of a unit's messages to its conversation or its turn."""

from companion.protocol import ProtocolError
from companion_tools.gateway.dialogue.check_in import Offer
from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.dialogue.turn import Turn
from companion_tools.gateway.help import HelpRequest
from companion_tools.gateway.units.link import Message
from companion_tools.gateway.units.reports import Reports
from companion_tools.releases.delivery import Delivery
from companion_tools.tasks import spawn

MAX_REASON_CHARS = 32
MAX_CHOICE_CHARS = 100


class Connection:
    def __init__(self, room: Room, version: str) -> None:
        self.room = room
        self.reports = Reports(room, version)
        self.delivery = Delivery(room.services.store, room.link, room.home.unit_id)
        self.conversation: Conversation | None = None
        self.turn: Turn | None = None
        self.ended = False
        self._offer: Offer | None = None

    @property
    def idle(self) -> bool:
        offered = self._offer and self._offer.waiting
        return not (self.conversation or offered or self.reports.muted or self.ended)

    def handle(self, message: Message) -> None:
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
            case "status":
                self.reports.status(message["status"])
            case "trace":
                self.reports.trace(message)
            case "fetch" | "order_status":
                self.delivery.handle(message)
            case "hello":
                raise ProtocolError("hello was sent twice")

    def offer(self, check_in_id: int, plan: str) -> None:
        self._offer = Offer(self.room, check_in_id, plan)
        if self.ended:
            self._offer.withdraw()

    def dismiss(self, code: int, reason: str) -> None:
        self.room.link.close(code, reason)
        self.end()

    def end(self) -> None:
        if not self.ended:
            self.ended = True
            self._close("link_lost")
            if self._offer:
                self._offer.withdraw()
            self.reports.offline()

    def _open(self, reason: str) -> Conversation:
        self._close("reopened")
        offer = None
        if reason == "check_in" and self._offer:
            offer, self._offer = self._offer, None
            offer.accept()
        self.conversation = Conversation(self.room, reason, offer)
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
            self.turn = Turn(conversation, number)
        return self.turn

    def _listen(self, message: Message) -> None:
        kind = message["type"]
        turn = self._turn(message["turn"], "check_in" if kind == "check_in" else "tap")
        if not turn.listening:
            return
        match kind:
            case "audio":
                turn.utterance.add(message["codes"])
            case "pause":
                turn.utterance.pause(message["pause"])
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

    def _follow(self, message: Message) -> None:
        turn = self.turn
        if turn is None or turn.over or turn.number != message["turn"]:
            return
        if message["type"] == "cancel":
            turn.finish("cancelled")
            return
        turn.progress(message["samples"])
        if message["type"] == "played":
            turn.finish("interrupted")

    def _help(self, message: Message) -> None:
        room, key = self.room, str(message["id"])
        request = room.services.help_line.ask(room.home, key, spoken=False, at=message.get("at"))
        spawn(self._acknowledge(request, message["id"]))
        if message.get("turn") is not None:
            turn = self._turn(message["turn"], "help")
            if turn.listening:
                turn.report_help(request)

    async def _acknowledge(self, request: HelpRequest, help_id: int) -> None:
        await request.safe.wait()
        self.room.link.send("help_ack", id=help_id)
