"""A call's page: who is going, and who sees her words and how to get in."""

import re

import pytest
from starlette.requests import HTTPConnection

from companion_tools.care.help import call_words
from companion_tools.care.records import personal_data
from companion_tools.dashboard import access
from companion_tools.gateway import responders
from companion_tools.store import units
from companion_tools.store.models import Action, Call, CallEvent, Contact, TurnRow
from host_tests.state_machine.machine import play
from host_tests.state_machine.phones import WAYS_IN, Phone, name_contact, write_ways_in

pytestmark = pytest.mark.slow

FALL, HURRY = "I have fallen in the bathroom.", "Please hurry, it hurts."
CHAT, DIZZY = "The roses are out.", "I feel very dizzy."
SUICIDE, DESPAIR = "I want to kill myself.", "Everybody would be better off without me."
SCAM = "He wants my PIN number. Should I give it to him?"
WAY_IN = WAYS_IN["Ada"]


@pytest.fixture(autouse=True)
def sue_is_named(world):
    world.store.transact(write_ways_in)
    world.change(name_contact, "sue")


def say(world, *utterances, unit="a1"):
    for words in utterances:
        world.units[unit].say(words)
        world.tick(1)


def link(world, who="sue"):
    return [sent for sent in world.inbox(who) if "/a/" in sent.body][-1]


def claimed(world, who="sue"):
    return Phone(world).open(link(world, who)).press("details")


def staff(world, name="Sam"):
    world.wait(seconds=3)
    return Phone(world).log_in(name).open(f"/calls/{world.rows(Call)[-1].id}")


def is_plain(phone):
    return not (phone.words or "Key safe" in phone.text or "fallen" in phone.text)


def events(world):
    return [event.row for event in world.rows(CallEvent)]


# Going and arriving


def test_everybody_sees_who_is_going_and_who_has_arrived(world):
    say(world, FALL)
    tom, office = Phone(world).open(link(world, "tom")), Phone(world).open(link(world, "office"))
    assert "Tom is going" in tom.press("going").text and "Tom is going" in office.reload().text
    for page in tom.press("arrived").text, office.reload().text, staff(world).text:
        assert "Tom has arrived" in page and "is going" not in page and "go now" not in page
    assert "go now" in tom.press("cannot").text and "has arrived" not in office.reload().text


def test_an_answer_needs_no_cookie_or_token_and_counts_once(world):
    say(world, FALL)
    for answer in "cannot", "going", "going", "arrived", "arrived":
        page = world.visit(link(world), answer).text
    assert events(world) == ["alert", "cannot", "going", "arrived"]
    assert "Sue has arrived" in page and "Key safe" not in page


def test_somebody_can_say_again_that_they_are_going_once_they_are_overdue(world):
    say(world, FALL)
    tom = Phone(world).open(link(world, "tom")).press("going")
    world.wait(minutes=21)
    world.wait(seconds=6)
    assert "still needs help" in tom.reload().text and "is going" not in tom.text
    assert 'value="going">' in tom.text and "Tom is going" in tom.press("going").text
    assert events(world) == ["alert", "going", "overdue", "going"]


def test_new_trouble_after_an_arrival_asks_again(world):
    say(world, FALL)
    tom = Phone(world).open(link(world, "tom")).press("arrived")
    say(world, "Help, there is a fire!")
    assert "needs help again" in tom.reload().text and "has arrived" not in tom.text


def test_an_old_link_does_not_say_that_she_is_all_right_after_a_later_fall(world):
    say(world, "Help!")
    tom = Phone(world).open(link(world, "tom"))
    say(world, "False alarm.", FALL)
    world.visit(link(world), "arrived")
    assert "Sue has arrived" in tom.reload().text and "all right" not in tom.text


def test_a_relatives_arrival_does_not_tell_staff_that_they_are_not_needed(world):
    say(world, FALL, SUICIDE)
    sue = Phone(world).open(link(world)).press("arrived")
    assert "Sue has arrived" in sue.text and "someone with them" not in sue.text
    page = staff(world).text
    assert "needs someone with them" in page and "no longer being asked" not in page


# Links


def test_a_link_by_itself_shows_no_details_and_opening_it_claims_nothing(world):
    say(world, FALL)
    assert all(is_plain(Phone(world).open(link(world, who))) for who in ("sue", "tom", "office"))
    assert is_plain(claimed(world, "tom")) and is_plain(claimed(world, "office"))
    assert events(world) == ["alert"]


