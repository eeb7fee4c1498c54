"""Judges decide from a step's success criteria and its conversation whether it is finished."""

import json
import re
from collections.abc import Sequence
from contextlib import aclosing
from typing import Literal, Protocol

from companion_tools.language.en import plan_prompts
from companion_tools.plans.steps import Step
from companion_tools.speech.stages import ChatMessage, Llm, Schema

# Only "done" finishes a step. The runner adds "late" and "failed".
Verdict = Literal["done", "not_done", "unreadable", "late", "failed"]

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
        schema = object_with(done={"type": "boolean"})
        match await ask_for_json(self._llm, schema, plan_prompts.JUDGE, case):
            case {"done": bool(done)}:
                return "done" if done else "not_done"
        return "unreadable"


def choose_judge(llm: Llm | None) -> Judge:
    """Return a judge that asks this LLM, or else the embedded one, whose first load blocks."""
    if llm:
        return LlmJudge(llm)
    from companion_tools.plans import embedded_judge

    return embedded_judge.load()


def object_with(**properties: object) -> dict[str, object]:
    """Return the JSON schema of an object that has exactly these properties."""
    strict = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **strict}


async def ask_for_json(
    llm: Llm, schema: Schema, system: str, *turns: str, max_tokens: int = MAX_TOKENS
) -> object:
    """Return the JSON in an LLM's answer, or None. `turns` are the user's and its own, in turn."""
    messages = [ChatMessage(role="system", content=system)]
    for number, words in enumerate(turns):
        messages.append(ChatMessage(role="assistant" if number % 2 else "user", content=words))
    async with aclosing(llm.stream(messages, max_tokens=max_tokens, schema=schema)) as pieces:
        answer = "".join([piece async for piece in pieces])
    # It may follow the model's reasoning, or be in a code fence.
    found = re.search(r"(?s)\{.*\}", answer.rpartition("</think>")[2].partition("<think>")[0])
    try:
        return json.loads(found[0]) if found else None
    except (ValueError, RecursionError):
        return None
