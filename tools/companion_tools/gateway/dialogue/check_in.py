"""A scheduled check-in that this gateway has claimed, from the offer to its outcome."""

import asyncio

from companion_tools.gateway import records
from companion_tools.store.journal import Journal


class Offer:
    def __init__(self, check_in_id: int, plan: str, journal: Journal, wait_s: float) -> None:
        self.plan = plan
        self.waiting = True
        self._id, self._journal = check_in_id, journal
        # A unit that is busy or muted does not answer.
        self._timer = asyncio.get_running_loop().call_later(wait_s, self.withdraw)

    def withdraw(self) -> None:
        """Let it be offered again, by whichever gateway then has the unit."""
        if self.waiting:
            self.accept()
            self._journal.write(records.check_in_released, check_in_id=self._id)

    def accept(self) -> None:
        self.waiting = False
        self._timer.cancel()

    def record(self, conversation_id: str, answered: bool) -> None:
        outcome = {"conversation_id": conversation_id, "answered": answered}
        self._journal.write(records.check_in, check_in_id=self._id, **outcome)
