"""A resident who talks, things that go wrong at random, and the checks after every pass."""

import random
import sys

from companion import settings
from companion.audio.vad.detector import Vad
from companion.loop import Loop
from companion.net.websocket import TEXT
from companion.system import flash
from companion.turn import fsm
from companion.ui.look import RING
from month import vendor, world
from month.gateway import Gateway
from month.vendor import Mic, machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

DAY_MS = 86_400_000
HEAP_SAMPLES = 30
_SKIP_MS = 10_000  # a pass of an idle, online unit; half of what the watchdog allows
_STUCK_MS = {state: 2 * ms + 10_000 for state, ms in fsm.DEADLINE_MS.items()}
_LEDS = {state: bytes((green, red, blue)) for state, (red, green, blue) in RING.items()}
_CENTRE, _UNMUTE = (160, 120), (160, 215)
PROFILE = {"ring": {"pin": 5, "count": 1}}
SETTINGS = {
    "gateway": "ws://localhost",
    "token": "soak",
    "wifi": [{"ssid": "home", "password": ""}],
    "patience_ms": 300,
    "help_control": True,
}
# fmt: off
FAULTS = (
    "router off", "black hole", "slow link", "no memory", "hang-up", "garbage", "mic zeros",
    "mic stall", "loop stall", "stray touch", "hand", "noise", "settings", "check-in",
    "bad release", "power cut",
)
# fmt: on


