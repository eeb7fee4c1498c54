"""One admitted unit. Each of its messages goes to its reports, its updates or its dialogue."""

from companion.protocol import ProtocolError
from companion_tools.gateway.dialogue.dispatch import Dialogue
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.services import Services
from companion_tools.gateway.units.link import Message, UnitLink
from companion_tools.gateway.units.reports import Reports
from companion_tools.gateway.units.updates import OrderDelivery


class Connection:
    def __init__(
        self, link: UnitLink, version: str, dialogue: Dialogue, services: Services
    ) -> None:
        self._link, self._services, self.dialogue, self.ended = link, services, dialogue, False
        unit_id, store = self.session.profile.unit_id, services.store
        self.reports = Reports(link, unit_id, version, store, services.journal)
        self.delivery = OrderDelivery(store, link, unit_id)

    @property
    def session(self) -> UnitSession:
        return self.dialogue.session

    @property
    def idle(self) -> bool:
        return self.dialogue.idle and not (self.session.muted or self.ended)

    def handle(self, message: Message) -> None:
        if self.dialogue.suspended and self.dialogue.resume(message):
            return
        match message["type"]:
            case "status":
                self.session.note_status(self.reports.status(message["status"]))
                if message["status"].get("listens_for"):
                    self._services.expect_candidates()
            case "trace":
                self.reports.trace(message)
            case "fetch" | "order_status" | "order_check":
                self.delivery.handle(message)
            case "hello":
                raise ProtocolError("hello was sent twice")
            case _:
                self.dialogue.handle(message)

    def dismiss(self, code: int, reason: str) -> None:
        self._link.close(code, reason)
        self.end()

    def end(self) -> None:
        if not self.ended:
            self.ended = True
            self.dialogue.lose_link()
            self.reports.offline()
