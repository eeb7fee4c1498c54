import json
from datetime import time

import pytest

from companion_tools.errors import UserError
from companion_tools.store import memories, operators, profiles, units
from companion_tools.store.columns import utc_now
from host_tests.care.homes import happens, move_in
from host_tests.cli.command import companion


@pytest.fixture
def ada(store):
    with store.write() as db:
        move_in(db, quiet_from=time(21), quiet_until=time(8))


def home(store):
    with store.read() as db:
        return profiles.of_units(db, ["a1"])["a1"]


def test_an_operator_goes_from_an_empty_database_to_a_scheduled_check_in(store):
    with store.write() as db:
        units.enrol(db, "a1")
    companion("resident add Ada --time-zone europe/london --quiet-hours '9pm to 8am'")
    assert companion("resident assign ada a1") == "Unit a1 is now Ada's."
    assert companion("plan add morning") == "Added the plan morning."
    assert "at 09:30, Europe/London time" in companion(
        "schedule add Ada morning 9.30 --days mon-fri"
    )
    assert "1 Ada morning 09:30 weekdays" in companion("schedule list")
    assert "Quiet hours 21:00-08:00" in companion("resident show Ada")
    companion("schedule remove 1")
    assert companion("schedule list Ada") == "Nothing is scheduled."


@pytest.mark.slow
def test_the_help_control_shows_once_anybody_can_be_told_tested_or_not(store, ada, inbox):
    assert not home(store).help_control
    said = companion("contact add Ada Tom", typed=inbox.url("tom") + "\r\n")
    assert home(store).help_control
    inbox.broken = {"tom"}
    with pytest.raises(UserError, match="did not reach Tom") as failure:
        companion("contact test Ada Tom")
    assert home(store).help_control
    inbox.broken = set()
    said += companion("contact test Ada tom") + companion("contact list Ada")
    assert home(store).help_control
    assert "s3cret" not in said + companion("resident show Ada") + str(failure.value)
    companion("contact remove Ada Tom")
    assert not home(store).help_control


def test_a_setting_changes_alone_and_none_gives_it_back_to_the_unit(store, ada):
    companion("resident set Ada --patience-ms 3500 --volume 8 --speech-rate 0,8")
    companion("resident set 1 --volume none")
    now = home(store)
    assert (now.patience_ms, now.volume, now.speech_rate) == (3500, None, 0.8)
    assert now.time_zone == "Europe/London"


def test_a_resident_has_a_full_name_a_flat_and_a_number_until_they_are_taken_away(store):
    assert "--flat FLAT" in companion("resident add Bea --time-zone Europe/London")
    companion("resident add Ada --full-name ' Ada  O’Neill' --flat 12B --phone '020 7946 0123'")
    shown = companion("resident show Ada")
    assert "Full name Ada O’Neill Flat 12B Telephone 020 7946 0123" in shown
    companion("resident set Ada --flat 'Rose Cottage' --phone none")
    shown = companion("resident show Ada")
    assert "Full name Ada O’Neill Flat Rose Cottage Telephone none" in shown


@pytest.mark.parametrize(("option", "limit"), [("full-name", 80), ("flat", 40), ("phone", 30)])
def test_what_goes_into_a_message_for_help_has_a_limit(store, ada, option, limit):
    companion(f"resident set Ada --{option} {'1' * limit}")
    with pytest.raises(UserError, match=f"{limit} characters"):
        companion(f"resident set Ada --{option} {'1' * (limit + 1)}")


def test_memories_are_shown_as_text_and_erased(store, ada):
    with store.write() as db:
        for text in ("Likes [bold]roses[/]", "Has a cat", "Was a nurse"):
            memories.add(db, 1, text)
    companion("memory erase Ada 2")
    listed = companion("memory list Ada")
    assert "Likes [bold]roses[/]" in listed and "cat" not in listed
    assert companion("memory erase Ada --all") == "Erased 2 of Ada's memories."


