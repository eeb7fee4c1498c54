"""Structured logs that hold no resident's words and no secret."""

import sys
import traceback
from pathlib import Path

import structlog

from companion_tools.speech.stages import StageError

log = structlog.get_logger()


def configure(level: str) -> None:
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        # Whatever stderr is at the time. Stdout belongs to the program that embeds the gateway.
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )


def cause(error: BaseException) -> str:
    """Name an error without its message, which may quote a transcript or a password."""
    if isinstance(error, StageError):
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
