"""Making and reading a release file. The firmware's `update/release.py` defines the format."""

import hashlib
import json
import re
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import rsa

from companion.audio.wake import wake_model
from companion.update import release, signed_order
from companion_tools.device import tree
from companion_tools.device.releases import keys
from companion_tools.errors import UserError, trying
from companion_tools.typed_files import read_text

MAX_BYTES = release.HEAD_BYTES + release.MAX_MANIFEST_BYTES + release.MAX_BYTES


def build(
    firmware: Path, key: rsa.RSAPrivateKey, name: wake_model.Model | None = None
) -> tuple[str, bytes]:
    """Return the version and the release. The same source and key always give the same bytes."""
    source = firmware / "companion" / "__init__.py"
    found = re.search(r"^VERSION = [\"'](.*?)[\"']", read_text(source), re.MULTILINE)
    if not found:
        raise UserError(f"{source} does not set VERSION")
    built = tree.build(firmware)
    files = {path: data for path, data in built.items() if path.startswith("companion/")}
    chosen = f"companion/{wake_model.CHOSEN}"
    files |= {chosen: name.encode()} if name else {}
    data = pack(wake_model.marked(found[1], files.get(chosen)), files, key)
    try:
        return check(data), data
    except release.ReleaseError as error:
        raise UserError(f"units would refuse this release: {error}") from None


def pack(version: str, files: dict[str, bytes], key: rsa.RSAPrivateKey) -> bytes:
    entries = [(path, len(data), hashlib.sha256(data).hexdigest()) for path, data in files.items()]
    manifest = json.dumps({"version": version, "files": entries}, separators=(",", ":")).encode()
    head = release.MAGIC + len(manifest).to_bytes(4) + keys.sign(key, release.MAGIC + manifest)
    return b"".join([head, manifest, *files.values()])


def check(data: bytes) -> str:
    """Return the version of a release that is whole. Only a unit can tell that it is authentic."""
    manifest = _manifest(data)
    version, entries = release.parse(manifest)
    at = release.HEAD_BYTES + len(manifest)
    for path, size, digest in entries:
        if hashlib.sha256(data[at : at + size]).hexdigest() != digest:
            raise release.ReleaseError(f"{path} is damaged or cut short")
        at += size
    if at != len(data):
        raise release.ReleaseError("its length is not what its manifest says")
    return version


def checks_orders(data: bytes) -> bool:
    """Return whether a unit that runs this release refuses unsigned changes of settings."""
    return signed_order.enforced_by(release.parse(_manifest(data))[1])


def _manifest(data: bytes) -> bytes:
    return data[release.HEAD_BYTES :][: release.manifest_bytes(data[: release.HEAD_BYTES])]


def read(path: Path) -> tuple[str, bytes]:
    with trying(f"read {path}"), path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        return check(data), data
    except release.ReleaseError as error:
        raise UserError(f"{path} cannot be rolled out: {error}") from None
