import asyncio
import contextlib
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.asyncio.server import serve
from websockets.frames import Frame, Opcode
from websockets.server import ServerProtocol

from companion import VERSION
from companion.net.websocket import BINARY, SEND_BYTES, WebSocket, WebSocketError
from companion_tools import paths


@pytest.mark.micropython
async def test_on_micropython_it_talks_to_the_real_server_through_short_writes_and_fragments():
    headers, answered = {}, []

    async def echo(connection):
        headers.update(connection.request.headers)
        for _ in range(12):
            message = await connection.recv()

            async def fragments(message=message):
                for at in range(0, len(message), 700):
                    yield message[at : at + 700]
                    await connection.ping()

            await connection.send(fragments())
        await (await connection.ping(b"answer me"))
        await connection.close(4401)
        answered.append(connection.close_code)

    async with serve(echo, "127.0.0.1", 0, close_timeout=1) as server:
        client = await asyncio.create_subprocess_exec(
            "micropython",
            Path(__file__).with_name("websocket_client.py"),
            str(server.sockets[0].getsockname()[1]),
            env={**os.environ, "MICROPYPATH": str(paths.FIRMWARE)},
            stdout=asyncio.subprocess.PIPE,
        )
        output, _ = await client.communicate()
    assert output.split() == [b"True", b"True", b"4401"]
    assert headers["authorization"] == "Bearer t0ken"
    assert (headers["user-agent"], answered) == (f"companion/{VERSION}", [4401])


class Stream:
    def __init__(self, data=b"", step=1024, accepts=True):
        self.data, self.step, self.accepts = data, step, accepts
        self.written = b""

    def write(self, data, at, count):
        self.written += data[at : at + count] * self.accepts
        return count if self.accepts else None

    def readinto(self, buffer, count):
        count = min(count, self.step)
        chunk, self.data = self.data[:count], self.data[count:]
        buffer[: len(chunk)] = chunk
        return len(chunk) or None


def opened(stream):
    websocket = WebSocket()
    websocket.open(stream, "gateway.test", "/unit", "t0ken")
    return websocket


def receive_all(stream):
    websocket, messages = opened(stream), []
    while stream.data:
        if websocket.receive():
            messages.append(bytes(websocket.message[: websocket.length]))
    return messages


@given(st.lists(st.lists(st.binary(max_size=300), min_size=1, max_size=4)), st.integers(1, 200))
def test_messages_survive_any_fragments_and_any_reads(messages, step):
    frames = [
        Frame(Opcode.CONT if i else Opcode.BINARY, part, fin=i == len(parts) - 1)
        for parts in messages
        for i, part in enumerate(parts)
    ]
    data = b"".join(frame.serialize(mask=False) for frame in frames)
    assert receive_all(Stream(data, step)) == [b"".join(parts) for parts in messages]


@given(st.binary(max_size=400))
def test_any_bytes_are_messages_or_a_clean_refusal_in_fixed_memory(data):
    with contextlib.suppress(WebSocketError):
        assert sum(map(len, receive_all(Stream(data)))) <= len(data)


@pytest.mark.parametrize(
    "head", [b"\x82\x7e\x10\x01", b"\x82\x7f", b"\x02\x7e\x10\x00" + bytes(4096) + b"\x80\x01"]
)
def test_an_oversized_message_is_refused_from_its_head(head):
    with pytest.raises(WebSocketError, match="too long"):
        receive_all(Stream(head))


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (b"HTTP/1.1 502 Bad Gateway\r\n\r\n", "refused"),
        (b"HTTP/1.1 101 OK\r\nSec-WebSocket-Accept: wrong\r\n\r\n", "wrong key"),
        (b"x" * 3000, "too long"),
    ],
)
def test_a_bad_answer_to_the_upgrade_is_named(response, cause):
    with pytest.raises(WebSocketError, match=cause):
        opened(Stream(response)).upgraded()


@pytest.mark.parametrize(
    ("received", "code"),
    [(b"", 1001), (b"\x88\x02\x03\xf4", 1012), (b"\x83\x00", 1002), (b"\x82\x7f", 1009)],
)
def test_it_says_why_it_closes_and_answers_a_close_with_its_code(received, code):
    stream = Stream(received)
    websocket, server = opened(stream), ServerProtocol()
    with contextlib.suppress(WebSocketError):
        websocket.receive()
    websocket.close()
    request, _, frames = stream.written.partition(b"\r\n\r\n")
    server.receive_data(request + b"\r\n\r\n")
    server.send_response(server.accept(server.events_received()[0]))
    server.receive_data(frames)
    assert server.close_rcvd.code == code


def test_a_link_that_takes_nothing_is_given_up_rather_than_buffered_without_end():
    websocket = opened(Stream(accepts=False))
    with pytest.raises(WebSocketError, match="too slow"):
        for _ in range(SEND_BYTES // 643 + 1):
            websocket.send(BINARY, bytearray(643), 643)
