"""A real SMTP server on loopback, for tests marked `servers`."""

import asyncio
import threading
from email import message_from_bytes, policy

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

PASSWORD = "s3cret"


class MailServer:
    def __init__(self):
        self.port = None
        self.messages = []  # (address, EmailMessage), one for each address that it was taken for
        self.refused = set()  # addresses that have no mailbox
        self.delay_s = 0  # between keeping a message and saying so

    def url(self, *addresses, password=PASSWORD):
        return (
            f"mailto://gateway:{password}@127.0.0.1:{self.port}"
            f"?from=gateway@example.org&to={','.join(addresses)}"
        )

    def subjects(self):
        return sorted((address, message["Subject"]) for address, message in self.messages)

    def bodies(self, address):
        return [m.get_body(["plain"]).get_content() for to, m in self.messages if to == address]

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.refused:
            return "550 5.1.1 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.messages += [(address, message) for address in envelope.rcpt_tos]
        await asyncio.sleep(self.delay_s)
        return "250 OK"


def _log_in(server, session, envelope, mechanism, login):
    return AuthResult(success=login.password == PASSWORD.encode(), handled=False)


@pytest.fixture
def mail():
    """It has a thread and a loop of its own, so that a test may block while it sends."""
    server, loop = MailServer(), asyncio.new_event_loop()

    def session():
        return SMTP(
            server, hostname="localhost", authenticator=_log_in, auth_require_tls=False, loop=loop
        )

    listener = loop.run_until_complete(loop.create_server(session, "127.0.0.1", 0))
    server.port = listener.sockets[0].getsockname()[1]
    stopping = asyncio.Event()

    def serve():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:  # it ends unfinished sessions
            runner.run(stopping.wait())
            listener.close()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield server
    loop.call_soon_threadsafe(stopping.set)
    thread.join()
