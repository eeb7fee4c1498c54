"""A conversation in text, through the gateway's own dialogue and a throwaway database."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import select

from companion.protocol import RATE
from companion_tools.audio import Samples
from companion_tools.gateway.dialogue.dispatch import Dialogue
from companion_tools.gateway.dialogue.reply.synthesis import NO_WORDS
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.dialogue.turn_record import TurnRecord
from companion_tools.gateway.limits import Limits
from companion_tools.gateway.services import Services
from companion_tools.plans.files import load_plan
from companion_tools.plans.judge import Judge, choose_judge
from companion_tools.plans.runner import JUDGE_TIMEOUT_S, PlanRunner
from companion_tools.speech.loading import load_judge, load_llm
from companion_tools.speech.stages import Llm, StageError, Stages
from companion_tools.store import plans, profiles, units
from companion_tools.store.database import open_store
from companion_tools.store.models import Answer
from companion_tools.typed_files import read_text

# These deadlines keep a unit from giving up, and here there is none. A provider has its own.
UNHURRIED = Limits(first_sentence_s=3600, next_sentence_s=3600, recall_s=3600, shutdown_s=1)


class Keyboard:
    """Stands in for a unit, the ASR and the TTS. Nobody is told of a call for help."""

    dialogue: Dialogue

    def __init__(self) -> None:
        self.goodbye, self.wait_s = False, 0.0  # of the last reply
        self._line, self._number = "", 0
        self._replied = asyncio.Event()

    @property
    def runner(self) -> PlanRunner:
        assert self.dialogue.conversation
        return self.dialogue.conversation.runner

    async def say(self, line: str) -> TurnRecord:
        """Take one turn. A choice is touched. With no line it speaks first, or a wait passes."""
        self._line, self._number = line.strip(), self._number + 1
        self._replied.clear()
        if not line:
            self._tell("waited" if self.wait_s else "check_in")
        elif self.dialogue.conversation and line in self.dialogue.conversation.display.choices:
            self._tell("choice", text=line)
        else:
            self._tell("audio", codes=b"\xff")
            self._tell("commit")
        await self._replied.wait()
        turn = self.dialogue.turn
        assert turn and turn.record
        self._tell("played", samples=turn.playback.sent)
        if (failure := turn.record.failure) and str(failure) != NO_WORDS:
            raise StageError(str(failure))
        return turn.record

    async def recorded(self) -> list[Answer]:
        """End the conversation, and return the answers and any score that it stored."""
        self._tell("close", reason="goodbye")
        query = select(Answer).order_by(Answer.kind == "score", Answer.at)
        return await self.dialogue.session.look_up(lambda db: list(db.scalars(query))) or []

    def send(self, kind: str, **fields: Any) -> None:
        if kind in ("end", "error", "no_reply"):
            self.goodbye = bool(fields.get("goodbye"))
            self.wait_s = fields.get("wait_ms", 0) / 1000
            self._replied.set()

    def send_audio(self, turn: int, codes: bytes) -> None:
        pass

    async def transcribe(self, samples: Samples, names: object = ()) -> str:
        return self._line

    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        """Wait for the judge's verdict, as there is no speech to keep up with."""
        await self.runner.wait_for_verdict(JUDGE_TIMEOUT_S)
        return np.zeros(1, np.int16)

    def _tell(self, kind: str, **fields: object) -> None:
        self.dialogue.handle({"type": kind, "turn": self._number, **fields})


def load_models() -> tuple[Llm, Judge]:
    return load_llm(), choose_judge(load_judge())


@asynccontextmanager
async def open_keyboard(plan: Path, name: str, llm: Llm, judge: Judge) -> AsyncIterator[Keyboard]:
    """Yield a keyboard conversation under this plan, with a resident of this name."""
    keyboard, plan_name = Keyboard(), load_plan(plan).name
    with (
        tempfile.TemporaryDirectory(prefix="companion-") as folder,
        closing(open_store(f"sqlite:///{folder}/companion.db")) as store,
    ):
        with store.write() as db:
            plans.save(db, plan_name, read_text(plan))
            units.enrol(db, "keyboard")
            [profile] = profiles.of_units(db, ["keyboard"]).values()
        services = Services(Stages(keyboard, llm, keyboard), judge, store, Path(folder), UNHURRIED)
        profile = profile._replace(name=name, plan=plan_name)
        keyboard.dialogue = Dialogue(UnitSession(keyboard, RATE, profile, services))
        async with services.running():
            yield keyboard
