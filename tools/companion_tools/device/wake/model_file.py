"""Read a wake model's file, whose format the firmware's `wake_model` defines."""

from pathlib import Path

from companion.audio.wake import wake_model
from companion_tools.errors import UserError, trying


def read(path: Path) -> wake_model.Model:
    with trying(f"read {path}"), path.open("rb") as file:
        data = file.read(wake_model.MAX_BYTES)
    try:
        return wake_model.parse(data)
    except ValueError as error:
        raise UserError(f"{path}: {error}; `companion wake train` makes one") from None
