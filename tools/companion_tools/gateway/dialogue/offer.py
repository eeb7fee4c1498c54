"""An offer to speak first, which this gateway has claimed, and its outcome."""

import asyncio

from companion_tools.gateway import records
from companion_tools.store import clock
from companion_tools.store.agenda import Entry
from companion_tools.store.journal import Journal
from companion_tools.store.models import CheckIn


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

    def record(self, conversation_id: str, outcome: str) -> None:
        """A reminder's outcome is its acknowledgement, which may come hours later."""

    def not_spoken(self, by_a_stage: bool) -> None:
        """Its claim runs out, and it is offered again."""


class CheckInOffer(Offer):
    def __init__(self, check_in: CheckIn, journal: Journal, wait_s: float) -> None:
        super().__init__(wait_s)
        self.plan, self._id, self._journal = check_in.plan, check_in.id, journal
        self._tries_left = check_in.tries_left

    def withdraw(self) -> None:
        """Let it be offered again, by whichever gateway then has the unit."""
        if self.waiting:
            self.accept()
            self._journal.write(records.check_in_released, check_in_id=self._id)

    def record(self, conversation_id: str, outcome: str) -> None:
        tried = {"conversation_id": conversation_id, "outcome": outcome, "at": clock.now()}
        self._journal.write(
            records.check_in_tried, check_in_id=self._id, tries_left=self._tries_left, **tried
        )

    def not_spoken(self, by_a_stage: bool) -> None:
        failed = {"failed_at": clock.now(), "by_a_stage": by_a_stage}
        self._journal.write(records.check_in_released, check_in_id=self._id, **failed)
