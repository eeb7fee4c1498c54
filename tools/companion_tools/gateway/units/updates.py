"""Remote updates: sending a unit its order and a release's pieces, and storing its progress."""

import asyncio
import time
from collections.abc import Collection

from sqlalchemy.exc import SQLAlchemyError

from companion import protocol
from companion_tools.device.releases import orders
from companion_tools.device.releases.bundle import MAX_BYTES
from companion_tools.gateway.units.link import Message, UnitLink
from companion_tools.logs import cause, log
from companion_tools.store.database import Store
from companion_tools.tasks import spawn

DOWNLOADS_AT_ONCE = 20  # on one gateway, so that a roll-out leaves it time for conversations
PLACE_KEPT_S = 30  # after a unit's last fetch
_NOTHING = orders.DueOrder(0)
_MAX_ID = (1 << 31) - 1  # that the database can look up


class OrderDelivery:
    """The orders and downloads of one connected unit."""

    def __init__(self, store: Store, link: UnitLink, unit_id: str) -> None:
        self.unit_id = unit_id
        self.told: int | None = 0  # the order that the unit is taken to be working on
        self._store, self._link = store, link
        self._place_until = 0.0
        self._recording = asyncio.Lock()
        self._serving = False

    @property
    def downloading(self) -> bool:
        return time.monotonic() < self._place_until

    def tell(self, due: orders.DueOrder) -> None:
        self.told = due.id
        self._place_until = time.monotonic() + PLACE_KEPT_S if due.release_bytes else 0
        fields = {name: value for name, value in due._asdict().items() if value is not None}
        self._link.send_unescaped("order", checks=True, **fields)

    def handle(self, message: Message) -> None:
        if message["id"] > _MAX_ID:
            raise protocol.ProtocolError("there is no such order")
        if message["type"] == "order_status":
            if message["state"] in orders.NOT_TAKEN and not self.told:
                self.told = message["id"]  # from before this connection, and maybe withdrawn since
            spawn(self._record(message))
        elif message["type"] == "order_check":
            spawn(self._check(message["id"]))
        elif not (
            0 < message["count"] <= protocol.PIECE_BYTES
            and message["offset"] < MAX_BYTES
            and message["request"] <= 0xFFFF
        ):
            raise protocol.ProtocolError("fetch is beyond the limits of a release")
        elif not self._serving:
            self._serving = True
            spawn(self._serve(message))

    async def _serve(self, fetch: Message) -> None:
        """Send one piece of a release. The unit repeats a fetch that gets no answer."""
        place = self.unit_id, fetch["id"], fetch["offset"], fetch["count"]
        try:
            if piece := await self._store.ask(orders.piece, *place):
                self._place_until = time.monotonic() + PLACE_KEPT_S
                self._link.send_piece(fetch["request"], piece)
        except SQLAlchemyError as error:
            log.warning("piece_not_read", cause=cause(error))
        finally:
            self._serving = False

    async def _check(self, order_id: int) -> None:
        """Tell a unit that is about to switch whether its order still stands."""
        try:
            due = (await self._store.ask(orders.due, [self.unit_id])).get(self.unit_id, _NOTHING)
        except SQLAlchemyError as error:
            log.warning("order_not_checked", cause=cause(error))
        else:
            self.tell(due if due.id == order_id else _NOTHING)

    async def _record(self, news: Message) -> None:
        fields = [news[name] for name in ("id", "state", "percent", "detail")]
        try:
            async with self._recording:
                if await self._store.change(orders.record, self.unit_id, *fields):
                    await asyncio.to_thread(self._store.scrub)
        except SQLAlchemyError as error:
            self.told = None  # the unit answers a repeated order with its news
            log.warning("order_status_not_stored", cause=cause(error))


async def pass_on_orders(store: Store, deliveries: Collection[OrderDelivery]) -> None:
    """Send each unit the order that is due for it, with only so many downloads at once."""
    if not deliveries:
        return
    due = await store.ask(orders.due, [delivery.unit_id for delivery in deliveries])
    places = DOWNLOADS_AT_ONCE - sum(delivery.downloading for delivery in deliveries)
    for delivery in deliveries:
        order = due.get(delivery.unit_id, _NOTHING)
        if order.release_bytes and order.id != delivery.told:
            order, places = order if places > 0 else _NOTHING, places - 1
        if order.id != delivery.told:
            delivery.tell(order)
