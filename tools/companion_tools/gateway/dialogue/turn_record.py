"""What is known and stored of a turn, from the end of its utterance on."""

import time
from dataclasses import dataclass, field
from typing import Any

from companion_tools.gateway.dialogue.question import SkillReply
from companion_tools.gateway.dialogue.reply.synthesis import Spans, StageFailedError
from companion_tools.language.understanding import Understanding
from companion_tools.plans.replies import ReplySpec
from companion_tools.plans.runner import StepResult
from companion_tools.speech.stages import ChatMessage
from companion_tools.store import clock


@dataclass(eq=False)
class TurnRecord:
    number: int
    spec: ReplySpec  # only its step, until the reply is chosen
    id: str
    at: float = field(default_factory=clock.now)
    committed: float = field(default_factory=time.monotonic)
    kind: str = "reply"  # or an intent, "request", "help", or "rest" at the turn limit
    heard: Understanding = field(default_factory=Understanding)
    said: str = ""
    unconfirmed: str = ""  # what the unit was sent after `said`, and may have played
    about_trouble: bool = False  # though `heard` has no concern of its own
    step_result: StepResult | None = None  # None for a fixed answer
    answer: SkillReply | None = None  # a skill's
    resumes: "TurnRecord | None" = None  # whose reply a cough cut short
    unplayed: str = ""  # its sentences from the one that was interrupted
    goodbye: bool = False
    chimes: bool = False
    ending: str | None = None  # played, interrupted, cancelled or cut_off
    failure: StageFailedError | None = None
    fell_back: bool = False  # on a fixed question, after that failure
    spans: Spans = field(default_factory=dict)

    @property
    def outcome(self) -> str | None:
        return f"{self.failure.stage}_failed" if self.failure else self.ending

    @property
    def prompt(self) -> list[ChatMessage]:
        follow_on = self.step_result.follow_on if self.step_result else None
        return self.spec.messages + (follow_on.messages if follow_on else [])

    def fields(self) -> dict[str, Any]:
        """Return the turn as `records.turn` stores it."""
        spans, step_result = dict(self.spans), self.step_result
        if step_result and step_result.judge_ms is not None:
            start = max(self.committed, spans.get("asr", (0, 0))[1])
            spans["judge"] = start, start + step_result.judge_ms / 1000
        understanding = vars(self.heard).copy()
        del understanding["quote"]
        notes = {"unconfirmed": self.unconfirmed, "about_trouble": self.about_trouble}
        understanding |= {name: value for name, value in notes.items() if value}
        return {
            "turn_id": self.id,
            "at": self.at,
            "number": self.number,
            "heard": understanding.pop("text"),
            "understanding": understanding,
            "said": self.said,
            "step": self.spec.step,
            "prompt": self.prompt,
            "verdict": step_result.verdict if step_result else None,
            "outcome": self.outcome,
            "timings": {
                name: [round((moment - self.committed) * 1000, 1) for moment in span]
                for name, span in spans.items()
            },
        }