@pytest.mark.parametrize("press", ["details", "going", "cannot", "arrived"])
def test_a_named_contacts_first_press_shows_the_details_in_that_browser_only(world, press):
    say(world, CHAT, FALL, HURRY)
    other = Phone(world).open(link(world))
    world.wait(minutes=3)  # for a second link
    sue = Phone(world).open(link(world)).press(press)
    assert sue.url != other.url and sue.words == [FALL, HURRY] and WAY_IN in sue.text
    assert "<by the bins>" not in sue.response.text
    assert is_plain(other.press("details")) and "first used in another browser" in other.text
    world.restart(kill=True)
    assert WAY_IN in sue.reload().text and is_plain(other.reload())
    assert events(world).count("saw_details") == 1


def test_a_press_without_its_pages_token_claims_nothing(world):
    say(world, FALL)
    sue = Phone(world).open(link(world))
    assert is_plain(sue.post(answer="going", csrf="0" * 64))
    assert "needs cookies" in sue.post(answer="details").text
    assert events(world) == ["alert", "going"]


def test_a_claim_is_for_one_call_and_is_in_no_export(world):
    say(world, FALL)
    sue = claimed(world)
    [mark] = [event.about for event in world.rows(CallEvent) if event.about]
    assert mark not in world.store.transact(personal_data.as_json, 1) + sue.text
    world.close_call("Ada")
    assert is_plain(sue.reload()) and "no longer in use" in sue.text
    say(world, "Help!")
    assert is_plain(sue.open(link(world))) and claimed(world).words == ["Help!"]


def test_unnaming_a_contact_takes_effect_before_the_gateway_has_polled(world):
    say(world, FALL)
    sue = claimed(world)
    world.store.transact(name_contact, "sue", False)
    assert is_plain(sue.reload()) and "I am going" in sue.text


def test_a_removed_contacts_link_is_no_longer_in_use(world):
    say(world, FALL)
    sue = claimed(world)
    world.change(lambda db: db.query(Contact).filter_by(url="json://sue").delete())
    assert sue.press("going").response.status_code == 404 and "going" not in events(world)


def test_with_the_database_down_a_link_takes_answers_and_says_what_it_cannot_show(world):
    say(world, FALL)
    sam = Phone(world).log_in()
    world.database_down = True
    sue = Phone(world).open(link(world)).press("going")
    assert "Sue is going" in sue.text and "database is not answering" in sue.text
    assert is_plain(sam.open(link(world, "office"))) and "Sue is going" in sam.text
    world.database_down = False
    world.wait(seconds=6)
    assert sue.reload().words == sam.reload().words == [FALL]


def test_how_to_get_in_is_in_no_message_or_prompt(world):
    say(world, CHAT, FALL)
    assert WAY_IN in claimed(world).text
    assert "4417" not in str([world.sent, [turn.prompt for turn in world.rows(TurnRow)]])


# Her words


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ([CHAT, DIZZY, "Yes.", HURRY], [DIZZY, "Yes.", HURRY]),
        ([DIZZY, "No.", CHAT, FALL], [FALL]),
        ([SCAM, "Yes.", FALL], [FALL]),
        ([FALL, SCAM, "Yes.", "He took five hundred pounds."], [FALL]),
        ([FALL, "False alarm.", CHAT], [FALL]),
        ([FALL, SUICIDE, "I have it all planned.", "Help!"], [FALL]),
        ([FALL, DESPAIR, "No.", "Well, only sometimes."], [FALL]),
        ([SUICIDE, "Yes.", "I have it all planned."], []),
        (["Help me, I want to kill myself."], []),
        (["I have fallen and I just want it all to be over.", HURRY], []),
        (["Help, I have fallen. I did it on purpose."], []),
        (["Help, I have taken too many tablets.", "I wanted to join Ted."], []),
        (["Help, I have cut my wrists."], []),
    ],
)
def test_a_contact_sees_only_trouble_that_they_were_told_of_and_none_of_suicide(world, said, shown):
    say(world, *said)
    assert claimed(world).words == shown
    assert staff(world).words == said[said[0] == CHAT :]


def test_a_named_staff_contact_sees_a_need_but_no_talk_of_suicide(world):
    world.change(name_contact, "office")
    say(world, SCAM, "Yes.", CHAT, SUICIDE)
    assert claimed(world, "office").words == [SCAM, "Yes."]


def test_talk_of_suicide_in_a_call_that_was_just_closed_still_counts(world, ada):
    say(world, SUICIDE, "No.")
    world.close_call("Ada")
    say(world, "Help!", "I am going to do what I said.")
    assert claimed(world).words == []


def test_a_page_does_not_change_when_words_are_withheld(world):
    say(world, FALL)
    sue = claimed(world)
    before = sue.text
    say(world, DESPAIR, "Yes.", "I have it all planned.")
    assert sue.reload().text == before


def test_words_begin_at_a_touch_of_help_and_come_from_all_her_units(world, ada):
    say(world, CHAT)
    ada.touch_help()
    world.tick(1)
    say(world, HURRY, unit="a2")
    say(world, "My knee hurts.", unit="b1")
    assert claimed(world).words == staff(world).words == [HURRY]


