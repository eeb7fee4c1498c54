"""Scripted residents, who show how well a companion keeps to a plan.

The score comes from what the resident was asked, so it owes nothing to the judge.
"""

import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from companion_tools.errors import UserError
from companion_tools.gateway.dialogue.reply.synthesis import ask_llm
from companion_tools.language.en import simulation as english
from companion_tools.language.en.sentences import split_sentences
from companion_tools.plans import prompt
from companion_tools.plans.format import SHIPPED, Plan, Words, find_plan, load_plan
from companion_tools.sim.keyboard import Keyboard, load_models, open_keyboard
from companion_tools.speech.stages import ChatMessage, Llm
from companion_tools.typed_files import Typed, read_yaml

SHIPPED_SCRIPTS = SHIPPED / "scripts"
SCORES = ("steps", "in_order", "out_of_order", "skipped", "not_reached", "repeated")
EXTRA_TURNS = 2
LISTENER = prompt.Listener(name="Ada")

Lines = Annotated[tuple[Words, ...], Field(min_length=1, max_length=20)]
# Given what the resident said: the reply, and whether the conversation ends with it.
Companion = Callable[[str], Awaitable[tuple[str, bool]]]


class Script(Typed):
    """A file of scripted conversations for one plan."""

    format: Literal["1"] = "1"
    plan: str
    asks: dict[str, Lines]  # by step: words that show a question to be about it
    conversations: tuple[dict[str, Lines], ...] = Field(min_length=1, max_length=500)


def load_script(path: Path) -> tuple[Plan, Script]:
    """Return the plan, and the script with that plan's path in place of its name."""
    script = read_yaml(path, Script)
    script = script.model_copy(update={"plan": str(find_plan(script.plan, path.parent))})
    plan = load_plan(Path(script.plan))
    ids = [step.id for step in plan.steps if step.success]
    parts = {f"conversation {at}": part for at, part in enumerate(script.conversations, 1)}
    for name, part in {"'asks'": script.asks, **parts}.items():
        if set(part) != set(ids):
            raise UserError(f"{path}: {name} must have exactly these steps: {', '.join(ids)}")
    return plan, script


class ScriptedResident:
    """A resident who gives a step's next line when asked. Only the last is the answer."""

    def __init__(self, plan: Plan, script: Script, lines: dict[str, Lines]) -> None:
        self._order = [step.id for step in plan.steps if step.success]
        self._asks, self._lines = script.asks, lines
        self._asked: Counter[str] = Counter()
        self._answered: list[str] = []
        self.turns = sum(map(len, lines.values())) + EXTRA_TURNS

    @property
    def has_answered_all(self) -> bool:
        return len(self._answered) == len(self._order)

    def answer(self, reply: str) -> str:
        step = self._subject(reply)
        if step is None:
            return english.NOTHING_TO_ADD
        self._asked[step] += 1
        lines = self._lines[step]
        if self._asked[step] == len(lines):
            self._answered.append(step)
        return lines[min(self._asked[step], len(lines)) - 1]

    def score(self) -> Counter[str]:
        score = Counter(steps=len(self._order))
        for at, step in enumerate(self._order):
            later = self._order[at + 1 :]
            if step not in self._answered:
                score["skipped" if any(self._asked[s] for s in later) else "not_reached"] += 1
            elif set(self._answered[: self._answered.index(step)]) & set(later):
                score["out_of_order"] += 1
            else:
                score["in_order"] += 1
            score["repeated"] += max(0, self._asked[step] - len(self._lines[step]))
        return score

    def _subject(self, reply: str) -> str | None:
        """Return the step that the reply's last question on any step is about."""
        for sentence in reversed(split_sentences(reply.lower())):
            for step, words in self._asks.items():
                if english.asks_about(sentence, words):
                    return step
        return None


async def plan_machine(keyboard: Keyboard, heard: str) -> tuple[str, bool]:
    return (await keyboard.say(heard)).said, keyboard.goodbye


def one_prompt(plan: Plan, llm: Llm) -> Companion:
    """Return the baseline: the same character, with every step in the system prompt."""
    task = english.whole_plan_task((s.say, s.instructions, s.success) for s in plan.steps)
    persona = f"{prompt.persona(plan, LISTENER)}\n{task}"
    history: list[ChatMessage] = []

    async def reply(heard: str) -> tuple[str, bool]:
        # It gets the same examples and the same kind of direction, so only the steps differ.
        direction = english.whole_plan_direction(bool(heard))
        messages = prompt.directed(persona, history, heard, direction)
        said = " ".join([sentence async for sentence in ask_llm(llm, messages)])
        history.extend(prompt.exchange(heard, said))
        return said, english.says_goodbye(said)

    return reply


async def converse(resident: ScriptedResident, companion: Companion) -> list[ChatMessage]:
    """Hold a conversation that the companion opens, and return its transcript."""
    transcript: list[ChatMessage] = []
    heard = ""
    for _ in range(resident.turns):
        was_complete = resident.has_answered_all
        said, goodbye = await companion(heard)
        transcript += prompt.exchange(heard, said)
        if goodbye:
            break
        heard = resident.answer(said)
        if was_complete:
            break
    return transcript


async def compare(paths: list[Path], limit: int | None) -> dict[str, Any]:
    """Hold each conversation both ways, and return the scores and the transcripts."""
    loaded = map(load_script, paths)
    cases = [(plan, one, lines) for plan, one in loaded for lines in one.conversations[:limit]]
    llm, judge = load_models()
    totals: dict[str, Counter[str]] = {"plan_machine": Counter(), "one_prompt": Counter()}
    conversations = []
    for at, (plan, script, lines) in enumerate(cases, 1):
        print(f"Conversation {at} of {len(cases)}", file=sys.stderr)
        async with open_keyboard(Path(script.plan), LISTENER.name, llm, judge) as keyboard:
            companions: list[Companion] = [partial(plan_machine, keyboard), one_prompt(plan, llm)]
            for method, companion in zip(totals, companions, strict=True):
                resident = ScriptedResident(plan, script, lines)
                transcript = await converse(resident, companion)
                totals[method].update(resident.score())
                conversations.append({"plan": plan.name, "method": method, "messages": transcript})
    scores = {method: {name: total[name] for name in SCORES} for method, total in totals.items()}
    return {"scores": scores, "conversations": conversations}
