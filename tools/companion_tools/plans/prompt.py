"""Builds the messages for the LLM that speaks. Nothing here is given more than one step.

What stays the same comes first and the step comes last, so that providers can cache the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from companion_tools.language.en import plan_prompts
from companion_tools.plans.format import Plan
from companion_tools.speech.stages import ChatMessage

_NO_BRACKETS = str.maketrans("[]", "()")


@dataclass(frozen=True)
class Listener:
    """What the companion knows of the resident."""

    name: str = ""
    notes: str = ""
    memories: Sequence[str] = ()
    today: str = ""  # the date, the time and what is on


def persona(plan: Plan | None, listener: Listener) -> str:
    """Return the system message: who the companion is, and to whom it speaks."""
    parts = [
        plan.character if plan else plan_prompts.DEFAULT_CHARACTER,
        plan_prompts.MANNER,
        plan and plan.background,
        listener.name and plan_prompts.NAME.format(listener.name),
        listener.notes and plan_prompts.NOTES.format(listener.notes),
        listener.memories and plan_prompts.MEMORIES.format(" | ".join(listener.memories)),
    ]
    return "\n".join(part for part in parts if isinstance(part, str) and part)


def with_today(listener: Listener, history: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Return the history behind today's facts, which change too often to be in the persona."""
    today = exchange(f"[{listener.today.translate(_NO_BRACKETS)}]", plan_prompts.ACKNOWLEDGED)
    return [*today, *history] if listener.today else list(history)


def chat(persona: str, history: Sequence[ChatMessage], heard: str) -> list[ChatMessage]:
    """Return the prompt for free talk."""
    return _alternating(persona, [*history, *exchange(heard or plan_prompts.GREET, "")])


def directed(
    persona: str, history: Sequence[ChatMessage], heard: str, direction: str
) -> list[ChatMessage]:
    """Return the prompt for a reply that is to follow a direction."""
    examples = [message for example in plan_prompts.EXAMPLES for message in exchange(*example)]
    last = f"{heard.translate(_NO_BRACKETS)}\n[{direction}]".strip()
    if history and history[0]["role"] == "assistant":
        examples += exchange(plan_prompts.BEGIN, "")
    system = f"{persona}\n{plan_prompts.DIRECTIONS}"
    return _alternating(system, [*examples, *history, *exchange(last, "")])


def exchange(heard: str, said: str) -> list[ChatMessage]:
    """Return the resident's message and the companion's, leaving out one that is empty."""
    both: list[ChatMessage] = [
        {"role": "user", "content": heard},
        {"role": "assistant", "content": said},
    ]
    return [message for message in both if message["content"]]


def _alternating(system: str, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Return one system message, then user and assistant by turns, as chat templates insist."""
    result: list[ChatMessage] = [{"role": "system", "content": system}]
    if messages[0]["role"] == "assistant":
        result += exchange(plan_prompts.BEGIN, "")
    for message in messages:
        if message["role"] == result[-1]["role"]:
            result[-1]["content"] += " " + message["content"]
        else:
            result.append(message.copy())
    return result
