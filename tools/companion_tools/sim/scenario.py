"""Reads a scenario file and plays it to a virtual unit. docs/virtual-board.md has the format."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, create_model, field_validator, model_validator

from companion import settings as unit_settings
from companion_tools.audio import Samples, read_wav
from companion_tools.errors import UserError
from companion_tools.plans.files import find_plan
from companion_tools.sim.board import flash, record
from companion_tools.sim.board.parameters import Panel, Parameters
from companion_tools.sim.board.process import Runtime
from companion_tools.sim.board.record import RunReport
from companion_tools.sim.board.unit import WIFI, NeverHappenedError, VirtualUnit
from companion_tools.sim.home import make_folder, open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.voice import synthesize
from companion_tools.typed_files import Typed, read_toml

MAX_EVENTS = 2000
MAX_AFTER_S = 3600
WHEN_MS = 30_000
POWER_KEY_MS = 4500

_NEEDS = {"play": "file", "say": "text"}


def _in_case(change: Any) -> BeforeValidator:
    return BeforeValidator(lambda word: change(word.strip()) if isinstance(word, str) else word)


State = Annotated[Literal["IDLE", "LISTENING", "PROCESSING", "SPEAKING"], _in_case(str.upper)]
Action = Annotated[
    Literal[
        "tap", "hand", "face", "play", "say", "network_down", "network_up", "unplug", "plug_in",
        "power_key", "wait",
    ],
    _in_case(str.lower),
]  # fmt: skip

_SETTINGS: dict[str, Any] = {
    name: (type(default), default)
    for name, default in unit_settings.DEFAULTS.items()
    if name != "board"
}
Settings: Any = create_model("Settings", __base__=Typed, **_SETTINGS)


class ScenarioEvent(Typed):
    do: Action
    when: State | None = None
    after: float = Field(default=0, ge=0, le=MAX_AFTER_S)
    file: str | None = Field(default=None, min_length=1)
    text: str | None = Field(default=None, min_length=1, max_length=2000)
    x: int = Field(default=160, ge=0, lt=320)
    y: int = Field(default=120, ge=0, lt=240)

    @model_validator(mode="after")
    def _suits_its_action(self) -> Self:
        for action, key in _NEEDS.items():
            if self.do == action and key not in self.model_fields_set:
                raise ValueError(f"'{action}' needs a '{key}'")
        for action, key in [*_NEEDS.items(), ("tap", "x"), ("tap", "y")]:
            if self.do != action and key in self.model_fields_set:
                raise ValueError(f"'{key}' goes only with '{action}'")
        return self


class ScenarioResident(Typed):
    name: str | None = None
    notes: str = ""


class Scenario(Typed):
    format: Literal[1] = 1
    board: str = "cores3"
    panel: Annotated[Panel, _in_case(str.lower)] = Parameters.panel
    battery: int = Field(default=100, ge=1, le=100)
    plan: str | None = None
    settings: Settings = Settings()
    resident: ScenarioResident = ScenarioResident()
    event: tuple[ScenarioEvent, ...] = Field(default=(), max_length=MAX_EVENTS)

    @field_validator("board")
    @classmethod
    def _is_a_profile(cls, board: str) -> str:
        try:
            flash.profile(board)
        except UserError as error:
            raise ValueError(str(error)) from None
        return board

    @field_validator("settings")
    @classmethod
    def _suit_the_firmware(cls, given: Any) -> Any:
        connection = {"gateway": "ws://localhost", "token": "unused", "wifi": WIFI}
        unit_settings.check(given.model_dump() | connection)
        return given


def load_scenario(path: Path) -> Scenario:
    scenario = read_toml(path, Scenario)
    if not scenario.event:
        raise UserError(f"{path} has no [[event]]")
    return scenario


def play(path: Path, runtime: Runtime, out: Path | None) -> tuple[RunReport, list[str]]:
    """Play a scenario, and return its report and what went wrong."""
    scenario = load_scenario(path)
    plan = find_plan(scenario.plan, path.parent) if scenario.plan else None
    gateway = LocalGateway(None, plan, scenario.resident.name, scenario.resident.notes)
    files = {one.file: read_wav(path.parent / one.file) for one in scenario.event if one.file}
    if out:
        make_folder(out)
    lines = synthesize(event.text for event in scenario.event if event.text)
    settings, failures = scenario.settings.model_dump(), []
    board, parameters = scenario.board, {"panel": scenario.panel}
    with open_home(gateway, settings, runtime=runtime, board=board, parameters=parameters) as home:
        place = "start-up"
        try:
            home.begin()
            home.unit.battery(scenario.battery)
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
    elif event.do in ("unplug", "plug_in"):
        unit.mains(event.do == "plug_in")
    elif event.do == "power_key":
        unit.power_key(POWER_KEY_MS)
    elif event.do != "wait":
        unit.network(event.do == "network_up")
