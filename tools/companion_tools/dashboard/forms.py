"""Running a form's change in one transaction, with its entry in the log."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

from fastapi import Depends, Response
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from companion_tools.dashboard.pages import Me, TheStore, for_carers, see
from companion_tools.errors import FieldsError, UserError
from companion_tools.store import actions
from companion_tools.store.database import Store
from companion_tools.store.models import Action, Contact, Item, Memory, Operator, Unit
from companion_tools.store.tokens import hash_token

Fields = dict[str, str]
Row = TypeVar("Row", Contact, Item, Memory, Operator, Unit)

_BUSY = "the database is busy, so nothing was saved; press the button again"


@dataclass
class FormResult:
    """What a page says of the form that was last sent. The default is for no form."""

    form: str = ""
    done: str = ""
    action_id: int = 0
    resident_id: int | None = None  # whom it concerned
    errors: list[str] = field(default_factory=list)
    marked: dict[str, str] = field(default_factory=dict)  # the mistakes in single fields
    typed: Fields = field(default_factory=lambda: defaultdict(str))  # to be shown again

    @property
    def status(self) -> int:
        return 503 if _BUSY in self.errors else 400 if self.errors else 200

    def redirect(self, path: str) -> Response | None:
        """Return a redirect to the page that confirms the change, or None if it was refused."""
        query = f"?form={self.form}&done={self.action_id}#{self.form}"
        return None if self.errors else see(path + query)


def attempt(
    store: Store,
    me: Operator,
    name: str,
    typed: Fields,
    change: Callable[[Session], tuple[int | None, str]],
) -> FormResult:
    """Make a change and log it, unless the very same form has been sent before.

    `change` returns whom it concerned, and what it did in words that the log may keep.
    """
    sent = hash_token(json.dumps([me.id, name, sorted(typed.items())]))
    form_hash = sent if typed.get("once") else None

    def earlier(db: Session) -> Action | None:
        return db.scalar(select(Action).filter_by(form_hash=sent)) if form_hash else None

    try:
        with store.write() as db:
            db.get(Operator, me.id, with_for_update={"of": Operator})  # so a twin waits here
            action = earlier(db) or actions.note(db, me, *change(db), form_hash)
    except (UserError, SQLAlchemyError) as error:
        return refusal(name, typed, error)
    return FormResult(name, action.what, action.id, action.resident_id)


def refusal(name: str, typed: Fields, error: Exception) -> FormResult:
    errors = for_carers(str(error)).splitlines() if isinstance(error, UserError) else [_BUSY]
    marked = error.mistakes if isinstance(error, FieldsError) else {}
    return FormResult(name, errors=errors, marked=marked, typed=typed)


def chosen(rows: Sequence[Row], form: Fields) -> Row:
    """Return the row that the form names. It must be one of this page's own."""
    for row in rows:
        if str(row.id) == form["id"]:
            return row
    raise UserError("that has already been removed")


def _recalled(store: TheStore, me: Me, form: str = "", done: str = "") -> FormResult:
    """Return the result of the change that redirected here, from `form` and `done`."""
    if not (done.isdecimal() and len(done) < 10):
        return FormResult()
    with store.read() as db:
        action = db.get(Action, int(done))
    return FormResult(form, action.what) if action and action.operator_id == me.id else FormResult()


Recalled = Annotated[FormResult, Depends(_recalled)]
