"""A real OpenAI-compatible server on loopback, whose answers a test scripts.

    with FakeOpenAI(transcripts=["Hello."], replies=["Good morning. How are you?"]) as provider:
        provider.export(monkeypatch)  # or pass provider.environment to a process
        provider.delays["llm"] = 0.2
        provider.failures["tts"] = 500
        ...
        assert provider.requests["llm"][0].json["messages"][-1]["content"] == "Hello."

The stages are "asr", "llm", "judge" and "tts". A script is a list, used in order, whose last entry
repeats. An entry is one of:
- text, or for a verdict a bool;
- for a reply, a list of tokens, among which a `threading.Event` holds the stream until it is set;
- a `Raw` response, sent as it is;
- a function of the `Request` that returns one of these.
"""

import email
import io
import json
import re
import select
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import soundfile

PATHS = {
    "asr": "/asr/v1/audio/transcriptions",
    "llm": "/llm/v1/chat/completions",
    "judge": "/judge/v1/chat/completions",
    "tts": "/tts/v1/audio/speech",
}
PCM_RATE = 24000


@dataclass
class Raw:
    body: bytes | list = b""  # or its pieces, among which a `threading.Event` holds it
    status: int = 200
    content_type: str = "application/json"
    retry_after_ms: int = 1  # so that tests do not sit out the SDK's back-off


@dataclass
class Request:
    headers: dict[str, str]  # with lower-case names
    body: bytes
    query: str
    port: int  # the client's, which tells its connections apart
    abandoned: bool = False  # the client hung up before the answer was complete

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def samples(self):
        """The audio that was sent for transcription."""
        head = f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode()
        parts = email.message_from_bytes(head + self.body).get_payload()
        (wav,) = [part.get_payload(decode=True) for part in parts if part.get_filename()]
        return soundfile.read(io.BytesIO(wav), dtype="int16")[0]


class FakeOpenAI:
    def __init__(
        self,
        transcripts=("Hello.",),
        replies=("Hello there.",),
        verdicts=(False,),
        *,
        delays=None,
        failures=None,
        seconds_per_char=0.02,
    ):
        self.transcripts, self.replies = list(transcripts), list(replies)
        self.verdicts = list(verdicts)
        self.delays = dict(delays or {})  # by stage: seconds, or an Event to wait for
        self.failures = dict(failures or {})  # by stage: an HTTP status, a Raw or a function
        self.seconds_per_char = seconds_per_char
        self.shutdown_dates = {}  # by model
        self.requests = {stage: [] for stage in PATHS}
        self.closed = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        base = f"http://127.0.0.1:{self._server.server_port}"
        return {f"COMPANION_{stage.upper()}_URL": f"{base}/{stage}/v1" for stage in PATHS}

    def export(self, monkeypatch):
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    @property
    def spoken(self):
        """Each text that the TTS was asked for."""
        return [request.json["input"] for request in self.requests["tts"]]

    def answer(self, stage, request):
        failure = self.failures.get(stage)
        if failure := failure(request) if callable(failure) else failure:
            error = b'{"error": {"message": "scripted failure"}}'
            return failure if isinstance(failure, Raw) else Raw(error, failure)
        if stage == "tts":
            asked = request.json
            seconds = len(asked["input"]) * self.seconds_per_char / asked.get("speed", 1)
            tone = 8000 * np.sin(2 * np.pi * 440 * np.arange(round(seconds * PCM_RATE)) / PCM_RATE)
            return Raw(tone.astype("<i2").tobytes(), content_type="audio/pcm")
        script = {"asr": self.transcripts, "llm": self.replies, "judge": self.verdicts}[stage]
        entry = script.pop(0) if len(script) > 1 else script[0]
        entry = entry(request) if callable(entry) else entry
        if isinstance(entry, bool):
            entry = json.dumps({"done": entry})
        if not isinstance(entry, str):
            return entry
        if stage == "asr":
            return Raw(json.dumps({"text": entry}).encode())
        return re.findall(r"\s*\S+|\s+", entry)


def streamed(tokens, finish_reason=None):
    """A token is text, a whole delta, or a `threading.Event`."""

    def event(**choice):
        return f"data: {json.dumps({'choices': [{'index': 0, **choice}]})}\n\n".encode()

    deltas = [{"content": token} if isinstance(token, str) else token for token in tokens]
    pieces = [event(delta=delta) if isinstance(delta, dict) else delta for delta in deltas]
    end = event(delta={}, finish_reason=finish_reason or "stop") + b"data: [DONE]\n\n"
    return Raw([*pieces, end], content_type="text/event-stream")


def complaint(status, message):
    return Raw(json.dumps({"error": {"message": message}}).encode(), status)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(ConnectionError):  # between requests
            super().handle()

    def do_GET(self):
        date = self.server.provider.shutdown_dates.get(self.path.rpartition("/models/")[2])
        self._send(Raw(json.dumps({"shutdown_date": date}).encode(), 200 if date else 404))

    def do_POST(self):
        provider = self.server.provider
        body = self.rfile.read(int(self.headers["content-length"]))
        asked, _, query = self.path.partition("?")
        stage = next((stage for stage, path in PATHS.items() if path == asked), None)
        if stage is None:
            self.send_error(404)
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(headers, body, query, self.client_address[1])
        answer = provider.answer(stage, request)
        provider.requests[stage].append(request)
        try:
            self._wait(provider.delays.get(stage, 0))
            self._send(answer if isinstance(answer, Raw) else streamed(answer))
        except OSError:
            request.abandoned = self.close_connection = True

    def _send(self, answer):
        self.send_response(answer.status)
        self.send_header("Content-Type", answer.content_type)
        self.send_header("Retry-After-Ms", str(answer.retry_after_ms))
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in answer.body if isinstance(answer.body, list) else [answer.body]:
            if not isinstance(piece, bytes):
                self._wait(piece)
            elif piece:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def _wait(self, delay):
        """Wait for an Event or so many seconds, and notice if the client hangs up meanwhile."""
        start = time.monotonic()
        over = getattr(delay, "is_set", lambda: time.monotonic() - start >= delay)
        while not over():
            readable, _, _ = select.select([self.connection], [], [], 0.005)
            hung_up = readable and not self.connection.recv(1, socket.MSG_PEEK)
            if hung_up or self.server.provider.closed.is_set():
                raise ConnectionResetError

    def log_message(self, *_):
        pass
