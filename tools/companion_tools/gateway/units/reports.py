"""What a unit reports about itself: that it is there, its status and its trace."""

import asyncio
import base64
import binascii
import time
import uuid
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from companion.protocol import MALFORMED, ProtocolError
from companion_tools.gateway import records
from companion_tools.gateway.dialogue.room import Room
from companion_tools.gateway.units.link import Message
from companion_tools.logs import cause, log
from companion_tools.store import traces
from companion_tools.store.columns import utc_now
from companion_tools.store.residents import RANGES
from companion_tools.store.status import clean
from companion_tools.tasks import spawn


class Reports:
    def __init__(self, room: Room, version: str) -> None:
        self.muted = False
        self._room, self._version = room, version
        self.connection = uuid.uuid4().hex
        self._status: dict[str, Any] | None = None
        self._storing_trace = asyncio.Lock()
        self._write(online=True)

    def status(self, status: dict[str, Any]) -> None:
        self._status = clean(status)
        self.muted = self._status.get("muted", False)
        low, high = RANGES["volume"]
        match self._status:
            case {"settings": {"volume": int(volume)}} if low <= volume <= high:
                self._room.volume = volume  # "louder" starts from where an engineer left it
        self._write(online=True)

    def offline(self) -> None:
        self._write(online=False)

    def trace(self, message: Message) -> None:
        try:
            packed = base64.b64decode(message["records"].strip(), validate=True)
        except (binascii.Error, ValueError):
            raise ProtocolError("trace records are not base64") from None
        # The unit keeps what is not acknowledged, so in an outage it is the spool.
        if not self._room.services.journal.failing:
            spawn(self._store_trace(message, packed))

    async def _store_trace(self, message: Message, packed: bytes) -> None:
        room, arrived = self._room, utc_now()
        place = room.home.unit_id, message["boot"], message["first"], message["now"]
        try:
            async with self._storing_trace:
                after = await room.services.store.change(traces.append, *place, packed, arrived)
        except ValueError:
            room.link.close(MALFORMED, "trace records cannot be read")
        except SQLAlchemyError as error:
            log.warning("trace_not_stored", cause=cause(error))
        else:
            room.link.send("trace_ack", boot=message["boot"], next=after)

    def _write(self, online: bool) -> None:
        self._room.services.journal.write(
            records.presence,
            self.connection,
            unit_id=self._room.home.unit_id,
            connection=self.connection,
            version=self._version,
            online=online,
            status=self._status,
            at=time.time(),
        )
