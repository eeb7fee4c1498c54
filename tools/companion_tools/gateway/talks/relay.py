"""Passing a responder's WebSocket on to the gateway that has the unit.

That gateway checks the link and the login for itself, so gateways need not trust each other.
"""

import asyncio
from contextlib import suppress
from urllib.parse import quote, urlsplit

from fastapi import WebSocket, WebSocketDisconnect
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from companion_tools.logs import cause, log

HEADER = "x-companion-relayed"  # a socket that has it is not passed on again
CONNECT_S = 3


async def relay(page: WebSocket, first: str, gateway: str, public_url: str) -> bool:
    """Pass messages each way until either end closes. False if the gateway cannot be reached."""
    headers = [(HEADER, "1"), *(("cookie", one) for one in page.headers.getlist("cookie"))]
    # A gateway's own certificate is for the public name, and not for its address.
    tls = {"server_hostname": urlsplit(public_url).hostname} if gateway.startswith("wss:") else {}
    try:
        peer = await connect(
            gateway + quote(page.scope["path"]),
            additional_headers=headers,
            open_timeout=CONNECT_S,
            compression=None,
            proxy=None,
            **tls,  # type: ignore[arg-type]
        )
    except (OSError, WebSocketException) as error:
        log.error("gateway_not_reached", gateway=gateway, cause=cause(error))
        return False
    async with peer:
        tasks = [asyncio.create_task(way) for way in (_up(page, peer, first), _down(peer, page))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
    return True


async def _up(page: WebSocket, peer: ClientConnection, first: str) -> None:
    with suppress(ConnectionClosed):
        await peer.send(first)
        while (frame := await page.receive())["type"] == "websocket.receive":
            await peer.send(frame.get("text") or frame.get("bytes") or b"")


async def _down(peer: ClientConnection, page: WebSocket) -> None:
    with suppress(ConnectionClosed, WebSocketDisconnect):
        async for frame in peer:
            await (page.send_text(frame) if isinstance(frame, str) else page.send_bytes(frame))
