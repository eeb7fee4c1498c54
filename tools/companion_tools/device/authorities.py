"""The CAs that a unit trusts, as the files of its `ca` folder: one DER root in each."""

from pathlib import Path

import certifi
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from companion_tools.errors import UserError, trying

# A unit holds every root in its scarce RAM, so it cannot take the whole of Mozilla's list.
MAX_ROOTS = 16
MAX_ROOT_BYTES = 8192
PUBLIC = (
    "ISRG Root X1",  # Let's Encrypt
    "ISRG Root X2",
    "GTS Root R1",  # Google
    "GTS Root R4",
    "Amazon Root CA 1",
    "Amazon Root CA 3",
    "DigiCert Global Root G2",  # also Azure
    "DigiCert Global Root G3",
    "Sectigo Public Server Authentication Root R46",  # also ZeroSSL
    "Sectigo Public Server Authentication Root E46",
)
_MAX_FILE_BYTES = 1 << 20


def files(private: Path | None) -> dict[str, bytes]:
    """Return the `ca` folder's files by path. A private CA replaces the public ones."""
    roots = _private(private) if private else _public()
    return {f"ca/{number:02}.der": root for number, root in enumerate(roots)}


def _public() -> list[bytes]:
    """Pick roots by certifi's labels, which spares parsing old ones that `cryptography` refuses."""
    entries = certifi.contents().split("\n\n")
    wanted = [entry for name in PUBLIC for entry in entries if f'# Label: "{name}"' in entry]
    return [x509.load_pem_x509_certificate(e.encode()).public_bytes(Encoding.DER) for e in wanted]


def _private(path: Path) -> list[bytes]:
    with trying(f"read the CA {path}"), path.open("rb") as file:
        data = file.read(_MAX_FILE_BYTES)
    try:
        if b"-----BEGIN" in data:
            found = x509.load_pem_x509_certificates(data)
        else:
            found = [x509.load_der_x509_certificate(data)]
    except ValueError:
        raise UserError(f"{path} holds no certificate; ca must name a PEM or DER file") from None
    roots = list(dict.fromkeys(one.public_bytes(Encoding.DER) for one in found))
    if len(roots) > MAX_ROOTS or max(map(len, roots)) > MAX_ROOT_BYTES:
        raise UserError(
            f"{path} holds too much: a unit takes {MAX_ROOTS} certificates of up to "
            f"{MAX_ROOT_BYTES // 1024} KB. Keep only the root that signed the gateway's"
        )
    return roots
