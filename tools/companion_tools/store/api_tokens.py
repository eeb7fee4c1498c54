"""The tokens with which other systems read the API, and the log of their use."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store import removals
from companion_tools.store.columns import insert_once, utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Action, ApiToken
from companion_tools.store.tokens import hash_token, new_token
from companion_tools.store.typed import line


def add(db: Session, name: str, own_words: bool = False) -> str:
    """Return a new token, which cannot be read back."""
    token, name = new_token(), _checked(name)
    if not insert_once(db, ApiToken, token_hash=hash_token(token), name=name, own_words=own_words):
        raise UserError(f"a token is already called {name}; revoke it, or choose another name")
    return token


def revoke(db: Session, name: str) -> None:
    if not (token := db.scalar(select(ApiToken).filter_by(name=_checked(name)))):
        raise UserError(f"no token is called {name!r}; see `companion token list`")
    removals.remove(db, token)


def _checked(name: str) -> str:
    return line(name, "a token's name", 80)


def listed(db: Session) -> list[ApiToken]:
    return list(db.scalars(select(ApiToken).order_by(ApiToken.name)))


def authenticate(db: Session, token: str) -> ApiToken | None:
    """Return the record of this token, or None if it is wrong or revoked."""
    return db.get(ApiToken, hash_token(token))


def note_use(store: Store, token: ApiToken, what: str) -> None:
    """Log a use, unless the same has been logged today, or a poller would fill the log."""
    today = utc_now().date()
    once = hash_token(f"{token.token_hash} {today} {what}")
    with store.read() as db:
        if db.scalar(select(Action.id).filter_by(form_hash=once)):
            return
    with store.write() as db:
        insert_once(db, Action, operator=f"token {token.name}", what=what, form_hash=once)
        db.execute(update(ApiToken).filter_by(token_hash=token.token_hash).values(used_on=today))
