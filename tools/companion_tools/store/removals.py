"""A record of who was removed for good, so that restoring a backup does not bring them back."""

from sqlalchemy.orm import Session

from companion_tools.store.columns import insert_once
from companion_tools.store.models import Contact, Operator, Removal, Resident
from companion_tools.store.tokens import hash_token

Person = Resident | Operator | Contact


def remove(db: Session, person: Person) -> None:
    note(db, person)
    db.delete(person)


def note(db: Session, person: Person) -> None:
    insert_once(db, Removal, key=key(person))


def key(person: Person) -> str:
    """Return the key that identifies somebody in every backup. It holds no name or address."""
    match person:
        case Resident():
            return f"resident/{person.id}/{person.added_at or ''}"
        case Operator():
            return f"login/{hash_token(person.key)}"
        case Contact():  # enough of a hash to tell it from another scheme's, and no more
            return f"contact/{person.id}/{hash_token(person.url)[:4]}"
