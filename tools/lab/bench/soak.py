"""Two soaks on MicroPython: a month with light stand-ins, and minutes on the strict board."""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from companion.update.release import KEY_FILE, SIGNATURE_BYTES
from companion_tools import audio
from companion_tools.paths import FIRMWARE
from companion_tools.sim.board.process import choose_runtime
from companion_tools.sim.board.unit import NeverHappenedError, VirtualUnit
from companion_tools.sim.home import open_home
from companion_tools.sim.local_gateway import LocalGateway
from lab.bench._fixed_delay import STAGES

DAYS, TURNS, STRICT_MINUTES, SEED = 30, 10_000, 8, 1
# The heap is scanned conservatively, so a stale word can hold on to a message or two.
FLAT_BYTES = 8192
_STRICT_SPEED = 5
_MONTH = Path(__file__).with_name("month") / "__main__.py"


def month(days: int, turns: int, seed: int, firmware: Path = FIRMWARE) -> dict[str, Any]:
    """Run the program in month/, and return its findings. `problems` is empty if it passed."""
    choose_runtime("micropython")
    command = ["micropython", "-X", "heapsize=2M", _MONTH, firmware]
    with tempfile.TemporaryDirectory() as flash:
        key = {"format": 1, "modulus": "ff" * SIGNATURE_BYTES}
        Path(flash, KEY_FILE).write_text(json.dumps(key))
        printed = subprocess.check_output(list(map(str, [*command, days, turns, seed])), cwd=flash)
    found: dict[str, Any] = json.loads(printed)
    heap, third = found["heap"], len(found["heap"]) // 3
    found["growth"] = min(heap[-third:]) - min(heap[third // 2 : third])
    found["problems"] = [f"{text}, at {ms} ms" for text, ms in found["problems"].items()]
    if found["growth"] > FLAT_BYTES:
        found["problems"].append(f"the heap grew by {found['growth']} bytes")
    return found


def strict(minutes: float, seed: int) -> dict[str, Any]:
    """Run the whole firmware on the virtual board with a real gateway, and random faults."""
    luck = random.Random(seed)
    words = audio.from_mulaw((FIRMWARE / "companion/clips/failed.ulaw").read_bytes())
    faults, problems = 0, []
    gateway, settings = LocalGateway(STAGES), {"patience_ms": 800}
    with open_home(gateway, settings, runtime="micropython", speed=_STRICT_SPEED) as home:
        unit = home.unit
        try:
            while unit.now < minutes * 60_000:
                unit.wait_online(120_000)
                unit.run(2500)  # a microphone that was dead has restarted by then
                unit.tap()
                unit.wait_for("LISTENING", 2000)
                unit.play(words, wait=False)
                unit.run(luck.randrange(9000))
                _go_wrong(unit, luck)
                faults += 1
                unit.run(500)
            unit.wait_online(120_000)
        except NeverHappenedError as error:
            problems.append(str(error))
        problems += unit.violations
        problems += [f"reset by cause {r['cause']}" for r in unit.resets if r["cause"] != 1]
        problems += ["the loop raised" for r in unit.trace() if r.get("fault") == "exception"]
        return {"turns": len(gateway.turns()), "faults": faults, "problems": problems}


def _go_wrong(unit: VirtualUnit, luck: random.Random) -> None:
    def outage(switch: Callable[[bool], None]) -> None:
        switch(False)
        unit.run(luck.randrange(15_000))
        switch(True)

    faults: list[Callable[[], None]] = [
        lambda: outage(unit.network),
        lambda: outage(unit.internet),
        lambda: unit.mic_fault("zeros"),
        lambda: unit.mic_fault("stall"),
        lambda: unit.stall(luck.randrange(2000)),
        lambda: unit.tap(luck.randrange(190), luck.randrange(240)),  # anywhere but on Mute
        unit.hand,
        unit.power_cycle,
    ]
    luck.choice(faults)()


def main() -> None:
    long = month(DAYS, TURNS, SEED)
    print(f"Stand-ins: {long['days']:.1f} days, {long['turns']:,} turns, {long['passes']:,} passes")
    print(f"  {long['wraps']} wraps of the ticks, {long['connections']:,} connections")
    print(f"  {sum(long['faults'].values()):,} faults of {len(long['faults'])} kinds")
    print(f"  heap {min(long['heap']):,} to {max(long['heap']):,} bytes, {long['growth']:+,} net")
    print(f"  at most {long['most_writes_a_day']} files saved in a day", flush=True)
    short = strict(STRICT_MINUTES, SEED)
    print(
        f"Strict board: {STRICT_MINUTES} minutes, {short['turns']} turns, {short['faults']} faults"
    )
    if problems := long["problems"] + short["problems"]:
        sys.exit("\n".join(problems))
    print("No stuck state and no violation")
