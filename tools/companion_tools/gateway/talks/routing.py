"""Finding the unit through which to talk to a resident, and what stands in the way."""

from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.care.help import escalation
from companion_tools.care.help.calls import Case
from companion_tools.gateway.calls import Calls, whose
from companion_tools.gateway.units.fleet import Fleet
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, Unit


class Route(NamedTuple):
    obstacle: str  # as `talk_lines.ending` names it, if there is one
    unit_id: str = ""
    gateway: str | None = None  # if it is not this one


async def find(case: Case, fleet: Fleet, calls: Calls) -> Route:
    """Return the way to the unit that is in a talk, that heard her trouble, or any other of hers.

    A unit at this gateway is found with the database down too.
    """
    routes: dict[str, Route] = {}
    with suppress(TimeoutError):
        routes = await calls.look_up(_at_any_gateway, case.call)
    routes = {key: route for key, route in routes.items() if key not in fleet.connections}
    for key, connection in fleet.connections.items():
        if whose(connection.session.profile) == whose(case.profile) and not connection.ended:
            status = (connection.status or {}) | {"muted": connection.session.muted}
            routes[key] = Route(_obstacle(status), key)
    alarms = sorted(escalation.alarms(case.call).values(), key=lambda one: one.at, reverse=True)
    talks = [event for event in case.call.events if event.row in ("talk_began", "talk_ended")]
    in_a_talk = [event for event in talks[-1:] if event.row == "talk_began"]
    likely = [*(one.unit_id for one in in_a_talk + alarms), case.call.unit_id, *sorted(routes)]
    return next((routes[key] for key in likely if key in routes), Route("offline"))


async def obstacle(fleet: Fleet, calls: Calls, case: Case) -> str:
    return (await find(case, fleet, calls)).obstacle


def _at_any_gateway(db: Session, call: Call) -> dict[str, Route]:
    hers = select(Unit).filter_by(resident_id=call.resident_id)
    hers = hers if call.resident_id else hers.filter_by(id=call.unit_id)
    online = (unit for unit in db.scalars(hers) if unit.online(utc_now()) and unit.gateway)
    return {unit.id: Route(_obstacle(unit.status), unit.id, unit.gateway) for unit in online}


def _obstacle(status: dict[str, Any]) -> str:
    if status.get("safe_mode"):
        return "safe_mode"
    if "version" in status and not status.get("talks"):
        return "outdated"
    return "muted" if status.get("muted") else ""
