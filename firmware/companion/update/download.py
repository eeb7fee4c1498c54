"""Makes a slot hold exactly one authentic release.

The work is a generator that yields, in ms, how long to leave the unit alone. No step has more
than one change to a file or one block of reading, and the screen is polled between any two.
"""

import binascii
import hashlib
import os

from companion.protocol import PIECE_BYTES
from companion.system import flash
from companion.update import release

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator

    Work = Generator[int, None, None]
    Fetch = Callable[[int, int], Generator[int, None, bytes]]  # offset, count

AFTER_A_WRITE_MS = 50
_FOLDER = 0x4000


def trusted_modulus() -> int:
    return release.trusted_modulus(flash.read(release.KEY_FILE, 2048))


class Download:
    def __init__(self, slot: str, fetch: "Fetch", allow_writes: "Callable[[int], Work]") -> None:
        self._slot, self._fetch, self._allow_writes = slot, fetch, allow_writes
        self._entries: list[tuple[str, int, str]] = []
        self._files_at = 0

    def manifest(self) -> "Generator[int, None, tuple[str, list[tuple[str, int, str]]]]":
        """Fetch and verify the manifest, and return the version and the files."""
        modulus = trusted_modulus()
        head = yield from self._fetch(0, release.HEAD_BYTES)
        manifest, offset = b"", release.HEAD_BYTES + release.manifest_bytes(head)
        for at in range(release.HEAD_BYTES, offset, PIECE_BYTES):
            manifest += yield from self._fetch(at, min(PIECE_BYTES, offset - at))
        release.check_signature(head, manifest, modulus)
        yield 0
        version, self._entries = release.parse(manifest)
        self._files_at = offset
        return version, self._entries

    def files(self) -> "Work":
        """Fetch the manifest's files. Those that are right are kept, which is how it resumes."""
        entries, offset = self._entries, self._files_at
        yield from self._lay_out(entries)
        for path, size, digest in entries:
            place = self._slot + "/" + path
            if not (yield from _holds(place, size, digest)):
                yield from self._receive(place, offset, size)
                if not (yield from _holds(place, size, digest)):
                    raise release.ReleaseError("%s does not match the signed manifest" % path)
            offset += size

    def _lay_out(self, entries: "list[tuple[str, int, str]]") -> "Work":
        slot = self._slot
        files = {slot + "/" + entry[0] for entry in entries}
        folders = {slot + "/" + path for path in release.folders(entries)}
        folders |= {slot, slot.rsplit("/", 1)[0]}
        found = [slot] if _size(slot) is not None else []
        stale = []
        while found:
            folder = found.pop()
            for entry in os.ilistdir(folder):
                path, is_folder = folder + "/" + entry[0], entry[1] == _FOLDER
                if is_folder:
                    found.append(path)
                if path not in (folders if is_folder else files):
                    stale.append(path)
            yield 0
        for path in reversed(stale):  # a folder's contents go before it
            yield from self._write(os.remove, path)
        for path in sorted(folders):
            if _size(path) is None:
                yield from self._write(os.mkdir, path)

    def _receive(self, place: str, offset: int, size: int) -> "Work":
        if _size(place) is None:  # creating and filling in one step would stall for a whole tap
            yield from self._write(_store, place, "ab", b"")
        for at in range(0, size or 1, PIECE_BYTES):
            count = min(PIECE_BYTES, size - at)
            piece = (yield from self._fetch(offset + at, count)) if count else b""
            yield from self._write(_store, place, "ab" if at else "wb", piece)

    def _write(self, write: "Callable[..., None]", *arguments: object) -> "Work":
        yield from self._allow_writes(1)
        write(*arguments)
        yield AFTER_A_WRITE_MS


def _store(path: str, mode: str, data: bytes) -> None:
    with open(path, mode) as file:
        file.write(data)


def _size(path: str) -> "int | None":
    try:
        return os.stat(path)[6]
    except OSError:
        return None


def _holds(path: str, size: int, digest: str) -> "Generator[int, None, bool]":
    """Return whether a file has this size and digest, by reading it back from the flash."""
    if _size(path) != size:
        return False
    found = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(4096):
            found.update(block)
            yield 0
    return binascii.hexlify(found.digest()).decode() == digest
