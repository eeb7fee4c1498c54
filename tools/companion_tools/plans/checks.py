"""What `plan check` and `plan add` refuse or warn of. A stored plan that has it still opens."""

# All text in this file is for staff.

from collections.abc import Iterator

from companion_tools.errors import UserError
from companion_tools.language.en import dates
from companion_tools.language.en.screen_text import drawable
from companion_tools.plans import placeholders
from companion_tools.plans.format import Plan


def refuse_mistakes(plan: Plan, name: str) -> None:
    """Raise UserError for a date such as 3/4/2027, stray braces, or a dose in two steps."""
    if ambiguity := dates.ambiguity(plan.background or ""):
        raise UserError(f"{name}, background: {ambiguity}")
    for at, step in enumerate(plan.steps):
        if mistake := next(_mistakes(plan, at), None):
            raise UserError(f"{name}, step '{step.id}': {mistake}")


def _mistakes(plan: Plan, at: int) -> Iterator[str]:
    step, known = plan.steps[at], placeholders.unknown(plan)
    spoken, other = (step.say, step.fallback), (step.instructions, step.success, str(step.display))
    yield from filter(None, (dates.ambiguity(text) for text in (*spoken, *other) if text))
    # Doses are counted by step, so a second try could reach the same dose by another branch.
    if step.dose and any(one.branches for one in plan.steps):
        for earlier in (one for one in plan.steps[:at] if one.dose == step.dose):
            yield f"step '{earlier.id}' invites the same dose; lead the branches to one such step"
    for key in placeholders.found_in(" ".join(filter(None, other))):
        if key in known:
            yield f"{{{key}}} is filled in only in 'say' and 'fallback'"
    for key in placeholders.found_in(" ".join(filter(None, spoken))):
        if key not in known:
            yield f"{{{key}}} cannot be filled in; there is only {{{'}, {'.join(known)}}}"
        elif step.dose and key != placeholders.NAME:
            yield f"it invites a dose, so its words cannot depend on {{{key}}}"
        elif key != placeholders.NAME and _is_answered_later(plan, plan.place_of(key), at):
            yield f"{{{key}}} is not answered before it"


def _is_answered_later(plan: Plan, source: int, at: int) -> bool:
    return source < len(plan.steps) and at not in plan.reachable(plan.exits[source])


def warnings(plan: Plan) -> Iterator[str]:
    for step in plan.steps:
        for text in step.display.title, *step.display.choices:
            if any(letter.isalpha() and not letter.isascii() for letter in text):
                yield (
                    f"Warning: the screen has only the letters A to Z, so step '{step.id}' shows"
                    f" '{text}' as '{drawable(text)}'."
                )
    if ids := [step.id for step in plan.steps if not step.question_without_llm]:
        yield f"A gateway with no LLM skips these steps, which have no fallback: {', '.join(ids)}."
