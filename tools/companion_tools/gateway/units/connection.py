"""One admitted unit: storing its presence, status and trace, and passing its other messages on."""

# All text in this file is for staff.

import asyncio
import base64
import uuid
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from companion.protocol import MALFORMED, ProtocolError
from companion_tools.care import clock_jumps
from companion_tools.care.notifications import fault_alerts
from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.dispatch import Dialogue
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.units.link import Message, UnitLink
from companion_tools.gateway.units.updates import OrderDelivery
from companion_tools.logs import cause, log
from companion_tools.store import clock, traces
from companion_tools.store.columns import utc_now
from companion_tools.store.status import clean
from companion_tools.tasks import spawn

NORMAL_CLOSURE = 1000


class Connection:
    def __init__(self, link: UnitLink, version: str, dialogue: Dialogue) -> None:
        self.id, self.dialogue, self.ended = uuid.uuid4().hex, dialogue, False
        self._link, self._version, self._services = link, version, self.session.services
        self.unit_id = self.session.profile.unit_id
        self.delivery = OrderDelivery(self._services.store, link, self.unit_id)
        self.status: dict[str, Any] | None = None
        self._daytime: tuple[int, int] | None = None  # as last sent
        self._shown: object = None  # what the idle screen was last made from
        self._switching_off: asyncio.Task[None] | None = None  # until the key is known to be let go
        self._storing_trace = asyncio.Lock()
        self._store_presence()

    @property
    def session(self) -> UnitSession:
        return self.dialogue.session

    @property
    def idle(self) -> bool:
        return self.dialogue.idle and not (self.session.muted or self.ended or self._switching_off)

    def handle(self, message: Message) -> None:
        if self.dialogue.suspended and self.dialogue.resume(message):
            return
        match message["type"]:
            case "status":
                self.status = clean(message["status"])
                self._store_presence()
                self.session.note_status(self.status)
                self._follow_power_key(self.status)
                if message["status"].get("listens_for"):
                    self._services.expect_candidates()
            case "trace":
                self._take_trace(message)
            case "fetch" | "order_status" | "order_check":
                self.delivery.handle(message)
            case "hello":
                raise ProtocolError("hello was sent twice")
            case _:
                self._shown = None  # the dialogue may show another
                self.dialogue.handle(message)

    def keep_up(self, minute: float) -> bool:
        """Bring the idle screen and the daytime up to date. False if neither can have changed."""
        session, before = self.session, self._shown
        self._shown = minute, session.profile, session.note_on_screen()
        if changed := self._shown != before and not self.ended:
            session.show_idle_screen()
            self.push_daytime()
        return changed

    def push_daytime(self) -> None:
        """Send the hours in which the unit may speak of its power, if they have changed."""
        daytime = day.daytime(self.session.profile, self.session.now())
        if daytime != self._daytime:
            self._daytime = begins, ends = daytime
            self._link.send("daytime", begins=begins, ends=ends)

    def dismiss(self, code: int, reason: str) -> None:
        self._link.close(code, reason)
        self.end()

    def end(self) -> None:
        if not self.ended:
            self.ended = True
            self.dialogue.lose_link()
            self._store_presence()

    def _follow_power_key(self, status: dict[str, Any]) -> None:
        """Start the wait for a unit whose key is held, or end it once the key was let go."""
        if self._switching_off:
            self._switching_off.cancel()
        held = status.get("switching_off")
        self._switching_off = spawn(self._report_switched_off()) if held else None

    async def _report_switched_off(self) -> None:
        """Wait, then close the connection, which a board without power cannot, and tell staff."""
        store, journal = self._services.store, self._services.journal
        await asyncio.sleep(self._services.limits.switch_off_s)
        self.dismiss(NORMAL_CLOSURE, "the unit was switched off")
        journal.write(records.switched_off, unit_id=self.unit_id, at=self._presence_at)
        # The periodic job would take up to a minute, but it posts the alert if this cannot.
        try:
            if await journal.settled() and await store.ask(clock_jumps.is_agreed, utc_now()):
                await store.change(fault_alerts.report_units, utc_now())
        except SQLAlchemyError as error:
            log.warning("alert_delayed", cause=cause(error))

    def _store_presence(self) -> None:
        self._presence_at = clock.now()
        self._services.journal.write(
            records.presence,
            self.id,
            unit_id=self.unit_id,
            connection=self.id,
            gateway=self._link.gateway,
            version=self._version,
            online=not self.ended,
            status=self.status,
            at=self._presence_at,
        )

    def _take_trace(self, message: Message) -> None:
        try:
            packed = base64.b64decode(message["records"].strip(), validate=True)
        except ValueError:
            raise ProtocolError("trace records are not base64") from None
        # The unit keeps what is not acknowledged, so in an outage it is the spool.
        if not self._services.journal.failing:
            spawn(self._store_trace(message, packed))

    async def _store_trace(self, message: Message, packed: bytes) -> None:
        arrived = utc_now()
        place = self.unit_id, message["boot"], message["first"], message["now"]
        try:
            async with self._storing_trace:
                after = await self._services.store.change(traces.append, *place, packed, arrived)
        except ValueError:
            self._link.close(MALFORMED, "trace records cannot be read")
        except SQLAlchemyError as error:
            log.warning("trace_not_stored", cause=cause(error))
        else:
            self._link.send("trace_ack", boot=message["boot"], next=after)
