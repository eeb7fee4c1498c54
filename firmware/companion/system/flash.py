"""Small files on the unit's flash. A write stalls all code, so the loop prefers IDLE."""

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Between = Callable[[], None]

BUDGET_FILE = "allowance.json"
WRITES_A_DAY = 1500
WRITES_A_SAVE = 3  # to create, fill and rename
_BATCH = 50  # writes are booked ahead, so that counting them costs only one in fifty


def nothing() -> None:
    pass


def read(path: str, most: int) -> "bytes | None":
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except OSError:
        return None


def write(path: str, data: bytes, between: "Between" = nothing) -> None:
    """Replace a file. After a power cut it is the old or the new: littlefs renames atomically.

    That takes three writes, which together would hide a tap, so `between` is called after each.
    """
    with open(path + ".new", "wb") as file:
        between()
        file.write(data)
    between()
    os.rename(path + ".new", path)
    between()


class Budget:
    """Limits the day's writes of updates and settings, against wear. It outlives a power cut."""

    def __init__(self) -> None:
        self._day = self._booked = self._left = 0
        try:
            stored = json.loads(read(BUDGET_FILE, 200) or b"")
            self._day, self._booked = int(stored["day"]), int(stored["booked"])
        except (ValueError, KeyError, TypeError):
            pass

    def take(self, writes: int, seconds: "int | None") -> bool:
        """Spend booked writes, or return False: then call `book` and ask again."""
        if seconds and seconds // 86_400 != self._day:
            self._day, self._booked, self._left = seconds // 86_400, 0, 0
        if self._left < writes:
            return False
        self._left -= writes
        return True

    def book(self, between: "Between" = nothing) -> bool:
        """Book a batch of writes, or return False when the day's are used up."""
        booked = self._booked + _BATCH
        if booked > WRITES_A_DAY:
            return False
        with open(BUDGET_FILE, "w") as file:  # littlefs keeps the old contents until the close
            between()
            file.write(json.dumps({"format": 1, "day": self._day, "booked": booked}))
        self._booked = booked
        self._left += _BATCH - 2  # less this write, and the file's creation
        return True
