"""Overhearing Apprise, which says only in its log why it dropped an address or a send failed.

That log quotes URLs, and Apprise's own masking misses a token in a path, so none of it is written.
"""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

_HTTP = "urllib3.connectionpool"
_STATUS = re.compile(r'HTTP/[\d.]+" (\d{3}) ')


@dataclass
class Heard:
    lines: list[str] = field(default_factory=list, repr=False)
    error: BaseException | None = field(default=None, repr=False)  # the first that Apprise caught
    status: int | None = None  # of the last HTTP response


# With the exception that the listener itself was handling, which is none of Apprise's.
_listener: ContextVar[tuple[Heard, BaseException | None]] = ContextVar("listener")


@contextmanager
def overheard() -> Iterator[Heard]:
    """What Apprise logs in this thread during the block."""
    heard = Heard()
    token = _listener.set((heard, sys.exception()))
    try:
        yield heard
    finally:
        _listener.reset(token)


def _swallow(record: logging.LogRecord) -> bool:
    with suppress(Exception):  # nobody is listening, or a plugin's format string is wrong
        heard, not_theirs = _listener.get()
        if record.name == _HTTP:
            if found := _STATUS.search(record.getMessage()):
                heard.status = int(found[1])
        else:
            if heard.error is None and sys.exception() is not not_theirs:
                heard.error = sys.exception()
            heard.lines.append(record.getMessage())
    return False


logging.getLogger("urllib3").setLevel(logging.CRITICAL)
for _name in ("apprise", _HTTP):
    logging.getLogger(_name).setLevel(logging.DEBUG)
    logging.getLogger(_name).addFilter(_swallow)