class Life:
    def __init__(self) -> None:
        Vad.score = lambda _, frame: 255 if frame[0] == vendor.SPEECH else 0
        Vad.skip = lambda _, frame: None
        self._write, flash.write = flash.write, self._checked_write
        self.gateway = vendor.socket.gateway = Gateway()
        self.loop = Loop("soak", settings.check(SETTINGS), PROFILE)
        self.faults = dict.fromkeys(FAULTS, 0)
        self._passes = self._entered = self._day = self._writes = self._most_writes = 0
        self._fault_at: "int | None" = None
        self._state, self._entered_tick = fsm.IDLE, 0

    def live(self, days: int, turns: int) -> "dict[str, object]":
        heap, end = [0] * HEAP_SAMPLES, days * DAY_MS
        world.begin("touch", 0)
        for sample in range(HEAP_SAMPLES):
            share = (sample + 1) / HEAP_SAMPLES
            while self.gateway.commits < turns * share and not world.problems:
                self._converse()
                self._idle_until(min(end, self.gateway.commits * end // turns))
            self._idle_until(int(end * share))
            self._recover()
            vendor.host_gc.collect()
            heap[sample] = vendor.host_gc.mem_alloc()
        return {
            "days": world.now / DAY_MS,
            "turns": self.gateway.commits,
            "replies": self.gateway.replies_played,
            "connections": self.gateway.connections,
            "releases_refused": self.gateway.orders_refused,
            "wraps": (vendor.FIRST_TICK + world.now) >> 30,
            "passes": self._passes,
            "faults": self.faults,
            "most_writes_a_day": self._most_writes,
            "heap": heap,
            "problems": world.problems,
        }

    def _converse(self) -> None:
        self._recover()
        self._touch(_CENTRE)
        self._expect(lambda: self._state == fsm.LISTENING, 1000, "a tap did not wake the unit")
        if world.chance(50):
            self._fault_at = world.now + random.randrange(6000)
        while self._state == fsm.LISTENING and not world.problems:
            world.begin("speech", random.randint(260, 600))
            self._wait(lambda: self._state != fsm.LISTENING)
            self._wait(lambda: self._state in (fsm.LISTENING, fsm.IDLE))
        self._wait(lambda: self._fault_at is None)

    def _recover(self) -> None:
        """Wait until all faults are over, and check that the unit is ready to talk."""
        loop = self.loop
        self._wait(world.all_over)
        settled = world.now + 2000  # by when a dead microphone has been noticed
        self._wait(lambda: not Mic.fault or world.now > settled)
        self._expect(self._quiet, 60_000, "the unit did not become idle and online")
        if loop.config.values["muted"]:
            steady = world.now + 500  # a touch sooner than this can be taken for a tremor
            self._wait(lambda: world.now > steady)
            self._touch(_UNMUTE)
        self._expect(lambda: loop.audio.mic.settled, 4000, "the microphone did not come back")
        self._expect(self._quiet, 60_000, "the unit did not become idle and online")

    def _quiet(self) -> bool:
        loop, peers = self.loop, vendor.socket.opened
        linked = loop.core.online and peers and not peers[0].ended and not peers[0].incoming
        return bool(linked and loop.is_idle() and not loop.services.help.id)

    def _idle_until(self, end: int) -> None:
        if world.chance(20):
            self._fault_at = world.now + random.randrange(max(1, end - world.now))
        while (world.now < end or self._fault_at) and not world.problems:
            self._pass(_SKIP_MS if self._nothing_is_happening() else 0)

    def _nothing_is_happening(self) -> bool:
        loop = self.loop
        steady = (loop.audio.mic.settled and not Mic.fault) or loop.core.facts.muted
        return steady and loop.services.link.online and loop.is_idle() and world.all_over()

    def _touch(self, point: "tuple[int, int]") -> None:
        world.touch = point
        world.begin("touch", 80)
        self._wait(lambda: not world.during("touch"))

    def _wait(self, done: "Callable[[], object]") -> None:
        while not (done() or world.problems):
            self._pass()

    def _expect(self, done: "Callable[[], object]", within_ms: int, problem: str) -> None:
        end = world.now + within_ms
        self._wait(lambda: done() or world.now > end)
        if not (done() or world.problems):
            world.problem(problem)

    def _pass(self, ms: int = 0) -> None:
        loop, gateway = self.loop, self.gateway
        waiting = not loop.services.link.online and loop.is_idle() and not world.during("touch")
        world.now += ms or (250 if waiting else 4 + random.getrandbits(6))
        self._passes += 1
        if self._fault_at and world.now >= self._fault_at:
            self._fault_at = None
            self._go_wrong(random.choice(FAULTS))
        if gateway.due and gateway.due[0][0] <= world.now:
            gateway.answer()
        Mic.fill()
        if world.now - machine.WDT.fed > machine.WDT.timeout:
            world.problem("the watchdog fired")
        try:
            loop.run_once()
        except Exception as error:
            sys.print_exception(error, sys.stderr)
            world.problem("the loop raised %r" % error)
        state, excused_ms = loop.core.state, loop.core.facts.held_up_ms
        if state != self._state or loop.core.facts.entered != self._entered_tick:
            self._state, self._entered = state, world.now
            self._entered_tick = loop.core.facts.entered  # a notice may follow within one pass
        elif state != fsm.IDLE and world.now - self._entered > _STUCK_MS[state] + excused_ms:
            world.problem("stuck in " + state)
        if machine.leds != _LEDS[state]:
            world.problem("the ring did not show " + state)
        if vendor.Speaker.ends and state != fsm.SPEAKING:
            world.problem("sound played in " + state)

    def _go_wrong(self, fault: str) -> None:
        self.faults[fault] += 1
        gateway = self.gateway
        world.begin("aftermath", 300)
        if fault in ("router off", "black hole", "slow link", "no memory", "power cut"):
            world.begin(fault, random.randint(100, 240_000 if fault == "router off" else 20_000))
        if fault in ("hang-up", "no memory"):
            gateway.hang_up()
        elif fault == "garbage":
            gateway.frame(TEXT, b'{"type": "end"')
        elif fault in ("mic zeros", "mic stall"):
            Mic.fault = fault[4:] if Mic.running else ""
        elif fault == "loop stall":
            world.now += random.randint(100, 3000)
        elif fault == "stray touch":
            world.touch = (random.randrange(320), random.randrange(240))
            world.begin("touch", 80)
        elif fault in ("hand", "noise"):
            world.begin("hand" if fault == "hand" else "speech", random.randint(60, 3000))
        elif fault == "settings":
            tuned = {"volume": random.randint(1, 10), "mic_gain": random.randint(1, 4)}
            gateway.send("settings", settings=tuned)
            gateway.send("display", title="Sleep", choices=["Well", "Badly"])
        elif fault == "check-in":
            gateway.send("check_in")
        elif fault == "bad release":
            gateway.send("order", id=self.faults[fault], release_bytes=400_000)

    def _checked_write(self, path: str, data: bytes, between: "flash.Between") -> None:
        # Only a call for help is worth a stall, and not even that may cost the resident's words.
        urgent = (
            path == "help.json"
            and self.loop.services.help.id
            and self.loop.core.state != "LISTENING"
        )
        if not (urgent or self.loop.is_idle()):
            world.problem("the flash was written in a turn")
        if world.now // DAY_MS != self._day:
            self._day, self._writes = world.now // DAY_MS, 0
        self._writes += 1
        self._most_writes = max(self._most_writes, self._writes)
        self._write(path, data, between)
