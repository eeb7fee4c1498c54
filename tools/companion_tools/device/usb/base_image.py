"""Checks and writes the vendor's UIFlow2, on which the firmware runs."""

import re
import subprocess
import sys
from pathlib import Path

from companion_tools.device.usb.repl import RemoteError, Repl
from companion_tools.errors import UserError, trying

VERSION = "2.4.2"
_FIRST_UNSAFE = [2, 5, 1]
_UNSAFE = (
    "which connects its REPL to the vendor's server with no encryption or password, so that "
    "others could read the unit's token or open its microphone"
)
_UNTRIED = "whose fonts and drivers may differ from those that the firmware was written for"
_MAGIC = b"\xe9"  # the first byte of an ESP32 bootloader
_SIZES = range(1 << 20, (16 << 20) + 1)
_DOWNLOAD_MODE = "hold the unit's reset button for about 3 s, until the green light shows"


def check_version(repl: Repl) -> None:
    try:
        repl.run("import esp32")
        found = f"UIFlow2 {repl.value('esp32.firmware_info()[3]')}"
    except RemoteError:
        found = "a MicroPython that is not UIFlow2"
    versions = re.findall(r"\d+(?:\.\d+)+", found)
    if VERSION not in versions:
        unsafe = versions and [int(part) for part in versions[0].split(".")] >= _FIRST_UNSAFE
        raise UserError(
            f"this unit runs {found}, {_UNSAFE if unsafe else _UNTRIED}. The firmware needs "
            f"UIFlow2 {VERSION}, and sets up the newer screen itself. Download the cores3 .bin of "
            f"release {VERSION} from github.com/m5stack/uiflow-micropython, {_DOWNLOAD_MODE}, and "
            "run this again with --base-image FILE"
        )


def write(image: Path, port: str) -> None:
    """Write the image over the whole flash, which erases the unit's settings."""
    with trying(f"read {image}"), image.open("rb") as file:
        plausible = file.read(1) == _MAGIC and image.stat().st_size in _SIZES
    if not plausible:
        raise UserError(f"{image} is not a whole ESP32 image; take the cores3 .bin of {VERSION}")
    esptool = [sys.executable, "-m", "esptool", "--chip", "esp32s3", "--port", port]
    if subprocess.run([*esptool, "write-flash", "0x0", str(image.resolve())]).returncode:
        raise UserError(f"esptool could not write the image; {_DOWNLOAD_MODE}, and try again")
