"""One attempt to speak an agenda item that this gateway has claimed."""

import asyncio

from companion_tools.care.agenda.delivery import Claim
from companion_tools.gateway import records
from companion_tools.store import clock
from companion_tools.store.journal import Journal


class DeliveryAttempt:
    """An offer to a unit to speak first. It is withdrawn unless accepted within `wait_s`."""

    def __init__(self, claim: Claim, journal: Journal, wait_s: float) -> None:
        self.entry, self.invites, self._journal = claim.entry, claim.invites, journal
        self.waiting = True
        # A unit that is busy or muted does not answer.
        self._timer = asyncio.get_running_loop().call_later(wait_s, self.withdraw)

    def accept(self) -> None:
        self.waiting = False
        self._timer.cancel()

    def withdraw(self) -> None:
        """Give the item back, to be offered again by whichever gateway then has the unit."""
        if self.waiting:
            self.accept()
            self.record("refused", None, invited=False)

    def record(self, outcome: str, conversation_id: str | None, invited: bool) -> None:
        self._journal.write(
            records.tried,
            occurrence_id=self.entry.id,
            outcome=outcome,
            at=clock.now(),
            times_spoken=self.entry.times_spoken,
            conversation_id=conversation_id,
            uninvited=self.invites and not invited,
        )
