"""The dashboard's application. A page in PAGES needs a login with one of its roles."""

from collections.abc import Callable, Sequence
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from companion_tools.care.roster import sheet
from companion_tools.dashboard import (
    access,
    account,
    administration,
    answers,
    call_history,
    conversation,
    family,
    fleet,
    messages,
    resident,
    resident_list,
    response_report,
    today,
    unit,
)
from companion_tools.dashboard.address import Address, address_of
from companion_tools.dashboard.pages import for_carers, render, see
from companion_tools.errors import UserError
from companion_tools.store.database import Store
from companion_tools.store.operators import ADMINISTRATOR, CARER, RELATIVE, ROLES

PAGES = {
    **dict.fromkeys(
        (today, call_history, fleet, unit, conversation, resident_list, resident, messages),
        (ADMINISTRATOR, CARER),
    ),
    answers: (ADMINISTRATOR, CARER),
    response_report: (ADMINISTRATOR, CARER),
    administration: (ADMINISTRATOR,),
    account: ROLES,
    family: (RELATIVE,),
}

MAX_FORM_BYTES = 128 * 1024
MAX_UPLOAD_BYTES = 3 * sheet.MAX_BYTES  # room for the copy that a preview sends back
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; script-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create(
    store: Store,
    public: Sequence[APIRouter] = (),
    warnings: Callable[[], list[str]] = list,
    public_url: str = "",
) -> FastAPI:
    """Return the application, to be mounted at the root. `public` pages need no login."""
    app = FastAPI(openapi_url=None)
    app.state.store, app.state.warnings, app.state.address = store, warnings, Address(public_url)
    app.add_middleware(_Guard)
    for kind in (HTTPException, RequestValidationError, UserError, SQLAlchemyError):
        app.add_exception_handler(kind, _explain)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for router in access.router, *public:
        app.include_router(router)
    for page, roles in PAGES.items():
        app.include_router(page.router, dependencies=[Depends(access.require(*roles))])
    return app


class _Guard:
    """Refuses a form that is too large, and adds the headers that every response has.

    FastAPI's simpler kind of middleware would end a download that has failed as if it were whole.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, serve = Request(scope), self._app

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                _add_headers(request, MutableHeaders(scope=message))
            await send(message)

        length = int(request.headers.get("content-length", 0))
        most = MAX_UPLOAD_BYTES if request.url.path == resident_list.IMPORT else MAX_FORM_BYTES
        if length > most or "transfer-encoding" in request.headers:
            refusal = f"a form must state its length, and the most is {most} bytes"
            serve = _explain(request, HTTPException(413, refusal))
        return await serve(scope, receive, send_with_headers)


def _add_headers(request: Request, headers: MutableHeaders) -> None:
    headers.update(HEADERS)
    # A contact's link is a secret, which a Referer would carry into a proxy's log.
    logged_in = hasattr(request.state, "operator")
    headers["Referrer-Policy"] = "same-origin" if logged_in else "strict-origin"
    if location := headers.get("location"):
        headers["location"] = address_of(request).outward(location)


def _explain(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        if error.status_code == 405 and request.method == "GET":  # the address of a refused form
            return see(access.page_of(request.url.path))
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, message = 400, f"this address has no valid {error.errors()[0]['loc'][-1]}"
    elif isinstance(error, UserError):
        status, message = 404, for_carers(str(error))
    else:
        status, message = 503, "the database is not answering; try again in a moment"
    back = access.came_from(request)
    response = render(request, "error.html", status, message=message, back=back)
    response.headers.update(headers or {})
    return response
