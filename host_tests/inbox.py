"""The rehearsal's inbox as a fixture, with services that a test can break or stall."""

import sys
import threading
from http import HTTPStatus

import pytest

from companion_tools.sim.rehearsal.inbox import Inbox


class FaultyInbox(Inbox):
    def __init__(self):
        super().__init__(keep=sys.maxsize)
        self.secret = "s3cret"
        self.broken = set()  # names whose messages are refused
        self.stalled = set()  # names whose messages wait for `released`
        self.released = threading.Event()

    def receive(self, name, message):
        if name in self.stalled:
            self.released.wait()
        if name in self.broken:
            return HTTPStatus.INTERNAL_SERVER_ERROR
        return super().receive(name, message)

    def titles(self):
        return sorted((message["to"], message["title"]) for message in self.messages)


@pytest.fixture
def inbox():
    with FaultyInbox() as server:
        yield server
        server.released.set()
