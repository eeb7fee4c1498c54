"""Has an LLM write a plan from a goal, for a person to read and mend."""

import json
from typing import Any

from companion_tools.errors import UserError
from companion_tools.language.en import plan_prompts, plan_wording
from companion_tools.language.en.help_lines import NO, YES
from companion_tools.language.en.questions import is_question
from companion_tools.language.en.words import plain
from companion_tools.plain_text import printable
from companion_tools.plans.files import parse_plan
from companion_tools.plans.format import FORMAT
from companion_tools.plans.judge import ask_for_json, object_with
from companion_tools.speech.stages import Llm
from companion_tools.typed_files import dump_yaml

MAX_GOAL_CHARACTERS = 2000
MAX_TOKENS = 1500
_FIELDS = ("id", "instructions", "question", "success", "if_yes", "if_no")
_STEP = object_with(**{name: {"type": "string"} for name in _FIELDS})
SCHEMA = object_with(steps={"type": "array", "items": _STEP, "minItems": 2, "maxItems": 8})

Keys = dict[str, Any]


async def draft_plan(llm: Llm, goal: str) -> tuple[str, list[str]]:
    """Return the YAML of a valid plan for the goal, and a sentence on each thing that it left out.

    The YAML has those sentences too, as comments.
    """
    goal = " ".join(printable(goal).split())
    if not 0 < len(goal) <= MAX_GOAL_CHARACTERS:
        raise UserError(f"describe the goal in 1 to {MAX_GOAL_CHARACTERS:,} characters")
    example = [dict(zip(_FIELDS, step, strict=True)) for step in plan_prompts.EXAMPLE_STEPS]
    turns = plan_prompts.EXAMPLE_GOAL, json.dumps({"steps": example}), goal
    answer = await ask_for_json(llm, SCHEMA, plan_prompts.DRAFT, *turns, max_tokens=MAX_TOKENS)
    written = answer.get("steps") if isinstance(answer, dict) else None
    written = [one for one in written if isinstance(one, dict)] if isinstance(written, list) else []
    notes = []
    try:
        text = _valid(goal, steps := _steps(written, branching=True))
    except UserError as fault:
        try:
            text = _valid(goal, steps := _steps(written, branching=False))
        except UserError as error:
            raise UserError(f"the LLM wrote no usable plan; try again ({error})") from None
        notes.append(f"Left out: its branches, which did not hold together ({fault}).")  # for staff
    conditions, branches = plan_wording.conditions_in(goal), sum("next" in one for one in steps)
    if len(conditions) > branches:
        left_out = "Perhaps left out" if branches else "Left out"  # for staff
        notes += [f'{left_out}: "{one}". Add a `next` for it.' for one in conditions]  # for staff
    return "".join(f"# {' '.join(note.split())}\n" for note in notes) + text, notes


def _valid(goal: str, steps: list[Keys]) -> str:
    # The goal stays out of the background, from where it would show every step to every prompt.
    name = "-".join(plain(goal).split()[:4])[:64] or "draft"
    character = plan_prompts.DEFAULT_CHARACTER
    text = dump_yaml({"format": FORMAT, "name": name, "character": character, "steps": steps})
    parse_plan(text, "the draft")  # for staff
    return text


def _steps(written: list[Keys], branching: bool) -> list[Keys]:
    steps: list[Keys] = []
    for one in written:
        name = str(one.get("id") or "step")
        if any(name == earlier["id"] for earlier in steps):
            name = f"{name}-{len(steps) + 1}"
        step = {"id": name, "instructions": one.get("instructions"), "success": one.get("success")}
        if is_question(question := str(one.get("question"))):
            step["fallback"] = question
        ways = {choice: one.get(f"if_{choice.lower()}") for choice in (YES, NO)}
        if branching and any(ways.values()):
            step["display"] = {"choices": list(ways)}
            step["next"] = {choice: to for choice, to in ways.items() if to}
        steps.append(step)
    return steps
