"""Makes a unit's flash match a tree of files, in an order that survives an interruption."""

import hashlib
import json
import time
from typing import Any

from companion import settings
from companion.audio.wake.wake_model import CHOSEN
from companion.update.release import KEY_FILE
from companion_tools.device.tree import ENTRY_POINTS
from companion_tools.device.usb.repl import Repl
from companion_tools.errors import UserError
from companion_tools.paths import FIRMWARE

# All else on the flash is left alone. The vendor's start-up renames the last one to main.py.
OURS = ("companion", "boards", "ca", CHOSEN, *ENTRY_POINTS, "main_ota_temp.py")

_FOLDER = ""  # in place of a digest
_REMOVE_S = 0.5  # allowed for each file
_BOOT_FILE = "boot.json"  # the firmware's companion_boot.FILE
_UNFINISHED_BOOT = b"""import M5
M5.begin()
M5.Lcd.drawCenterString("Install not finished", 160, 80, M5.Lcd.FONTS.DejaVu24)
M5.Lcd.drawCenterString("Run the install again", 160, 130, M5.Lcd.FONTS.DejaVu18)
"""


def take_over(repl: Repl) -> None:
    """Stop what the unit was doing and set its clock. The other functions need this first."""
    repl.run((FIRMWARE / "companion/usb/installer.py").read_text())
    repl.run("take_over()")
    repl.run(f"set_clock({int(time.time())})")


def read_json(repl: Repl, path: str) -> dict[str, Any]:
    """Return a JSON file of the unit's, or {} if it is missing or damaged."""
    try:
        found = json.loads(repl.value(f"read({path!r}, {settings.MAX_BYTES})"))
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def put(repl: Repl, path: str, data: bytes) -> None:
    """Replace a file only once the new one has proved whole."""
    if repl.value(f"digests([{path!r}])") == {path: _digest(data)}:
        return
    fresh = path + ".new"
    repl.write(fresh, data)
    if repl.value(f"digests([{fresh!r}])") != {fresh: _digest(data)}:
        raise _damaged(path)
    repl.run(f"os.rename({fresh!r}, {path!r})")


def copy(repl: Repl, files: dict[str, bytes]) -> int:
    """Copy what differs, remove what is stale, and verify it all. Returns how many were copied."""
    wanted = {path: _digest(data) for path, data in files.items()}
    wanted |= {path[:at]: _FOLDER for path in files for at, c in enumerate(path) if c == "/"}
    found = _digests(repl)
    if found == wanted:
        return 0

    # Until the last step, a restart shows a message rather than run a mix of two versions.
    put(repl, "boot.py", _UNFINISHED_BOOT)
    inner = {path: digest for path, digest in wanted.items() if path not in ENTRY_POINTS}
    doomed = [path for path in found if path != "boot.py" and found[path] != inner.get(path)]
    doomed.sort(key=lambda path: (path == "main.py", path), reverse=True)
    missing = sorted(path for path in inner if found.get(path) != inner[path])
    folders = [path for path in missing if path not in files]
    repl.run(f"for path in {doomed!r}: os.remove(path)", _REMOVE_S * len(doomed))
    repl.run(f"for path in {folders!r}: os.mkdir(path)")
    for path in missing:
        if path in files:
            repl.write(path, files[path])
    found = _digests(repl)
    for path in inner:
        if found.get(path) != inner[path]:
            raise _damaged(path)
    for path in ENTRY_POINTS:
        put(repl, path, files[path])
    return len(files.keys() & {*missing, *ENTRY_POINTS})


def prepare_for_updates(repl: Repl, key: bytes | None) -> None:
    """Have the unit run what was just copied, rather than a release, and trust this key."""
    # No slot, no trial, the coming restart is no crash, and no order signed so far still holds.
    fresh = {"format": 1, "expected": True, "signed_ms": int(time.time() * 1000)}
    put(repl, _BOOT_FILE, json.dumps(fresh).encode())
    if key:
        put(repl, KEY_FILE, key)


def _digests(repl: Repl) -> dict[str, str]:
    return dict(repl.value(f"digests({OURS!r})"))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _damaged(path: str) -> UserError:
    return UserError(f"{path} arrived damaged; try another cable, and run the command again")
