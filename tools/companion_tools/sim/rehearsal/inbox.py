"""A notification service on loopback, which stands in for contacts' phones."""

import json
import secrets
import threading
from datetime import datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

_MAX_BYTES = 1 << 16


class Inbox(ThreadingHTTPServer):
    """Keeps the latest messages that Apprise sends to its `json://` URLs, while it is entered."""

    def __init__(self, keep: int = 30) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.messages: list[dict[str, str]] = []  # Apprise's JSON, with "to" and "at" added
        self.secret = secrets.token_hex(16)  # in every URL, so that no other site can post
        self._keep = keep

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def url(self, name: str) -> str:
        return f"json://127.0.0.1:{self.server_port}/{name}/{self.secret}"

    def receive(self, name: str, message: dict[str, str]) -> HTTPStatus:
        self.messages.append(message | {"to": name, "at": f"{datetime.now():%H:%M:%S}"})
        del self.messages[: -self._keep]
        return HTTPStatus.OK


class _Handler(BaseHTTPRequestHandler):
    server: Inbox

    def do_POST(self) -> None:
        name, _, secret = self.path[1:].partition("/")
        if secret != self.server.secret:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        body = self.rfile.read(min(int(self.headers["Content-Length"]), _MAX_BYTES))
        self.send_response(self.server.receive(name, json.loads(body)))
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass
