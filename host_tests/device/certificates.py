"""A private CA, and gateway certificates that are sound or have one fault."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, name="Test CA", curve=ec.SECP256R1):
        self._key, self._name = ec.generate_private_key(curve()), _name(name)
        is_ca = x509.BasicConstraints(ca=True, path_length=None)
        root = self._sign(self._name, self._key, is_ca, (-400, 400))
        self.pem = root.public_bytes(PEM)
        self.der = root.public_bytes(serialization.Encoding.DER)

    def issue(self, folder, host="gateway.test", days=(-1, 90)):
        """Returns the gateway's `certfile` and `keyfile`."""
        key = ec.generate_private_key(ec.SECP256R1())
        leaf = self._sign(_name(host), key, x509.SubjectAlternativeName([x509.DNSName(host)]), days)
        files = {"certfile": folder / "gateway.pem", "keyfile": folder / "gateway.key"}
        files["certfile"].write_bytes(leaf.public_bytes(PEM))
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        files["keyfile"].write_bytes(key.private_bytes(PEM, *plain))
        return files

    def _sign(self, subject, key, extension, days):
        start, end = (datetime.now(UTC) + timedelta(days=day) for day in days)
        builder = x509.CertificateBuilder(
            self._name, subject, key.public_key(), x509.random_serial_number(), start, end
        )
        return builder.add_extension(extension, False).sign(self._key, hashes.SHA256())


def _name(text):
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])
