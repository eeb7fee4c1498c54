"""Runs on MicroPython: sends messages through a stream that stutters, and checks their echoes."""

import random
import select
import socket
import sys

from companion.net.websocket import BINARY, TEXT, WebSocket, WebSocketError


class Stuttering:
    """Blocks and cuts short at random, and insists on TLS's rule for the retry."""

    def __init__(self, port):
        self.socket = socket.socket()
        self.socket.connect(socket.getaddrinfo("127.0.0.1", port)[0][-1])
        self.socket.setblocking(False)
        self.poller = select.poll()
        self.poller.register(self.socket, select.POLLIN)
        self.owed = b""
        self.short_writes = 0

    def write(self, data, at, count):
        offered = bytes(data[at : at + count])
        assert not self.owed or offered == self.owed
        most = min(count, random.choice([0, 1, 7, 300, count]))
        written = self.socket.write(offered[:most]) if most else None
        self.owed = offered[written or 0 :]
        self.short_writes += bool(self.owed)
        return written

    def readinto(self, buffer, count):
        self.poller.poll(1)
        return self.socket.readinto(buffer, min(count, random.choice([1, 3, 200, count])))


random.seed(1)
stream, websocket = Stuttering(int(sys.argv[1])), WebSocket()
websocket.open(stream, "localhost", "/unit", "t0ken")
while not websocket.upgraded():
    pass
sent = [
    (kind, bytearray(random.randint(32, 126) for _ in range(size)))
    for size in (1, 125, 126, 127, 643, 4096)
    for kind in (TEXT, BINARY)
]
for kind, payload in sent:
    websocket.send(kind, payload, len(payload))
    websocket.flush()
echoed = []
try:
    while True:
        websocket.flush()
        kind = websocket.receive()
        if kind:
            echoed.append((kind, websocket.message[: websocket.length]))
except WebSocketError:
    stream.write = lambda data, at, count: stream.socket.write(data[at : at + count])
    websocket.close()
    print(echoed == sent, stream.short_writes > 10, websocket.code)
