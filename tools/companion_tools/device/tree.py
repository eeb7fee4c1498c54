"""Builds the files of a unit's flash. Run as a module, it checks that the firmware compiles."""

import subprocess
import sys
from pathlib import Path

from companion.audio.vad.detector import FRAME_MS
from companion.turn.endpointing import MIN_VOICED_MS
from companion_tools.device.xtensa.compiler import compile_module
from companion_tools.errors import UserError
from companion_tools.paths import BOARDS, FIRMWARE

ENTRY_POINTS = ("companion_boot.py", "boot.py", "main.py")  # the unit runs these only as source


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
    """Return the file of the known answer, with which a unit checks its own hearing."""
    return {
        source.relative_to(firmware).with_suffix(".txt").as_posix(): _known_answer(source)
        for source in firmware.glob("companion/*/known_answer.py")
    }


def _known_answer(source: Path) -> bytes:
    """Compute it in a process of its own, since the source may not be the one imported here."""
    code = f"from companion.{source.parent.name}.known_answer import compute; print(*compute())"
    command = [sys.executable, "-BES", "-c", code]
    done = subprocess.run(command, cwd=source.parents[2], capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"the firmware cannot score its stored sound:\n{done.stderr.strip()}")
    digest, voiced = done.stdout.split()
    if int(voiced) * FRAME_MS < MIN_VOICED_MS:
        raise UserError("the firmware's VAD does not hear the start of clips/failed.ulaw as speech")
    return digest.encode()


if __name__ == "__main__":
    try:
        built = build()
    except UserError as error:
        sys.exit(str(error))
    print(f"The firmware compiles: {len(built)} files, {sum(map(len, built.values())):,} bytes")
