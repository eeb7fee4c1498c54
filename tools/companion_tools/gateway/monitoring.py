"""How an operator monitors a gateway: who may read its metrics, and its heartbeat."""

# All text in this file is for staff.

import asyncio
import hmac
import ipaddress
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

import httpx2
from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from companion import VERSION
from companion_tools.errors import UserError
from companion_tools.gateway.limits import Limits
from companion_tools.logs import cause, log

MAX_CHARS = 2000
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


@dataclass(frozen=True, repr=False)
class Monitoring:
    """The metrics token and the heartbeat URL. Both are secrets, so no error or log quotes them."""

    token: str
    heartbeat_url: str

    @classmethod
    def from_environment(cls) -> Self:
        token = _setting("COMPANION_METRICS_TOKEN", "what `openssl rand -hex 24` prints")
        example = "https://monitor.example.org/ping/KEY"
        if (url := _setting("COMPANION_HEARTBEAT_URL", example)) and not _is_web_address(url):
            raise UserError(f"COMPANION_HEARTBEAT_URL must be a web address, like {example}")
        return cls(token, url)

    def metrics(self, request: Request) -> Response:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode(), self.token.encode())
        if self.token and not (matches and scheme.lower() == "bearer"):
            advice = "Send COMPANION_METRICS_TOKEN as a bearer token.\n"
            return PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})
        if not (self.token or _is_local(request)):
            advice = "Set COMPANION_METRICS_TOKEN to read this from another machine.\n"
            return PlainTextResponse(advice, 403)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    async def keep_beating(
        self, troubles: Callable[[], Awaitable[list[str]]], limits: Limits
    ) -> None:
        """Call the URL whenever there are no troubles. Its owner raises the alarm at a silence."""
        while True:
            if found := await troubles():
                log.warning("heartbeat_withheld", failing=found)
            elif failure := await self._beat(limits.heartbeat_answer_s):
                log.warning("heartbeat_failed", cause=failure)
            await asyncio.sleep(limits.heartbeat_s)

    async def _beat(self, patience_s: float) -> str | None:
        """Call the heartbeat URL, and return why that failed, if it did. The body is not read."""
        headers = {"User-Agent": f"companion/{VERSION}"}
        try:
            # Making a client reads every CA from the disk, which units must not wait for.
            client = await asyncio.to_thread(httpx2.AsyncClient, headers=headers, timeout=None)
            call = client.stream("GET", self.heartbeat_url, follow_redirects=False)
            async with asyncio.timeout(patience_s), client, call as answer:
                return None if answer.is_success else f"HTTP {answer.status_code}"
        except httpx2.ConnectError:
            return "it cannot be reached; check its name, its port and its certificate"
        except Exception as error:  # a monitor's fault must not count as the gateway's
            return cause(error)


def _is_local(request: Request) -> bool:
    """Return whether a request began on this machine. A local proxy's does not count."""
    proxied = any(name.startswith(_PROXY_HEADERS) for name in request.headers)
    caller = request.client.host if request.client else ""
    try:
        called = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        return not proxied and _is_loopback(caller) and _is_loopback(called)
    except ValueError:  # a name, or no address at all
        return False


def _is_loopback(host: str) -> bool:
    return host == "localhost" or ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback


def _setting(name: str, example: str) -> str:
    text = os.environ.get(name, "").strip()
    if len(text) > MAX_CHARS or not re.fullmatch(r"[!#-&(-~]*", text):
        raise UserError(
            f"{name} must be at most {MAX_CHARS} ASCII characters, with no space or quotation mark,"
            f" like {example}"
        )
    return text


def _is_web_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        return bool(url.scheme in ("http", "https") and url.hostname and url.port != 0)
    except ValueError:
        return False
