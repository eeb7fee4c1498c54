"""Gives a unit its token, which goes from the gateway's database to it and is never shown."""

import os
import re
from pathlib import Path

from companion_tools.errors import UserError, trying
from companion_tools.store import units
from companion_tools.store.database import Store
from companion_tools.typed_files import read_text


def enrol(store: Store, unit_id: str) -> str:
    with store.write() as db:
        token = units.enrol(db, unit_id)
    print(f"Enrolled unit {unit_id} in {_name(store)}")
    return token


def keep_or_enrol(store: Store, unit_id: str, token: str, same_gateway: bool) -> str:
    with store.read() as db:
        holder, known = units.authenticate(db, token), units.listed(db, [unit_id])
    if holder and holder.id == unit_id:
        print("Kept its token")
    elif token and same_gateway and not known:
        # More likely the wrong database than a wrong token, and a new one would cut it off.
        print(
            f"Kept its token, though {_name(store)} does not know this unit. "
            "If that is its gateway's database, run `companion unit enrol`"
        )
    else:
        return enrol(store, unit_id)
    return token


def enrol_to_file(store: Store, unit_id: str, path: Path) -> None:
    """Enrol a unit and save its token. The file is made first, so a bad name costs no token."""
    with trying(f"create {path}"):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "w") as file:
        try:
            file.write(f"{unit_id} {enrol(store, unit_id)}\n")
        except BaseException:
            path.unlink()
            raise


def read_token_file(path: Path) -> tuple[str, str]:
    """Return the unit's id and its token."""
    if found := re.fullmatch(r"\s*([!-~]{1,64}) ([!-~]{1,200})\s*", read_text(path)):
        return found[1], found[2]
    raise UserError(f"{path} was not made by `companion unit enrol ID --save-token FILE`")


def _name(store: Store) -> str:
    return store.engine.url.set(query={}).render_as_string(hide_password=True)
