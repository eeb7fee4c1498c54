"""A certificate is renewed under a running gateway."""

import itertools
import os
import re
import socket
import ssl

import pytest
import trustme

pytestmark = pytest.mark.slow

AUTHORITY = trustme.CA()
SECONDS = itertools.count()


def issue(**options):
    leaf = AUTHORITY.issue_cert("127.0.0.1", "localhost", **options)
    return leaf.cert_chain_pems[0].bytes(), leaf.private_key_pem.bytes()


def save(files, pair):
    for file, content in zip(files, pair, strict=True):
        file.unlink(missing_ok=True)
        if content is not None:
            file.write_bytes(content)
            os.utime(file, (0, next(SECONDS)))  # a test is quicker than a file system's clock


def trusting(version=ssl.TLSVersion.TLSv1_2):
    tls = ssl.create_default_context(cadata=AUTHORITY.cert_pem.bytes().decode())
    tls.maximum_version = version
    return tls


def served(gateway):
    """To a unit, and to a newer client that names no host."""
    found = set()
    for host, version in ("localhost", "TLSv1_2"), ("127.0.0.1", "TLSv1_3"):
        plain = socket.create_connection(("127.0.0.1", gateway.port))
        with trusting(ssl.TLSVersion[version]).wrap_socket(plain, server_hostname=host) as secure:
            found.add(ssl.DER_cert_to_PEM_cert(secure.getpeercert(binary_form=True)).encode())
    return found


async def test_only_a_sound_renewal_is_taken_up_and_no_unit_is_dropped(rig, tmp_path, capsys):
    files = tmp_path / "cert.pem", tmp_path / "key.pem"
    old, (cert, key) = issue(key_type=trustme.KeyType.RSA), issue()
    save(files, old)
    gateway = rig.start(tls=files)
    unit = await rig.tap(tls=trusting())

    for pair, cause in [
        ((cert[:300], key), "not a PEM certificate"),
        ((cert + cert[:300], key), "not a PEM certificate"),
        ((cert, b""), "not a PEM certificate"),
        ((cert, old[1]), "is not the key of"),
        ((cert, issue()[1]), "is not the key of"),
        ((cert, None), "No such file"),
    ]:
        save(files, pair)
        assert served(gateway) == {old[0]}
        (logged,) = re.findall(".*certificate_not_renewed.*", capsys.readouterr().err)
        assert cause in logged

    for pair in (cert, key), old:
        save(files, pair)
        assert served(gateway) == {pair[0]}
    assert (await rig.say(unit, "Hello.")).said == "Here is something."
