"""Who is at a page or a WebSocket about a call, and whether they are trusted with its details.

A link can be forwarded, so by itself it makes nobody privileged. A named contact's first press
claims the call's details for that browser, and all of their links are plain ones in any other.
"""

import re
import uuid
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy.orm import Session
from starlette.requests import HTTPConnection

from companion_tools.care.help import escalation
from companion_tools.care.help.calls import Case
from companion_tools.dashboard import access
from companion_tools.gateway.calls import Calls
from companion_tools.store import operators
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, CallEvent, Contact, Message, Operator
from companion_tools.store.tokens import hash_token

STAFF = (operators.ADMINISTRATOR, operators.CARER)


class Responder(NamedTuple):
    case: Case
    name: str  # the logged-in operator's, or else the contact's
    privileged: bool  # logged-in staff, or a named contact in the browser that holds their claim
    message: Message | None = None  # that the link was sent with
    operator: Operator | None = None  # a logged-in carer or administrator
    named: bool = False  # the link is a named contact's, whichever browser this is

    @property
    def may_claim(self) -> bool:
        """Whether a press would make them privileged."""
        return self.named and not self.privileged and not _claim_of(self.case.call, self.message)

    @property
    def who(self) -> dict[str, Any]:
        """The fields by which an event of the call names them.

        Logged-in staff answer for the staff contact whose link they hold, and else for no contact.
        """
        message, staff = self.message, [contact.id for contact in self.case.profile.staff]
        if message and (not self.operator or message.contact_id in staff):
            return {"contact_id": message.contact_id, "address": message.address, "name": self.name}
        return {"contact_id": None, "address": 0, "name": self.name}


async def by_link(connection: HTTPConnection, calls: Calls, token: str) -> Responder | None:
    """Return who holds a link, or None if it is not in use or an outage hides it."""
    with suppress(TimeoutError):
        return await holder_of(connection, calls, hash_token(trimmed(token)))
    return None


async def holder_of(connection: HTTPConnection, calls: Calls, token_hash: str) -> Responder | None:
    """Return who holds a link, or None. Raises `TimeoutError` if an outage hides the link."""
    if not (link := await calls.linked(token_hash)):
        return None
    (call, profile), message = link
    contact = next(
        (c for c in profile.contacts + profile.staff if c.id == message.contact_id), None
    )
    if contact is None:
        return None
    operator, named, session = None, contact.named, access.session(connection)
    if named or session:
        # The profile may be a poll old, which is too old for a contact who is no longer named.
        with suppress(TimeoutError):
            operator, named = await calls.look_up(_standing, session, contact.id)
        if not (link := await calls.linked(token_hash)):  # a poll may have replaced the call
            return None
    case, call = link[0], link[0].call
    if call.state == escalation.CLOSED or utc_now() - news_for(call, message).at > escalation.DAY:
        return None
    claimed = _claim_of(call, message)
    here = bool(named and claimed and claimed.about == _mark(connection))
    name = operator.name if operator else message.name
    return Responder(case, name, bool(operator) or here, message, operator, named)


async def by_login(connection: HTTPConnection, calls: Calls, call_id: int) -> Responder | None:
    """Return the logged-in carer or administrator at an open call, if that can be checked."""
    with suppress(TimeoutError):
        operator = await calls.look_up(_staff, access.session(connection))
        case = await calls.numbered(call_id) if operator and 0 < call_id < 1 << 31 else None
        if operator and case:
            return of_staff(case, operator)
    return None


def of_staff(case: Case, operator: Operator) -> Responder:
    return Responder(case, operator.name, True, operator=operator)


def claim(connection: HTTPConnection, calls: Calls, responder: Responder) -> Responder:
    """Claim the details for this browser if a named contact may, and return them as they now are.

    Call it for a press whose token `access.is_csrf_of` has passed.
    """
    profile = responder.case.profile
    call = calls.of(profile)
    if not (call and responder.may_claim and access.browser(connection)):
        return responder
    if not _claim_of(call, responder.message):
        fields = responder.who | {"about": _mark(connection)}
        calls.fire(profile, "see_details", uuid.uuid4().hex, **fields)
    claimed = _claim_of(call, responder.message)
    here = bool(claimed and claimed.about == _mark(connection))
    return responder._replace(case=Case(call, profile), privileged=here)


def trimmed(token: str) -> str:
    """Return a token without the full stop that a messenger may take for part of its link."""
    return re.sub(r"\W+$", "", token.lower())


def news_for(call: Call, message: Message) -> CallEvent:
    """Return the newest standing alarm that this person was sent, or else what came last.

    That is the link's own event, or a later alarm of theirs that has ended.
    """
    theirs = {one.topic for one in call.messages if one.contact_id == message.contact_id}
    alarms = [alarm for alarm in escalation.alarms(call).values() if alarm.key in theirs]
    ended = [e for e in call.events if e.row in escalation.ALARMS and e.key in theirs]
    return max(alarms or [escalation.event_of(call, message), *ended], key=call.events.index)


def _claim_of(call: Call, message: Message | None) -> CallEvent | None:
    """Return the claim of a link's contact. If two gateways each took one, the first counts."""
    claims = (event for event in call.events if event.row == "saw_details")
    return next((one for one in claims if message and one.contact_id == message.contact_id), None)


def _mark(connection: HTTPConnection) -> str:
    return hash_token(f"claim {access.browser(connection)}")


def _staff(db: Session, session: str) -> Operator | None:
    operator = operators.logged_in(db, session, utc_now())
    return operator if operator and operator.role in STAFF else None


def _standing(db: Session, session: str, contact_id: int) -> tuple[Operator | None, bool]:
    """Return the member of staff who is logged in, and whether the contact is named."""
    contact = db.get(Contact, contact_id)
    return _staff(db, session), bool(contact and contact.named)
