"""Carries a virtual unit's link to a running gateway, under the id that was enrolled there.

The virtual board reaches only loopback, and its own id is not one that a person would choose.
"""

import json
import secrets
import socket
import ssl
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

import certifi
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.sync.server import ServerConnection, serve

from companion import protocol, settings
from companion_tools.device import authorities
from companion_tools.device.settings_file import websocket_address
from companion_tools.errors import UserError
from companion_tools.store.units import REHEARSAL

HOW_TO_ENROL = (
    f"where the gateway's database is, run `companion unit enrol {REHEARSAL} --save-token FILE`"
)
_OPEN_S = 8  # the unit waits 10 s for its welcome
_PING_S, _PONG_S = 1, 4  # as a unit's in a turn, whose own pings end here
_BAD_GATEWAY = 1014


class Relay:
    """A WebSocket proxy on loopback between a virtual unit and a running gateway."""

    def __init__(self, address: str, ca: Path | None) -> None:
        self.problem = ""  # why the gateway cannot be reached, while that lasts
        self.token = secrets.token_hex(16)  # the virtual unit's, so the real one is on no disk
        self.unit_id = self._real_token = ""
        address = address.strip()
        url = websocket_address(address if "://" in address else f"https://{address}")
        try:
            secure, self._host, _, _ = settings.address(url)
        except settings.SettingsError:
            raise UserError("--gateway must be an address like https://care.example.org") from None
        if not secure and self._host not in ("localhost", "127.0.0.1"):
            raise UserError("the token and your voice would go unencrypted; use https://")
        self.site = url.replace("ws", "http", 1).rstrip("/")
        self._url = url.rstrip("/") + protocol.PATH
        self._tls = _trusting(ca) if secure else None

    def use(self, unit_id: str, token: str) -> None:
        """Set the enrolled id and token to join with. Only a rehearsal unit's are taken."""
        if not unit_id.startswith(REHEARSAL):
            raise UserError(
                f"that token is for unit {unit_id}, and joining with it would cut a real unit off."
                f" A rehearsal's id must begin with {REHEARSAL!r}: {HOW_TO_ENROL}"
            )
        self.unit_id, self._real_token = unit_id, token

    def __enter__(self) -> Self:
        self._server = serve(self._carry, "127.0.0.1", 0, compression=None, origins=[None])
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()

    def dial(self) -> ClientConnection:
        """Connect to the gateway, or raise UserError with the likely cause."""
        try:
            return connect(
                self._url,
                ssl=self._tls,
                additional_headers={"Authorization": f"Bearer {self._real_token}"},
                compression=None,
                proxy=None,
                open_timeout=_OPEN_S,
                ping_interval=_PING_S,
                ping_timeout=_PONG_S,
                close_timeout=1,
            )
        except (OSError, ValueError, WebSocketException) as error:
            raise UserError(f"cannot join {self.site}: {self._cause(error)}") from None

    def _carry(self, unit: ServerConnection) -> None:
        assert unit.request
        if unit.request.headers.get("Authorization") != f"Bearer {self.token}":
            unit.close(protocol.REFUSED)
            return
        try:
            gateway = self.dial()
        except UserError as error:
            self.problem = str(error)
            unit.close(_BAD_GATEWAY)
            return
        with gateway, suppress(ConnectionClosed):
            hello = json.loads(unit.recv()) | {"unit": self.unit_id}
            threading.Thread(target=self._carry_down, args=[gateway, unit], daemon=True).start()
            gateway.send(json.dumps(hello))
            for message in unit:
                gateway.send(message)

    def _carry_down(self, gateway: ClientConnection, unit: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            for message in gateway:
                self.problem = ""
                unit.send(message)
        refusals = {
            protocol.REFUSED: f"it refused the token of unit {self.unit_id}; {HOW_TO_ENROL}",
            protocol.BUSY: "it is too busy; try again in a minute",
        }
        if (code := gateway.close_code) in refusals:
            self.problem = f"cannot join {self.site}: {refusals[code]}"
        unit.close(code if code in refusals else _BAD_GATEWAY)

    def _cause(self, error: Exception) -> str:
        match error:
            case ssl.SSLCertVerificationError():
                return (
                    f"its certificate was refused ({error.verify_message.rstrip('.')});"
                    " check the name in the address, and give a private authority with --ca FILE"
                )
            case ssl.SSLError():
                return "it does not speak TLS there; check the port, and http:// or https://"
            case socket.gaierror():
                return f"the name {self._host} was not found; check its spelling"
            case InvalidStatus() if error.response.status_code >= 500:
                status = error.response.status_code
                return f"its proxy answered HTTP {status}; check that the gateway is running"
            case InvalidStatus():
                return (
                    f"it answered HTTP {error.response.status_code} at {self._url}; give the"
                    " dashboard's own address, and see that any proxy passes WebSockets"
                )
            case ConnectionRefusedError() | TimeoutError():
                return "nothing answers there; check the address, and that the gateway is running"
            case _:
                return "what answers is not a gateway; check the port, and http:// or https://"


def _trusting(ca: Path | None) -> ssl.SSLContext:
    """Return a TLS context in which, as on a unit, a private authority replaces all others."""
    if ca is None:
        return ssl.create_default_context(cafile=certifi.where())
    return ssl.create_default_context(cadata=b"".join(authorities.files(ca).values()))
