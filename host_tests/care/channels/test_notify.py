import inspect
import json
import logging
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import pytest
import requests
import trustme
from apprise import NotificationManager

from companion_tools.care.channels import accounts, notify, priorities
from companion_tools.care.notifications import contact_check
from companion_tools.errors import UserError
from companion_tools.store import contacts

pytestmark = pytest.mark.slow

TITLE, BODY = "Ada needs help", "Ada Byron, flat 12B, needs help. Please go now."
TWILIO = f"twilio://AC{'a' * 32}:s3cret@+15550100000"
PUSHOVER = f"pover://{'u' * 30}@{'t' * 30}"
MAIL = "mailtos://gateway:s3cret@example.org"
LINK = f"https://care-home.example.org/rose_court/a/{'k' * 26}"
TOM, EVE = "tom@example.org", "eve@example.org"


class Services(ThreadingHTTPServer):
    """Stands in for every service that speaks HTTP."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.status, self.before_answering = [], 200, lambda: None
        self.answer = {"requestId": "1", "ok": True}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        fields = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
        self.server.requests.append({**self.headers, **fields})
        self.server.before_answering()
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def services(monkeypatch):
    """Every request for a host that is not loopback comes here instead."""

    def send(adapter, request, real=requests.adapters.HTTPAdapter.send, **options):
        if urlsplit(request.url).hostname != "127.0.0.1":
            request.url = f"http://127.0.0.1:{server.server_port}{request.path_url}"
        return real(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
    with Services() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def send(url, body=BODY, urgent=True):
    return notify.send(url, TITLE, body, urgent=urgent)


def test_a_url_cannot_turn_failure_into_success(inbox):
    inbox.broken = {"tom"}
    assert send(inbox.url("tom") + "?optional=yes") == "refused"


def test_a_url_cannot_ask_for_copies(services):
    services.status = 500
    assert send("json://example.org?retry=3") == "refused"
    assert len(services.requests) == 1


def test_a_name_stays_text_for_a_service_that_takes_html(inbox):
    assert send(inbox.url("tom") + "?format=html", "<b>Ada</b>") == "taken"
    assert inbox.messages[0]["message"] == "&lt;b&gt;Ada&lt;/b&gt;"


def test_a_name_stays_text_and_a_link_stays_whole_on_telegram(services):
    link = "https://example.org/a/b_c-d_e"
    assert send("tgram://123456789:s3cret/12345678", f"<b>Ada</b> & co {link}") == "taken"
    assert services.requests[0]["text"] == (
        f'&lt;b&gt;Ada&lt;/b&gt; &amp; co <a href="{link}">{link}</a>'
    )


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("text", f"<Ada> *needs* help: {LINK}"),
        ("html", f'&lt;Ada&gt; *needs* help: <a href="{LINK}">{LINK}</a>'),
        ("markdown", rf"\<Ada\> \*needs\* help: [open the link]({LINK})"),
    ],
)
def test_a_link_is_a_link_in_each_format_and_the_words_stay_text(inbox, markup, expected):
    assert send(f"{inbox.url('tom')}?format={markup}", f"<Ada> *needs* help: {LINK}") == "taken"
    assert [message["message"] for message in inbox.messages] == [expected]


@pytest.mark.parametrize(
    ("url", "link"),
    [
        (f"sendgrid://s3cret:gateway@example.org/{TOM}", f'help. <a href="{LINK}">'),
        (f"mailgun://gateway@example.org/key/{TOM}", f'help. <a href="{LINK}">'),
        ("gchat://workspace/key/token", f"<{LINK}|open the link>"),
        (f"wxteams://{'a' * 80}", f"[open the link]({LINK})"),
        ("tgram://123456789:s3cret/12345678?format=markdown", f"[open the link]({LINK})"),
    ],
)
def test_a_service_with_markup_of_its_own_gets_a_link_in_it(services, url, link):
    assert send(url, f"Ada needs help. {LINK}") == "taken"
    assert link in str(services.requests)


@pytest.mark.parametrize("overflow", ["upstream", "truncate", "split"])
@pytest.mark.parametrize("length", [80, 130, 200])
def test_a_link_is_never_cut(services, overflow, length):
    services.answer = {"messages": [{"status": "0"}]}
    url = f"vonage://key:s3cret@+15550100000/+447700900123?overflow={overflow}"
    assert send(url, f"{(BODY * 5)[:length]} {LINK}") == "taken"
    texts = [sms["text"] for sms in services.requests]
    assert texts[0].startswith(BODY) and texts[-1].endswith(LINK)
    assert (
        len(texts) == 1 if overflow == "upstream" or length == 80 else max(map(len, texts)) <= 160
    )


def test_a_name_cannot_script_a_telephone_call(services):
    assert send(f"{TWILIO}/+447700900123?method=call", "<Hangup/> needs help") == "taken"
    assert "<Hangup" not in services.requests[0]["Twiml"]


def test_a_telephone_call_says_who_and_where_and_no_link(services, monkeypatch):
    monkeypatch.setenv("COMPANION_SMS_URL", f"{TWILIO}/+447700900001")
    title, body = "<Ada> & Al", "Ada & Al, flat </Say><Dial>1</Dial>, needs help."
    ring = accounts.number_to_ring("020 7946 0123", "Europe/London")
    assert notify.send(ring, title, f"{body} Answer: {LINK}", urgent=True) == "taken"
    [call] = services.requests
    spoken = [(part.tag, part.text) for part in ElementTree.fromstring(call["Twiml"])]
    assert (call["To"], spoken) == ("+442079460123", [("Say", title), ("Say", body)])


@pytest.mark.parametrize("account", ["", "vonage://key:s3cret@+15550100000"])
def test_nobody_is_rung_through_an_account_that_only_sends_texts(services, monkeypatch, account):
    monkeypatch.setenv("COMPANION_SMS_URL", account)
    with pytest.raises(UserError, match="COMPANION_RING_URL"):
        accounts.number_to_ring("020 7946 0123", "Europe/London")
    assert (send("ring:+442079460123"), services.requests) == ("no account", [])


def test_a_contacts_test_rings_them_too(services, store, monkeypatch):
    monkeypatch.setenv("COMPANION_RING_URL", TWILIO)
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")
    with store.write() as db:
        contacts.add(db, None, "Night", f"{TWILIO}/+447700900123").ring = "ring:+442079460123"
    contact_check.send_test(store, 1)
    sent = {one["To"]: one.get("Twiml") or one["Body"] for one in services.requests}
    assert "/a/" in sent["+447700900123"]
    assert sent["+442079460123"].endswith("asks for help.</Say></Response>")


@pytest.mark.parametrize(
    ("status", "outcome"),
    [
        (401, "credentials refused"),
        (404, "address refused"),
        (429, "rate limited"),
        (500, "refused"),
    ],
)
@pytest.mark.parametrize("url", ["json://example.org/s3cret", f"{TWILIO}/+447700900123"])
def test_a_refusal_has_a_cause_and_leaves_no_secret_in_a_log(
    services, caplog, capfd, url, status, outcome
):
    caplog.set_level(logging.DEBUG)
    services.status = status
    assert send(url) == outcome
    assert caplog.text + "".join(capfd.readouterr()) == ""


@pytest.mark.parametrize("url", ["json://127.0.0.1:{}", "mailto://127.0.0.1:{}?from=" + TOM])
def test_a_service_that_is_down_is_told_from_one_that_hangs(url, monkeypatch):
    monkeypatch.setattr(notify, "TIMEOUT_S", 0.2)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = url.format(server.getsockname()[1])
        assert send(url) == "unreachable"
        server.listen()
        assert send(url) == "timed out"


def test_an_untrusted_certificate_is_named():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with Services() as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert send(f"jsons://127.0.0.1:{server.server_port}") == "certificate refused"


def test_the_cause_is_not_an_error_that_the_caller_was_handling(services):
    services.status = 500
    try:
        raise TimeoutError
    except TimeoutError:
        assert send("json://example.org") == "refused"


def test_a_service_that_answers_after_its_urls_time_out_has_taken_it_once(services):
    services.before_answering = lambda: time.sleep(0.3)
    assert send("json://example.org?rto=0.05") == "taken"
    assert len(services.requests) == 1


def test_forty_sends_wait_side_by_side(services):
    services.before_answering = threading.Barrier(40, timeout=25).wait
    outcomes = notify.send_each(["json://example.org"] * 40, TITLE, [BODY] * 40, urgent=True)
    assert outcomes == ["taken"] * 40


def test_sends_at_the_same_time_each_get_their_own_cause(services, inbox):
    services.status, inbox.broken = 429, {"tom"}
    meant = {"json://example.org": "rate limited", inbox.url("tom"): "refused"}
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(send, [*meant] * 10)) == [*meant.values()] * 10


@pytest.mark.parametrize(
    ("url", "field", "normal", "highest"),
    [
        ("json://example.org", "type", "warning", "failure"),
        ("opsgenie://key", "priority", "P3", "P1"),
        ("opsgenie://key?action=note&priority=emergency", "priority", "P3", "P1"),
        ("jira://key", "priority", "P3", "P1"),
        (PUSHOVER, "priority", "0", "2"),
        ("ntfys://topic?priority=min", "X-Priority", None, "max"),
        ("gotifys://example.org/token", "priority", 5, 10),
        ("barks://example.org/key", "level", "active", "critical"),
        ("prowl://" + "a" * 40, "priority", "0", "2"),
        ("splunk://route@key", "message_type", "WARNING", "CRITICAL"),
        (f"mailgun://gateway@example.org/key/{TOM}", "h:X-Priority", None, "1"),
    ],
)
def test_both_kinds_are_really_sent_each_at_its_priority(services, url, field, normal, highest):
    assert [send(url, urgent=False), send(url, urgent=True)] == ["taken", "taken"]
    assert [request.get(field) for request in services.requests] == [normal, highest]


def test_a_url_that_resolves_incidents_opens_one_all_the_same(services):
    assert send("pagerduty://integration@key?action=resolve") == "taken"
    [request] = services.requests
    assert (request["event_action"], request["payload"]["severity"]) == ("trigger", "critical")


def test_every_priority_in_the_table_is_an_option_of_its_service():
    plugins = {p.__name__.removeprefix("Notify"): p for p in NotificationManager().plugins()}
    for name, (option, *_) in priorities.LEVELS.items():
        assert option in inspect.signature(plugins[name]).parameters, name


@pytest.mark.parametrize(
    ("account", "answer"),
    [
        ("vonage://key:s3cret@+15550100000", {"messages": [{"status": "9"}]}),
        ("clicksend://user:s3cret@", {"data": {"messages": [{"status": "INSUFFICIENT_CREDIT"}]}}),
        ("seven://s3cret", {"success": "500"}),
    ],
)
def test_a_text_that_is_refused_for_want_of_credit_is_not_counted_as_sent(
    services, account, answer
):
    services.answer = answer
    assert send(f"{account}/+447700900123".replace("@/", "@")) == "refused"
    assert len(services.requests) == 1


def test_a_stored_number_is_still_told_if_a_stray_word_follows_it(services):
    assert send(f"{TWILIO}?to=+447700900123 (Tom)") == "bad address"
    assert [request["To"] for request in services.requests] == ["+447700900123"]


def test_an_sms_is_the_body_alone_in_one_piece(services):
    body = (BODY * 4)[:159] + "."
    assert send(f"{TWILIO}/+447700900123?overflow=split", body) == "taken"
    assert [(sms["To"], sms["Body"]) for sms in services.requests] == [("+447700900123", body)]


@pytest.mark.parametrize(
    "tail",
    [
        "/+447700900123/+447700900456",
        "/+447700900123?to=+447700900456",
        "?to=+44 7700 900123, +44 7700 900456",
        "?to=+447700900123,+447700900456,+447700900123",
    ],
)
def test_each_number_has_a_url_of_its_own(services, tail):
    urls = notify.addresses(notify.checked(TWILIO + tail))
    assert [send(url, f"Link {n}") for n, url in enumerate(urls)] == ["taken", "taken"]
    sent = [(sms["To"], sms["Body"]) for sms in services.requests]
    assert sent == [("+447700900123", "Link 0"), ("+447700900456", "Link 1")]
    assert [notify.addresses(url) for url in urls] == [[url] for url in urls]


@pytest.mark.parametrize(
    ("url", "count"),
    [
        ("json://example.org/a/b", 1),
        (MAIL, 1),  # to one's own mailbox
        (f"{MAIL}?to=Tom Smith <{TOM}>&reply=nobody", 1),
        (f'{MAIL}?to="Smith, Tom" <{TOM}>', 1),
        (f"{MAIL}/Tom:{TOM}/{EVE}", 2),
        (f"{MAIL}?to={TOM} {EVE}", 2),
        (f"{MAIL}?cc={TOM}", 2),
        (f"sendgrid://s3cret:gateway@example.org?to=Tom <{TOM}> Eve <{EVE}>", 2),
        ("vonage://key:s3cret@+15550100000/Tom:+447700900123", 1),
        (f"{TWILIO}/w:+447700900123", 1),
        (f"{TWILIO}?to=+1 (555) 010-0123", 1),
        ("ntfys://topic", 1),
        ("wxpusher://123?token=AT_abc1234", 1),
        ("ntfys://example.org/ward12/office", 2),
        (f"{PUSHOVER}/phone12345", 1),
        ("tgram://123456789:abcdefg_hijklmnop/-1001234567890/12345678:42", 2),
        ("matrixs://bot:s3cret@example.org/#ward123:example.org", 1),
        ("signal://example.org/+447700900123", 1),  # a note to oneself
        ("https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7F", 1),
    ],
)
def test_a_sound_url_is_accepted(url, count):
    assert len(notify.addresses(notify.checked(url))) == count


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        (f"{TWILIO}/+4477009", "not an address or a number"),
        (f"{TWILIO}/+4O7700900123", "not an address or a number"),
        (f"{TWILIO}?to=+4O7700900123", "not an address or a number"),
        (f"{TWILIO}?to=%2B447700900123/%2B447700900124", "not an address or a number"),
        (f"{TWILIO}?to=Tom", "not an address or a number"),
        (f"{TWILIO}/07700900123", "without its country code"),
        (TWILIO, "would go to its sender"),
        ("vonage://key:s3cret@+15550100000/12345", "not an address or a number"),
        (f"{PUSHOVER}/tom's", "not an address or a number"),
        ("tgram://123456789:s3cret/tom!", "not an address or a number"),
        ("sendgrid://s3cret:gateway@example.org/tom.example.org", "not an address or a number"),
        ("{mail}&to=tom.example.org", "not an address or a number"),
        ("{mail}&to=tom@example.co.u", "not an address or a number"),
        ("{mail}&to=", "would go to its sender"),
        ("{mail}&too=" + TOM, "would go to its sender"),
    ],
)
def test_a_recipient_that_apprise_would_drop_or_replace_is_refused(services, url, cause):
    url = url.format(mail=f"mailto://gateway:s3cret@127.0.0.1:{services.server_port}?from={EVE}")
    with pytest.raises(UserError, match=cause) as refusal:
        notify.checked(url)
    assert "s3cret" not in str(refusal.value)
    assert send(url) == "bad address"
    assert services.requests == []


@pytest.mark.parametrize("option", [",", "&cc=", "&bcc="])
def test_a_mistyped_address_beside_a_good_one_is_pointed_out(option):
    with pytest.raises(UserError, match="recipient 2 of 2"):
        notify.checked(f"{MAIL}?to={TOM}{option}eve.example.org")


def test_a_stored_url_with_one_mistyped_number_still_reaches_the_other(services):
    urls = notify.addresses(f"{TWILIO}/+4477009/+447700900456")
    assert [send(url) for url in urls] == ["bad address", "taken"]
    assert [sms["To"] for sms in services.requests] == ["+447700900456"]


@pytest.mark.parametrize("url", ["", "tom", "nothing://a", "twilio://", "json://[", "\0://\ud800"])
def test_nonsense_raises_nothing_but_a_refusal(url):
    assert (notify.addresses(url), send(url)) == ([url], "bad URL")
    with pytest.raises(UserError, match="not an Apprise URL"):
        notify.checked(url)


def test_a_contacts_test_is_as_urgent_as_a_call_for_help(store, services):
    with store.write() as db:
        office = contacts.add(db, None, "Office", "opsgenie://key").id
    contact_check.send_test(store, office)
    assert [request["priority"] for request in services.requests] == ["P1"]


@pytest.mark.servers
def test_urgent_mail_is_marked_and_its_text_arrives_as_written(mail):
    body = "Zoë <b>O’Neill</b> & co need help. https://example.org/a/b_c-d"
    assert [send(mail.url(TOM), body, urgent) for urgent in (True, False)] == ["taken", "taken"]
    assert [text.strip() for text in mail.bodies(TOM)] == [body, body]
    assert mail.subjects() == [(TOM, TITLE)] * 2
    assert [message["X-Priority"] for _, message in mail.messages] == ["1", None]


@pytest.mark.servers
@pytest.mark.parametrize("option", [",", "&cc=", "&bcc="])
def test_two_mail_addresses_one_bad_have_a_result_each(mail, option):
    mail.refused = {EVE}
    url = mail.url(TOM) + option + EVE
    assert [send(one) for one in notify.addresses(url)] == ["taken", "address refused"]
    assert mail.subjects() == [(TOM, TITLE)]
    assert send(url) == "address refused"


@pytest.mark.servers
def test_a_wrong_mail_password_is_named(mail):
    assert send(mail.url(TOM, password="wrong")) == "credentials refused"


@pytest.mark.servers
def test_a_mail_server_that_answers_after_five_seconds_has_taken_it_once(mail):
    mail.delay_s = 5
    assert send(mail.url(TOM)) == "taken"
    assert mail.subjects() == [(TOM, TITLE)]


@pytest.mark.servers
def test_a_contact_is_not_tested_until_each_of_its_addresses_is(store, mail):
    with store.write() as db:
        office = contacts.add(db, None, "Office", mail.url(TOM, EVE)).id
    mail.refused = {EVE}
    with pytest.raises(UserError, match="address refused for recipient 2 of 2; check"):
        contact_check.send_test(store, office)
    with store.read() as db:
        assert contacts.get(db, office).tested_at is None
