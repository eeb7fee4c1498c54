"""A call's page, behind a contact's link or a staff login. Opening it answers for nobody."""

import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from companion_tools.care.help import call_status, escalation, help_message
from companion_tools.care.help import calls as stored_calls
from companion_tools.care.help.calls import Case
from companion_tools.care.notifications import contact_check
from companion_tools.care.notifications.outbox import ANSWER_PATH
from companion_tools.dashboard import access
from companion_tools.dashboard.pages import Form, Number, TheStore, render, see
from companion_tools.gateway import call_details, responders
from companion_tools.gateway.calls import Calls
from companion_tools.gateway.responders import Responder, trimmed
from companion_tools.language.en import help_lines, talk_lines
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import CallEvent
from companion_tools.store.tokens import hash_token

PAGE = "contact_page.html"  # in language/en
RECEIVED = "received"  # the answer to a test
DETAILS = "details"  # the press that only claims them


def router(calls: Calls, obstacle_to_talk: Callable[[Case], Awaitable[str]]) -> APIRouter:
    routes = APIRouter()
    for_staff = [Depends(access.require(*responders.STAFF))]

    @routes.api_route(ANSWER_PATH + "{token}", methods=["GET", "HEAD"])
    async def by_link(request: Request, token: str, store: TheStore) -> Response:
        found = await holder(request, token)
        return await show(request, store, found) if isinstance(found, Responder) else found

    @routes.post(ANSWER_PATH + "{token}")
    async def reply_by_link(request: Request, token: str, form: Form, store: TheStore) -> Response:
        answer, token = form["answer"], trimmed(token)
        if answer == RECEIVED:
            await store.change(contact_check.linked, hash_token(token), True)
            return see(ANSWER_PATH + token)
        if answer not in (*escalation.ANSWERS, DETAILS):
            raise HTTPException(400, help_lines.NOT_AN_ANSWER)
        if not isinstance(responder := await holder(request, token), Responder):
            return responder
        if access.is_csrf_of(request, form["csrf"]):
            responder = responders.claim(request, calls, responder)
        elif answer == DETAILS:
            return render(request, PAGE, 403, trouble="cookie")
        elif responder.message:  # another site may have sent it, so it speaks for no login
            responder = responder._replace(operator=None, name=responder.message.name)
        if answer != DETAILS:
            take(responder, answer)
        return see(ANSWER_PATH + token)

    @routes.get("/calls/{number}", dependencies=for_staff)
    async def by_login(request: Request, number: Number, store: TheStore) -> Response:
        found = await staff(request, number)
        return await show(request, store, found) if isinstance(found, Responder) else found

    @routes.post("/calls/{number}", dependencies=for_staff)
    async def reply_by_login(request: Request, number: Number, form: Form) -> Response:
        if form["answer"] not in escalation.ANSWERS:
            raise HTTPException(400, help_lines.NOT_AN_ANSWER)
        if not isinstance(responder := await staff(request, number), Responder):
            return responder
        take(responder, form["answer"])
        return see(f"/calls/{number}")

    async def holder(request: Request, token: str) -> Responder | Response:
        """Return who holds a link to an open call, or else the page for that link."""
        hashed = hash_token(trimmed(token))
        try:
            if responder := await responders.holder_of(request, calls, hashed):
                return responder
            if await calls.linked(hashed):
                return render(request, PAGE, 404, trouble="expired", final=True)
            if test := await calls.look_up(contact_check.linked, hashed):
                return render(request, PAGE, 404 if test.expired else 200, test=test)
        except TimeoutError:
            return render(request, PAGE, 503, trouble="outage")
        return render(request, PAGE, 404, trouble="unknown", final=True)

    async def staff(request: Request, number: int) -> Responder | Response:
        """Return the operator whom `for_staff` let through, or else the page for a closed call."""
        try:
            case = await calls.numbered(number)
        except TimeoutError:
            return render(request, PAGE, 503, trouble="outage")
        if case is None:
            return render(request, PAGE, 404, trouble="closed", final=True)
        return responders.of_staff(case, request.state.operator)

    def take(responder: Responder, answer: str) -> None:
        standing = _standing(responder)
        if standing["answerable"] and answer != standing["given"]:
            calls.fire(responder.case.profile, answer, uuid.uuid4().hex, **responder.who)

    async def show(request: Request, store: Store, responder: Responder) -> Response:
        details = await call_details.read(store, calls, responder) if responder.privileged else None
        values = _standing(responder) | {"responder": responder, "details": details, "live": True}
        obstacle, name = await obstacle_to_talk(responder.case), responder.case.profile.name
        values |= {"obstacle": obstacle, "no_talk": obstacle and talk_lines.ending(obstacle, name)}
        return access.with_csrf(request, lambda csrf: render(request, PAGE, csrf=csrf, **values))

    return routes


def _standing(responder: Responder) -> dict[str, Any]:
    """Return how the call stands for this person: its news, and what everybody has answered."""
    (call, profile), event = responder.case, _news(responder)
    withdrawal, answers = escalation.taken_back_by(call, event), escalation.answers(call, event)
    own = answers.get(escalation.who(CallEvent(**responder.who)))

    def names(answer: str) -> tuple[str, ...]:
        return call_status.names(one for one in answers.values() if escalation.said(one) == answer)

    # A relative who is going does not stand in for the staff whom talk of suicide calls.
    arrived, is_distress = names("arrived"), event.row == "distress"
    going = call_status.names(escalation.going_to(call, event)) if is_distress else names("going")
    is_alarm, wording = event.row in escalation.ALARMS, None
    if escalation.TRANSITIONS[event.row].audience:
        again = bool(is_alarm and not withdrawal and escalation.told_again(call, event))
        wording = help_message.compose(call, withdrawal or event, profile, utc_now(), again)
    return {
        "profile": profile,
        "event": event,
        "wording": wording,
        "answerable": not withdrawal,
        "attended": bool(
            arrived
            and is_alarm
            and not withdrawal
            and event not in escalation.alarms(call).values()
        ),
        "given": own and escalation.said(own),
        "arrived": arrived,
        "going": going,
        "cannot": names("cannot"),
    }


def _news(responder: Responder) -> CallEvent:
    """Return the event that the page is about. Staff with no link get the gravest, and newest."""
    call = responder.case.call
    if responder.message:
        return responders.news_for(call, responder.message)
    trouble = [event for event in call.events if escalation.said(event) in stored_calls.TROUBLE]
    told = [event for event in trouble if escalation.TRANSITIONS[event.row].audience]
    standing = escalation.alarms(call).values()
    alarms = [event for event in told if event.row in escalation.ALARMS]
    attended = alarms if call.state == escalation.ATTENDED else []
    return max(standing or attended or told or trouble or call.events, key=call.events.index)
