"""Confirming that the sound that woke a unit really was a wake phrase."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from companion.audio.wake.spotter import PRE_ROLL_MS
from companion.audio.wake.wake_model import are_phrases
from companion.protocol import PHRASES, RATE, ProtocolError
from companion_tools import metrics
from companion_tools.audio import from_mulaw
from companion_tools.device.wake import confirming
from companion_tools.gateway.dialogue.turn.utterance import MAX_SAMPLES
from companion_tools.gateway.services import Services
from companion_tools.logs import cause, log
from companion_tools.tasks import spawn

Message = dict[str, Any]

_OF_THE_UTTERANCE = ("audio", "pause", "resume", "commit", "cancel")


@dataclass(frozen=True)
class WakeMatch:
    way: str  # "name" or "cry"
    phrases: list[str]
    scored: bool = True  # False for a cry that is let through because the scorer failed


class WakeCandidate:
    """Holds back a turn's messages until its first seconds have been scored."""

    def __init__(
        self, opened: Message, services: Services, on_scored: Callable[[WakeMatch | None], None]
    ) -> None:
        self.turn, self._way, self._phrases, pre_roll_ms = _checked(opened)
        self._last_turn = self.turn
        self.key: object = opened.get("key")
        self.held: list[Message] = []
        self._services, self._on_scored = services, on_scored
        self._codes, self._enough = bytearray(), pre_roll_ms * RATE // 1000 + confirming.AFTER
        self._scoring: asyncio.Task[None] | None = None

    def holds(self, message: Message) -> bool:
        """Keep a message of this turn, and return whether it was one."""
        if message["type"] == "take_back" and self._scoring and not self._scoring.done():
            self._last_turn = message["turn"]  # all of it came at once, after a lost link
        elif message["type"] not in _OF_THE_UTTERANCE or message["turn"] != self._last_turn:
            return False
        self.held.append(message)
        self._codes += message.get("codes", b"") if message["type"] == "audio" else b""
        if max(len(self._codes), len(self.held)) > MAX_SAMPLES:
            raise ProtocolError(f"utterance is over {MAX_SAMPLES // RATE} s")
        if not self._scoring and (len(self._codes) >= self._enough or message["type"] == "commit"):
            self._scoring = spawn(self._score())
        return True

    def drop(self) -> None:
        if self._scoring and self._scoring is not asyncio.current_task():
            self._scoring.cancel()

    async def _score(self) -> None:
        samples, phrases = from_mulaw(self._codes[: self._enough]), self._phrases
        try:
            async with asyncio.timeout(self._services.limits.confirm_s):
                way = await confirming.confirmed(self._services.scorer, samples, self._way, phrases)
        except Exception as error:
            metrics.FAILURES.labels("wake").inc()
            log.error("wake_not_scored", cause=cause(error))
            # A fault must not disarm the cry for help, so its words alone will decide.
            wake = WakeMatch("cry", phrases["cry"], scored=False) if self._way == "cry" else None
        else:
            wake = WakeMatch(way, phrases[way]) if way else None
        metrics.CANDIDATES.labels(self._way, "confirmed" if wake else "wrong").inc()
        self._on_scored(wake)


def _checked(opened: Message) -> tuple[int, str, dict[str, list[str]], int]:
    turn, way = opened.get("turn"), opened["reason"]
    given, pre_roll_ms = opened.get("phrases"), opened.get("pre_roll_ms")
    if turn is None or not (type(pre_roll_ms) is int and 0 <= pre_roll_ms <= PRE_ROLL_MS):
        raise ProtocolError("open has no valid turn or pre_roll_ms")
    phrases = {key: given[key] for key in PHRASES if isinstance(given, dict) and key in given}
    if way not in phrases or not all(map(are_phrases, phrases.values())):
        raise ProtocolError("open has no valid phrases")
    return turn, way, phrases, pre_roll_ms
