"""The other people's phones: a webhook on loopback, which the gateway sends to as to any other."""

import json
import secrets
import threading
from collections import deque
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

MAX_MESSAGES = 30
_MAX_BYTES = 1 << 16


class Inbox(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.messages: deque[dict[str, str]] = deque(maxlen=MAX_MESSAGES)
        self.owners: dict[str, str] = {}  # by a path that no other site could guess

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def address(self, owner: str) -> str:
        """A new Apprise URL, whose messages are shown as this person's."""
        path = f"/{secrets.token_hex(16)}"
        self.owners[path] = owner
        return f"json://127.0.0.1:{self.server_port}{path}"


class _Handler(BaseHTTPRequestHandler):
    server: Inbox

    def do_POST(self) -> None:
        if not (owner := self.server.owners.get(self.path)):
            self.send_error(404)
            return
        sent = json.loads(self.rfile.read(min(int(self.headers["Content-Length"]), _MAX_BYTES)))
        at = f"{datetime.now().astimezone():%H:%M:%S}"
        self.server.messages.append({"to": owner, "at": at, "text": sent["message"]})
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass
