"""The dashboard, put together. A page that is listed in PAGES needs a login."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from companion_tools.dashboard import (
    access,
    conversation,
    fleet,
    messages,
    releases,
    resident,
    unit,
)
from companion_tools.dashboard.pages import render
from companion_tools.errors import UserError
from companion_tools.store.database import Store

PAGES = (fleet, unit, conversation, resident, messages, releases)

MAX_FORM_BYTES = 128 * 1024
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def create(
    store: Store, public: Sequence[APIRouter] = (), warnings: Callable[[], list[str]] = list
) -> FastAPI:
    """To be mounted at the root. `public` has the pages for contacts, who have no login."""
    app = FastAPI(openapi_url=None)
    app.state.store, app.state.warnings = store, warnings
    app.middleware("http")(_guard)
    for kind in (HTTPException, RequestValidationError, UserError, SQLAlchemyError):
        app.add_exception_handler(kind, _explain)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for router in access.router, *public:
        app.include_router(router)
    for page in PAGES:
        app.include_router(page.router, dependencies=[Depends(access.require_operator)])
    return app


async def _guard(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
    length = int(request.headers.get("content-length", 0))
    if length > MAX_FORM_BYTES or "transfer-encoding" in request.headers:
        refusal = f"a form must state its length, and the most is {MAX_FORM_BYTES} bytes"
        response = _explain(request, HTTPException(413, refusal))
    else:
        response = await serve(request)
    response.headers.update(HEADERS)
    return response


def _explain(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, message = 400, f"this address has no valid {error.errors()[0]['loc'][-1]}"
    elif isinstance(error, UserError):
        status, message = 404, str(error)
    else:
        status, message = 503, "the database is not answering; try again in a moment"
    response = render(request, "error.html", status, message=message)
    response.headers.update(headers or {})
    return response
