"""Structured logs that hold no resident's words and no secret."""

import logging
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import structlog

from companion_tools.errors import LoggableError

log = structlog.get_logger()


class _Stderr:
    """Writes to whatever stderr is at the time. Stdout belongs to the embedding program."""

    def msg(self, line: str) -> None:
        # A full disk or a closed pipe costs the line, and not the work that it was about.
        with suppress(Exception):
            sys.stderr.write(line + "\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = msg


def configure(level: str) -> None:
    logging.raiseExceptions = False  # or uvicorn's log reports its failure to the same stderr
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
    )


def cause(error: BaseException) -> str:
    """Name an error without its message, which may quote a transcript or a password."""
    if isinstance(error, LoggableError):
        return str(error)
    if isinstance(error, TimeoutError):
        return "no answer came in time"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    places = [
        f"{Path(frame.filename).name}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if "companion_tools" in frame.filename
    ]
    return " at ".join([type(error).__name__, *places[-1:]])
