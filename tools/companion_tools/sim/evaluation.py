"""Holds scripted conversations step by step, and again with the whole plan in one prompt."""

import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from companion_tools.gateway.dialogue.reply.synthesis import ask_llm
from companion_tools.language.en import simulation as english
from companion_tools.language.en.plan_wording import HAS_ANSWERED
from companion_tools.plans import placeholders, prompt
from companion_tools.plans.files import SHIPPED
from companion_tools.plans.format import Plan
from companion_tools.plans.steps import Step
from companion_tools.sim.keyboard import Keyboard, load_models, open_keyboard
from companion_tools.sim.scripts import ScriptedListener, load_script
from companion_tools.speech.stages import ChatMessage, Llm

SHIPPED_SCRIPTS = SHIPPED / "scripts"
_ASKING = ("steps", "in_order", "out_of_order", "skipped", "not_reached", "repeated")
_BRANCHING = ("branching", "right_branch")  # conversations
_RECORDING = ("to_record", "recorded_right", "recorded_wrong", "unclear_or_missing")
# One prompt records nothing.
SCORES = {"plan_machine": _ASKING + _BRANCHING + _RECORDING, "one_prompt": _ASKING + _BRANCHING}
LISTENER = prompt.Listener(name="Ada")

# Given what the listener said: the reply, and whether the conversation ends with it.
Companion = Callable[[str], Awaitable[tuple[str, bool]]]


async def plan_machine(keyboard: Keyboard, heard: str) -> tuple[str, bool]:
    return (await keyboard.say(heard)).said, keyboard.goodbye


def _in_words(plan: Plan, step: Step) -> str:
    say = placeholders.filled(step.say or "", {placeholders.NAME: LISTENER.name})
    ways = {key: plan.place_of(to) + 1 for key, to in step.branches.items()}
    success = step.success if step.success != HAS_ANSWERED else None
    return " ".join(
        [
            english.whole_plan_step(say, step.instructions, success, bool(step.wait)),
            english.whole_plan_branches(step.points, ways, bool(step.next_by_score)),
        ]
    ).strip()


def one_prompt(plan: Plan, llm: Llm) -> Companion:
    """Return the baseline: the same character, with every step in the system prompt."""
    task = english.whole_plan_task(map(partial(_in_words, plan), plan.steps))
    persona = f"{prompt.persona(plan, LISTENER, has_directions=True)}\n{task}"
    history: list[ChatMessage] = []

    async def reply(heard: str) -> tuple[str, bool]:
        # It gets the same examples and the same kind of direction, so only the steps differ.
        heard = heard or english.SILENCE * bool(history)
        direction = english.whole_plan_direction(bool(heard))
        messages = prompt.directed(persona, history, heard, direction)
        said = " ".join([sentence async for sentence in ask_llm(llm, messages)])
        history.extend(prompt.exchange(heard, said))
        return said, english.says_goodbye(said)

    return reply


async def converse(listener: ScriptedListener, companion: Companion) -> list[ChatMessage]:
    """Hold a conversation that the companion opens, and return its transcript."""
    transcript: list[ChatMessage] = []
    heard = ""
    for _ in range(listener.turns):
        was_complete = listener.has_answered_all
        said, goodbye = await companion(heard)
        transcript += prompt.exchange(heard, said)
        if goodbye:
            break
        heard = listener.answer(said)
        if was_complete:
            break
    return transcript


async def compare(paths: list[Path], limit: int | None) -> dict[str, Any]:
    """Hold each conversation both ways, and return the scores and the transcripts."""
    loaded = map(load_script, paths)
    cases = [(plan, one, parts) for plan, one in loaded for parts in one.conversations[:limit]]
    llm, judge = load_models()
    totals: dict[str, Counter[str]] = {method: Counter() for method in SCORES}
    conversations = []
    for at, (plan, script, parts) in enumerate(cases, 1):
        print(f"Conversation {at} of {len(cases)}", file=sys.stderr)
        async with open_keyboard(Path(script.plan), LISTENER.name, llm, judge) as keyboard:
            companions: list[Companion] = [partial(plan_machine, keyboard), one_prompt(plan, llm)]
            for method, companion in zip(totals, companions, strict=True):
                listener = ScriptedListener(plan, script, parts)
                held: dict[str, object] = {"plan": plan.name, "method": method}
                held["messages"] = await converse(listener, companion)
                totals[method].update(listener.score())
                if method == "plan_machine":
                    held["recorded"] = recorded = {
                        a.step: a.choice for a in await keyboard.recorded()
                    }
                    totals[method].update(listener.score_records(recorded))
                conversations.append(held)
    scores = {method: {name: totals[method][name] for name in SCORES[method]} for method in SCORES}
    return {"scores": scores, "conversations": conversations}
