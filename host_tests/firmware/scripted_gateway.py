"""A gateway that a test scripts. It runs in the virtual unit's time, so runs are repeatable."""

import contextlib
import json
import select
import socket
import ssl
import time

import numpy as np
from websockets.frames import Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

from companion import protocol
from companion_tools import audio, paths
from companion_tools.sim.board.unit import VirtualUnit

BOARDS = sorted(path.stem for path in paths.BOARDS.glob("cores3/*.json"))
HELP, STOP, MUTE = (290, 20), (60, 215), (260, 215)  # where each button is
PER_MS = protocol.RATE // 1000
_CLIP = (paths.FIRMWARE / "companion/clips/failed.ulaw").read_bytes()
SENTENCE = audio.from_mulaw(_CLIP[: 4 * protocol.RATE])  # it ends before the mention of help
WORDS = SENTENCE[int(0.95 * protocol.RATE) : int(2.2 * protocol.RATE)]  # a shorter utterance


def tone(ms):
    return (8000 * np.sin(np.arange(round(ms * PER_MS)) * 0.17 + 1)).astype(np.int16)


def _readable(one):
    return bool(select.select([one], [], [], 0)[0])


class ScriptedGateway:
    """It welcomes the unit and acknowledges traces. All else is up to the test."""

    def __init__(self):
        self.messages = []  # from the unit, each with its time as "at_ms"
        self.audio = {}  # by turn
        self.audio_times = []
        self.connections = 0
        self.deaf = False  # the socket stays open, but nothing is read or answered
        self.now = 0
        self.tls = None  # a server's context, for a unit that dials wss://
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self._socket = self._server = None
        self._unsent = b""
        self.url = f"ws://127.0.0.1:{self._listener.getsockname()[1]}"

    def close(self):
        self.hang_up()
        self._listener.close()

    def hang_up(self):
        if self._socket:
            self._socket.close()
        self._socket, self._unsent = None, b""

    def got(self, kind):
        return [message for message in self.messages if message["type"] == kind]

    def send(self, kind, **fields):
        self.send_raw(protocol.encode(kind, **fields))

    def send_raw(self, data):
        if self._socket and self._server.state is State.OPEN:
            if isinstance(data, str):
                self._server.send_text(data.encode())
            else:
                self._server.send_binary(data)

    def send_close(self, code):
        self._server.send_close(code)

    def reply_messages(self, turn, samples, text="Hello there.", goodbye=False):
        codes, head = audio.to_mulaw(samples), protocol.header(protocol.AUDIO, turn)
        return [
            protocol.encode("caption", turn=turn, text=text, start=0, samples=len(codes)),
            *(head + codes[at : at + 1600] for at in range(0, len(codes), 1600)),
            protocol.encode("end", turn=turn, samples=len(codes), goodbye=goodbye),
        ]

    def reply(self, turn, samples, **details):
        for message in self.reply_messages(turn, samples, **details):
            self.send_raw(message)

    def pump(self, moment):
        self.now = moment.now
        if _readable(self._listener):
            accepted, _ = self._listener.accept()
            self.hang_up()
            self._socket, self._server = accepted, ServerProtocol()
            self._socket.setblocking(False)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.tls:
                self._socket = self.tls.wrap_socket(accepted, True, do_handshake_on_connect=False)
            self.connections += 1
        if not self._socket or self.deaf:
            return
        try:
            if _readable(self._socket):
                data = self._socket.recv(1 << 16)
                if not data:
                    raise ConnectionResetError
                self._server.receive_data(data)
            for event in self._server.events_received():
                self._take(event)
            self._unsent += b"".join(self._server.data_to_send())
            if self._unsent:
                with contextlib.suppress(BlockingIOError):
                    self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except ssl.SSLWantReadError:
            pass
        except (ConnectionError, ssl.SSLError):
            self.hang_up()

    def _take(self, event):
        if isinstance(event, Request):
            self._server.send_response(self._server.accept(event))
        elif event.opcode is Opcode.BINARY:
            turn = protocol.header_id(event.data)
            self.audio[turn] = self.audio.get(turn, b"") + event.data[protocol.HEADER_BYTES :]
            self.audio_times.append(self.now)
        elif event.opcode is Opcode.TEXT:
            assert protocol.decode(bytes(event.data), protocol.FROM_UNIT)
            message = json.loads(bytes(event.data))
            self.messages.append({**message, "at_ms": self.now})
            if message["type"] == "hello":
                self.send("welcome", protocol=1, time=int(time.time()), confirms=True)
            elif message["type"] == "trace":
                count = len(message["records"].rstrip("=")) * 3 // 4 // 32
                self.send("trace_ack", boot=message["boot"], next=message["first"] + count)