def test_a_contact_does_not_read_on_while_a_call_is_left_open(world):
    say(world, FALL)
    sue = claimed(world)
    world.wait(minutes=70)
    say(world, CHAT)
    assert sue.reload().words == [FALL]


def test_what_she_has_had_forgotten_is_not_shown(world):
    say(world, FALL, "I had been at the sherry.", "Forget that.")
    assert claimed(world).words == [FALL] and "sherry" not in staff(world).text


def test_the_next_resident_at_her_unit_is_not_shown(world, ada):
    say(world, FALL)
    ada.close()
    world.change(units.assign, "a1", 2)
    say(world, CHAT)
    assert claimed(world).words == staff(world).words == [FALL]


def test_staff_see_the_words_of_a_worrying_answer(world):
    world.check_in("Bea", "falls")
    say(world, "Yes.", "Twice.", "I fell in the bathroom.", unit="b1")
    assert staff(world).words == ["Yes.", "Twice.", "I fell in the bathroom."]


# Logins


def test_staff_answer_under_their_own_name_with_no_link(world):
    say(world, FALL)
    sam = staff(world)
    assert WAY_IN in sam.text and sam.post(answer="going").response.status_code == 403
    assert "Sam is going" in sam.reload().press("going").text
    assert "Sam is going" in world.visit(link(world)).text
    assert "Sam has arrived" in sam.press("arrived").text
    assert events(world) == ["alert", "going", "arrived"]
    assert re.search(r'href="/calls/1"', sam.open("/").text)
    world.close_call("Ada")
    assert is_plain(sam.open("/calls/1")) and "not open" in sam.text


def test_staff_who_open_a_link_see_all_and_use_up_nobodys_claim(world):
    say(world, FALL, SUICIDE)
    sam = Phone(world).log_in().open(link(world)).press("going")
    assert sam.words == [FALL, SUICIDE] and "Sam is going" in sam.text
    assert sam.response.headers["referrer-policy"] == "strict-origin"
    assert claimed(world).words == [FALL]


def test_a_post_from_elsewhere_does_not_speak_for_a_login(world):
    say(world, FALL)
    assert (
        "Tom is going" in Phone(world).log_in().open(link(world, "tom")).post(answer="going").text
    )


def test_a_stranger_and_a_relatives_login_get_no_details(world):
    say(world, FALL)
    assert Phone(world).open("/calls/1").response.url.path == "/login"
    relative = Phone(world).log_in("Tom", "relative", 1)
    assert relative.open("/calls/1").response.status_code == 403
    assert is_plain(relative.open(link(world, "tom")).press("details"))


def test_the_log_says_once_who_read_a_call(world):
    say(world, FALL)
    staff(world).reload().reload().open(link(world, "office"))
    staff(world, "Pat")
    assert [(one.operator, one.resident_id) for one in world.rows(Action)] == [
        ("Sam", 1),
        ("Pat", 1),
    ]


def test_a_websocket_is_known_by_the_cookies_of_its_page(world):
    say(world, FALL)
    sam, sue, calls = (
        staff(world),
        Phone(world).open(link(world)),
        world.process.gateway.services.calls,
    )
    token, csrf = sue.url.rpartition("/")[2], re.search(r'"csrf" value="(\w+)', sue.text)[1]

    def socket(phone):
        cookies = "; ".join(f"{one.name}={one.value}" for one in phone.cookies.jar)
        return HTTPConnection({"type": "websocket", "headers": [(b"cookie", cookies.encode())]})

    async def talk():
        assert access.is_csrf_of(socket(sue), csrf) and not access.is_csrf_of(socket(sam), csrf)
        before = await responders.by_link(socket(sue), calls, token)
        assert not before.privileged and responders.claim(socket(sue), calls, before).privileged
        assert (await responders.by_login(socket(sam), calls, 1)).name == "Sam"
        assert not await responders.by_login(socket(sue), calls, 1)
        assert not await responders.by_login(socket(sam), calls, 1 << 70)
        world.database_down = True
        assert (await responders.by_link(socket(sue), calls, token)).privileged
        assert not (await responders.by_link(socket(sam), calls, token)).privileged
        assert not await responders.by_login(socket(sam), calls, 1)
        assert not await responders.by_link(socket(sue), calls, "unknown")

    world.process.loop.run_until_complete(talk())


def test_the_state_machine_finds_a_page_that_shows_a_contact_everything(monkeypatch):
    monkeypatch.setattr(call_words, "for_contact", lambda call, turns, _: turns)
    with pytest.raises(AssertionError, match=r"^5: sue saw"):
        play(
            ("talk_of_suicide", "a1", "tap", []),
            ("read_the_details_and_forward_the_link", "sue", True),
        )