def test_a_resident_is_exported_privately_and_erased_only_on_a_yes(ada, tmp_path):
    out = tmp_path / "ada.json"
    companion(f"resident export Ada --out {out}")
    assert json.loads(out.read_text())["resident"]["quiet_from"] == "21:00:00"
    assert out.stat().st_mode & 0o777 == 0o600
    companion("resident erase Ada", typed="n\n")
    assert "1 Ada Europe/London a1" in companion("resident list")
    companion("resident erase Ada", typed="y\n")
    assert "resident 2" in companion("resident add Ada --time-zone Europe/London")


def test_namesakes_are_told_apart_by_number(ada):
    companion("resident add Ada --namesake")
    with pytest.raises(UserError, match="give a number: 1 or 2"):
        companion("resident show Ada")
    with pytest.raises(UserError, match="unit a1 is Ada's"):
        companion("resident assign 2 a1")


@pytest.mark.slow
def test_an_operators_password_is_stored_hashed(store):
    companion("operator add Sam", typed="correct horse\n")
    with store.read() as db:
        sam = operators.get(db, "sam")
    assert sam.password_hash.startswith("$argon2id$")
    assert operators.is_password_of(sam, "correct horse")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("resident add ADA", "already a resident"),
        ("resident add ' '", "from 1 to 80 characters"),
        ("resident add Ren\udce9e", "not valid UTF-8"),
        ("resident add Bo --time-zone Paris", "did you mean Europe/Paris"),
        ("resident set Ada --volume 11", "from 1 to 10, not 11"),
        ("resident set Ada --speech-rate nan", "from 0.5 to 1.5"),
        ("resident set Ada --patience-ms 2.5", "whole number from 500 to 5000"),
        ("resident set Ada --plan evening", "no plan is called 'evening'"),
        ("resident show 99999999999999999999", "there is no resident"),
        ("resident assign Ada b2", "no unit 'b2' is enrolled"),
        ("schedule add Ada morning 25:00", "not a time of day"),
        ("memory erase Ada 4", "has no memory 4"),
        ("memory erase Ada", "or --all"),
        ("operator add Sam", "a password must have from 10"),
        pytest.param(
            "contact add Ada Tom nowhere://x", "not an Apprise URL", marks=pytest.mark.slow
        ),
    ],
)
def test_a_mistake_is_named(ada, command, cause):
    with pytest.raises(UserError, match=cause):
        companion(command)


def test_a_carer_sends_a_message_sees_how_it_stands_and_takes_it_back(store, ada):
    companion("resident add Bea")
    said = companion("say --all 'The lift is mended.' --at 11pm --from Sue")
    assert "It is for 2 residents" in said
    assert "at 23:00 by their own clock, or when any quiet hours are over" in said
    assert "23:00 message waiting The lift is mended." in companion("reminder list Ada")
    assert companion("reminder cancel 1") == "Cancelled Ada's message."
    assert companion("reminder list Ada") == "There are none."


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("Ada Tea is ready", "in quotes"),
        ("Ada ' '", "from 1 to 200"),
        ("Ada 🌷", "must be words"),
        ("Ada Tea --at 4", "not a time of day"),
        ("Ada Tea --at 4pm --on 3/4", "not a date"),
        ("Ada Tea --at 4pm --on 2020-01-01", "has passed"),
    ],
)
def test_a_message_that_cannot_be_given_is_refused_with_the_cause(ada, rest, cause):
    with pytest.raises(UserError, match=cause):
        companion(f"say {rest}")


def test_the_day_clock_is_off_until_it_is_wanted(store, ada):
    assert not home(store).day_clock
    companion("resident set Ada --day-clock on")
    assert home(store).day_clock


def test_every_wrong_setting_is_named_at_once(ada):
    with pytest.raises(UserError, match=r"(?s)telephone.*span of hours.*volume"):
        companion("resident set Ada --volume 11 --quiet-hours bedtime --phone Tom")


def test_a_setting_that_is_probably_not_meant_is_saved_with_a_warning(ada):
    companion("schedule add Ada morning 9am --tries 1")
    companion("schedule add Ada reminder 9:30")
    assert "morning 09:00 daily 1" in companion("schedule list")
    said = companion("resident set Ada --quiet-hours 9pm-10am")
    assert "09:00 is in Ada's quiet hours" in said and "09:30" not in said  # a dose still sounds
    companion("resident add Bea")
    assert "resident 1 is also called Ada" in companion("resident set Bea --name ada")


