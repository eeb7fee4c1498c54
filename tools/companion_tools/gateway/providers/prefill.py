"""Has an embedded LLM read the start of its next prompt while nobody is waiting for it."""

import asyncio
from contextlib import suppress

from companion_tools.language.en import lines
from companion_tools.plans.runner import PlanRunner
from companion_tools.speech.stages import StageError, Stages
from companion_tools.tasks import spawn


class Prefill:
    """Reads one prompt at a time, so that a real reply never queues behind more than one."""

    def __init__(self, stages: Stages) -> None:
        self._llm = stages.llm if stages.cold else None
        self._reading: asyncio.Task[None] | None = None

    def begin(self, runner: PlanRunner) -> None:
        if self._llm and not (self._reading and not self._reading.done()):
            self._reading = spawn(self.read(runner))

    async def read(self, runner: PlanRunner) -> None:
        """Ask for one token of the reply to a greeting, whose prompt begins as any other will."""
        if self._llm and (messages := runner.prepare(lines.HELLO).spec.messages):
            with suppress(StageError):
                async for _ in self._llm.stream(messages, max_tokens=1):
                    pass
