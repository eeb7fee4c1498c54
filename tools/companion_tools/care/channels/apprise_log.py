"""Keeping Apprise's log out of ours, and learning from it what went wrong.

Apprise returns only success or failure. Its log quotes URLs, and its own masking misses a token in
a path, so none of it is written. Only a record's level and exception are used, never its wording.
"""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

from apprise import LOGGER_NAME

_HTTP = "urllib3.connectionpool"  # which logs each request and its status, as a web server does
_STATUS = re.compile(r'HTTP/[\d.]+" (\d{3}) ')


@dataclass
class Capture:
    warnings: set[str] = field(default_factory=set, repr=False)
    error: BaseException | None = field(default=None, repr=False)  # the first that Apprise caught
    status: int | None = None  # of the last HTTP response


# With the exception that the caller was handling already, which is none of Apprise's.
_current: ContextVar[tuple[Capture, BaseException | None]] = ContextVar("capture")


@contextmanager
def captured() -> Iterator[Capture]:
    """Capture what Apprise logs in this thread. Its own `LogCapture` mixes all threads."""
    token = _current.set((capture := Capture(), sys.exception()))
    try:
        yield capture
    finally:
        _current.reset(token)


def _intercept(record: logging.LogRecord) -> bool:
    with suppress(Exception):  # nothing is capturing, or a plugin's format string is wrong
        capture, callers = _current.get()
        if record.name == _HTTP:
            if found := _STATUS.search(record.getMessage()):
                capture.status = int(found[1])
        elif capture.error is None and sys.exception() is not callers:
            capture.error = sys.exception()
        if record.levelno == logging.WARNING:
            capture.warnings.add(record.getMessage())
    return False


logging.getLogger("urllib3").setLevel(logging.CRITICAL)
for _name in (LOGGER_NAME, _HTTP):
    logging.getLogger(_name).setLevel(logging.DEBUG)
    logging.getLogger(_name).addFilter(_intercept)
