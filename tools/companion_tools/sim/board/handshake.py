"""The unit's TLS: version 1.2 without X25519, with dates judged by the unit's own clock.

OpenSSL does the work for both runtimes, and a refusal is put in mbedTLS's words.
"""

import base64
import socket
import ssl
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec

_NO_CHECK_TIME = 0x200000  # X509_V_FLAG_NO_CHECK_TIME
_WRONG_HOST = (62, 64)  # X509_V_ERR_HOSTNAME_MISMATCH and X509_V_ERR_IP_ADDRESS_MISMATCH

EXPIRED = "The certificate validity has expired"
MISMATCH = "The certificate Common Name (CN) does not match with the expected CN"
UNTRUSTED = "The certificate is not correctly signed by the trusted CA"
FUTURE = "The certificate validity starts in the future"


def _context(authorities: list[str] | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ecdh_curve("prime256v1")
    context.verify_flags |= ssl.VerifyFlags(_NO_CHECK_TIME) | ssl.VERIFY_X509_PARTIAL_CHAIN
    if authorities is None:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for authority in authorities or []:
        data = base64.b64decode(authority)
        context.load_verify_locations(cadata=data.decode() if data[:5] == b"-----" else data)
    return context


def is_certificate(packed: str) -> bool:
    try:
        _context([packed])
    except (ssl.SSLError, ValueError):
        return False
    return True


class Handshake:
    """A TLS handshake on a socket that does not block."""

    def __init__(self, plain: socket.socket, request: dict[str, Any]) -> None:
        self._time: int = request["time"]
        self._verify = request["authorities"] is not None
        self.socket = _context(request["authorities"]).wrap_socket(
            plain, server_hostname=request["name"], do_handshake_on_connect=False
        )

    def outcome(self) -> bool | str | None:
        """Return None while it goes on; then whether it worked, or the certificate's faults."""
        faults = set()
        try:
            self.socket.do_handshake()
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            return None
        except ssl.SSLCertVerificationError as error:
            faults.add(MISMATCH if error.verify_code in _WRONG_HOST else UNTRUSTED)
        except OSError:
            return False
        for certificate in self._chain() if self._verify else []:
            if certificate.not_valid_after_utc.timestamp() < self._time:
                faults.add(EXPIRED)
            if certificate.not_valid_before_utc.timestamp() > self._time:
                faults.add(FUTURE)
        lines = [f"{one}\n" for one in (EXPIRED, MISMATCH, UNTRUSTED, FUTURE) if one in faults]
        return "\n" + "".join(lines) if lines else True

    def p384_checks(self) -> int:
        """Return how many signatures by a P-384 key were checked: one for each such key."""
        keys = [certificate.public_key() for certificate in self._chain()]
        return sum(
            isinstance(key, ec.EllipticCurvePublicKey) and key.key_size > 256 for key in keys
        )

    def _chain(self) -> list[x509.Certificate]:
        connection = self.socket._sslobj  # type: ignore[attr-defined]  # public from Python 3.13
        chain = connection.get_verified_chain() or connection.get_unverified_chain() or []
        return [x509.load_pem_x509_certificate(one.public_bytes().encode()) for one in chain]
