"""Has an LLM write a plan from a goal, for a person to read and mend."""

import json

from companion_tools.errors import UserError
from companion_tools.language.en import plan_prompts
from companion_tools.language.en.words import plain
from companion_tools.plans.format import FORMAT, parse_plan
from companion_tools.plans.judge import ask_for_json, object_with
from companion_tools.speech.stages import Llm
from companion_tools.typed_files import dump_yaml

MAX_GOAL_CHARACTERS = 2000
MAX_TOKENS = 1500
_FIELDS = ("id", "instructions", "success")
_STEP = object_with(**{name: {"type": "string"} for name in _FIELDS})
SCHEMA = object_with(steps={"type": "array", "items": _STEP, "minItems": 2, "maxItems": 6})


async def draft_plan(llm: Llm, goal: str) -> str:
    """Return the YAML of a valid plan for the goal."""
    goal = " ".join(goal.split())
    if not 0 < len(goal) <= MAX_GOAL_CHARACTERS:
        raise UserError(f"describe the goal in 1 to {MAX_GOAL_CHARACTERS:,} characters")
    example = [dict(zip(_FIELDS, step, strict=True)) for step in plan_prompts.EXAMPLE_STEPS]
    turns = plan_prompts.EXAMPLE_GOAL, json.dumps({"steps": example}), goal
    answer = await ask_for_json(llm, SCHEMA, plan_prompts.DRAFT, *turns, max_tokens=MAX_TOKENS)
    # The goal stays out of the background, from where it would show every step to every prompt.
    plan = {
        "format": FORMAT,
        "name": "-".join(plain(goal).split()[:4])[:64] or "draft",
        "character": plan_prompts.DEFAULT_CHARACTER,
        "steps": _steps(answer),
    }
    text = dump_yaml(plan)
    try:
        parse_plan(text, "the draft")  # for staff
    except UserError as error:
        raise UserError(f"the LLM wrote no usable plan; try again ({error})") from None
    return text


def _steps(answer: object) -> list[dict[str, object]]:
    written = answer.get("steps") if isinstance(answer, dict) else None
    steps: list[dict[str, object]] = []
    for step in written if isinstance(written, list) else []:
        if isinstance(step, dict):
            name = str(step.get("id") or "step")
            if any(name == earlier["id"] for earlier in steps):
                name = f"{name}-{len(steps) + 1}"
            steps.append({field: step.get(field) for field in _FIELDS} | {"id": name})
    return steps
