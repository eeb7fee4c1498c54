"""A contact counts as tested once they have confirmed a test, and while messages reach them."""

import asyncio
from datetime import timedelta

import pytest

from companion_tools.care.channels import notify
from companion_tools.care.notifications import contact_check
from companion_tools.errors import UserError
from companion_tools.store import contacts
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Attempt, Call, Contact, Message
from host_tests.gateway.rig import until, visit

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def public_address(clean_environment, monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")


def status(rig):
    [contact] = rig.rows(Contact)
    with rig.gateway.store.read() as db:
        return contact_check.status(db, contact).split(" on ")[0]


def send_test(rig):
    return contact_check.send_test(rig.gateway.store, rig.rows(Contact)[0].id)


async def confirm(rig, message):
    return await visit(rig.gateway, message, "POST", "received")


@pytest.mark.parametrize("staff", [False, True])
async def test_a_test_counts_only_once_the_button_on_its_page_is_pressed(rig, inbox, staff):
    rig.add_contact(inbox, tested=False, staff=staff)
    assert status(rig) == "not tested"
    assert "counts once they confirm" in send_test(rig)
    [message] = inbox.messages
    assert len(message["message"]) <= notify.SMS_CHARACTERS
    await visit(rig.gateway, message, "HEAD")
    assert "I got this test" in (await visit(rig.gateway, message)).text
    await visit(rig.gateway, message, "POST", "going")
    assert status(rig) == "test sent"
    for _ in range(2):
        assert "Thank you" in (await confirm(rig, message)).text
        assert status(rig) == "tested"
    assert rig.rows(Call) == [] and [one.done for one in rig.rows(Message)] == [True]


async def test_a_test_that_an_earlier_release_sent_is_not_confirmed(rig, inbox):
    rig.add_contact(inbox, tested=True)
    assert status(rig) == "test sent"


async def test_without_a_public_url_a_test_says_that_it_has_no_link(rig, inbox, monkeypatch):
    monkeypatch.delenv("COMPANION_PUBLIC_URL")
    rig.add_contact(inbox, tested=False)
    assert "no link" in send_test(rig)
    assert inbox.messages[0]["message"].endswith("asks for help.")
    assert status(rig) == "test sent"


async def test_each_address_must_confirm(rig, inbox, monkeypatch):
    rig.add_contact(inbox, tested=False)
    monkeypatch.setattr(notify, "addresses", lambda url: [inbox.url("sue"), inbox.url("tom")])
    send_test(rig)
    for message, expected in zip(inbox.messages, ["test sent", "tested"], strict=True):
        await confirm(rig, message)
        assert status(rig) == expected


async def test_a_contact_is_failing_while_real_messages_fail(rig, inbox):
    rig.start(help_retry_s=0.05)
    rig.add_contact(inbox, tested=False)
    send_test(rig)
    await confirm(rig, inbox.messages[0])
    inbox.broken = {"sue"}
    await rig.say(await rig.tap(), "Help!")
    await until(lambda: status(rig) == "failing")
    await confirm(rig, inbox.messages[0])
    assert status(rig) == "failing"
    inbox.broken = set()
    await until(lambda: status(rig) == "tested")


async def test_a_test_that_timed_out_but_arrived_can_be_confirmed(rig, inbox, monkeypatch):
    rig.add_contact(inbox, tested=False)
    monkeypatch.setattr(notify, "TIMEOUT_S", 0.2)
    inbox.stalled = {"sue"}
    with pytest.raises(UserError, match="timed out"):
        await asyncio.to_thread(send_test, rig)
    assert status(rig) == "failing"
    inbox.released.set()
    await until(lambda: inbox.messages)
    await confirm(rig, inbox.messages[0])
    assert status(rig) == "tested"


async def test_the_link_of_a_call_confirms_no_test(rig, inbox):
    rig.add_contact(inbox, tested=False)
    await rig.say(await rig.tap(), "Help!")
    assert "I am going" in (await confirm(rig, inbox.messages[0])).text
    assert status(rig) == "not tested"
    assert [attempt.outcome for attempt in rig.rows(Attempt)] == ["taken"]


@pytest.mark.parametrize("cause", ["a week has passed", "the contact was removed"])
async def test_an_old_link_confirms_nothing_and_names_nobody(rig, inbox, monkeypatch, cause):
    rig.add_contact(inbox, tested=False)
    send_test(rig)
    if cause == "a week has passed":
        monkeypatch.setattr(contact_check, "utc_now", lambda: utc_now() + timedelta(8))
    else:
        rig.change(contacts.remove, rig.rows(Contact)[0].id)
    page = await confirm(rig, inbox.messages[0])
    assert page.status_code == 404 and "no longer in use" in page.text and "Ada" not in page.text
    assert [attempt.outcome for attempt in rig.rows(Attempt)] == ["taken"]
