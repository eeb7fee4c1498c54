"""`companion plan`: write, test and store plans."""

import asyncio
import json
import signal
import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from companion_tools.cli.terminal import table
from companion_tools.errors import UserError
from companion_tools.plans import checks, outline
from companion_tools.plans.files import as_followed, find_plan, load_plan, shipped_plans
from companion_tools.plans.format import Plan
from companion_tools.typed_files import read_text

if TYPE_CHECKING:
    from companion_tools.gateway.dialogue.turn_record import TurnRecord

group = typer.Typer()

PlanName = Annotated[str, typer.Argument(help="A plan's file, or a shipped plan's name.")]
Result = TypeVar("Result")


def _run(work: Coroutine[Any, Any, Result]) -> Result:
    from companion_tools import logs
    from companion_tools.speech.stages import StageError

    logs.configure("error")
    try:
        return asyncio.run(work)
    except StageError as error:
        raise UserError(str(error)) from None


def _checked(path: Path) -> Plan:
    loaded = load_plan(path)
    checks.refuse_mistakes(loaded, str(path))
    return as_followed(loaded)


@group.command()
def check(
    plan: PlanName,
    draw: Annotated[bool, typer.Option("--draw", help="Print only a Mermaid diagram.")] = False,
) -> None:
    """Check a plan, and show it as it was understood."""
    loaded = _checked(find_plan(plan))
    described = f"{loaded.name} is a valid plan.", *outline.lines(loaded), *checks.warnings(loaded)
    print(*outline.diagram(loaded) if draw else described, sep="\n")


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
    text, left_out = _run(draft_plan(load_llm(), goal))
    if out is None:
        print(text, end="")
        return
    try:
        out.write_text(text, encoding="utf-8")
    except OSError as error:
        print(text, end="")
        raise UserError(f"cannot write {out}: {error.strerror}; the draft is above") from None
    print(*left_out, f"Wrote {out}. Read it, then run: companion plan try {out}", sep="\n")


@group.command("try")
def try_(
    plan: PlanName,
    name: Annotated[str, typer.Option(help="The resident's name.")] = "",
    prompts: Annotated[bool, typer.Option("--prompts", help="Show each prompt.")] = False,
) -> None:
    """Hold the conversation by keyboard, and see its steps and verdicts."""
    from companion_tools.sim.keyboard import load_models, open_keyboard

    load_plan(path := find_plan(plan))  # a mistake in it is reported before the models load
    opening = open_keyboard(path, name, *load_models())

    async def converse() -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's cannot stop `input`
        print("Type what the resident says, or a choice. Ctrl-D stops.")
        async with opening as keyboard:
            heard = ""
            while True:
                exchange, runner = await keyboard.say(heard), keyboard.runner
                _explain(exchange, prompts)
                if runner.step and (not heard or runner.step.id != exchange.spec.step):
                    print(f"  [step {runner.step.id}] {runner.display}".rstrip())
                print(f"Companion: {exchange.said}")
                if keyboard.wait_s:
                    print(f"  [waits {keyboard.wait_s:.0f} s; an empty line lets that pass]")
                if keyboard.goodbye or (line := _typed_line(bool(keyboard.wait_s))) is None:
                    break
                heard = line
            for answer in await keyboard.recorded():
                print(f"  [recorded {answer.topic}: {answer.choice}]")

    _run(converse())


def _explain(exchange: "TurnRecord", prompts: bool) -> None:
    for message in exchange.prompt if prompts else []:
        print(f"  [{message['role']}] {message['content']}")
    if not (turn := exchange.step_result):
        print(f"  [fixed answer: {exchange.kind}]")
    if exchange.heard.past_trouble:
        print("  [past trouble: staff would get a note]")
    if turn and turn.verdict:
        print(f"  [verdict on {turn.spec.step}: {turn.verdict.replace('_', ' ')}]")
    if turn and turn.outcome:
        print(f"  [left {turn.spec.step}: {turn.outcome}]")


def _typed_line(may_be_blank: bool) -> str | None:
    """Return the next line, or None at the end of input."""
    try:
        while not (line := input("Resident: ").strip()) and not may_be_blank:
            pass
    except EOFError:
        print()
        return None
    if not sys.stdin.isatty():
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
    from companion_tools.sim import evaluation

    paths = scripts or sorted(evaluation.SHIPPED_SCRIPTS.glob("*.yaml"))
    results = _run(evaluation.compare(paths, limit))
    if as_json:
        print(json.dumps(results, indent=1))
        return
    machine, baseline = results["scores"].values()
    rows = [(name.replace("_", " "), n, baseline.get(name, "-")) for name, n in machine.items()]
    table(("", "Plan machine", "One prompt"), [tuple(map(str, row)) for row in rows])


@group.command()
def add(
    plan: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped plan.")],
) -> None:
    """Check a plan and store it, in place of any of the same name."""
    from companion_tools.store import plans
    from companion_tools.store.database import writing

    path = find_plan(plan)
    text, loaded = read_text(path), _checked(path)
    name = loaded.name
    with writing() as db:
        known = name in [stored.name for stored in plans.listed(db)]
        plans.save(db, name, text)
    done = f"{'Replaced' if known else 'Added'} the plan {name}."
    print(done, *checks.warnings(loaded), sep="\n")


@group.command("list")
def list_all() -> None:
    """List the stored plans, and the shipped ones that could be added."""
    from companion_tools.store import plans
    from companion_tools.store.database import reading

    with reading() as db:
        added = {plan.name: f"{plan.saved_at:%Y-%m-%d}" for plan in plans.listed(db)}
    rows = dict.fromkeys(shipped_plans(), "not yet; it is shipped") | added
    table(("Plan", "Added"), sorted(rows.items()))
