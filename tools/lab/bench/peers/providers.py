"""An ASR, an LLM and a TTS that answer after fixed delays, and a way to run a server."""

import contextlib
import itertools
import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from lab.bench.peers.clips import Clip

DELAYS = {  # in seconds
    "hosted": {"asr": 0.4, "llm": 0.5, "judge": 0.5, "tts": 0.3},
    "quick": {"asr": 0.05, "llm": 0.05, "judge": 0.05, "tts": 0.05},
}
_WORD = (8000 * np.sin(np.arange(2400) / 12)).astype(np.int16).tobytes()  # 0.1 s at 24 kHz
_EARLY_MS = 400  # a VAD may call speech over while a breath or a faint "s" still sounds


class Providers(ThreadingHTTPServer):
    """The ASR gives the words of the clip that is playing, as far as it has played.

    With `in_parts` it gives only those that are new, as Pipecat sends only the sound that is new.
    """

    def __init__(self, delays: str, in_parts: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.delays, self._in_parts = DELAYS[delays], in_parts
        self.url, self._replies = f"http://127.0.0.1:{self.server_port}", itertools.count()
        self.play(None, time.monotonic)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, clip: Clip | None, position_ms: Callable[[], float]) -> None:
        self._words = clip.words if clip else {0: "Hello."}
        self._position_ms, self._given = position_ms, 0

    def answer(self, role: str, request: bytes) -> tuple[str, bytes]:
        if role == "asr":
            return "application/json", json.dumps({"text": self._transcript()}).encode()
        if role == "tts":
            return "audio/pcm", _WORD * len(json.loads(request)["input"].split())
        # No two replies are alike, so that no cache of sound can answer for the TTS.
        text = f"That is news {next(self._replies)}. Go on." if role == "llm" else '{"done": true}'
        deltas: list[dict[str, object]] = [{"delta": {"content": f"{w} "}} for w in text.split()]
        deltas.append({"delta": {}, "finish_reason": "stop"})
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "test"}
        events = [json.dumps(chunk | {"choices": [{"index": 0, **delta}]}) for delta in deltas]
        return "text/event-stream", "".join(f"data: {e}\n\n" for e in [*events, "[DONE]"]).encode()

    def _transcript(self) -> str:
        now = self._position_ms()
        ends = [ms for ms in self._words if ms <= now + _EARLY_MS]
        words = self._words[min(ends, key=lambda ms: abs(ms - now))].split() if ends else []
        given, self._given = self._given if self._in_parts else 0, len(words)
        return " ".join(words[given:] or words[-1:])

    def handle_error(self, *_: object) -> None:
        """Ignore a caller that hangs up, as one does on a draft that it no longer wants."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: Providers

    def do_POST(self) -> None:
        role, request = (
            self.path.split("/")[1],
            self.rfile.read(int(self.headers["Content-Length"])),
        )
        due = time.monotonic() + self.server.delays[role]
        kind, answer = self.server.answer(role, request)
        time.sleep(max(due - time.monotonic(), 0))
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def serving(*command: str, env: Mapping[str, str] | None = None) -> Iterator[str]:
    """Run a command with a free port as its last word, and yield its address once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    words, quiet = [*command, str(address[1])], subprocess.DEVNULL
    with subprocess.Popen(words, env={**os.environ, **(env or {})}, stderr=quiet) as process:
        try:
            while True:
                with contextlib.suppress(OSError), socket.create_connection(address):
                    break
                if process.poll() is not None:
                    raise RuntimeError(f"{' '.join(words)} ended; run it alone to see why")
                time.sleep(0.1)
            yield "ws://{}:{}".format(*address)
        finally:
            process.kill()
