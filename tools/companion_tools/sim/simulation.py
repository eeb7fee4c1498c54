"""Plays a scenario to a virtual unit."""

from pathlib import Path

from companion_tools.audio import Samples, read_wav
from companion_tools.plans.format import find_plan
from companion_tools.sim.board import record
from companion_tools.sim.board.process import Runtime
from companion_tools.sim.board.record import RunReport
from companion_tools.sim.board.unit import NeverHappenedError, VirtualUnit
from companion_tools.sim.home import make_folder, open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.scenario import ScenarioEvent, load_scenario
from companion_tools.sim.voice import synthesize

WHEN_MS = 30_000


def simulate(path: Path, runtime: Runtime, out: Path | None) -> tuple[RunReport, list[str]]:
    """Play a scenario, and return its report and what went wrong."""
    scenario = load_scenario(path)
    plan = find_plan(scenario.plan, path.parent) if scenario.plan else None
    gateway = LocalGateway(None, plan, scenario.resident.name, scenario.resident.notes)
    files = {
        event.file: read_wav(path.parent / event.file) for event in scenario.event if event.file
    }
    if out:
        make_folder(out)
    lines = synthesize(event.text for event in scenario.event if event.text)
    settings, failures = scenario.settings.model_dump(), []
    with open_home(gateway, settings, runtime=runtime, board=scenario.board) as home:
        place = "start-up"
        try:
            home.begin()
            for number, event in enumerate(scenario.event, 1):
                place = f"event {number}"
                _perform(home.unit, event, files, lines)
        except NeverHappenedError as error:
            failures.append(f"{place}: {error}")
        report = home.finish(out)
    return report, failures + record.failures(report)


def _perform(
    unit: VirtualUnit, event: ScenarioEvent, files: dict[str, Samples], lines: dict[str, Samples]
) -> None:
    if event.when:
        unit.wait_for(event.when, WHEN_MS)
    unit.run(event.after * 1000)
    if event.file:
        unit.play(files[event.file])
    elif event.text:
        unit.play(lines[event.text])
    elif event.do == "tap":
        unit.tap(event.x, event.y)
    elif event.do == "hand":
        unit.hand()
    elif event.do == "face":
        unit.face()
    elif event.do != "wait":
        unit.network(event.do == "network_up")
