import socket
from urllib.parse import urlsplit
from xml.etree import ElementTree

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from companion.turn import fsm
from companion_tools.care.channels import notify
from companion_tools.errors import UserError
from companion_tools.sim.rehearsal import diagram
from companion_tools.sim.rehearsal.inbox import Inbox
from host_tests.cli.command import invoke
from host_tests.dashboard.tab import Tab


def hardware(url, origin, host=None):
    address = urlsplit(url)
    link = socket.create_connection((address.hostname, address.port))
    return connect(f"ws://{host or address.netloc}/hardware", sock=link, origin=origin)


def test_the_diagram_shows_every_row_of_the_table():
    drawn = set()
    for part in ElementTree.fromstring(diagram.svg()).iterfind("*[@data-to]"):
        sources, target = part.get("data-from").split(), part.get("data-to")
        drawn |= {(source, why.text, target) for source in sources for why in part.iter("tspan")}
    table = fsm.TRANSITIONS.items()
    assert drawn == {(source, why, to) for why, (sources, to, _) in table for source in sources}


@pytest.mark.slow
@pytest.mark.parametrize("path", ["", "static/talk.js"])
def test_only_its_own_address_is_served(talk, path):
    def status(**headers):
        return httpx.get(talk.url + path, headers=headers, trust_env=False).status_code

    port = urlsplit(talk.url).port
    assert status() == status(host=f"localhost:{port}") == 200
    assert status(host=f"rebound.test:{port}") == status(origin="http://other.test") == 403


@pytest.mark.slow
def test_only_a_link_on_its_own_page_logs_in_to_the_dashboard(talk):
    def follow(site):
        with httpx.Client(trust_env=False, follow_redirects=True) as client:
            return client.get(f"{talk.url}dashboard", headers={"sec-fetch-site": site})

    assert "Log out" in follow("same-origin").text
    for other in (follow("cross-site"), follow("same-site")):
        assert (other.status_code, dict(other.cookies)) == (403, {})


@pytest.mark.slow
def test_the_dashboard_takes_a_form_from_that_login(talk):
    with httpx.Client(trust_env=False) as client:
        tab = Tab(client)
        tab.visit(f"{talk.url}dashboard")
        tab.visit("/residents")
        tab.fill("What the companion calls them", "Bert")
        tab.press("Add resident")
        assert "Bert" in tab.text("h1")


@pytest.mark.slow
def test_a_message_is_shown_only_if_it_came_to_a_contacts_own_address():
    with Inbox() as inbox:
        url = inbox.url("Tom")
        assert notify.send(url, "Title", "Ada <b>needs</b> help", urgent=True) == "taken"
        assert notify.send(url[:-1], "Title", "Forged", urgent=True) == "address refused"
    assert [(one["to"], one["message"]) for one in inbox.messages] == [
        ("Tom", "Ada <b>needs</b> help")
    ]


@pytest.mark.slow
def test_no_other_page_can_reach_the_unit(talk):
    rebound = f"rebound.test:{urlsplit(talk.url).port}"
    others = [("http://other.test", None), ("http://127.0.0.1:1", None), ("null", None)]
    for origin, host in [*others, (None, None), (f"http://{rebound}", rebound)]:
        with pytest.raises(InvalidStatus, match="403"):
            hardware(talk.url, origin, host)


@pytest.mark.slow
def test_a_message_that_the_page_never_sends_ends_only_that_connection(talk):
    for message in [
        "tap",
        '{"do": "tap", "x": 320, "y": 0}',
        '{"do": "network", "up": 1}',
        b"odd",
    ]:
        with (
            hardware(talk.url, talk.url.rstrip("/")) as page,
            pytest.raises(ConnectionClosed) as end,
        ):
            page.send(message)
            while True:
                page.recv(timeout=60)
        assert end.value.rcvd.code == 4400


@pytest.mark.slow
def test_a_mistake_is_named_before_any_model_is_loaded():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for option, cause in [
            (f"--port={taken.getsockname()[1]}", "cannot listen on 127.0.0.1.*--port"),
            ("--plan=evening", "there is no plan at evening"),
            ("--board=core2", "core2"),
            ("--ca=ca.pem", "add --gateway URL"),
        ]:
            with pytest.raises(UserError, match=cause):
                invoke("talk", option)
