"""Moving out, a unit's next resident, and undoing the closing of a call."""

from datetime import timedelta

import pytest

from companion_tools.care.agenda import spoken_messages
from companion_tools.care.help import calls
from companion_tools.care.records import leaving, retention
from companion_tools.errors import UserError
from companion_tools.store import contacts, operators, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, Resident
from host_tests.cli.command import companion


def heard(world):
    return " ".join(said.text for said in world.speech)


def test_nothing_is_said_or_sent_for_somebody_who_has_moved_out(world):
    world.remind("Ada", "It is time for your blue tablet", "09:00")
    with world.store.write() as db:
        contacts.get(db, 1).daily_note = True
        operators.add(db, "Tom", "hash", "relative", 1)
        session = operators.log_in(db, "Tom", "", utc_now())
        spoken_messages.send(db, residents.get(db, 1), "The nurse comes at ten", at="09:30")
    assert "Ada has moved out" in companion("resident move-out Ada")
    assert "It is for 1 resident." in companion("say --all 'Bingo is at three'")
    world.units["a1"].wants_link = False
    world.units["a1"].disconnect()
    world.wait(days=2)
    assert [said.unit for said in world.speech if said.text] == ["b1"]
    assert [sent for sent in world.sent if "Ada" in sent.body] == []
    with world.store.read() as db:
        assert operators.logged_in(db, session, utc_now() - timedelta(2)) is None


@pytest.mark.parametrize(
    "command",
    [
        "say Ada Hello",
        "resident assign Ada a1",
        "schedule add 1 morning 9am",
        "resident move-out 1",
    ],
)
def test_nothing_new_is_arranged_for_somebody_who_has_moved_out(world, command):
    companion("resident move-out Ada")
    with pytest.raises(UserError, match="Ada has moved out"):
        companion(command)


def test_help_on_her_old_unit_reaches_only_staff_with_the_schemes_time(world):
    world.units["a2"].disconnect()
    world.units["a2"].touch_help()
    world.tick(1)
    companion("resident move-out Ada")
    world.wait(seconds=5)
    world.units["a1"].touch_help()
    assert {(sent.to, sent.title.split()[0]) for sent in world.sent} == {
        (staff, who) for staff in ("office", "warden") for who in ("Ada", "Someone")
    }
    assert all("GMT" in sent.body for sent in world.sent)


@pytest.mark.parametrize("online", [True, False])
@pytest.mark.parametrize("how", ["move-out Ada", "erase Ada --yes", "unassign a1"])
def test_a_unit_loses_her_settings_and_screen_however_it_leaves_her(world, how, online):
    unit = world.units["a1"]
    companion("resident set Ada --volume 10 --patience-ms 4000")
    companion("say Ada 'The nurse comes at ten'")
    world.wait(minutes=1)
    assert (unit.settings["volume"], "nurse" in unit.rest["note"]) == (10, True)
    if not online:
        unit.wants_link = False
        unit.disconnect()
    companion(f"resident {how}")
    companion("resident set Bea --patience-ms 3000")
    companion("resident assign Bea a1")
    world.wait(minutes=1)
    unit.wants_link = True
    world.wait(minutes=1)
    assert (unit.settings["volume"], unit.settings["patience_ms"]) == (7, 3000)
    assert not unit.rest["note"]

    unit.report()
    world.wait(seconds=5)
    unit.settings["volume"] = 9  # by an installer
    unit.disconnect()
    world.wait(minutes=1)
    assert (unit.online, unit.settings["volume"]) == (True, 9)


def test_a_move_is_refused_during_an_open_call(world):
    world.units["a1"].touch_help()
    with pytest.raises(UserError, match="Ada has an open call"):
        companion("resident move-out Ada")


def test_undoing_a_move_brings_all_back_but_invites_no_dose_twice(world):
    world.remind("Ada", "It is time for your blue tablet", "09:00", question="nothing")
    world.wait_until("09:01")
    companion("say Ada 'The nurse has come' --at 09:05")
    companion("say Ada 'Lunch is ready' --at 12:00")
    companion("resident move-out Ada")
    companion("resident assign Bea a2")
    world.wait_until("09:10")
    assert "They have unit a1." in companion("resident move-out Ada --undo")
    world.wait_until("12:05")
    assert (heard(world).count("time for your blue"), "nurse" in heard(world)) == (1, False)
    assert "Lunch is ready" in heard(world)
    world.wait_until("09:01")
    assert heard(world).count("time for your blue") == 2


def test_a_namesake_can_move_in_and_the_record_is_erased_after_400_days(world):
    companion("resident move-out Ada")
    assert "resident 3, in time zone Europe/London" in companion("resident add Ada")
    assert "Ada has no unit" in companion("say Ada Hello")
    with pytest.raises(UserError, match="give a number: 1 or 3"):
        companion("resident erase Ada --yes")
    for days, left in (399, [1, 2, 3]), (401, [2, 3]):
        retention.expire(world.store, utc_now() + timedelta(days), retention.periods())
        assert [resident.id for resident in world.rows(Resident)] == left