def test_a_plan_that_tells_nobody_says_so_when_it_is_scheduled(ada):
    assert "nobody is told" in companion("schedule add Ada reminiscing 3pm")


def test_a_name_is_found_without_its_accents(store):
    companion("resident add José --time-zone Europe/Madrid")
    assert "José" in companion("resident show jose")
    companion("resident add Jose")
    assert "Resident 2 Jose" in companion("resident show jose")


@pytest.mark.parametrize(
    ("typed", "city"),
    [("GMT+1", "London"), ("BST", "London"), ("GMT", "London"), ("EST", "New_York")],
)
def test_an_abbreviation_is_no_time_zone_and_a_city_is_offered(store, typed, city):
    with pytest.raises(UserError, match=rf"did you mean \w+/{city} \(where it is \d\d:\d\d\)"):
        companion(f"resident add Ada --time-zone {typed}")


def test_being_away_always_has_an_end(ada):
    assert "begin again on Saturday" in companion("resident away Ada Friday")
    assert "Away until Friday" in companion("resident show Ada")
    with pytest.raises(UserError, match="90 days"):
        companion("resident away Ada 2999-01-01")
    assert companion("resident away Ada none") == "Ada is at home."


def test_consent_is_to_one_residents_answers(store, ada):
    companion("resident add Bea")
    companion("operator add Tom --role relative --resident Ada", typed="correct horse\n")
    companion("operator consent Tom yes")
    companion("operator role Tom relative --resident Bea")
    assert "Tom relative Bea" in companion("operator list")
    with store.read() as db:
        assert operators.get(db, "Tom").consent_at is None


def test_erasing_a_resident_does_not_end_her_call_for_help(store, ada):
    with store.write() as db:
        happens(db, "a1", utc_now(), "alert")
    with pytest.raises(UserError, match="has an open call"):
        companion("resident erase Ada --yes")


def test_a_contacts_options_are_set_one_at_a_time_and_logged(store, ada, monkeypatch):
    monkeypatch.setenv("COMPANION_RING_URL", f"twilio://AC{'a' * 32}:s3cret@+15550100000")
    companion("contact add Ada Tom json://localhost/tom --named --delay '5 min'")
    companion("contact add operators Night json://localhost/night --ring '020 7946 0123'")
    companion("contact add operators Day json://localhost/day")
    companion("contact set operators Night --hours 10pm-7am")
    assert "no longer named" in companion("contact set Ada Tom --no-named")
    [tom], [night, _] = home(store).contacts, home(store).staff
    assert (tom.named, tom.delay_min) == (False, 5)
    assert (night.hours, night.ring) == ("daily 22:00-07:00 Europe/London", "ring:+442079460123")
    assert "22:00-07:00 Europe/London none +442079460123" in companion("contact list operators")
    assert "named by the resident" in companion("operator log")
    for options, cause in {
        "Ada Tom --ring '020 7946 0999'": "only a staff contact",
        "Ada Tom --named --delay 31": "from 0 to 30",
        "operators Day --named": "only for a resident's contact",
        "operators Day --ring +442079460123": "Night is already rung",
        "operators Day --ring 999": "not a number to ring",
    }.items():
        with pytest.raises(UserError, match=cause):
            companion(f"contact set {options}")
    companion("contact set operators Night --hours always --ring none")
    assert home(store).contacts == (tom,)
    assert home(store).staff[0] == night._replace(hours="", ring="")


def test_how_to_get_in_is_in_her_export_and_in_nothing_else_that_is_printed(store, ada, tmp_path):
    said = companion("resident way-in Ada", typed="Key safe 4417\n")
    said += companion("resident show Ada") + companion("operator log") + str(home(store))
    assert "How to get in recorded" in said and "Key safe" not in said
    companion(f"resident export Ada --out {tmp_path}/ada.json")
    assert json.loads((tmp_path / "ada.json").read_text())["resident"]["way_in"] == "Key safe 4417"
    companion("resident way-in Ada none")
    assert "How to get in none" in companion("resident show Ada")
