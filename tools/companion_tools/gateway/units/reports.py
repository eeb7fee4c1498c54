"""What a unit reports about itself: that it is there, its status and its trace."""

# All text in this file is for staff.

import asyncio
import base64
import binascii
import uuid
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from companion.protocol import MALFORMED, ProtocolError
from companion_tools.gateway import records
from companion_tools.gateway.units.link import Message, UnitLink
from companion_tools.logs import cause, log
from companion_tools.store import clock, traces
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.journal import Journal
from companion_tools.store.status import clean
from companion_tools.tasks import spawn


class Reports:
    def __init__(
        self, link: UnitLink, unit_id: str, version: str, store: Store, journal: Journal
    ) -> None:
        self._link, self._unit_id, self._version = link, unit_id, version
        self._store, self._journal = store, journal
        self.connection = uuid.uuid4().hex
        self._status: dict[str, Any] | None = None
        self._storing_trace = asyncio.Lock()
        self._write(online=True)

    def status(self, status: dict[str, Any]) -> dict[str, Any]:
        """Store a status, and return it without its malformed fields."""
        self._status = clean(status)
        self._write(online=True)
        return self._status

    def offline(self) -> None:
        self._write(online=False)

    def trace(self, message: Message) -> None:
        try:
            packed = base64.b64decode(message["records"].strip(), validate=True)
        except (binascii.Error, ValueError):
            raise ProtocolError("trace records are not base64") from None
        # The unit keeps what is not acknowledged, so in an outage it is the spool.
        if not self._journal.failing:
            spawn(self._store_trace(message, packed))

    async def _store_trace(self, message: Message, packed: bytes) -> None:
        arrived = utc_now()
        place = self._unit_id, message["boot"], message["first"], message["now"]
        try:
            async with self._storing_trace:
                after = await self._store.change(traces.append, *place, packed, arrived)
        except ValueError:
            self._link.close(MALFORMED, "trace records cannot be read")
        except SQLAlchemyError as error:
            log.warning("trace_not_stored", cause=cause(error))
        else:
            self._link.send("trace_ack", boot=message["boot"], next=after)

    def _write(self, online: bool) -> None:
        self._journal.write(
            records.presence,
            self.connection,
            unit_id=self._unit_id,
            connection=self.connection,
            version=self._version,
            online=online,
            status=self._status,
            at=clock.now(),
        )
