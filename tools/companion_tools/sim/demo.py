"""`companion demo`: one spoken conversation through the firmware and models, narrated."""

from collections.abc import Callable
from pathlib import Path

from companion_tools.audio import Samples, read_wav
from companion_tools.language.en.simulation import ANSWERS, GREETING, REMINDER
from companion_tools.plans.files import load_plan, shipped_plans
from companion_tools.plans.format import Plan
from companion_tools.sim import narration
from companion_tools.sim.board import record
from companion_tools.sim.board.parameters import Panel
from companion_tools.sim.board.process import Runtime
from companion_tools.sim.board.unit import NeverHappenedError
from companion_tools.sim.home import VirtualHome, make_folder, open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.sim.narration import RUNTIME_NAMES, say
from companion_tools.sim.voice import synthesize

RESIDENT = "Ada"
_MAX_TURNS = 8
_TURN_MS = 180_000  # beyond every deadline of the firmware's
_BREATH_MS = 400


class _DemoResident:
    def __init__(self, home: VirtualHome) -> None:
        self._home, self._unit = home, home.unit
        self._transitions_told = self._turns_told = 0
        self._state_told: str | None = None

    def speak(self, name: str, samples: Samples, by_name: bool = False) -> bool:
        """Wake the unit if need be, play the samples, and return whether it replied."""
        unit = self._unit
        if not by_name:
            if unit.state == "IDLE":
                unit.tap()
            self._wait(lambda: unit.state == "LISTENING", "LISTENING")
        unit.run(_BREATH_MS)
        say((f"           ({name})", "italic"))
        end = unit.now + len(samples) // 16
        unit.play(samples, wait=False)
        self._wait(lambda: unit.state != "IDLE" or unit.now >= end, "its name")
        self._wait(lambda: unit.state != "LISTENING", "the utterance to end")
        self._wait(lambda: unit.now >= end, "the recording to end", end - unit.now)
        self._wait(lambda: unit.state in ("LISTENING", "IDLE"), "the reply")
        turns = self._home.gateway.turns()[self._turns_told :]
        self._turns_told += len(turns)
        for turn in turns:
            narration.tell_turn(turn)
        replied = any(turn["said"] for turn in turns)
        if not replied:
            say("           The unit did not answer that.")
        return replied

    def follow_plan(self, plan: Plan, lines: dict[str, Samples]) -> None:
        """Greet the unit, then answer each step whose title it shows."""
        answers = {step.display.title: ANSWERS[step.id] for step in plan.steps}
        line = GREETING
        for _ in range(_MAX_TURNS):
            name, idle = f"{RESIDENT} speaks", self._unit.state == "IDLE"
            called = f"{RESIDENT} calls it by name" if idle else name
            # On a busy computer a cold model can miss its deadline, so she tries once more.
            replied = self.speak(called, lines[line], idle) or self.speak(name, lines[line])
            if not replied or self._unit.state == "IDLE":
                return
            self._unit.run(_BREATH_MS)
            drawn = " ".join(entry["text"] for entry in self._unit.report()["board"]["text"])
            line = answers[max(answers, key=drawn.rfind)]  # a title may be drawn in several lines

    def _wait(self, condition: Callable[[], bool], what: str, longer_ms: int = 0) -> None:
        def tell_then_check() -> bool:
            met = condition()
            if met or self._unit.state != self._state_told:
                self._state_told = self._unit.state
                transitions = self._unit.report(self._home.start)["transitions"]
                for entry in transitions[self._transitions_told :]:
                    narration.tell_transition(entry)
                self._transitions_told = len(transitions)
            return met

        self._unit.wait_until(tell_then_check, _TURN_MS + max(0, longer_ms), what)


def demo(files: list[Path], runtime: Runtime, panel: Panel, out: Path) -> list[str]:
    """Play the recordings, or else the morning plan, and return what went wrong."""
    recordings = [(f"{path.name} plays", read_wav(path)) for path in files]
    make_folder(out)
    say("Loading the speech models, which are downloaded the first time...")
    plan = None if files else shipped_plans()["morning"]
    lines = synthesize([GREETING, REMINDER, *ANSWERS.values()] if plan else [])
    gateway = LocalGateway(None, plan, RESIDENT if plan else None)
    failures = []
    settings, parameters = {"wake": ["tap", "name"]}, {"panel": panel}
    with open_home(gateway, settings, runtime=runtime, parameters=parameters) as home:
        say(f"Starting the firmware on {RUNTIME_NAMES[runtime]}, on a virtual CoreS3.\n")
        try:
            home.begin()
            resident = _DemoResident(home)
            for name, samples in recordings:
                resident.speak(name, samples)
            if plan:
                resident.follow_plan(load_plan(plan), lines)
                resident.speak(f"{RESIDENT} asks for a reminder", lines[REMINDER])
        except NeverHappenedError as error:
            failures.append(str(error))
        report = home.finish(out)
    say()
    narration.tell_counters(report)
    say(f"The replies (speaker.wav), the screens and the trace are in {out}")
    if not any(turn["heard"] for turn in report["turns"]):
        failures.append("no words were heard: there was no speech, or the ASR failed")
    elif not any(turn["said"] for turn in report["turns"]):
        failures.append("no reply was spoken: the LLM or the TTS failed, or was too slow")
    return failures + record.failures(report)
