"""The board with everything around it, advanced one step of virtual time at a time."""

import base64
import dataclasses
import time
from pathlib import Path
from typing import Any

import numpy as np

from companion_tools.paths import FIRMWARE, TOOLS
from companion_tools.sim.board import flash, handshake
from companion_tools.sim.board.hotspot import Hotspot
from companion_tools.sim.board.network import NetworkPath
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.power import PowerChip
from companion_tools.sim.board.process import BoardHangError, BoardProcess, Runtime
from companion_tools.sim.board.record import Observations
from companion_tools.sim.board.room import PER_MS, Room, Sound
from companion_tools.sim.board.screen import ScreenRenderer

POWER_ON, WATCHDOG = 1, 3  # values of machine.reset_cause()


def pack(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Rig:
    """Owns the board's process, and routes its events to the room, screen and network."""

    def __init__(
        self, runtime: Runtime, folder: Path, ring: dict[str, int], parameters: Parameters
    ) -> None:
        self.now = 0  # milliseconds
        self.parameters = parameters
        self.room, self.screen = Room(parameters), ScreenRenderer()
        self.network, self.hotspot = NetworkPath(parameters), Hotspot()
        self.power = PowerChip(parameters.battery_minutes)
        self.record = Observations(ring=[(0, 0, 0)] * ring["count"])
        self.sources = [FIRMWARE]  # where the source of a .mpy file may be
        self.status: list[dict[str, Any] | None] = []  # answers to "look"
        self.world: dict[str, Any] = {
            "touch": None,
            "touches": 0,  # that have ended
            "hand": False,
            "face": False,
            **self.power.step(0),
            "router": True,
            "internet": True,
            "ntp": True,
            "networks": {},
            "access_points": {},
            "routers": {},
            "phones": {},
            "lasting_mic_fault": None,
            "watched": False,  # whether `record.pictures` is wanted
            "held": False,  # whether a listening unit is kept from giving up
        }
        epoch = int(time.time())
        self._kept = {"nvs": {}, "rtc_memory": "", "rtc_offset_s": epoch * parameters.clock_is_set}
        self._start = {"flash": str(folder), "ring": ring, "epoch": epoch, "runtime": runtime}
        self._start["tools"] = str(TOOLS)
        self._runtime = runtime
        self._orders: list[tuple[str, Any]] = []
        self._process: BoardProcess | None = None
        self._cause = POWER_ON
        self._watchdog_ms = 0

    def order(self, kind: str, value: Any = None) -> None:
        """Queue an order for the board's next step."""
        self._orders.append((kind, value))

    def change(self, **facts: Any) -> None:
        """Change what is around the unit."""
        self.world.update(facts)
        self.order("world", facts)

    def step(self, ms: int) -> bytes:
        """Run for so long, and return what the board printed."""
        if not (readings := self.power.step(ms)).items() <= self.world.items():
            self.change(**readings)
        if not self.power.on:
            self._stay_off(ms)
            return b""
        process = self._process or self._boot()
        orders, self._orders = self._orders, []
        air = b""
        if ms:
            news = self.network.step(self.now, self.world["internet"]) + self.hotspot.step()
            orders += [("socket", one) for one in news]
            self.now += ms
            air = self.room.air(self.now * PER_MS).tobytes()
        try:
            events = process.exchange((self.now * 1000, orders), air)
            while isinstance(events, dict):  # a question, in the middle of the step
                events = process.exchange(*self._answer(events))
        except BoardHangError:
            if not self._watchdog_ms:
                raise
            self.now += self._watchdog_ms
            self.room.air(self.now * PER_MS)
            events = [("reset", self.now * 1000, WATCHDOG)]
        for kind, us, *details in events:
            self._hear(kind, us / 1000, details)
        return process.printed()

    def reset(self, cause: int) -> None:
        self._stop_process()
        self._cause, self._watchdog_ms, self._orders = cause, 0, []
        self.record.resets.append({"ts": self.now, "cause": cause})
        self.record.enter(None, False)
        self.network.reset()
        self.hotspot.change(None)
        self.room.cut_speaker(self.now * PER_MS)
        self.screen.switch_off(self.now)
        if cause == POWER_ON:
            self._kept["rtc_memory"] = ""
            self.record.light(self.now, bytes(3 * len(self.record.ring)))

    def close(self) -> None:
        self._stop_process()
        self.network.close()

    def _stay_off(self, ms: int) -> None:
        if self._process:
            self.reset(POWER_ON)
        self.now, self._orders = self.now + ms, []
        self.room.air(self.now * PER_MS)
        self.status[:] = [None]

    def _stop_process(self) -> None:
        if self._process:
            self._process.stop()
        self._process = None

    def _boot(self) -> BoardProcess:
        self._process = BoardProcess(self._runtime, self.parameters.hang_cpu_s)
        state = {"now": self.now * 1000, "cause": self._cause, "kept": self._kept}
        figures = dataclasses.asdict(self.parameters)
        if self.record.resets:
            figures["quick_first_join"] = False
        if figures["quick_first_join"]:
            figures["ticks_wrap_after_ms"] -= int(figures["wifi_scan_ms"] + figures["wifi_join_ms"])
        surroundings = {"world": self.world, "parameters": figures}
        self._process.exchange(self._start | state | surroundings)
        return self._process

    def _answer(self, question: dict[str, str]) -> tuple[object, bytes]:
        if "is_certificate" in question:
            return handshake.is_certificate(question["is_certificate"]), b""
        source = flash.source_of(Path(question["source_of"]).read_bytes(), self.sources)
        return source is not None, source or b""

    def _hear(self, kind: str, ms: float, details: list[Any]) -> None:
        record = self.record
        match kind, details:
            case "sound", [start, gain, packed]:
                self.room.speak(Sound(start, np.frombuffer(base64.b64decode(packed), "<i2"), gain))
            case "cut", [at]:
                self.room.cut_speaker(at)
            case "mic", [gain]:
                self.room.start_mic(gain)
            case "lost", [count]:
                record.mic_samples_lost += count
            case "draw", _:
                self.screen.draw(ms, *details)
                if details[1] == "backlight":
                    record.backlight = details[2]
            case "picture", [shown]:
                record.pictures.append(shown)
            case "ring", [packed]:
                record.light(ms, base64.b64decode(packed))
            case "seen", _:
                record.faces_seen += 1
            case "socket", [number, *_] if number < 0:
                self.hotspot.hear(*details)
            case "datagram", [target, packed]:
                self.hotspot.hear(-target[1], "datagram", packed)
            case "hotspot", [state]:
                self.hotspot.change(state)
            case "radio", [call, ssid]:
                self.hotspot.radio.append({"ts": int(ms), "call": call, "ssid": ssid})
            case "socket", _:
                self.network.hear(ms, *details)
            case "wifi", [joined]:
                self.network.join(joined)
            case "power_save", [on]:
                self.network.power_save = on
            case "flash", [path]:
                record.flash_writes.append({"ts": int(ms), "path": path})
            case "collection", [automatic, takes_ms, live]:
                took = {"automatic": automatic, "ms": takes_ms, "live_bytes": live}
                record.collections.append({"ts": int(ms), **took})
            case "garbage", [size]:
                record.garbage_bytes = size
            case "keep", [name, value]:
                self._kept[name] = value
            case "watchdog", [timeout_ms]:
                self._watchdog_ms = timeout_ms
            case "violation", [text]:
                record.violate(text)
            case "exception", [traceback]:
                record.add_exception(traceback)
            case "state", _:
                record.enter(*details)
            case "trace", _:
                record.add_trace(ms, *details)
            case "status", [status]:
                self.status.append(status)
            case "reset", [cause]:
                self.reset(cause)
