"""Fills a virtual unit's flash, which is a folder on the host."""

import contextlib
import functools
import itertools
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from companion_tools.device import tree
from companion_tools.device.xtensa import compiler, viper
from companion_tools.errors import UserError
from companion_tools.paths import BOARDS, FIRMWARE

PROFILES = BOARDS / "cores3"

# As on a new unit, it hands over to the vendor's launcher unless NVS says otherwise.
_FACTORY_BOOT = "import startup\n\nstartup.startup()\n"


def profile(board: str) -> dict[str, Any]:
    """Return a board's wiring, or raise UserError if there is no such board."""
    known = {path.stem: path for path in sorted(PROFILES.glob("*.json"))}
    if board not in known:
        raise UserError(f"there is no board {board!r}; the boards are {', '.join(known)}")
    wiring: dict[str, Any] = json.loads(known[board].read_text())
    return wiring


def install_factory(flash: Path) -> None:
    """Put on the flash what a new unit has."""
    (flash / "boot.py").write_text(_FACTORY_BOOT)
    (flash / "main.py").write_text("")
    (flash / "libs").mkdir(exist_ok=True)


def install_firmware(flash: Path, compiled: bool = False) -> None:
    """Install the firmware as source, which starts sooner, or `compiled` as a deploy does."""
    if not compiled:
        ignored = shutil.ignore_patterns("__pycache__", ".*", "*.ini")
        shutil.copytree(FIRMWARE, flash, dirs_exist_ok=True, ignore=ignored)
        shutil.copytree(PROFILES, flash / "boards", dirs_exist_ok=True)
    for path, data in (tree.build() if compiled else _generated()).items():
        (flash / path).parent.mkdir(parents=True, exist_ok=True)
        (flash / path).write_bytes(data)


@functools.cache
def _generated() -> dict[str, bytes]:
    return tree.generated(FIRMWARE)


def record_old_panel(flash: Path) -> None:
    """Write what the firmware's first start would find of an ILI9342C."""
    (flash / "panel.json").write_text(json.dumps({"format": 1, "panel": "ili9342c"}))


def write_settings(flash: Path, settings: Mapping[str, Any]) -> None:
    (flash / "settings.json").write_text(json.dumps({"format": 1, **settings}))


def source_of(compiled: bytes, folders: list[Path]) -> bytes | None:
    """Return the source in `folders` that mpy-cross turns into exactly these bytes, if any.

    That source runs in place of the file's bytecode. A damaged or foreign file matches nothing, and
    fails to import.
    """
    try:
        name = _source_name(compiled)
    except (ValueError, IndexError):
        return None
    likely = [top / name for top in folders if name.startswith("companion/") and ".." not in name]
    others = (path for top in folders for path in top.rglob("*.py"))  # walked only if need be
    for path in itertools.chain(filter(os.path.isfile, likely), others):
        with contextlib.suppress(UserError):  # it does not compile
            if path.name == Path(name).name:
                source = path.read_bytes()
                if compiler.compile_source(source, name) == compiled:
                    return source
    return None


@functools.lru_cache(maxsize=256)
def _source_name(compiled: bytes) -> str:
    """Return the name of the source file that an .mpy file records."""
    return viper.read(compiled).names[0]
