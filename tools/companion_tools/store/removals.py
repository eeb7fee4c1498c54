"""A record of who was removed for good, so that restoring a backup does not bring them back."""

from sqlalchemy.orm import Session

from companion_tools.store.columns import insert_once
from companion_tools.store.models import ApiToken, Contact, Operator, Removal, Resident
from companion_tools.store.tokens import hash_token

Removable = Resident | Operator | Contact | ApiToken


def remove(db: Session, row: Removable) -> None:
    note(db, row)
    db.delete(row)


def note(db: Session, row: Removable) -> None:
    insert_once(db, Removal, key=key(row))


def key(row: Removable) -> str:
    """Return the key that identifies a row in every backup. It holds no name or address."""
    match row:
        case Resident():
            return f"resident/{row.id}/{row.added_at or ''}"
        case Operator():
            return f"login/{hash_token(row.key)}"
        case Contact():  # enough of a hash to tell it from another scheme's, and no more
            return f"contact/{row.id}/{hash_token(row.url)[:4]}"
        case ApiToken():
            return f"token/{row.token_hash}"
