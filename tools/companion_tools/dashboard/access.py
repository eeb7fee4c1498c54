"""Logging in and out, and checking each request's session, role and CSRF token."""

import hmac
import re
from collections.abc import Callable
from typing import Annotated
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from starlette.requests import HTTPConnection, cookie_parser

from companion_tools.dashboard.address import address_of
from companion_tools.dashboard.pages import Form, TheStore, render, see
from companion_tools.errors import UserError
from companion_tools.store import operators
from companion_tools.store.columns import utc_now
from companion_tools.store.tokens import hash_token, new_token

COOKIE = "companion_session"
# Forms are tied to this one, which outlasts a login, so that one tab does not outdate another's.
BROWSER = "companion_browser"
BROWSER_KEPT_S = 7 * 86400  # a contact's claim must outlast their phone's closing its browser
LOCKED_OUT = f"too many wrong attempts; wait {operators.ATTEMPTS_WINDOW.seconds // 60} minutes"
_OWN_PAGE = re.compile(r"/(\w[\w/?&=%.:+-]*)?", re.ASCII)

router = APIRouter()


def require(*roles: str) -> Callable[..., None]:
    """Return a dependency that lets through only a login with one of these roles."""

    def check(request: Request, store: TheStore, form: Form) -> None:
        with store.read() as db:
            operator = operators.logged_in(db, session(request), utc_now())
        # The login page sets the cookie that forms need, if the browser has lost it.
        if operator is None or not (request.method == "GET" or _cookie(request, BROWSER)):
            here = f"{request.url.path}?{request.url.query}".rstrip("?")
            query = urlencode({"next": here if request.method == "GET" else came_from(request)})
            raise HTTPException(303, "please log in", {"Location": f"/login?{query}"})
        request.state.operator, request.state.csrf = operator, _csrf(_cookie(request, BROWSER))
        if operator.role not in roles:
            if request.url.path == "/":
                raise HTTPException(303, "your page is elsewhere", {"Location": "/family"})
            raise HTTPException(403, "your login cannot open this page")
        if request.method != "GET":
            _check_csrf(request, form)

    return check


def page_of(path: str) -> str:
    """Return the path of the page that has the form with this address."""
    pages = r"(?:residents|logins)/\d+|units/[\w.:-]+|residents|messages|staff|family"
    found = re.match(rf"/(?:(?:{pages})\b)?", path)
    return found[0] if found else "/"


def session(connection: HTTPConnection) -> str:
    return _cookie(connection, COOKIE)


def browser(connection: HTTPConnection) -> str:
    """Return the cookie that tells this browser from others, or "" if it has none of ours."""
    token = _cookie(connection, BROWSER)
    return token if token.isascii() and token.isalnum() else ""


def is_csrf_of(connection: HTTPConnection, sent: str) -> bool:
    """Return whether a token came from one of our own pages, in this browser."""
    token = _cookie(connection, BROWSER)
    # Browsers differ on whether a `wss:` address is of the same site as its page.
    site = connection.headers.get("sec-fetch-site") if connection.scope["type"] == "http" else None
    from_here = site in ("same-origin", "none", None)
    matches = hmac.compare_digest(sent.encode(errors="replace"), _csrf(token).encode())
    return bool(token and from_here and matches)


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""


def came_from(request: Request) -> str:
    """Return the page to go back to, which is always one of ours."""
    referrer = urlsplit(request.headers.get("referer", "").replace("[", "").replace("]", ""))
    return own_page(f"{address_of(request).inward(referrer.path)}?{referrer.query}".rstrip("?"))


def own_page(address: str) -> str:
    return address if _OWN_PAGE.fullmatch(address) else "/"


def _cookie(connection: HTTPConnection, name: str) -> str:
    """Return the first cookie of that name. One set for the whole host comes after our own."""
    pairs = ";".join(connection.headers.getlist("cookie")).split(";")
    return cookie_parser(";".join(reversed(pairs))).get(name, "")


def _csrf(token: str) -> str:
    """Return the forms' token for a cookie, which another site can send but cannot read."""
    return hash_token(f"csrf {token}")


def _check_csrf(request: Request, form: dict[str, str]) -> None:
    if not is_csrf_of(request, form["csrf"]):
        raise HTTPException(403, "this form is out of date; go back, reload it and try again")


def with_csrf(request: Request, page: Callable[[str], Response]) -> Response:
    """Make a page with this browser's CSRF token, and set the cookie that it belongs to."""
    token = browser(request) or new_token()
    return _with_cookie(request, page(_csrf(token)), BROWSER, token, BROWSER_KEPT_S)


def _with_cookie(
    request: Request, response: Response, name: str, token: str, kept_s: int | None = None
) -> Response:
    address = address_of(request)
    path, secure = address.root or "/", address.is_encrypted(request)
    response.set_cookie(
        name, token, kept_s, path=path, httponly=True, samesite="lax", secure=secure
    )
    return response


@router.get("/login")
def login_page(request: Request, wanted: Annotated[str, Query(alias="next")] = "/") -> Response:
    return with_csrf(request, lambda csrf: render(request, "login.html", csrf=csrf, wanted=wanted))


@router.post("/login")
def log_in(request: Request, store: TheStore, form: Form) -> Response:
    _check_csrf(request, form)
    name, address = form["name"], client_address(request)

    def refused(status: int, error: str) -> Response:
        again = {"csrf": form["csrf"], "wanted": form["next"], "name": name}
        return render(request, "login.html", status, error=error, **again)

    try:
        with store.write() as db:
            allowed = operators.may_try(db, name, address, utc_now())
            operator = operators.find(db, name)
    except UserError as error:
        return refused(400, str(error))
    if not allowed:
        return refused(429, LOCKED_OUT)
    if not operators.is_password_of(operator, form["password"]):
        return refused(401, "the name or the password is wrong")
    if operator and operators.has_ended(operator):
        return refused(403, "this login has ended; please ask the staff")
    with store.write() as db:
        token = operators.log_in(db, name, address, utc_now())
    response = _with_cookie(request, see(own_page(form["next"])), COOKIE, token)
    if request.url.scheme == "http" and address_of(request).is_encrypted(request):
        # The login page was fetched with no Origin, so its cookie may not be Secure yet.
        _with_cookie(request, response, BROWSER, _cookie(request, BROWSER), BROWSER_KEPT_S)
    return response


@router.post("/logout", dependencies=[Depends(require(*operators.ROLES))])
def log_out(request: Request, store: TheStore) -> Response:
    with store.write() as db:
        operators.log_out(db, session(request))
    return see("/login")
