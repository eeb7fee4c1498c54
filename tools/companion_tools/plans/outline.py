"""Shows a plan as it was understood: as a list of steps, or as a diagram."""

# All text in this file is for staff.

import re
from collections.abc import Iterator

from companion_tools.language.en.plan_wording import INCOMPLETE, OTHERWISE, UNCLEAR
from companion_tools.plans.format import END, Plan
from companion_tools.plans.steps import Record, Step


def lines(plan: Plan) -> Iterator[str]:
    if plan.audience:
        yield f"It is for {plan.audience.rstrip('.')}, and can never run on a resident's unit."
    if plan.welfare:
        yield "It is about welfare: with no answer it is tried again, and then people are told."
    if plan.is_scored:
        told = _told(plan.score_record) or "none"
        yield f"Its score is recorded as {plan.score_record.topic}. Staff are told of {told}."
    for at, step in enumerate(plan.steps):
        yield f"{at + 1}. {step.id} (at most {step.max_turns} turns)"
        ways = [f"{key} -> {_id(plan, to)}".removeprefix(" -> ") for key, to in _ways(plan, at)]
        branches = ", ".join(ways) if step.branches else ""
        parts = _parts(step) | {"next, by the score" if step.next_by_score else "next": branches}
        yield from (f"   {name}: {text}" for name, text in parts.items() if text)


def diagram(plan: Plan) -> Iterator[str]:
    """Yield the lines of a Mermaid flowchart."""

    def quoted(text: str) -> str:
        return '"' + re.sub(r"[^\w +-]", lambda sign: f"#{ord(sign[0])};", text) + '"'

    yield "flowchart TD"
    yield from (f"  s{at}[{quoted(step.id)}]" for at, step in enumerate(plan.steps))
    yield f"  s{len(plan.steps)}([{quoted(END)}])"
    for at, step in enumerate(plan.steps):
        for key, to in _ways(plan, at):
            label = f"score {key}" if step.next_by_score else key
            yield f"  s{at} -->{f'|{quoted(label)}|' if key else ''} s{to}"


def _parts(step: Step) -> dict[str, object]:
    points = {key: step.points.get(key, 0) for key in step.display.choices or step.points}
    return {
        "say": step.say,
        "instructions": step.instructions,
        "question": step.takes_answer and not step.wait and step.question,
        "answer": f"a number, {step.numbers}"
        if step.numbers
        else step.answer and "their own words",
        "success": step.success,
        "confirm": step.confirm and "only a clear yes finishes it",
        "about the past": step.about_the_past and "only present danger is asked about",
        "wait": step.wait and f"it goes on without an answer after {step.wait} s",
        "screen": str(step.display),
        "points": step.points and ", ".join(f"{key} {n}" for key, n in points.items()),
        "recorded as": step.record and step.record.topic,
        "tells staff": step.record and _told(step.record),
    }


def _told(record: Record) -> str:
    days = record.tell_staff
    return ", ".join(key + f" ({days[key]} days running)" * (days[key] > 1) for key in days)


def _ways(plan: Plan, at: int) -> list[tuple[str, int]]:
    """Return each way out of a step, with the place that it leads to. A step's only way is ""."""
    step = plan.steps[at]
    if not (step.branches_on_answer or step.next_by_score):
        return [("", plan.target(at, ""))]
    keys = step.display.choices if step.branches_on_answer and not step.wait else ()
    ways = {key: plan.target(at, key) for key in (*keys, *step.branches)}
    if step.next_by_score or step.wait or not all(step.key_for(a, ways) for a in step.answers):
        ways[OTHERWISE] = plan.target(at, "")
    if step.next_by_score or not step.wait:
        ways[INCOMPLETE if step.next_by_score else UNCLEAR] = plan.undecided[at]
    return list(ways.items())


def _id(plan: Plan, at: int) -> str:
    return plan.steps[at].id if at < len(plan.steps) else END
