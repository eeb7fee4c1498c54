"""Errors whose messages may be shown to a user, or logged."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """A mistake that the user can mend, printed with no traceback. It names the next step."""


class FieldsError(UserError):
    """Every mistake in a form or a row at once, by the name of its field."""

    def __init__(self, mistakes: dict[str, str]) -> None:
        super().__init__("\n".join(mistakes.values()))
        self.mistakes = mistakes


@contextmanager
def trying(action: str) -> Iterator[None]:
    """Report what the system refuses, such as a missing file, as "cannot ACTION: CAUSE"."""
    try:
        yield
    except OSError as error:
        raise UserError(f"cannot {action}: {error.strerror}") from None


class LoggableError(Exception):
    """An error whose message holds no resident's words and no secret, so it may be logged."""
