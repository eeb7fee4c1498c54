"""`companion demo` and `companion simulate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from companion_tools.errors import UserError
from companion_tools.sim.board.parameters import Panel, Parameters
from companion_tools.sim.board.process import Runtime, choose_runtime

RuntimeOption = Annotated[
    Runtime | None,
    typer.Option(help="What runs the firmware. The default is MicroPython, if it is on PATH."),
]
PanelOption = Annotated[Panel, typer.Option(help="The virtual screen's controller.")]
_OUT_HELP = "A folder for trace.jsonl, speaker.wav and a PNG of each screen."


def demo(
    more_audio: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="FILE")] = None,
    audio: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="Your own recordings, one for each turn."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help=_OUT_HELP)] = Path("build/demo"),
    runtime: RuntimeOption = None,
    panel: PanelOption = Parameters.panel,
) -> None:
    from companion_tools.sim import demo

    _finish(demo.demo([*(audio or []), *(more_audio or [])], choose_runtime(runtime), panel, out))


def simulate(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A TOML file of events.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print only the report.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    runtime: RuntimeOption = None,
) -> None:
    from companion_tools.sim import narration
    from companion_tools.sim.scenario import play

    report, failures = play(scenario, choose_runtime(runtime), out)
    if as_json:
        print(json.dumps(report))
    else:
        narration.tell(report)
    _finish(failures)


def _finish(failures: list[str]) -> None:
    if failures:
        raise UserError("\n".join(failures))
