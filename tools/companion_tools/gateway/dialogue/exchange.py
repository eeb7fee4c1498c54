"""What is recorded of a committed turn."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from companion_tools.gateway.dialogue.reply import Spans
from companion_tools.plans import guide
from companion_tools.plans.guide import Cue


@dataclass(eq=False)
class Exchange:
    number: int
    cue: Cue  # only its step, until the reply is chosen
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    at: float = field(default_factory=time.time)
    committed: float = field(default_factory=time.monotonic)
    kind: str = "reply"  # or an intent, or "rest"
    heard: str = ""
    said: str = ""
    guided: guide.Turn | None = None  # None for a fixed answer
    ending: str | None = None  # played, interrupted, cancelled or cut_off
    failure: str | None = None  # the stage that failed
    spans: Spans = field(default_factory=dict)

    @property
    def outcome(self) -> str | None:
        return f"{self.failure}_failed" if self.failure else self.ending

    def fields(self) -> dict[str, Any]:
        spans, prompt = dict(self.spans), list(self.cue.messages)
        if guided := self.guided:
            prompt += guided.follow_on.messages if guided.follow_on else []
            if guided.judge_ms is not None:
                start = max(self.committed, spans.get("asr", (0, 0))[1])
                spans["judge"] = start, start + guided.judge_ms / 1000
        return {
            "turn_id": self.id,
            "at": self.at,
            "number": self.number,
            "heard": self.heard,
            "said": self.said,
            "step": self.cue.step,
            "prompt": prompt,
            "verdict": guided.verdict if guided else None,
            "outcome": self.outcome,
            "timings": {
                name: [round((moment - self.committed) * 1000, 1) for moment in span]
                for name, span in spans.items()
            },
        }
