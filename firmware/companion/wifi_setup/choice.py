"""The networks that are offered, the one that the form chooses, and those that the unit keeps."""

from companion import english
from companion.net.ssid import readable
from companion.settings import MAX_NETWORKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from companion.net.wifi import Network

    Listed = tuple[str, int, str]  # a name, its signal in dBm, and its kind

MAX_LISTED = 20
OPEN, LOCKED, UNUSABLE = "open", "locked", "unusable"

# By the scan's number. The driver refuses WEP, the first WPA and OWE, and has no 802.1X login.
_KINDS = {0: OPEN, 3: LOCKED, 4: LOCKED, 6: LOCKED, 7: LOCKED}


class ChoiceError(ValueError):
    """The form is wrong. The text says what to change, and repeats nothing that was typed."""


def listing(seen: "list[Any]") -> "list[Listed]":
    """Return each name once, from a scan that has the strongest first."""
    listed: list[Listed] = []
    for found in seen:
        name = readable(found[0])
        if name and not any(one[0] == name for one in listed):
            listed.append((name, found[3], _KINDS.get(found[4], UNUSABLE)))
        if len(listed) == MAX_LISTED:
            break
    return listed


def name_in(form: "dict[bytes, bytes]", listed: "list[Listed]") -> str:
    """Return the chosen name. One that is typed loses the spaces that a keyboard may add."""
    name = form.get(b"network") or form.get(b"name", b"")
    if not any(one[0].encode() == name for one in listed):
        name = name.strip()
    if not name:
        raise ChoiceError(english.NO_NAME_GIVEN)
    if len(name) > 32 or readable(name).encode() != name:
        raise ChoiceError(english.IMPOSSIBLE_NAME)
    return name.decode()


def passwords_in(form: "dict[bytes, bytes]", name: str, listed: "list[Listed]") -> "list[str]":
    """Return the passwords to try, in order. A space at either end is seldom meant, but may be."""
    typed = form.get(b"password", b"")
    kinds = [one[2] for one in listed if one[0] == name]
    if kinds == [OPEN] or not (kinds or typed.strip()):
        return [""]
    forms = [typed.strip()] if typed == typed.strip() else [typed.strip(), typed]
    possible = [one.decode() for one in forms if _can_be_a_password(one)]
    if not possible:
        raise ChoiceError(english.IMPOSSIBLE_PASSWORD)
    return possible


def kept(
    networks: "list[Network]", new: "Network", sees: "Callable[[str], bool]"
) -> "list[Network]":
    """Return the networks with the new one first. If full, the last out of range is forgotten."""
    others = [one for one in networks if one["ssid"] != new["ssid"]]
    if len(others) >= MAX_NETWORKS:
        others.remove(([one for one in others if not sees(one["ssid"])] or others)[-1])
    return [new] + others


def _can_be_a_password(typed: bytes) -> bool:
    key_in_hex = len(typed) == 64 and not typed.lower().strip(b"0123456789abcdef")
    return key_in_hex or (8 <= len(typed) <= 63 and readable(typed).encode() == typed)
