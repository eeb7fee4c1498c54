"""One resident's call for help, as her unit's dialogue reads it and gives it inputs."""

from companion_tools.care.help import call_status, escalation, rota
from companion_tools.care.help.call_status import CallStatus
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.language.concern import Trouble
from companion_tools.language.en import help_lines
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, CallEvent


class ResidentCall:
    def __init__(self, session: UnitSession) -> None:
        self._session, self._calls = session, session.services.calls

    @property
    def current(self) -> Call | None:
        return self._calls.of(self._session.profile)

    @property
    def holds_agenda(self) -> bool:
        """Whether reminders, plans and small talk must wait for the call."""
        return bool(self.current and escalation.holds_agenda(self.current, utc_now()))

    @property
    def alarms(self) -> dict[str, CallEvent]:
        return escalation.alarms(self.current) if self.current else {}

    @property
    def is_alert(self) -> bool:
        """Whether her contacts are being called to an emergency now."""
        return self.holds_agenda and "alert" in self.alarms

    @property
    def news(self) -> CallStatus | None:
        """How the call stands, if it is recent enough to show and speak of."""
        call = self.current
        return call_status.of_call(call) if call and call_status.is_news(call, utc_now()) else None

    def fire(
        self, input: str, key: str, dangers: frozenset[str] = frozenset(), **more: str
    ) -> CallEvent | None:
        """Give the call an input. A turn that comes again has the same key, and repeats nothing."""
        key = "/".join([key, input, *sorted(dangers)])
        return self._calls.fire(self._session.profile, input, key, dangers=sorted(dangers), **more)

    def would_tell(self, trouble: Trouble) -> list[str]:
        """Return who would be told of this trouble at once after a yes, and has not been yet."""
        profile, distressed = self._session.profile, "distress" in self.alarms
        first = [*profile.contacts, *profile.staff]
        if trouble == "emergency" and not distressed:
            first = rota.at_once(first, utc_now())
        hers = profile.contacts if trouble == "emergency" else ()
        family = dict.fromkeys(contact.name for contact in hers if contact in first)
        staff = any(one in first for one in profile.staff) and not (family and distressed)
        return [*family, help_lines.STAFF] if staff else list(family)

    def delivery(self, event: CallEvent | None) -> str:
        """Return how an event's messages stand, such as "told", or "" if there is no event."""
        return call_status.of_alarm(self.current, event).word if self.current and event else ""

    def recent_delivery(self, row: str) -> str:
        """Return `delivery` for this row of the call's table, if the call has just taken it."""
        events = self.current.events if self.current else []
        since = utc_now() - escalation.SAME_TROUBLE
        recent = (event for event in reversed(events) if event.row == row and event.at > since)
        return self.delivery(next(recent, None))
