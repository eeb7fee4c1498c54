"""What a phone sends gets a valid answer or one named refusal. Other libraries are the judges."""

import ast
import contextlib
import random
import subprocess
import unicodedata
from html.parser import HTMLParser
from urllib.parse import urlencode

import dns.flags
import dns.message
import dns.name
import h11
import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion import settings
from companion.net.ssid import is_called, readable
from companion.wifi_setup import choice, http, page
from companion.wifi_setup.dns import answer
from companion_tools.paths import FIRMWARE

ADDRESS = "192.0.2.1"
LABELS = st.lists(st.binary(min_size=1, max_size=63), max_size=3)
FIELDS = st.dictionaries(st.binary(min_size=1, max_size=8), st.binary(max_size=40), max_size=4)
NAMES = st.binary(max_size=32) | st.text("<>&\"' é🌷\r\n%s", max_size=8).map(str.encode)
QUERY = dns.message.make_query("captive.apple.com", "A", id=7).to_wire()
POST = b"POST /?a HTTP/1.1\r\nHost: 192.0.2.1:80\r\nContent-Length: 9\r\n\r\na=%C3%A9+"


def damaged(whole):
    return st.builds(
        lambda at, cut, more: whole[:at] + more + whole[at + cut :],
        st.integers(0, len(whole)),
        st.integers(0, 4) | st.just(len(whole)),
        st.binary(max_size=4),
    )


@given(LABELS, st.sampled_from(["A", "AAAA", "HTTPS", "TXT"]), st.booleans(), st.integers(0, 65535))
def test_every_name_has_the_hotspots_address_and_no_other_record(labels, kind, edns, number):
    query = dns.message.make_query(dns.name.Name([*labels, b""]), kind, use_edns=edns, id=number)
    reply = dns.message.from_wire(answer(query.to_wire(), ADDRESS))
    assert query.is_response(reply) and reply.rcode() == 0
    records = [(one.name, one.ttl, one[0].address) for one in reply.answer]
    assert records == [(query.question[0].name, 0, ADDRESS)] * (kind == "A")


@given(st.binary(max_size=512) | damaged(QUERY))
def test_any_datagram_gets_no_answer_or_a_valid_one_that_is_itself_ignored(data):
    if reply := answer(data, ADDRESS):
        assert dns.message.from_wire(reply).flags & dns.flags.QR
        assert len(reply) <= len(data) + 16
        assert answer(reply, ADDRESS) is None


@pytest.mark.parametrize(("last", "answered"), [(61, True), (62, False)])
def test_a_name_has_at_most_255_bytes(last, answered):
    name = b"".join(bytes([size]) + b"a" * size for size in (63, 63, 63, last))
    assert bool(answer(QUERY[:12] + name + b"\0\0\1\0\1", ADDRESS)) == answered


@given(FIELDS, st.data())
def test_a_form_is_read_whole_and_only_once_it_is_all_there(fields, data):
    body, client = urlencode(fields).encode(), h11.Connection(h11.CLIENT)
    headers = [("HOST", ADDRESS), ("content-length", str(len(body))), ("Accept", "a:b")]
    sent = client.send(h11.Request(method="POST", target="/?x=1", headers=headers))
    sent += client.send(h11.Data(body))
    assert http.parse(sent[: data.draw(st.integers(0, len(sent) - 1))]) is None
    request = http.parse(sent + data.draw(st.binary(max_size=4)))
    assert (request.posted, request.host, request.path) == (True, ADDRESS.encode(), b"/")
    assert http.form(request.body) == fields


@given(st.binary(max_size=100) | damaged(POST))
def test_any_bytes_are_a_request_or_the_start_of_one_or_are_refused(data):
    with contextlib.suppress(http.HttpError):
        if request := http.parse(data):
            assert request.body in data
            assert all(type(value) is bytes for value in http.form(request.body).values())


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"GET /" + b"a" * 4096, "431"),
        (b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 51 + b"\r\n", "431"),
        (POST.replace(b": 9", b": 1025"), "413"),
        (POST.replace(b": 9", b": " + b"9" * 3000), "413"),
        (POST.replace(b": 9", b": -9"), "400"),
        (POST.replace(b": 9", b": 9\r\ncontent-length: 1"), "400"),
        (POST.replace(b"Host:", b"Host :"), "400"),
        (POST.replace(b"Content-Length: 9", b"Transfer-Encoding: chunked"), "501"),
        (POST.replace(b"POST", b"DELETE"), "501"),
        (POST.replace(b"%A9+", b"abc%"), "400"),
        (POST.replace(b"%A9", b"%zz"), "400"),
    ],
    ids=range(11),
)
def test_what_is_too_large_or_unclear_is_refused_at_once(data, status):
    with pytest.raises(http.HttpError, match=status):
        http.form(http.parse(data).body)


