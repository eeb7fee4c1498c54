"""Whatever a unit is sent as a release, it gets the signed files or one named error."""

import contextlib
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.update import release
from companion.update.release import ReleaseError
from companion_tools import paths
from companion_tools.device.releases import bundle
from host_tests.firmware.test_parsers import JSON

NAME = st.text("abc_.", min_size=1, max_size=3).filter(lambda name: name[0] != ".")
FILES = st.dictionaries(NAME.map("companion/{}".format), st.binary(max_size=20), min_size=1)
PATHS = st.lists(st.sampled_from(["companion", "..", ".", "", "a", "é", "a\\b", "a\0"])).map(
    "/".join
)
DIGEST = "0" * 64


def manifest(files, version="1.0"):
    return json.dumps({"version": version, "files": files}).encode()


def accept(data, key):
    """All that a unit checks."""
    head = data[: release.HEAD_BYTES]
    text = data[release.HEAD_BYTES :][: release.manifest_bytes(head)]
    release.check_signature(head, text, key.public_key().public_numbers().n)
    return bundle.check(data)


@pytest.fixture(scope="module")
def small(workshop):
    return bundle.pack("1.0", {"companion/a.mpy": b"one", "companion/b/c": b"two"}, workshop.key)


@given(FILES)
def test_what_is_packed_is_accepted(workshop, files):
    assert accept(bundle.pack("1.0-rc+2", files, workshop.key), workshop.key) == "1.0-rc+2"


def test_a_flipped_bit_in_any_byte_or_a_cut_at_any_length_is_refused(workshop, small):
    for at in range(len(small)):
        for damaged in small[:at], small[:at] + bytes([small[at] ^ 1 << at % 8]) + small[at + 1 :]:
            with pytest.raises(ReleaseError):
                accept(damaged, workshop.key)


@given(st.binary(max_size=500) | st.binary(max_size=500).map((release.MAGIC + b"\0\0\0").__add__))
def test_noise_is_no_release(noise):
    with pytest.raises(ReleaseError):
        bundle.check(noise)


@given(JSON, JSON | st.lists(JSON | st.tuples(PATHS | JSON, JSON, st.just(DIGEST)), max_size=3))
def test_a_manifest_of_any_shape_is_understood_or_refused(version, files):
    with contextlib.suppress(ReleaseError):
        assert release.parse(manifest(files, version)) == (version, [tuple(f) for f in files])


@given(st.lists(PATHS | PATHS.map("companion/{}".format), min_size=1, max_size=3))
def test_accepted_paths_are_distinct_files_inside_the_package(names):
    with contextlib.suppress(ReleaseError):
        release.parse(manifest([[name, 0, DIGEST] for name in names]))
        for name in names:
            assert name.split("/")[0] == "companion"
            assert set(name.split("/")) <= {"companion", "a"}
            assert sum(f"{other}/".startswith(f"{name}/") for other in names) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (manifest([[f"companion/{n}", 0, DIGEST] for n in range(201)]), "1 to 200 files"),
        (manifest([["companion/a", release.MAX_BYTES + 1, DIGEST]]), "over 1200000 bytes"),
        (manifest([["companion/a", -1, DIGEST]]), "damaged"),
        (manifest([["companion/a", 0, DIGEST]]) + b" " * release.MAX_MANIFEST_BYTES, "damaged"),
        (b"[" * 30_000, "damaged"),
    ],
    ids=range(5),
)
def test_what_is_past_a_limit_is_refused(text, cause):
    with pytest.raises(ReleaseError, match=cause):
        release.parse(text)


def test_a_huge_manifest_is_refused_from_the_head_alone():
    with pytest.raises(ReleaseError, match="over 32768"):
        release.manifest_bytes(release.MAGIC + b"\xff" * (release.HEAD_BYTES - 4))


@pytest.mark.micropython
def test_micropython_refuses_a_manifest_nested_too_deeply():
    program = (
        "from companion.update import release\n"
        "try: release.parse(b'[' * 30000)\n"
        "except release.ReleaseError as error: print(error)"
    )
    printed = subprocess.check_output(["micropython", "-c", program], cwd=paths.FIRMWARE)
    assert b"damaged" in printed
