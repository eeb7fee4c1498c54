"""A virtual unit, to be used as a person in its room would use a real one."""

import contextlib
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from PIL.Image import Image

from companion_tools.audio import Samples
from companion_tools.sim.board import flash as flash_files
from companion_tools.sim.board.hotspot import PhoneRequest
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.process import Runtime, choose_runtime
from companion_tools.sim.board.record import ReportRow, Rgb, RunReport, shift, since
from companion_tools.sim.board.rig import POWER_ON, Rig, pack
from companion_tools.sim.board.room import PER_MS

WIFI = [{"ssid": "home", "password": "virtual-home"}]  # unless the settings name others
PATIENCE_MS = 30_000  # for a wait
_MAX_CATCH_UP_S = 0.2  # a host that falls further behind lets virtual time slip
_MAX_CONSOLE_BYTES = 1 << 20


class NeverHappenedError(TimeoutError):
    """What was waited for did not happen in the virtual time allowed."""


class Moment(NamedTuple):
    """One step of virtual time, as a follower is told of it."""

    began: int  # ask for `speaker(began)` to hear the step
    now: int
    printed: bytes


@dataclass(frozen=True)
class WifiRouter:
    """How a network differs from an ordinary one."""

    hidden: bool = False
    broadcast: str | None = None  # its name on the air, in hex, if that is not UTF-8
    security: int | None = None  # as `scan` numbers it. Otherwise WPA2, or open with no password
    channel: int | None = None  # otherwise 6, and the hotspot begins on 1
    gives_addresses: bool = True
    internet: bool = True


