"""The release key. Whoever signs updates has the private half, and units have the public."""

import json
import os
import time
from pathlib import Path
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from companion.update import signed_order
from companion.update.release import EXPONENT, SIGNATURE_BYTES
from companion_tools.errors import UserError
from companion_tools.paths import data_folder

BITS = 8 * SIGNATURE_BYTES
_MAX_FILE_BYTES = 16_384
_PEM = serialization.Encoding.PEM


def default_path() -> Path:
    return data_folder() / "release-key.pem"


def public_path(private: Path) -> Path:
    return private.with_name(private.name + ".pub")


def create(path: Path) -> None:
    key = rsa.generate_private_key(EXPONENT, BITS)
    private = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(private)
        public_path(path).write_bytes(public)
    except FileExistsError:
        raise UserError(f"{path} exists already, and units may rely on it") from None
    except OSError as error:
        raise UserError(f"cannot create {path}: {error.strerror}") from None


def load_private(path: Path) -> rsa.RSAPrivateKey:
    try:
        key = serialization.load_pem_private_key(_read(path), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise UserError(f"{path} is not a private key from `companion release key`") from None
    if not (isinstance(key, rsa.RSAPrivateKey) and _fits_units(key.public_key())):
        raise UserError(f"{path} is not an RSA key of {BITS} bits, which units need")
    return key


def sign(key: rsa.RSAPrivateKey, data: bytes) -> bytes:
    return key.sign(data, padding.PKCS1v15(), hashes.SHA256())


def sign_order(key: rsa.RSAPrivateKey, unit_id: str, terms: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of an `order` message that let one unit carry out these terms."""
    signed_ms = int(time.time() * 1000)
    signature = sign(key, signed_order.signed_bytes(unit_id, signed_ms, terms))
    return {"signed_ms": signed_ms, "signature": signature.hex()}


def for_unit(path: Path) -> bytes:
    """Return a public key as a unit stores it."""
    try:
        key = serialization.load_pem_public_key(_read(path))
    except (ValueError, UnsupportedAlgorithm):
        raise UserError(f"{path} is not a public key; its name ends in .pub") from None
    if not (isinstance(key, rsa.RSAPublicKey) and _fits_units(key)):
        raise UserError(f"{path} is not an RSA key of {BITS} bits, which units need")
    return json.dumps({"format": 1, "modulus": f"{key.public_numbers().n:x}"}).encode()


def _fits_units(key: rsa.RSAPublicKey) -> bool:
    return key.key_size == BITS and key.public_numbers().e == EXPONENT


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise UserError(
            f"cannot read the release key {path}: {error.strerror}; "
            "name its file with --key, or if units have none, `companion release key` makes one"
        ) from None
