"""A logged-in request, and making its form's change in one transaction with its log entry."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Self, TypeVar

from fastapi import Depends, Request, Response
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from companion_tools.dashboard.pages import Form, TheStore, for_carers, render, see
from companion_tools.errors import FieldsError, UserError
from companion_tools.store import actions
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


class Visit:
    """One request from somebody who is logged in, with the form that they sent, if any."""

    def __init__(
        self, request: Request, store: TheStore, fields: Form, form: str = "", done: str = ""
    ) -> None:
        """Recall the change that redirected here, if the query names its `form` and log entry."""
        self.request, self.store, self.form = request, store, fields
        self.me: Operator = request.state.operator
        self.outcome = FormResult()
        if done.isdecimal() and len(done) < 10:
            with store.read() as db:
                action = db.get(Action, int(done))
            if action and action.operator_id == self.me.id:
                self.outcome = FormResult(form, action.what)

    def render(self, template: str, **values: object) -> Response:
        return render(self.request, template, self.outcome.status, outcome=self.outcome, **values)

    def attempt(self, name: str, change: Callable[[Session], tuple[int | None, str]]) -> FormResult:
        """Make a change and log it, unless the very same form has been sent before.

        `change` returns whom it concerned, and what it did in words that the log may keep.
        """
        me, sent = self.me, None
        if self.form.get("once"):
            sent = hash_token(json.dumps([me.id, name, sorted(self.form.items())]))
        try:
            with self.store.write() as db:
                db.get(Operator, me.id, with_for_update={"of": Operator})  # so a twin waits here
                earlier = db.scalar(select(Action).filter_by(form_hash=sent)) if sent else None
                action = earlier or actions.note(db, me, *change(db), sent)
        except (UserError, SQLAlchemyError) as error:
            return self.refuse(name, error).outcome
        self.outcome = FormResult(name, action.what, action.id, action.resident_id)
        return self.outcome

    def refuse(self, name: str, error: Exception) -> Self:
        """Make the page show this form again, as it was typed and with the error."""
        errors = for_carers(str(error)).splitlines() if isinstance(error, UserError) else [_BUSY]
        marked = error.mistakes if isinstance(error, FieldsError) else {}
        self.outcome = FormResult(name, errors=errors, marked=marked, typed=self.form)
        return self

    def chosen(self, rows: Sequence[Row]) -> Row:
        """Return the row that the form names. It must be one of this page's own."""
        for row in rows:
            if str(row.id) == self.form["id"]:
                return row
        raise UserError("that has already been removed")


TheVisit = Annotated[Visit, Depends()]
