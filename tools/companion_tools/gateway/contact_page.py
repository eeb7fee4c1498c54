"""The page behind a contact's link. Opening it changes nothing, so a preview answers for nobody."""

import uuid

from fastapi import APIRouter, HTTPException, Request, Response

from companion_tools.care.help import call_status, escalation, help_message
from companion_tools.care.notifications import contact_check
from companion_tools.care.notifications.outbox import ANSWER_PATH
from companion_tools.dashboard.pages import Form, TheStore, render, see
from companion_tools.gateway.calls import Calls
from companion_tools.gateway.responders import news_for, trimmed
from companion_tools.language.en import help_lines
from companion_tools.store.columns import utc_now
from companion_tools.store.tokens import hash_token

PAGE = "contact_page.html"  # in language/en
ANSWERS = ("going", "cannot")
RECEIVED = "received"  # the answer to a test


def router(calls: Calls) -> APIRouter:
    routes = APIRouter()

    @routes.api_route(ANSWER_PATH + "{token}", methods=["GET", "HEAD"])
    async def page(request: Request, token: str) -> Response:
        return await serve(request, token, None)

    @routes.post(ANSWER_PATH + "{token}")
    async def reply(request: Request, token: str, form: Form, store: TheStore) -> Response:
        if form["answer"] == RECEIVED:
            await store.change(contact_check.linked, hash_token(trimmed(token)), True)
            return see(ANSWER_PATH + trimmed(token))
        if form["answer"] not in ANSWERS:
            raise HTTPException(400, help_lines.NOT_AN_ANSWER)
        return await serve(request, token, form["answer"])

    async def serve(request: Request, token: str, answer: str | None) -> Response:
        token = trimmed(token)
        try:
            link = await calls.linked(hashed := hash_token(token))
            if not link and (test := await calls.look_up(contact_check.linked, hashed)):
                return render(request, PAGE, 404 if test.expired else 200, test=test)
        except TimeoutError:
            return render(request, PAGE, 503, trouble="outage")
        if link is None:
            return render(request, PAGE, 404, trouble="unknown")
        (call, profile), message = link
        event, now = news_for(call, message), utc_now()
        if call.state == escalation.CLOSED or now - event.at > escalation.DAY:
            return render(request, PAGE, 404, trouble="expired")
        answers = escalation.answers(call, event)
        own = answers.pop((message.contact_id, message.address), None)
        given = own and ANSWERS[not escalation.is_going(own)]
        withdrawal = escalation.taken_back_by(call, event)
        if answer:
            if answer != given and not withdrawal:
                who = {name: getattr(message, name) for name in ("contact_id", "address", "name")}
                calls.fire(profile, answer, uuid.uuid4().hex, **who)
            return see(ANSWER_PATH + token)
        asked = {one.contact_id for one in escalation.messages(call, event)}
        others = [one for one in answers.values() if one.contact_id in asked]
        return render(
            request,
            PAGE,
            wording=help_message.compose(call, withdrawal or event, profile, now),
            given=given,
            going=call_status.names(one for one in others if escalation.is_going(one)),
            cannot=call_status.names(one for one in others if not escalation.is_going(one)),
        )

    return routes
