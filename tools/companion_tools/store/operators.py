"""Operators, their roles, their passwords and their sessions."""

import functools
import threading
from datetime import datetime, timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from companion_tools.errors import UserError
from companion_tools.store import removals, residents
from companion_tools.store.columns import added, storable, utc_now
from companion_tools.store.models import Login, LoginAttempt, Operator
from companion_tools.store.tokens import hash_token, new_token
from companion_tools.store.typed import line

ROLES = ADMINISTRATOR, CARER, RELATIVE = "administrator", "carer", "relative"
PASSWORD_LENGTHS = range(10, 257)
SESSION = timedelta(hours=12)
ATTEMPTS_WINDOW = timedelta(minutes=15)
ATTEMPTS_FOR_A_NAME = 5
ATTEMPTS_FROM_AN_ADDRESS = 30

_HASHER = PasswordHasher()
_ONE_AT_A_TIME = threading.Lock()  # each check takes 64 MB, and anybody can ask for one


def hash_password(password: str) -> str:
    """Check a password's length, and return its hash. That is slow on purpose."""
    if len(password) not in PASSWORD_LENGTHS:
        least, most = PASSWORD_LENGTHS[0], PASSWORD_LENGTHS[-1]
        raise UserError(f"a password must have from {least} to {most} characters")
    return _HASHER.hash(storable(password))


def is_password_of(operator: Operator | None, password: str) -> bool:
    """Check a password. It takes as long for an unknown name, so timing reveals none."""
    try:
        with _ONE_AT_A_TIME:
            _HASHER.verify(operator.password_hash if operator else _decoy(), storable(password))
    except VerificationError:
        return False
    return operator is not None


@functools.cache
def _decoy() -> str:
    return _HASHER.hash(new_token())


def _checked(name: str) -> str:
    return line(name, "a login's name", 80)


def _key(name: str) -> str:
    return _checked(name).casefold()


def add(
    db: Session,
    name: str,
    password_hash: str,
    role: str = ADMINISTRATOR,
    resident_id: int | None = None,
) -> Operator:
    operator = Operator(password_hash=password_hash)
    rename(db, operator, name)
    set_role(db, operator, role, resident_id)
    return added(db, operator)


def rename(db: Session, operator: Operator, name: str) -> None:
    if find(db, name) not in (None, operator):
        raise UserError(f"{name} already has a login; `companion operator password` resets it")
    if operator.key and operator.key != _key(name):
        removals.note(db, operator)  # or a restore would bring its old name and password back
    operator.name, operator.key = _checked(name), _key(name)


def set_role(db: Session, operator: Operator, role: str, resident_id: int | None) -> None:
    role = role.strip().lower()
    if role not in ROLES:
        raise UserError(f"a role is {', '.join(ROLES[:-1])} or {ROLES[-1]}, not {role!r}")
    if (role == RELATIVE) != (resident_id is not None):
        raise UserError("a relative's login needs a resident, and no other has one")
    if resident_id != operator.resident_id:
        operator.resident = residents.present(db, resident_id) if resident_id else None
        operator.consent_at = None
    operator.role, operator.resident_id = role, resident_id


def has_ended(operator: Operator) -> bool:
    """Return whether it is the login of a relative whose resident has moved out."""
    return bool(operator.resident and operator.resident.moved_out_at)


def set_consent(operator: Operator, given: bool) -> None:
    if operator.role != RELATIVE:
        raise UserError(f"{operator.name} is not a relative, so needs no consent")
    operator.consent_at = (operator.consent_at or utc_now()) if given else None


def find(db: Session, name: str) -> Operator | None:
    return db.scalar(select(Operator).filter_by(key=_key(name)))


def get(db: Session, name: str) -> Operator:
    if operator := find(db, name):
        return operator
    raise UserError(f"no operator is called {name!r}; see `companion operator list`")


def listed(db: Session) -> list[Operator]:
    return list(db.scalars(select(Operator).order_by(Operator.key)))


def relatives(db: Session, resident_id: int) -> list[Operator]:
    query = select(Operator).filter_by(resident_id=resident_id)
    return list(db.scalars(query.order_by(Operator.key)))


def set_password(db: Session, operator: Operator, password_hash: str, keep: str = "") -> None:
    """Replace a password. That ends any lockout, and every session but the token to `keep`."""
    operator.password_hash = password_hash
    others = Login.operator_id == operator.id, Login.token_hash != hash_token(keep)
    db.execute(delete(Login).where(*others))
    db.execute(delete(LoginAttempt).filter_by(name_hash=hash_token(operator.key)))


def may_try(db: Session, name: str, address: str, now: datetime) -> bool:
    """Count an attempt to log in, unless too many have failed of late."""
    db.execute(delete(LoginAttempt).where(LoginAttempt.at < now - ATTEMPTS_WINDOW))
    name_hash = hash_token(_key(name))
    names = list(db.scalars(select(LoginAttempt.name_hash).filter_by(address=address)))
    if len(names) >= ATTEMPTS_FROM_AN_ADDRESS or names.count(name_hash) >= ATTEMPTS_FOR_A_NAME:
        return False
    db.add(LoginAttempt(name_hash=name_hash, address=address, at=now))
    return True


def log_in(db: Session, name: str, address: str, now: datetime) -> str:
    """Begin a session for an operator whose password was right, and return its token."""
    token, number = new_token(), get(db, name).id
    db.execute(delete(LoginAttempt).filter_by(name_hash=hash_token(_key(name)), address=address))
    db.execute(delete(Login).where(Login.expires_at < now))
    db.add(Login(token_hash=hash_token(token), operator_id=number, expires_at=now + SESSION))
    return token


def logged_in(db: Session, token: str, now: datetime) -> Operator | None:
    """Return the operator whose session this token is, if it is still valid."""
    login = db.get(Login, hash_token(token))
    operator = db.get(Operator, login.operator_id) if login and now < login.expires_at else None
    return None if operator and has_ended(operator) else operator


def log_out(db: Session, token: str) -> None:
    db.execute(delete(Login).filter_by(token_hash=hash_token(token)))
