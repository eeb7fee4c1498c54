from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.net import send_queue
from companion.net.websocket import BINARY, WebSocketError


class Socket:
    def __init__(self):
        self.sent, self.room = [], 0

    def flush(self):
        pass

    def unsent(self):
        return not self.room

    def send(self, kind, message, count):
        self.sent.append(bytes(message[:count]))
        self.room -= 1


STEPS = ["spoken", "spoken", "other", "send", "let_go", "withdraw", "rewind"]


@given(st.lists(st.sampled_from(STEPS)))
def test_what_is_sent_is_what_two_plain_lists_would_send(steps):
    queue, socket = send_queue.SendQueue(), Socket()
    sent, waiting, kept = [], [], []
    for number, step in enumerate(steps):
        message = f"{step} {number}".encode()
        if step in ("spoken", "other"):
            queue.add(BINARY, bytearray(message), step == "spoken")
            waiting.append(message)
            kept += [message] * (step == "spoken")
        elif step == "send":
            socket.room = 2
            queue.send(socket)
            sent, waiting = sent + waiting[:2], waiting[2:]
        elif step == "rewind":
            queue.rewind()
            waiting = list(kept)
        else:
            getattr(queue, step)()
            kept = []
            waiting = [one for one in waiting if step == "let_go" or one.startswith(b"other")]
    assert socket.sent == sent


def test_an_utterance_too_long_to_keep_is_still_sent_but_a_dead_line_is_given_up(monkeypatch):
    monkeypatch.setattr(send_queue, "SIZE", 1000)
    monkeypatch.setattr(send_queue, "_AT_REST", 250)
    queue, socket = send_queue.SendQueue(), Socket()
    messages = [bytes([number]) * 96 for number in range(15)]
    for message in messages:
        queue.add(BINARY, bytearray(message), True)
        socket.room = 1
        queue.send(socket)
    assert (socket.sent, queue.whole) == (messages, False)
    with pytest.raises(WebSocketError, match="too slow"):
        for message in messages:
            queue.add(BINARY, bytearray(message), True)


@pytest.mark.parametrize("memory", [True, False])
def test_a_long_utterance_is_sent_and_is_kept_if_there_is_memory_for_it(monkeypatch, memory):
    queue, socket = send_queue.SendQueue(), Socket()
    if not memory:
        monkeypatch.setattr(send_queue, "bytearray", Mock(side_effect=MemoryError), raising=False)
    minute = [bytes([number % 256]) * 643 for number in range(1500)]
    socket.room = 10_000
    for message in minute:
        queue.add(BINARY, bytearray(message), True)
        queue.send(socket)
        queue.shrink()
    queue.rewind()
    while queue.waiting():
        queue.send(socket)
    assert (socket.sent, queue.whole) == (minute * (1 + memory), memory)