def test_a_rehearsal_unit_never_belongs_to_somebody_who_has_a_real_one(world):
    with world.store.write() as db:
        units.enrol(db, "rehearsal")
    with pytest.raises(UserError, match="Bea has a real unit"):
        companion("resident assign Bea rehearsal")
    for command in "unassign b1", "assign Bea rehearsal", "assign Bea b1":
        companion(f"resident {command}")
    with world.store.read() as db:
        assert [unit.id for unit in units.of_resident(db, 2)] == ["b1"]


def test_a_call_that_is_reopened_goes_on_as_it_was(world):
    world.units["a1"].say("I have fallen.")
    world.close_call("Ada")
    world.wait(minutes=5)
    assert len(world.inbox("sue")) == 1
    world.change(calls.reopen, 1, "Sam", utc_now())
    assert "still needs help" in world.inbox("sue")[-1].title
    assert "You have said" in world.visit(world.inbox("sue")[0], "going").text
    world.close_call("Ada")
    assert world.change(calls.reopen, 1, "Sam", utc_now()).state == "coming"


@pytest.mark.parametrize("why", ["newer call", "within a day"])
def test_a_call_is_not_reopened_beside_a_newer_one_or_after_a_day(world, why):
    world.units["a1"].touch_help()
    world.close_call("Ada")
    world.units["a2"].touch_help() if why == "newer call" else world.wait(hours=25)
    with pytest.raises(UserError, match=why):
        world.change(calls.reopen, 1, "Sam", utc_now())
    assert world.rows(Call)[0].state == "closed"


def test_a_command_removes_a_login_with_its_contact_or_says_that_it_remains(world):
    for option, said in ("", "Tom is still a contact"), ("--contact 2", "and the contact Tom"):
        with world.store.write() as db:
            operators.add(db, "tom", "hash", "relative", 1)
        assert said in companion(f"operator remove Tom {option}")
    with world.store.read() as db:
        assert leaving.contacts_beside(db, operators.add(db, "Sue", "hash", "relative", 1)) == {
            contacts.get(db, 1): True
        }


def test_a_call_is_not_reopened_for_somebody_who_has_moved_out(world):
    world.units["a1"].touch_help()
    world.close_call("Ada")
    companion("resident move-out Ada")
    with pytest.raises(UserError, match="Ada has moved out"):
        world.change(calls.reopen, 1, "Sam", utc_now())
    world.wait(minutes=15)
    assert len(world.inbox("sue")) == 1


def test_a_contact_who_shares_only_a_surname_or_a_first_name_is_not_taken_for_the_login(world):
    with world.store.write() as db:
        for name in "Sue Byron", "Tom Byron", "Tom Jones":
            contacts.add(db, 1, name, f"json://{name.replace(' ', '')}")
        beside = leaving.contacts_beside(db, operators.add(db, "tom byron", "hash", "relative", 1))
        assert [one.name for one, is_alike in beside.items() if is_alike] == ["Tom", "Tom Byron"]


def restore(world, backup):
    world.stop(kill=False)
    said = companion(f"restore {backup} --overwrite")
    world.restart()
    return said


def test_a_move_that_was_undone_since_a_backup_stays_undone(world, tmp_path):
    world.remind("Bea", "It is time for your blue tablet", "12:00", question="nothing")
    companion("resident move-out Bea")
    companion(f"backup {tmp_path}/backup")
    companion("resident move-out Bea --undo")
    assert "Bea's move stays undone. Unit b1 is Bea's." in restore(world, tmp_path / "backup")
    world.wait_until("12:05")
    assert heard(world).count("time for your blue") == 1


def test_a_dose_that_was_moved_and_invited_since_a_backup_is_not_invited_again(world, tmp_path):
    world.remind("Bea", "It is time for your blue tablet", "12:00", question="nothing")
    companion(f"backup {tmp_path}/backup")
    companion("schedule edit 1 --at 09:00")
    world.wait_until("10:00")
    restore(world, tmp_path / "backup")
    for invitations in 1, 2:
        world.wait_until("11:00")
        world.wait_until("12:05")
        assert heard(world).count("time for your blue") == invitations


@pytest.mark.parametrize(("gone", "times"), [(timedelta(minutes=1), 1), (timedelta(days=3), 0)])
def test_a_move_that_is_soon_undone_loses_nothing_that_was_waiting_for_her(world, gone, times):
    world.remind("Bea", "It is time for your blue tablet", "09:00", question="nothing")
    companion("resident set Bea --quiet-hours 08:00-10:00")
    companion("say Bea 'The nurse comes at noon'")
    world.units["b1"].mute(True)
    world.wait_until("09:01")
    companion("resident move-out Bea")
    world.wait(seconds=gone.total_seconds())
    companion("resident move-out Bea --undo")
    world.units["b1"].mute(False)
    world.wait_until("10:02")
    assert [heard(world).count(words) for words in ("time for your blue", "nurse")] == [times] * 2
    assert world.sent == []
