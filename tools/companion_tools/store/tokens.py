"""Secrets that the gateway hands out and keeps only the hash of."""

import base64
import hashlib
import secrets


def new_token() -> str:
    return secrets.token_hex(24)


def new_link_token() -> str:
    """Return 128 bits, in letters and digits that no SMS, mail client or markup will mangle."""
    return base64.b32encode(secrets.token_bytes(16)).decode().rstrip("=").lower()


def hash_token(token: str) -> str:
    # A token is random and long, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