class VirtualUnit:
    """The real firmware on the virtual board. Times are virtual milliseconds.

    With a `speed`, time follows the wall clock by that factor, even between calls. With
    `speed=None` it is in lockstep: it passes only inside calls that wait, and as fast as it can.

    `flash` is a folder to use as it is; without one, the firmware is put in a temporary folder.
    `settings` become its settings.json, and the Wi-Fi networks that they name are in range.
    """

    def __init__(
        self,
        *,
        runtime: Runtime | None = None,
        board: str = "cores3",
        settings: Mapping[str, Any] | None = None,
        flash: Path | None = None,
        parameters: Mapping[str, Any] | None = None,
        speed: float | None = 1.0,
    ) -> None:
        self.runtime = choose_runtime(runtime)
        self.parameters = Parameters(**(parameters or {}))
        ring = flash_files.profile(board)["ring"]
        self._exits = contextlib.ExitStack()
        self.flash = flash or Path(self._exits.enter_context(tempfile.TemporaryDirectory()))
        if flash is None:
            flash_files.install_firmware(self.flash, compiled=self.runtime == "xtensa")
            if self.parameters.panel == "ili9342c":  # which saves most runs a second start
                flash_files.record_old_panel(self.flash)
        if settings is not None:
            flash_files.write_settings(self.flash, {"board": board, "wifi": WIFI, **settings})
        self._rig = Rig(self.runtime, self.flash.resolve(), ring, self.parameters)
        self._record = self._rig.record
        self._lock = threading.RLock()
        self.sources = self._rig.sources  # add a folder to let .mpy files built from it run
        self.networks({one["ssid"]: one["password"] for one in (settings or {}).get("wifi", WIFI)})
        self.console = b""
        self.hotspot = self._rig.hotspot
        self.violations, self.exceptions = self._record.violations, self._record.exceptions
        self.resets, self.flash_writes = self._record.resets, self._record.flash_writes
        self.collections = self._record.collections
        self._speed = speed
        self._due = 0.0
        self._followers: list[Callable[[Moment], None]] = []
        self._failure: Exception | None = None
        self._paused = threading.Event()

    def __enter__(self) -> Self:
        self._exits.callback(self._rig.close)
        self._due = time.monotonic()
        if self._speed:
            keeper = threading.Thread(target=self._keep_time, name="virtual unit", daemon=True)
            keeper.start()
            self._exits.callback(keeper.join)
            self._exits.callback(self._paused.set)
        return self

    def __exit__(self, *error: object) -> None:
        self._exits.close()

    # Time

    @property
    def now(self) -> int:
        return self._rig.now

    def run(self, ms: float) -> None:
        """Let so much time pass."""
        end = self.now + round(ms)
        while self.now < end:
            self._step(end)

    def wait_until(
        self, condition: Callable[[], object], timeout_ms: float = PATIENCE_MS, what: str = "it"
    ) -> None:
        end = self.now + timeout_ms
        while not condition():
            if self.now >= end:
                state = f"the unit is in {self.state}" if self.state else "its loop is not running"
                raised = [f"it raised {text.splitlines()[-1]}" for text in self.exceptions]
                facts = [state, *raised, *self.violations]
                raise NeverHappenedError(
                    f"waited {timeout_ms / 1000:g} s for {what}, but {'; '.join(facts)}"
                )
            self._step()

    def wait_for(self, state: str, timeout_ms: float = PATIENCE_MS) -> None:
        """Return when the unit is in this state, or has passed through it meanwhile."""
        states = self._record.states
        first = max(0, len(states) - 1)
        self.wait_until(lambda: state in states[first:], timeout_ms, state)

    def wait_online(self, timeout_ms: float = PATIENCE_MS) -> None:
        self.wait_until(lambda: self.online and self.state == "IDLE", timeout_ms, "the gateway")

    def pause(self) -> None:
        """Stop the clock, so that time passes only inside calls that wait."""
        with self._lock:
            self._paused.set()

    def follow(self, follower: Callable[[Moment], None]) -> None:
        """Call `follower` after every step, on the thread that made it. It must not wait."""
        self._followers.append(follower)

    # What people do

    def touch(self, point: tuple[int, int] | None) -> None:
        """Put a finger down, or lift it."""
        with self._lock:
            if point is None:
                world = self._rig.world
                sensed = bool(world["touch"]) and self.now >= world["touch"][2]
                self._rig.change(touch=None, touches=world["touches"] + sensed)
                return
            if not self._rig.world["touch"]:
                self._record.touches.append({"ts": self.now})
            sensed = self._record.touches[-1]["ts"] + self.parameters.touch_latency_ms
            self._rig.change(touch=(*point, sensed))

    def tap(self, x: int = 160, y: int = 120, ms: int = 80) -> None:
        self.touch((x, y))
        self.run(ms)
        self.touch(None)
        self.run(20)  # so that two taps are two

    def power_key(self, ms: int) -> None:
        """Hold the power key. After 4 s the unit switches off, and any press switches it on."""
        with self._lock:
            self._rig.power.key(True)
        self.run(ms)
        with self._lock:
            self._rig.power.key(False)

    def hand(self, ms: int = 400) -> None:
        """Hold a hand near the proximity sensor."""
        self._change(hand=True)
        self.run(ms)
        self._change(hand=False)

    def face(self, ms: int = 3000) -> None:
        """Stay in front of the camera until the detector has found the face, or for so long."""
        seen, end = self._record.faces_seen, self.now + ms
        self._change(face=True)
        self.wait_until(lambda: self._record.faces_seen > seen or self.now >= end, ms + 1)
        self._change(face=False)
        self.run(20)

    def play(self, samples: Samples, wait: bool = True) -> None:
        """Make a sound in the room, after any that is still going on."""
        with self._lock:
            sound = self._rig.room.play(samples)
            end = -(-sound.end // PER_MS)
            self._record.played.append({"start": sound.start // PER_MS, "end": end})
        if wait:
            self.run(end - self.now)

    def feed(self, samples: Samples) -> None:
        """Add a piece of a live microphone's stream, which the report does not list."""
        with self._lock:
            self._rig.room.play(samples)

    def type(self, data: bytes) -> None:
        """Send bytes to the USB serial port. What comes back is added to `console`."""
        self._order("serial", pack(data))

    def ask_to_join(self, phone: str, name_and_password: tuple[str, str] | None) -> None:
        """Have a phone join the unit's hotspot whenever it can, or with None leave it."""
        with self._lock:
            phones = self._rig.world["phones"] | {phone: name_and_password}
            self._rig.change(phones={one: asks for one, asks in phones.items() if asks})

    def send_from(self, phone: str, port: int, data: bytes, udp: bool = False) -> PhoneRequest:
        """Open a connection to the hotspot's address, or send it a datagram."""
        with self._lock:
            return self._rig.hotspot.begin(phone, port, data, udp)

    # What goes wrong

    def network(self, up: bool) -> None:
        """Switch the router off or on."""
        self._change(router=up)

    def internet(self, up: bool) -> None:
        """Cut or restore the internet. Wi-Fi stays joined, and connections stay open."""
        self._change(internet=up)

    def networks(self, passwords: dict[str, str] | None) -> None:
        """Set the Wi-Fi networks in range, by name. With None, any can be joined."""
        self._change(networks=passwords)

    def access_points(self, signals: dict[str, list[int]]) -> None:
        """Give these networks an access point for each signal in dBm, in the order of a search."""
        self._change(access_points=signals)

    def routers(self, unusual: dict[str, WifiRouter]) -> None:
        self._change(routers={name: asdict(router) for name, router in unusual.items()})

    def refuse_wifi(self, attempts: int) -> None:
        """Turn the next attempts to join away, as a busy access point does."""
        self._order("wifi_refusals", attempts)

    def bad_proximity(self, readings: list[int]) -> None:
        """Make the sensor's next reads fail, and give these values."""
        self._order("bad_proximity", readings)

    def glitch_ring(self, rgb: Rgb) -> None:
        """Set the first LED to this colour, as noise on its wire might."""
        with self._lock:
            self._record.light(self.now, bytes((rgb[1], rgb[0], rgb[2])))

    def ntp(self, up: bool) -> None:
        self._change(ntp=up)

    def mains(self, on: bool) -> None:
        with self._lock:
            self._rig.power.plug(on)

    def battery(self, percent: float) -> None:
        with self._lock:
            self._rig.power.percent = percent

    def wifi_errors(self, calls: int) -> None:
        """Make the driver's next calls raise RuntimeError."""
        self._order("wifi_errors", calls)

    def mic_fault(self, fault: Literal["zeros", "stall"] | None, lasting: bool = False) -> None:
        """Break the microphone until it is restarted, or for good if `lasting`."""
        self._change(lasting_mic_fault=fault if lasting else None)
        self._order("mic_fault", fault)

    def stall(self, ms: int) -> None:
        """Hold the firmware up, as a long collection would."""
        self._order("stall", ms)

    def power_cycle(self) -> None:
        with self._lock:
            self._rig.reset(POWER_ON)

    def cut_power_at_write(self, number: int) -> None:
        """Cut and restore the power just before this flash write. The next is 1."""
        self._order("power_cut", number)

    def heap_lock(self, on: bool) -> None:
        """Make any allocation by the loop's thread raise MemoryError, from its next sleep."""
        if self.runtime != "micropython":
            raise ValueError("only MicroPython can lock its heap")
        self._order("heap_lock", on)

    # What can be seen

    @property
    def state(self) -> str | None:
        """The turn machine's state, or None while the firmware's loop is not running."""
        return self._record.state

    @property
    def online(self) -> bool:
        return self._record.online

    @property
    def ring(self) -> list[Rgb]:
        return self._record.ring

    @property
    def in_range(self) -> dict[str, str]:
        """The home's networks, each with its password."""
        return dict(self._rig.world["networks"] or {})

    def screen(self) -> Image:
        with self._lock:
            return self._rig.screen.image()

    def screens(self) -> list[tuple[float, Image]]:
        """Return each picture so far, with its time."""
        with self._lock:
            return self._rig.screen.pictures()

    def speaker(self, start: int = 0, end: int | None = None, volume: bool = True) -> Samples:
        """Return the speaker's output with its silences; without `volume`, at full level."""
        with self._lock:
            last = self.now if end is None else end
            return self._rig.room.speaker(start * PER_MS, last * PER_MS, volume)

    def status(self) -> dict[str, Any] | None:
        """Return the firmware's status when it next sleeps, or None if it is not running."""
        with self._lock:
            answers, end = self._rig.status, self.now + PATIENCE_MS
            answers.clear()
            ms = 0
            while not answers and self.now < end:
                self._rig.order("look")
                self._advance(ms)
                ms = 1
            return answers[0] if answers else None

    def garbage(self) -> int:
        """Return the bytes that the firmware has left on the heap since its last collection."""
        self.status()
        return self._record.garbage_bytes

    def trace(self, start: int = 0, first: int = 0) -> list[ReportRow]:
        """Return the trace from record `first` on, with times counted from `start`."""
        self.status()
        return shift(start, self._record.trace[first:])

    def report(self, start: int = 0) -> RunReport:
        """Return the report from `start` on. `turns` is empty, as only a gateway knows them."""
        with self._lock:
            record, status = self._record, self.status() or {}
            spans = self._rig.room.spans(self.now * PER_MS)
            speaker = [{"start": a // PER_MS, "end": b // PER_MS} for a, b in spans]
            text = [{"ts": int(ms), "text": text} for ms, text in self._rig.screen.text]
            return {
                "runtime": self.runtime,
                "transitions": [
                    {key: entry[key] for key in ("from", "to", "reason", "ts")}
                    for entry in since(start, record.trace)
                    if entry["kind"] == "transition"
                ],
                "dropped": status.get("dropped", {}),
                "turns": [],
                "exceptions": list(record.exceptions),
                "board": {
                    "ring": since(start, record.ring_changes),
                    "touches": since(start, record.touches),
                    "played": since(start, record.played),
                    "speaker": since(start, speaker),
                    "text": since(start, text),
                    "mic_samples_lost": record.mic_samples_lost,
                    "flash_writes": since(start, record.flash_writes),
                    "collections": since(start, record.collections),
                    "resets": since(start, record.resets),
                    "violations": list(record.violations),
                },
            }

    def _order(self, kind: str, value: object) -> None:
        with self._lock:
            self._rig.order(kind, value)

    def _change(self, **facts: object) -> None:
        with self._lock:
            self._rig.change(**facts)

    def _keep_time(self) -> None:
        try:
            while not self._paused.is_set():
                self._step()
        except Exception as error:  # the next call that waits raises it
            self._failure = error

    def _step(self, end: int | None = None) -> None:
        if self._speed:
            time.sleep(max(0, self._due - time.monotonic()))
        with self._lock:
            ms = self.parameters.step_ms
            ms = ms if end is None else min(ms, end - self.now)
            if self._speed:
                if time.monotonic() < self._due:  # another thread has made this step
                    return
                self._due = max(self._due, time.monotonic() - _MAX_CATCH_UP_S)
            self._advance(max(0, ms))

    def _advance(self, ms: int) -> None:
        if self._failure:
            raise self._failure
        before = self.now
        printed = self._rig.step(ms)
        self._due += ms / 1000 / (self._speed or 1)
        if printed:
            self.console = (self.console + printed)[-_MAX_CONSOLE_BYTES:]
        for follower in self._followers:
            follower(Moment(before, self.now, printed))
