"""The page and its WebSocket. They carry a microphone, so no other site may reach them."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from companion.protocol import MALFORMED
from companion_tools.dashboard.access import BROWSER, COOKIE
from companion_tools.errors import UserError
from companion_tools.sim.board.screen import SIZE
from companion_tools.sim.rehearsal import diagram
from companion_tools.sim.rehearsal.rehearsal import Rehearsal
from companion_tools.sim.rehearsal.scheme import Scheme
from companion_tools.sim.rehearsal.screen_content import BARE_SPOT
from companion_tools.sim.rehearsal.view import Changes, View
from companion_tools.store.tokens import new_token

REPLACED = 4409  # the close code for a page when another is opened
_STATIC = Path(__file__).with_name("static")
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
_REFUSAL = "Open the address that `companion talk` printed."
_SOUND_EVERY_S, _ROOM_EVERY_S, _PANELS_EVERY_S = 0.04, 0.05, 0.25


class _OwnPageOnly:
    """Refuses other sites by their Origin, and names rebound to loopback by their Host."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._hosts = app, {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        host, origin = headers.get("host"), headers.get("origin")
        own = origin == f"http://{host}" or (origin is None and scope["type"] == "http")
        if scope["type"] == "lifespan" or (host in self._hosts and own):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)


class _Page:
    """One open page: it takes the visitor's sound and gestures, and sends what has changed."""

    def __init__(self, socket: WebSocket, rehearsal: Rehearsal) -> None:
        self.replaced = asyncio.Event()
        self._socket, self._view = socket, View(rehearsal)
        self._unit, self._typist = rehearsal.unit, rehearsal.typist
        self._gateway, self._wifi = rehearsal.gateway, rehearsal.wifi
        self._gestures: asyncio.Queue[Callable[[], None]] = asyncio.Queue()

    async def serve(self) -> None:
        jobs = [
            self._listen(),
            self._repeat(self._act),
            self._repeat(self._typist.say_next),
            self._sound(),
            self._show(self._view.room, _ROOM_EVERY_S),
            self._show(self._view.gateway, _PANELS_EVERY_S),
            self._show(self._view.firmware, _PANELS_EVERY_S),
            self._give_way(),
        ]
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await next(asyncio.as_completed(tasks))
        except WebSocketDisconnect:
            pass
        finally:
            self._unit.typing = False
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _give_way(self) -> None:
        await self.replaced.wait()
        await self._socket.close(REPLACED)

    async def _listen(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            try:
                if message.get("text") is None:
                    await asyncio.to_thread(self._unit.hear, message["bytes"])
                else:
                    self._take(json.loads(message["text"]))
            except UserError as error:
                await self._socket.send_json({"problem": str(error)})
            except ValueError:
                await self._socket.close(MALFORMED)
                return

    def _take(self, message: object) -> None:
        unit, gateway, later = self._unit, self._gateway, self._gestures.put_nowait
        match message:
            case {"do": "tap", "x": int(x), "y": int(y)} if 0 <= x < SIZE[0] and 0 <= y < SIZE[1]:
                later(lambda: unit.tap(x, y))
            case {"do": "plain_tap"}:
                later(lambda: unit.tap(*BARE_SPOT))
            case {"do": "change_password"}:
                later(self._wifi.change_password)
            case {"do": "scan"}:
                later(self._wifi.scan)
            case {"do": "hand"}:
                later(unit.hand)
            case {"do": "network", "up": bool(up)}:
                later(lambda: unit.network(up))
            case {"do": "typing", "now": bool(typing)}:
                unit.typing = typing
            case {"do": "say", "text": str(text)}:
                self._typist.add(text)
            case {"do": "forget"}:
                self._typist.forget()
            case {"do": "check_in"} if isinstance(gateway, Scheme):
                later(gateway.check_in)
            case {"do": "remind"} if isinstance(gateway, Scheme):
                later(gateway.remind)
            case _:
                raise ValueError("not a message of the page's")

    async def _act(self) -> None:
        """Make the next gesture in a thread, so that the microphone's stream does not wait."""
        await asyncio.to_thread(await self._gestures.get())

    async def _repeat(self, job: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await job()
            except UserError as error:
                await self._socket.send_json({"problem": str(error)})

    async def _sound(self) -> None:
        steps = self._unit.played
        steps.clear()
        while True:
            if sound := b"".join(steps.popleft().tobytes() for _ in range(len(steps))):
                await self._socket.send_bytes(sound)
            await asyncio.sleep(_SOUND_EVERY_S)

    async def _show(self, look: Callable[[], Changes], every_s: float) -> None:
        while True:
            if changes := await asyncio.to_thread(look):
                await self._socket.send_json(changes)
            await asyncio.sleep(every_s)


def create(rehearsal: Rehearsal, port: int, query: str) -> FastAPI:
    """Return the app. Only a page whose address has this query, if any, can reach the unit."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(_OwnPageOnly, port=port)
    shared = [("companion_tools.dashboard", "static")]  # for the speaker and the microphone
    app.mount("/static", StaticFiles(directory=_STATIC, packages=[*shared]))
    html = (_STATIC / "index.html").read_text("utf-8").replace("<!-- diagram -->", diagram.svg())
    policy = f"{_POLICY}; frame-src {rehearsal.wifi.phone_url}"
    newest: _Page | None = None

    def invited(visitor: Request | WebSocket) -> bool:
        return not query or secrets.compare_digest(visitor.scope["query_string"], query.encode())

    @app.get("/")
    def index(request: Request) -> Response:
        if not invited(request):
            return PlainTextResponse(_REFUSAL, 403)
        return HTMLResponse(html, headers={"Content-Security-Policy": policy})

    @app.get("/dashboard")
    def dashboard(request: Request) -> Response:
        """Log the visitor in to the dashboard, which shares this host and so its cookies."""
        gateway = rehearsal.gateway
        if not isinstance(gateway, Scheme):
            return RedirectResponse(f"{gateway.site}/")
        if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return PlainTextResponse("Use the link on the page of `companion talk`.", 403)
        response = RedirectResponse(f"http://{request.url.hostname}:{gateway.port}/")
        for name, token in (COOKIE, gateway.log_in()), (BROWSER, new_token()):
            response.set_cookie(name, token, httponly=True, samesite="lax")
        return response

    @app.websocket("/hardware")
    async def connect(socket: WebSocket) -> None:
        """Serve a page in place of any other, since two pages would hear each other."""
        nonlocal newest
        if not invited(socket):
            await socket.close()
            return
        await socket.accept()
        if newest:
            newest.replaced.set()
        newest = _Page(socket, rehearsal)
        await newest.serve()

    return app
