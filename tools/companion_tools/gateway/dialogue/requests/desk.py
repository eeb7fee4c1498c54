"""Hands an utterance to the question that is open, or else to the request that it makes."""

import asyncio

from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.requests import (
    agenda,
    clock,
    delivery,
    message,
    remind,
    reminders,
    unable,
)
from companion_tools.gateway.dialogue.requests.answer import Answer, Asked, Handler, Question
from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.services import Services
from companion_tools.language.understanding import Understanding
from companion_tools.store.agenda import Entry
from companion_tools.tasks import spawn

REQUESTS: dict[str, Handler] = {
    "time": clock.time,
    "day": clock.day,
    "agenda": agenda.answer,
    "remind": remind.answer,
    "reminders": reminders.listing,
    "cancel": reminders.cancel,
    "message": message.answer,
    "unable": unable.answer,
}
# These leave a question open.
_ASIDES = ("again", "louder", "quieter", "slower", "faster")


class Desk:
    def __init__(self, room: Room, services: Services, to_say: Entry | None, tapped: bool) -> None:
        """A tap on a note puts its OK on the screen, which a released unit has no other way to."""
        self._room, self._services, self._to_say = room, services, to_say
        self.question: Question | None = None
        self._latest: tuple[int, asyncio.Task[Answer | None]] | None = None  # by turn number
        if tapped and (standing := room.standing()):
            self.question = delivery.question(standing, day.note(standing, room.now()))

    async def answer(self, heard: Understanding, key: str, number: int) -> Answer | None:
        """A turn that comes again after a lost link gets the same answer, and no second effect."""
        if not self._latest or self._latest[0] != number:
            self._latest = number, spawn(self._answer(heard, key))
        return await asyncio.shield(self._latest[1])

    async def _answer(self, heard: Understanding, key: str) -> Answer | None:
        asked = Asked(heard, key, self._room.now(), self._room, self._services)
        if not heard.text:
            return delivery.say(self._to_say, asked) if self._to_say else None
        if heard.intent in _ASIDES:
            return None
        question, self.question = self.question, None
        if question and heard.intent != "dose" and (answer := await question.take(asked)):
            return answer
        handler = REQUESTS.get(heard.intent or "")
        return await handler(asked) if handler else None

    def was_heard(self, answer: Answer, whole: bool) -> None:
        self.question = answer.question if whole or answer.on_heard else None
        if answer.on_heard:
            answer.on_heard()
