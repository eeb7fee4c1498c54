"""Help against a real mail server, and a PostgreSQL that really stops or freezes."""

import re

import httpx
import pytest

from companion_tools.language.en import help_lines
from companion_tools.store.models import Attempt, Message
from host_tests.gateway.rig import until

pytestmark = pytest.mark.servers

TOLD = help_lines.status("told", ["Sue"])


@pytest.fixture(autouse=True)
def public_address(clean_environment, monkeypatch):
    monkeypatch.setenv("COMPANION_PUBLIC_URL", "https://care.example.org")


async def go(rig, body):
    url = f"http://127.0.0.1:{rig.gateway.port}{re.search(r'/a/[a-z0-9]+', body)[0]}"
    async with httpx.AsyncClient(trust_env=False) as client:
        assert (await client.post(url, data={"answer": "going"})).status_code == 303


async def test_each_mail_address_has_its_own_result_and_only_the_bad_one_is_tried_again(rig, mail):
    mail.refused.add("typo@example.org")
    rig.add_contact(None, url=mail.url("sue@example.org", "typo@example.org"))
    unit = await rig.tap()
    assert (await rig.say(unit, "I've fallen.")).said == TOLD
    await until(lambda: len([one for one in rig.rows(Attempt) if one.outcome]) > 3)
    outcomes = {(m.address, a.outcome) for m in rig.rows(Message) for a in m.attempts if a.outcome}
    assert outcomes == {(0, "taken"), (1, "address refused")}
    [body] = mail.bodies("sue@example.org")
    await go(rig, body)
    await unit.expect("display", lambda screen: screen.get("news") == "Sue is coming")


async def test_a_mail_server_that_answers_late_is_sent_one_copy_and_the_resident_hears(rig, mail):
    rig.start(help_s=0.05)
    rig.add_contact(None, url=mail.url("sue@example.org"))
    mail.delay_s = 5
    unit = await rig.tap()
    assert (await rig.say(unit, "I've fallen.")).said == help_lines.status("sending")
    await unit.send("close", reason="no_speech")
    assert (await unit.wake()).said == TOLD
    assert len(mail.messages) == 1


@pytest.mark.postgres
@pytest.mark.parametrize(("fail", "recover"), [("stop", "start"), ("freeze", "thaw")])
@pytest.mark.parametrize("stored_first", [True, False])
async def test_retries_and_answers_need_no_database(
    rig, inbox, own_postgres, fail, recover, stored_first
):
    rig.database_url = own_postgres.url
    rig.start(recall_s=0.5)
    rig.add_contact(inbox)
    inbox.broken.add("sue")
    unit = await rig.connect()
    try:
        if not stored_first:
            getattr(own_postgres, fail)()
        await unit.send("help", id=5, turn=unit.next_turn())
        assert (await unit.answer()).said == help_lines.status("unreached")
        if stored_first:
            assert rig.events()
            getattr(own_postgres, fail)()
        inbox.broken.clear()
        await unit.send("close", reason="no_speech")
        assert (await unit.wake()).said == TOLD
        await go(rig, inbox.messages[0]["message"])
        await unit.expect("display", lambda screen: screen.get("news") == "Sue is coming")
    finally:
        getattr(own_postgres, recover)()
    await until(lambda: not rig.gateway.gateway.services.journal.failing)
    assert (rig.told(), rig.events(), len(inbox.messages)) == (["Sue"], ["alert", "going"], 1)
    await rig.stop()
