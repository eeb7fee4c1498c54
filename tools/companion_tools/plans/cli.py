"""`companion plan`: check, draft, try and evaluate plans."""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from companion_tools.care.plan_cli import commands as stored_plan_commands
from companion_tools.errors import UserError
from companion_tools.plans.format import find_plan, load_plan

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Write and test plans for conversations.")
group.add_typer(stored_plan_commands)
app.add_typer(group, name="plan")

PlanName = Annotated[str, typer.Argument(help="A plan's file, or a shipped plan's name.")]
Result = TypeVar("Result")
SCORES = ("steps", "in_order", "out_of_order", "skipped", "not_reached", "repeated")


def _run(work: Coroutine[Any, Any, Result], runner: asyncio.Runner) -> Result:
    from companion_tools.speech.stages import StageError

    try:
        return runner.run(work)
    except StageError as error:
        raise UserError(str(error)) from None


@group.command()
def check(plan: PlanName) -> None:
    """Check a plan, and show it as it was understood."""
    loaded = load_plan(find_plan(plan))
    print(f"{loaded.name} is a valid plan.")
    for at, step in enumerate(loaded.steps, 1):
        print(f"{at}. {step.id} (at most {step.max_turns} turns)")
        parts = {
            "say": step.say,
            "instructions": step.instructions,
            "success": step.success,
            "screen": str(step.display),
        }
        for name, text in parts.items():
            if text:
                print(f"   {name}: {text}")


@group.command()
def draft(
    goal: Annotated[str, typer.Argument(help="What the conversation is for.")],
    out: Annotated[Path | None, typer.Option(help="A new file to write, not the screen.")] = None,
) -> None:
    """Have the LLM draft a plan. Read it before you use it."""
    from companion_tools.plans.from_goal import draft_plan
    from companion_tools.speech.loading import load_llm

    if out and out.exists():
        raise UserError(f"{out} already exists; choose another name")
    with asyncio.Runner() as runner:
        text = _run(draft_plan(load_llm(), goal), runner)
    if out is None:
        print(text, end="")
        return
    try:
        out.write_text(text, encoding="utf-8")
    except OSError as error:
        print(text, end="")
        raise UserError(f"cannot write {out}: {error.strerror}; the draft is above") from None
    print(f"Wrote {out}. Read it, then run: companion plan try {out}")


@group.command("try")
def try_(
    plan: PlanName,
    name: Annotated[str, typer.Option(help="The resident's name.")] = "",
    prompts: Annotated[bool, typer.Option("--prompts", help="Show each prompt.")] = False,
) -> None:
    """Hold the conversation by keyboard, and see its steps and verdicts."""
    from companion_tools.plans.guide import Guide
    from companion_tools.plans.judge import choose_judge
    from companion_tools.plans.prompt import Listener
    from companion_tools.plans.rehearsal import take_turn
    from companion_tools.speech.loading import load_judge, load_llm

    guide = Guide(load_plan(find_plan(plan)), choose_judge(load_judge()), Listener(name))
    llm, heard = load_llm(), ""
    print("Type what the resident says, or a choice. Ctrl-D stops.")
    with asyncio.Runner() as runner:
        while True:
            touched = heard in guide.display.choices
            turn, said = _run(take_turn(guide, llm, heard, touched), runner)
            for cue in filter(None, [turn.cue, turn.follow_on] if prompts else []):
                for message in cue.messages:
                    print(f"  [{message['role']}] {message['content']}")
            if turn.verdict:
                print(f"  [verdict on {turn.cue.step}: {turn.verdict.replace('_', ' ')}]")
            if turn.outcome:
                print(f"  [left {turn.cue.step}: {turn.outcome}]")
            if guide.step and (turn.outcome or not heard):
                print(f"  [step {guide.step.id}] {guide.display}".rstrip())
            print(f"Companion: {said}")
            if (turn.follow_on or turn.cue).goodbye or not (heard := _typed_line()):
                return


def _typed_line() -> str:
    """The next line that is not blank, or "" at the end of input."""
    try:
        while not (line := input("Resident: ").strip()):
            pass
    except EOFError:
        line = ""
    if not line or not sys.stdin.isatty():
        print(line)
    return line


@group.command("eval")
def evaluate(
    scripts: Annotated[
        list[Path] | None, typer.Argument(help="Script files. The default is the shipped ones.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Conversations per file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print scores and transcripts.")] = False,
) -> None:
    """Compare the plan machine with one prompt that holds the whole plan."""
    from companion_tools.plans import evaluation
    from companion_tools.plans.judge import choose_judge
    from companion_tools.speech.loading import load_judge, load_llm

    paths = scripts or sorted(evaluation.SHIPPED_SCRIPTS.glob("*.yaml"))
    cases = [
        (plan, script, lines)
        for plan, script in map(evaluation.load_script, paths)
        for lines in script.conversations[:limit]
    ]
    llm, judge = load_llm(), choose_judge(load_judge())
    totals: dict[str, Counter[str]] = {"plan_machine": Counter(), "one_prompt": Counter()}
    conversations = []
    with asyncio.Runner() as runner:
        for at, (plan, script, lines) in enumerate(cases, 1):
            print(f"Conversation {at} of {len(cases)}", file=sys.stderr)
            rivals = evaluation.plan_machine(plan, llm, judge), evaluation.one_prompt(plan, llm)
            for method, companion in zip(totals, rivals, strict=True):
                resident = evaluation.ScriptedResident(plan, script, lines)
                transcript = _run(evaluation.converse(resident, companion), runner)
                totals[method].update(resident.score())
                conversations.append({"plan": plan.name, "method": method, "messages": transcript})
    scores = {method: {name: total[name] for name in SCORES} for method, total in totals.items()}
    if as_json:
        print(json.dumps({"scores": scores, "conversations": conversations}, indent=1))
        return
    for row in [("", *SCORES), *((method, *score.values()) for method, score in scores.items())]:
        print("".join(f"{cell:>13}" for cell in row).replace("_", " "))
