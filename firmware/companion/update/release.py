"""A release's format. The tools that build one import this file too.

It is MAGIC, the manifest's length in four big-endian bytes, a signature, the manifest, and then
the files end to end. The signature covers MAGIC and the manifest, which has each file's digest.
"""

import binascii
import hashlib
import json

MAGIC = b"CRL1"  # the digit is the format's version
KEY_FILE = "release-key.json"
EXPONENT = 65537
SIGNATURE_BYTES = 384  # RSA-3072
HEAD_BYTES = 8 + SIGNATURE_BYTES

MAX_MANIFEST_BYTES = 32_768
MAX_FILES = 200
MAX_BYTES = 1_200_000  # of files. Two slots and the USB install then fit the flash
MAX_VERSION_CHARS = 32
_MAX_PATH_CHARS = 100

_SHA256_INFO = binascii.unhexlify("3031300d060960864801650304020105000420")  # RFC 8017, 9.2
_PLAIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+."


class ReleaseError(ValueError):
    """A release or an order is refused. The text is for the operator."""


def manifest_bytes(head: bytes) -> int:
    if len(head) != HEAD_BYTES or head[:4] != MAGIC:
        raise ReleaseError("it is not a release in a known format")
    length = int.from_bytes(head[4:8], "big")
    if not 0 < length <= MAX_MANIFEST_BYTES:
        raise ReleaseError("its manifest is empty or over %d bytes" % MAX_MANIFEST_BYTES)
    return length


def trusted_modulus(key_file: "bytes | None") -> int:
    try:
        key = json.loads(key_file or b"")
        if key["format"] == 1:
            return int(key["modulus"], 16)
    except (ValueError, KeyError, TypeError):
        pass
    raise ReleaseError("this unit has no release key; install one over USB")


def check_signature(head: bytes, manifest: bytes, modulus: int) -> None:
    if not verifies(MAGIC + manifest, head[8:], modulus):
        raise ReleaseError("it was altered, or signed with another key than this unit's")


def verifies(data: bytes, signature: bytes, modulus: int) -> bool:
    """Check RSA PKCS#1 v1.5. The whole block is rebuilt and compared, so none of it is parsed."""
    tail = b"\x00" + _SHA256_INFO + hashlib.sha256(data).digest()
    expected = int.from_bytes(b"\x01" + b"\xff" * (SIGNATURE_BYTES - 2 - len(tail)) + tail, "big")
    number = int.from_bytes(signature, "big")
    return number < modulus and pow(number, EXPONENT, modulus) == expected


def parse(manifest: bytes) -> "tuple[str, list[tuple[str, int, str]]]":
    """Return a manifest's version, and each file's path, size and SHA-256."""
    nests = manifest.count(b"[") + manifest.count(b"{")  # each costs memory, however short
    try:
        small = len(manifest) <= MAX_MANIFEST_BYTES and nests <= 2 * MAX_FILES
        given = json.loads(manifest) if small else None
    except (ValueError, RuntimeError):  # the second is nesting too deep for the stack
        given = None
    if not isinstance(given, dict) or not isinstance(given.get("files"), list):
        raise ReleaseError("its manifest is damaged")
    version, files = given.get("version"), given["files"]
    if not (isinstance(version, str) and len(version) <= MAX_VERSION_CHARS and _plain(version)):
        raise ReleaseError("its version must be up to %d letters and digits" % MAX_VERSION_CHARS)
    if not 0 < len(files) <= MAX_FILES:
        raise ReleaseError("it must have 1 to %d files" % MAX_FILES)
    entries = [_entry(file) for file in files]
    paths = {entry[0] for entry in entries}
    if len(paths) != len(entries) or paths & folders(entries):
        raise ReleaseError("its manifest names a path twice")
    if sum(entry[1] for entry in entries) > MAX_BYTES:
        raise ReleaseError("its files are over %d bytes" % MAX_BYTES)
    return version, entries


def folders(entries: "list[tuple[str, int, str]]") -> "set[str]":
    found = set()
    for path, _, _ in entries:
        while "/" in path:
            path = path.rsplit("/", 1)[0]
            found.add(path)
    return found


def _entry(file: object) -> "tuple[str, int, str]":
    if not isinstance(file, list) or [type(field) for field in file] != [str, int, str]:
        raise ReleaseError("its manifest is damaged")
    path, size, digest = file
    inside = len(path) <= _MAX_PATH_CHARS and path.startswith("companion/")
    if not (inside and all(_plain(part) for part in path.split("/"))):
        raise ReleaseError("it has a file with an odd name, or outside the companion package")
    if size < 0 or len(digest) != 64:
        raise ReleaseError("its manifest is damaged")
    return path, size, digest


def _plain(name: str) -> bool:
    return bool(name) and name[0] != "." and not name.strip(_PLAIN)
