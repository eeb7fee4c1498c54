"""The page behind a contact's link. Opening it changes nothing, so a preview answers for nobody."""

from fastapi import APIRouter, HTTPException, Request, Response

from companion_tools.care import help, help_message
from companion_tools.dashboard.pages import Form, render, see
from companion_tools.gateway.help import ANSWER_PATH, HelpLine, Linked
from companion_tools.store.columns import utc_now
from companion_tools.store.tokens import hash_token

ANSWERS = ("going", "cannot")


def router(help_line: HelpLine) -> APIRouter:
    routes = APIRouter()

    @routes.api_route(ANSWER_PATH + "{token}", methods=["GET", "HEAD"])
    async def page(request: Request, token: str) -> Response:
        return await serve(request, token, None)

    @routes.post(ANSWER_PATH + "{token}")
    async def reply(request: Request, token: str, form: Form) -> Response:
        if form["answer"] not in ANSWERS:
            raise HTTPException(400, "that is no answer; go back and press one of the buttons")
        return await serve(request, token, form["answer"])

    async def serve(request: Request, token: str, answer: str | None) -> Response:
        # Another gateway may have sent it only a moment ago.
        if not (help_line.linked(hash_token(token)) or await help_line.catch_up()):
            return render(request, "answer.html", 503, trouble="outage")
        link = help_line.linked(hash_token(token))
        if link is None or _is_over(link):
            return render(request, "answer.html", 404, trouble="expired")
        if answer:
            help_line.answer(link, answer)
            return see(ANSWER_PATH + token)
        wording = help_message.compose(link.request, link.case.home, utc_now())
        given = link.case.answer_of(link.request, link.message)
        withdrawn = help.is_withdrawn(link.request)
        return render(request, "answer.html", wording=wording, given=given, withdrawn=withdrawn)

    return routes


def _is_over(link: Linked) -> bool:
    request = link.request
    return bool(request.closed_at) or utc_now() - request.received_at > help.GIVE_UP_AFTER