class Room:
    """A virtual unit that is online with a scripted gateway."""

    def __init__(self, unit, gateway):
        self.unit, self.gateway = unit, gateway

    def wait(self, kind, count=1):
        self.unit.wait_until(lambda: len(self.gateway.got(kind)) >= count, what=kind)
        return self.gateway.got(kind)[count - 1]

    def ask(self, speech=WORDS):
        """Speak, after a tap if one is needed, and return the turn that the unit commits."""
        commits = len(self.gateway.got("commit"))
        if self.unit.state == "IDLE":
            self.unit.tap()
        self.unit.wait_for("LISTENING")
        self.unit.play(speech)
        return self.wait("commit", commits + 1)["turn"]

    def patch_firmware(self, source):
        """Run these lines before the firmware starts, and restart it."""
        main = self.unit.flash / "main.py"
        main.write_text(source + "\n" + main.read_text())
        self.unit.power_cycle()

    def secure(self, authority):
        """Restart the unit, with TLS and a certificate from this authority."""
        flash = self.unit.flash
        self.gateway.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.gateway.tls.load_cert_chain(**authority.issue(flash))
        (flash / "ca").mkdir()
        (flash / "ca/00.der").write_bytes(authority.der)
        stored = (flash / "settings.json").read_text()
        (flash / "settings.json").write_text(stored.replace("ws://127.0.0.1", "wss://gateway.test"))
        self.unit.power_cycle()
        self.unit.wait_online()

    def transitions(self):
        return self.unit.report()["transitions"]

    def reasons(self):
        return [transition["reason"] for transition in self.transitions()]

    def faults(self):
        return [record["fault"] for record in self.unit.trace() if record["kind"] == "fault"]

    def seen(self, key):
        return self.unit.report()["board"][key]

    def text(self):
        return " ".join(entry["text"] for entry in self.seen("text"))

    def showing(self):
        """The words that have not been painted over. Taking a picture forgets them."""
        lines = []
        for _, _, call, details in self.unit._rig.screen._pending:
            if call == "text":
                lines.append(tuple(details[:3]))
            elif call == "rect":
                left, top, width, height = details[0][:4]
                across, down = range(left, left + width), range(top, top + height)
                lines = [(text, x, y) for text, x, y in lines if not (x in across and y in down)]
        return " ".join(text for text, _, _ in sorted(lines, key=lambda line: line[:0:-1]))


@contextlib.contextmanager
def room(settings=None, online=True, parameters=None, **options):
    """A test that begins online is not about how the unit first got there."""
    options["parameters"] = {"quick_first_join": online} | (parameters or {})
    with contextlib.closing(ScriptedGateway()) as gateway:
        settings = {
            "gateway": gateway.url,
            "token": "t0ken",
            "patience_ms": 600,
            **(settings or {}),
        }
        with VirtualUnit(settings=settings, speed=None, **options) as unit:
            unit.follow(gateway.pump)
            if online:
                unit.wait_online()
            yield Room(unit, gateway)
            assert not unit.violations, unit.violations
            assert b"Traceback" not in unit.console, unit.console
