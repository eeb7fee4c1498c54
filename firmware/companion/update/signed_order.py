"""The signature on an order, which holds for one unit, once. The tools import this file too.

It covers MAGIC and the bencoding of the unit's id, the time of signing and what is ordered.
Bencode gives a value only one spelling, which the JSON of two interpreters does not.
"""

import binascii

from companion.update import release

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAGIC = b"COR1"  # not a release's, so that neither signature can pass for the other
VALID_S = 7 * 86_400
_AHEAD_S = 3600  # that the signer's clock may be. A later time would bar the orders that follow
_THIS_FILE = ("companion/update/signed_order.mpy", "companion/update/signed_order.py")


def signed_bytes(unit_id: str, signed_ms: int, terms: "dict[str, Any]") -> bytes:
    """Return what the signature covers."""
    return MAGIC + _bencode([unit_id, signed_ms, terms])


def check(order: "dict[str, Any]", terms: "dict[str, Any]", unit_id: str, modulus: int) -> int:
    """Return when an `order` message was signed, if that was for these terms and this unit."""
    signed_ms, signature = order.get("signed_ms"), order.get("signature")
    if type(signed_ms) is not int or not isinstance(signature, str):
        raise release.ReleaseError("this order must be signed with the release key")
    try:
        raw = binascii.unhexlify(signature)
    except ValueError:
        raw = b""
    if not release.verifies(signed_bytes(unit_id, signed_ms, terms), raw, modulus):
        raise release.ReleaseError("it was altered, or signed for another unit or with another key")
    return signed_ms


def check_time(signed_ms: int, last_signed_ms: int, now_s: int) -> None:
    """Refuse an order that is replayed, overtaken or expired."""
    if signed_ms <= last_signed_ms:
        raise release.ReleaseError("it is no newer than the unit's last order or its USB install")
    if not -_AHEAD_S <= now_s - signed_ms // 1000 <= VALID_S:
        raise release.ReleaseError("it has expired, or the signer's or gateway's clock is wrong")


def enforced_by(entries: "list[tuple[str, int, str]]") -> bool:
    """Return whether a release with these files checks orders. Those up to 0.2 do not."""
    return any(entry[0] in _THIS_FILE for entry in entries)


def _bencode(value: "Any") -> bytes:
    if isinstance(value, str):
        return ("%d:%s" % (len(value.encode()), value)).encode()
    if isinstance(value, list):
        return b"l" + b"".join([_bencode(item) for item in value]) + b"e"
    if isinstance(value, dict):
        pairs = [_bencode(key) + _bencode(value[key]) for key in sorted(value)]
        return b"d" + b"".join(pairs) + b"e"
    return ("i%se" % int(value)).encode()
