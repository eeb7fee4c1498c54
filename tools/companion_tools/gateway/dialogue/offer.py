"""An offer to speak first, which this gateway has claimed, and its outcome."""

import asyncio

from companion_tools.gateway import records
from companion_tools.store.agenda import Entry
from companion_tools.store.journal import Journal


class Offer:
    """Of a reminder, whose claim runs out by itself."""

    plan: str | None = None

    def __init__(self, wait_s: float, reminder: Entry | None = None) -> None:
        self.waiting, self.reminder = True, reminder
        # A unit that is busy or muted does not answer.
        self._timer = asyncio.get_running_loop().call_later(wait_s, self.withdraw)

    def accept(self) -> None:
        self.waiting = False
        self._timer.cancel()

    def withdraw(self) -> None:
        self.accept()

    def record(self, conversation_id: str, answered: bool) -> None:
        """A reminder's outcome is its acknowledgement, which may come hours later."""


class CheckInOffer(Offer):
    def __init__(self, check_in_id: int, plan: str, journal: Journal, wait_s: float) -> None:
        super().__init__(wait_s)
        self.plan, self._id, self._journal = plan, check_in_id, journal

    def withdraw(self) -> None:
        """Let it be offered again, by whichever gateway then has the unit."""
        if self.waiting:
            self.accept()
            self._journal.write(records.check_in_released, check_in_id=self._id)

    def record(self, conversation_id: str, answered: bool) -> None:
        outcome = {"conversation_id": conversation_id, "answered": answered}
        self._journal.write(records.check_in, check_in_id=self._id, **outcome)
