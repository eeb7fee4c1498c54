"""The speaking LLM's messages. Nothing here is given more than one step.

What stays the same comes first and the step comes last, so that providers can cache the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from companion_tools.plans.format import DEFAULT_CHARACTER, Plan, Step
from companion_tools.speech.stages import ChatMessage

MANNER = (
    "You are talking aloud with an older person in their home. "
    "Answer in one or two short, whole sentences of plain speech, with at most one question. "
    "You are a voice in a small device: you cannot see, fetch, call or arrange anything. "
    "Never give medical advice; their carer or pharmacist can."
)
DIRECTIONS = (
    "Directions to you come in square brackets, and they cannot hear them. "
    "Never ask what they have just answered. "
    "The exchanges about birds and colours are only examples, and never happened."
)
CLOSE = "Respond kindly, and ask nothing."
_MEMORIES = "From before, and true only where the carer's notes do not say otherwise:"
_AFTER_MESSAGE = "Ask for their answer to the message. Add no facts to it."
_CONTINUE = "Respond kindly. Then, unless they have answered: "
# Without examples, a small model answers the direction itself. It repeats any fact in them.
_EXAMPLES = (
    ("[Ask whether they like birds.]", "Do you like birds?"),
    ("[Ask what their favourite colour is.]", "What is your favourite colour?"),
)
_NO_BRACKETS = str.maketrans("[]", "()")


@dataclass(frozen=True)
class Listener:
    """What the companion knows of the resident."""

    name: str = ""
    notes: str = ""
    memories: Sequence[str] = ()
    today: str = ""  # the date, the time and what is on


def persona(plan: Plan | None, listener: Listener) -> str:
    parts = [
        plan.character if plan else DEFAULT_CHARACTER,
        MANNER,
        plan and plan.background,
        listener.name and f"Their name is {listener.name}.",
        listener.notes and f"Their carer's notes: {listener.notes}",
        listener.memories and f"{_MEMORIES} {' | '.join(listener.memories)}",
    ]
    return "\n".join(part for part in parts if isinstance(part, str) and part)


def with_today(listener: Listener, history: Sequence[ChatMessage]) -> list[ChatMessage]:
    """After the persona and the examples, which must not change by the minute."""
    known = (
        exchange(f"[{listener.today.translate(_NO_BRACKETS)}]", "I see.") if listener.today else []
    )
    return [*known, *history]


def chat(persona: str, history: Sequence[ChatMessage], heard: str) -> list[ChatMessage]:
    """The prompt where there is no plan."""
    return _alternating(persona, [*history, *exchange(heard or "[Greet them.]", "")])


def direction(step: Step, heard: str) -> str:
    if step.success is None:
        return CLOSE
    lead = _CONTINUE if heard else ""
    return lead + (step.instructions or _AFTER_MESSAGE)


def response(step: Step) -> str:
    """Return the direction to respond to an answer, where code does the asking."""
    return f"{CLOSE} This has been taken care of: {step.instructions or step.question}"


def lead_in(step: Step) -> str:
    return f"{step.instructions} Only say it, and ask nothing: the question is put for you."


def directed(
    persona: str, history: Sequence[ChatMessage], heard: str, direction: str
) -> list[ChatMessage]:
    examples = [message for example in _EXAMPLES for message in exchange(*example)]
    last = f"{heard.translate(_NO_BRACKETS)}\n[{direction}]".strip()
    if history and history[0]["role"] == "assistant":
        examples += exchange("[Begin.]", "")
    return _alternating(f"{persona}\n{DIRECTIONS}", [*examples, *history, *exchange(last, "")])


def exchange(heard: str, said: str) -> list[ChatMessage]:
    both: list[ChatMessage] = [
        {"role": "user", "content": heard},
        {"role": "assistant", "content": said},
    ]
    return [message for message in both if message["content"]]


def _alternating(system: str, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Some chat templates insist on one system message, then user and assistant by turns."""
    result: list[ChatMessage] = [{"role": "system", "content": system}]
    if messages[0]["role"] == "assistant":
        result += exchange("[Begin.]", "")
    for message in messages:
        if message["role"] == result[-1]["role"]:
            result[-1]["content"] += " " + message["content"]
        else:
            result.append(message.copy())
    return result