@given(NAMES)
def test_any_name_becomes_text_that_can_be_stored_and_still_finds_its_network(raw):
    name = readable(raw)
    assert len(name.encode()) == len(raw) and is_called(raw, name)
    decoded = raw.decode(errors="surrogateescape")
    clean = not any(unicodedata.category(one) in ("Cc", "Cs") for one in decoded)
    assert (name == decoded) == clean


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.values, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))
        self.values.append(dict(attributes).get("value"))

    def handle_data(self, data):
        self.text += data


@given(NAMES.filter(bool))
def test_a_name_stays_text_on_the_page_and_comes_back_from_its_form(raw):
    def pages(raw):
        listed = choice.listing([(raw, b"", 6, -50, 3)])
        name = listed[0][0]
        form = page.choose(listed, {b"network": name.encode(), b"password": raw}, name, "t", False)
        return listed, form, page.wait(name), page.done(name)

    (listed, *shown), (_, *plain) = pages(raw), pages(b"home")
    for html, other in zip(shown, plain, strict=True):
        assert Parsed(html).tags == Parsed(other).tags
        assert readable(raw) in Parsed(html).text
    value = Parsed(shown[0]).values[Parsed(plain[0]).values.index("home")]
    assert choice.name_in(http.form(urlencode({"network": value}).encode()), listed) == readable(
        raw
    )


@given(
    NAMES | st.binary(max_size=40), st.binary(max_size=70) | st.text(max_size=70).map(str.encode)
)
def test_whatever_the_form_lets_through_can_be_stored(name, password):
    form = {b"name": name, b"password": password}
    with contextlib.suppress(choice.ChoiceError):
        name = choice.name_in(form, [])
        for one in choice.passwords_in(form, name, []):
            wifi = [{"ssid": name, "password": one}]
            assert settings.check({"gateway": "wss://a.test", "token": "t", "wifi": wifi})


def test_the_list_has_each_name_once_and_at_most_twenty():
    seen = [(b"", b"", 1, -30, 3)] + [(b"%d" % (i // 2), b"", 1, -40 - i, 3) for i in range(60)]
    assert choice.listing(seen) == [(str(i), -40 - 2 * i, choice.LOCKED) for i in range(20)]


@pytest.mark.parametrize(
    ("name", "in_range", "left"),
    [("3", "", "31245678"), ("n", "78", "n1234578"), ("n", "12345678", "n1234567")],
)
def test_a_ninth_network_takes_the_place_of_one_that_is_out_of_range(name, in_range, left):
    networks = [{"ssid": one, "password": "old"} for one in "12345678"]
    kept = choice.kept(networks, {"ssid": name, "password": "new"}, in_range.__contains__)
    assert "".join(one["ssid"] for one in kept) == left
    assert [one["password"] for one in kept] == ["new"] + ["old"] * 7


READ_ALL = """
from companion.audio.vad import pitch, network, detector  # or the imports nest too deep
from companion.wifi_setup import choice, dns, http
from companion.net.ssid import readable

def read(data):
    try:
        request = http.parse(data)
        found = request and [request.host, request.path, sorted(http.form(request.body).items())]
    except http.HttpError as error:
        found = error.args[0]
    try:
        passwords = [one.encode() for one in choice.passwords_in({b"password": data}, "", [])]
    except choice.ChoiceError:
        passwords = None
    return [found, dns.answer(data, "192.0.2.1"), readable(data[:32]).encode(), passwords]
"""


@pytest.mark.micropython
def test_micropython_reads_damaged_requests_and_names_as_cpython_does(tmp_path):
    chance, inputs = random.Random(1), [b"aB" * 32, b"\xed\xa0\x80\xe0\x80\x80\xf4\x90\x80\x80"]
    for whole in [POST, QUERY, "Zoë’s 🌷 Wi-Fi".encode()] * 400:
        at, more = chance.randrange(len(whole)), chance.randbytes(chance.randrange(3))
        inputs.append(whole[:at] + more + whole[at + chance.randrange(3) :])
    program = tmp_path / "read.py"
    program.write_text(f"{READ_ALL}\nprint([read(data) for data in {inputs!r}])")
    command = ["micropython", "-X", "heapsize=8M", "-c", f"exec(open({str(program)!r}).read())"]
    printed = subprocess.run(command, cwd=FIRMWARE, capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    exec(READ_ALL, scope := {})
    assert ast.literal_eval(printed.stdout) == [scope["read"](data) for data in inputs]


def test_a_network_with_owe_is_not_offered_as_open():
    assert choice.listing([(b"cafe", b"", 6, -50, 9)]) == [("cafe", -50, choice.UNUSABLE)]
