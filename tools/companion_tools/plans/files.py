"""Finds and opens plans, and adapts them for a conversation."""

from functools import lru_cache
from itertools import starmap
from pathlib import Path

from companion_tools.errors import UserError
from companion_tools.language.en import lines, plan_wording
from companion_tools.language.en.screen_text import drawable
from companion_tools.plans import placeholders
from companion_tools.plans.format import Plan
from companion_tools.plans.steps import MAX_TITLE, Display, Step
from companion_tools.store.released_plans import upgraded
from companion_tools.typed_files import parse_yaml, read_text

SHIPPED = Path(__file__).with_name("shipped")


def parse_plan(text: str, name: str = "plan") -> Plan:
    return parse_yaml(text, Plan, name)


def load_plan(path: Path) -> Plan:
    """Return the plan in a file, which may have been written for an earlier release."""
    plan = parse_plan(text := read_text(path), str(path))  # so that a mistake has its own line
    return plan if upgraded(text) == text else parse_plan(upgraded(text), str(path))


@lru_cache(maxsize=256)
def stored_plan(text: str, name: str) -> Plan:
    return as_followed(parse_plan(text, name).model_copy(update={"name": name}))


def as_followed(plan: Plan) -> Plan:
    """Return the plan with code's questions on the screen, and no answer wanted to its goodbye."""

    def followed(at: int, step: Step) -> Step:
        if plan.exits[at] == {len(plan.steps)} and _only_says_goodbye(step):
            say = step.say or lines.goodbye(f"{{{placeholders.NAME}}}")
            return step.model_copy(update={"say": say, "success": None})
        question = placeholders.filled(step.fixed_question or "", placeholders.unknown(plan))
        if not (step.takes_answer and 0 < len(drawable(question)) <= MAX_TITLE):
            return step
        display = step.display.model_copy(update={"title": question})
        return step.model_copy(update={"display": display})

    return plan.with_steps(starmap(followed, enumerate(plan.steps)))


def _only_says_goodbye(step: Step) -> bool:
    if step.takes_answer or step.confirm or step.fixed_question or step.display.choices:
        return False
    if step.say:
        return plan_wording.ends_in_goodbye(step.say)
    return plan_wording.only_takes_leave(step.instructions or "")


def without_llm(plan: Plan) -> Plan:
    """Return the plan with a fixed question in each step that can have one, and in one at least."""
    steps = [
        step
        if step.fixed_question
        else step.model_copy(update={"fallback": step.question_without_llm})
        for step in plan.steps
    ]
    if not any(step.question_without_llm for step in steps):
        success = plan_wording.SAID_HOW_THEY_FEEL
        asks = {"fallback": lines.HOW_ARE_YOU, "success": success, "display": Display()}
        steps[0] = steps[0].model_copy(update=asks | {"next": {}, "points": {}})
    return plan.with_steps(steps)


def shipped_plans() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def find_plan(name: str, folder: Path = Path()) -> Path:
    """Return the file that `name` means: a path from `folder`, or else a shipped plan's name."""
    path, shipped = folder / name, shipped_plans()
    if name in shipped and not path.is_file():
        return shipped[name]
    if not path.exists():
        raise UserError(f"there is no plan at {path}; the shipped plans are {', '.join(shipped)}")
    return path
