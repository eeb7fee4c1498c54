"""Judges decide from a step's success criteria and its conversation whether it is finished."""

import json
import re
from collections.abc import Sequence
from contextlib import aclosing
from typing import Literal, Protocol

from companion_tools.language.en import plan_prompts
from companion_tools.plans.format import Step
from companion_tools.speech.stages import ChatMessage, Llm

# Only "done" finishes a step. The runner adds "late" and "failed".
Verdict = Literal["done", "not_done", "unreadable", "late", "failed"]

SCHEMA = {
    "type": "object",
    "properties": {"done": {"type": "boolean"}},
    "required": ["done"],
    "additionalProperties": False,
}
MAX_TOKENS = 300  # room for a model that gives its reasons


class Judge(Protocol):
    async def decide(self, step: Step, conversation: Sequence[ChatMessage]) -> Verdict:
        """Return the verdict on a conversation from the step's start to her latest words."""


class LlmJudge:
    """Asks an LLM for the verdict."""

    def __init__(self, llm: Llm) -> None:
        self._llm = llm

    async def decide(self, step: Step, conversation: Sequence[ChatMessage]) -> Verdict:
        said = [{plan_prompts.SPEAKERS[one["role"]]: one["content"]} for one in conversation]
        case = plan_prompts.CASE.format(step.success, json.dumps(said, ensure_ascii=False))
        messages: list[ChatMessage] = [
            {"role": "system", "content": plan_prompts.JUDGE},
            {"role": "user", "content": case},
        ]
        async with aclosing(
            self._llm.stream(messages, max_tokens=MAX_TOKENS, schema=SCHEMA)
        ) as pieces:
            return read_verdict("".join([piece async for piece in pieces]))


def choose_judge(llm: Llm | None) -> Judge:
    """Return a judge that asks this LLM, or else the embedded one, whose first load blocks."""
    if llm:
        return LlmJudge(llm)
    from companion_tools.plans import embedded_judge

    return embedded_judge.load()


def json_object(answer: str) -> object:
    """Return the JSON in a model's answer, which may follow its reasoning or be in a code fence."""
    found = re.search(
        r"\{.*\}", answer.rpartition("</think>")[2].partition("<think>")[0], re.DOTALL
    )
    try:
        return json.loads(found[0]) if found else None
    except (ValueError, RecursionError):
        return None


def read_verdict(answer: str) -> Verdict:
    match json_object(answer):
        case {"done": bool(done)}:
            return "done" if done else "not_done"
    return "unreadable"
