"""Builds the files of a unit's flash. Run as a module, it checks that the firmware compiles."""

import subprocess
import sys
from pathlib import Path

from companion.audio import known_answer
from companion.audio.vad.detector import FRAME_MS
from companion.turn.endpointing import MIN_VOICED_MS
from companion_tools.device.xtensa.compiler import compile_module
from companion_tools.errors import UserError
from companion_tools.paths import BOARDS, FIRMWARE

ENTRY_POINTS = ("companion_boot.py", "boot.py", "main.py")  # the unit runs these only as source

_ASK_THE_SOURCE = "from companion.audio import known_answer; print(*known_answer.compute())"


def build(firmware: Path = FIRMWARE) -> dict[str, bytes]:
    """Return each file's contents by its path on the flash, without settings and CAs."""
    files = {f"boards/{path.name}": path.read_bytes() for path in BOARDS.glob("cores3/*.json")}
    for name in ENTRY_POINTS:
        compile_module(firmware, name)
        files[name] = (firmware / name).read_bytes()
    for path in (firmware / "companion").rglob("*"):
        inner = path.relative_to(firmware)
        name = inner.as_posix()
        if path.is_dir() or "/." in name or "__pycache__" in name or name.endswith((".mpy", "~")):
            continue
        if path.suffix == ".py":
            files[inner.with_suffix(".mpy").as_posix()] = compile_module(firmware, name)
        else:
            files[name] = path.read_bytes()
    return dict(sorted((files | generated(firmware)).items()))


def generated(firmware: Path) -> dict[str, bytes]:
    """What the source makes of the sound with which a unit checks its own hearing."""
    if not (firmware / "companion/audio/known_answer.py").exists():  # 0.1 has no such check
        return {}
    command = [sys.executable, "-BES", "-c", _ASK_THE_SOURCE]
    done = subprocess.run(command, cwd=firmware, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"the firmware cannot score its stored sound:\n{done.stderr.strip()}")
    digest, voiced = done.stdout.split()
    if int(voiced) * FRAME_MS < MIN_VOICED_MS:
        raise UserError("the firmware's VAD does not hear the start of clips/failed.ulaw as speech")
    return {f"companion/{known_answer.FILE}": digest.encode()}


if __name__ == "__main__":
    try:
        built = build()
    except UserError as error:
        sys.exit(str(error))
    print(f"The firmware compiles: {len(built)} files, {sum(map(len, built.values())):,} bytes")
