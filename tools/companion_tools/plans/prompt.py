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
    """What the companion knows of whoever it talks to."""

    name: str = ""
    notes: str = ""
    memories: Sequence[str] = ()
    today: str = ""  # the date, the time and what is on


def persona(plan: Plan | None, listener: Listener, has_directions: bool) -> str:
    """Return the system message: who the companion is, and then to whom it speaks."""
    audience = (plan and plan.audience) or plan_prompts.A_RESIDENT
    parts = [
        plan.character if plan else plan_prompts.DEFAULT_CHARACTER,
        plan_prompts.MANNER.format(audience.rstrip(".")),
        has_directions and plan_prompts.DIRECTIONS,
        plan and plan.background,
        listener.name and plan_prompts.NAME.format(listener.name),
        listener.notes and plan_prompts.NOTES.format(listener.notes),
        listener.memories and plan_prompts.MEMORIES.format(" | ".join(listener.memories)),
    ]
    return "\n".join(part for part in parts if isinstance(part, str) and part)


def next_reply(
    plan: Plan | None, listener: Listener, history: list[ChatMessage], heard: str, direction: str
) -> list[ChatMessage]:
    """Return the prompt for the next reply. With no direction, it is free talk."""
    if listener.today:  # which changes too often to be in the persona
        today = f"[{listener.today.translate(_NO_BRACKETS)}]"
        history = exchange(today, plan_prompts.ACKNOWLEDGED) + history
    system = persona(plan, listener, bool(direction))
    if direction:
        return directed(system, history, heard, direction)
    return _alternating(system, history + exchange(heard or plan_prompts.GREET, ""))


def directed(
    persona: str, history: Sequence[ChatMessage], heard: str, direction: str
) -> list[ChatMessage]:
    """Return the prompt for a reply that is to follow a direction."""
    examples = [message for example in plan_prompts.EXAMPLES for message in exchange(*example)]
    last = f"{heard.translate(_NO_BRACKETS)}\n[{direction}]".strip()
    if history and history[0]["role"] == "assistant":
        examples += exchange(plan_prompts.BEGIN, "")
    return _alternating(persona, [*examples, *history, *exchange(last, "")])


def exchange(heard: str, said: str) -> list[ChatMessage]:
    """Return the resident's message and the companion's, leaving out one that is empty."""
    both = ChatMessage(role="user", content=heard), ChatMessage(role="assistant", content=said)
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
