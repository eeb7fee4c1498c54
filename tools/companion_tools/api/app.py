"""The API's application: its routes, who may read them and how often, and its refusals."""

import asyncio
import math
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from companion_tools.api import lists, schema
from companion_tools.logs import cause, log
from companion_tools.store import api_tokens, clock
from companion_tools.store.database import Store
from companion_tools.store.models import ApiToken
from companion_tools.store.tokens import hash_token

T = TypeVar("T")

PATH = "/api/v1"
REQUESTS_A_MINUTE = 600  # for each token, at each gateway
AT_ONCE = 2  # threads, so that the units' turns still find the processor and the database
WAIT_S = 10
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
REFUSALS = {
    401: "send a token from `companion token add` as `Authorization: Bearer TOKEN`",
    404: f"there is no such address; {PATH}/openapi.json lists them",
    405: "the API is read-only, and takes only GET",
    422: "a parameter is unknown or wrong",
    429: f"a token may make {REQUESTS_A_MINUTE} requests a minute; wait for Retry-After seconds",
    503: "the database is busy or not answering; try again in a moment",
}
Reader = Callable[[Store, ApiToken, lists.Paging], schema.Page[Any]]
LISTS: dict[str, tuple[Reader, type[lists.Paging], type[schema.Page[Any]]]] = {
    "residents": (lists.residents, lists.ResidentPaging, schema.Residents),
    "answers": (lists.answers, lists.AnswerPaging, schema.Answers),
    "concerns": (lists.concerns, lists.ConcernPaging, schema.Concerns),
    "units": (lists.units, lists.UnitPaging, schema.Units),
}

_BEARER = HTTPBearer(auto_error=False, description="From `companion token add NAME`.")


class _Json(JSONResponse):
    """A response that nothing on its way may keep."""

    def __init__(self, content: Any, status_code: int = 200, **named: Any) -> None:
        super().__init__(content, status_code, **named)
        self.headers.update(HEADERS)


class _Access:
    """Admits the holders of tokens, and bounds the work that they can cause."""

    def __init__(self, store: Store) -> None:
        self._store, self._threads = store, asyncio.Semaphore(AT_ONCE)
        self._minute, self._requests = 0.0, Counter[str]()  # by the hash of a valid token

    async def token(
        self, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> ApiToken:
        minute, second = divmod(clock.ticks(), 60)
        if minute != self._minute:
            self._minute, self._requests = minute, Counter()
        if given and self._requests[hash_token(given.credentials)] >= REQUESTS_A_MINUTE:
            raise HTTPException(429, headers={"Retry-After": str(math.ceil(60 - second))})
        token = await self.run(self._look_up, given.credentials) if given else None
        if token is None:
            raise HTTPException(401, headers={"WWW-Authenticate": "Bearer"})
        self._requests[token.token_hash] += 1
        return token

    def _look_up(self, secret: str) -> ApiToken | None:
        with self._store.read() as db:
            return api_tokens.authenticate(db, secret)

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        """Do work on the database in a thread, or refuse the request if that fails or hangs."""
        try:
            async with asyncio.timeout(WAIT_S), self._threads:
                return await asyncio.to_thread(work, *arguments)
        except (SQLAlchemyError, TimeoutError) as error:
            log.warning("api_unavailable", cause=cause(error))
            raise HTTPException(503, headers={"Retry-After": str(WAIT_S)}) from None


def create(store: Store, root: str = "") -> FastAPI:
    """Return the application, which expects whole paths. `root` is the public address's path."""
    app = FastAPI(
        title="Companion",
        summary="Residents, their answers and concerns, and units. It is read-only.",
        version="1",
        servers=[{"url": root or "/"}],
        openapi_url=None,  # and so no pages of documentation, which load scripts from elsewhere
        redirect_slashes=False,
        default_response_class=_Json,
        responses={
            status: {"model": schema.Refusal, "description": REFUSALS[status]}
            for status in (401, 422, 429, 503)
        },
    )
    app.add_exception_handler(HTTPException, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    app.get(f"{PATH}/openapi.json", include_in_schema=False)(lambda: app.openapi())
    access = _Access(store)
    for name in LISTS:
        _add_list(app, store, access, name)
    return app


def _add_list(app: FastAPI, store: Store, access: _Access, name: str) -> None:
    read, paging_model, page_model = LISTS[name]

    def logged(token: ApiToken, paging: lists.Paging) -> Response:
        words = ", with own words," * (name == "answers" and token.own_words)
        # Nothing is handed over unless that can be logged.
        api_tokens.note_use(store, token, f"read the {name}{words} through the API")
        page = read(store, token, paging)
        log.info("api_read", token=token.name, list=name, items=len(page.items))
        return Response(page.model_dump_json(), headers=HEADERS, media_type=_Json.media_type)

    async def serve(
        token: Annotated[ApiToken, Depends(access.token)],
        paging: Annotated[paging_model, Query()],  # type: ignore[valid-type]
    ) -> Response:
        return await access.run(logged, token, paging)

    named: dict[str, Any] = {"name": name, "operation_id": name, "description": read.__doc__}
    app.get(f"{PATH}/{name}", response_model=page_model, **named)(serve)


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        detail = REFUSALS.get(error.status_code, error.detail)
        return _Json({"detail": detail}, error.status_code, headers=error.headers)
    assert isinstance(error, RequestValidationError)
    match error.errors()[0]["loc"][-1]:
        case "limit":
            detail = f"limit must be a whole number from 1 to {lists.MAX_ITEMS}"
        case "cursor":
            detail = "cursor must be one that this list gave, or empty for its first page"
        case other:
            detail = f"there is no parameter {other!a}; a list takes only limit and cursor"
    return _Json({"detail": detail}, 422)
