import base64
import re
from datetime import timedelta

import pytest
from sqlalchemy.exc import OperationalError

from companion_tools.care.agenda import spoken_messages
from companion_tools.care.records import leaving
from companion_tools.dashboard import access, administration, app, edits
from companion_tools.store import agenda, memories, operators, residents
from companion_tools.store.columns import utc_now
from host_tests.care.homes import answer

pytestmark = pytest.mark.slow

PARAMETERS = {"unit_id": "a1", "conversation_id": "c1", "resident_id": 1, "number": 1}
EDITS = {"staff": administration.STAFF_EDITS, "logins": administration.LOGIN_EDITS}
ROUTES = sorted(
    {
        (method, route.path.format(**PARAMETERS, edit=edit))
        for page in app.PAGES
        for route in page.router.routes
        for method in route.methods
        for edit in (*EDITS.get(route.path.split("/")[1], edits.EDITS), "test-contact")
    }
)


def test_nothing_is_served_or_changed_without_a_login(stranger):
    form = {"csrf": stranger.csrf()}  # the login page's cookie is no session
    for method, path in ROUTES:
        response = stranger.post(path, data=form) if method == "POST" else stranger.get(path)
        assert (response.status_code, response.headers["location"][:6]) == (303, "/login"), path
        assert "Ada" not in response.text


# Written out, so that a new page must be given its roles here too.
ONLY_ADMINISTRATORS = ("/releases", "/staff", "/log", "/logins", "/records")


@pytest.mark.parametrize("role", operators.ROLES)
def test_every_route_answers_only_the_roles_that_it_is_for(log_in_as, role):
    visitor = log_in_as(role)
    form = {"csrf": visitor.csrf(), "id": 1}
    for method, ours in ROUTES:
        for path in {ours, ours.replace("/1", "/2").replace("a1", "b2")}:
            theirs = path.startswith("/family") == (role == "relative")
            theirs |= path == "/account"
            theirs &= role == "administrator" or not path.startswith(ONLY_ADMINISTRATORS)
            response = visitor.post(path, data=form) if method == "POST" else visitor.get(path)
            if path == "/" and not theirs:
                assert response.headers["location"] == "/family"
            else:
                assert response.status_code < 500 and (response.status_code != 403) == theirs, path
            assert theirs or not re.search("Ada|Bert", response.text), path


def test_a_relative_sees_answers_only_with_consent_and_never_words_or_others(log_in_as, store):
    with store.write() as db:
        residents.change(db, 1, notes="Hard of hearing")
        answer(db, 1, utc_now(), turn="t1")
        answer(db, 2, utc_now(), "So-so", unit="b2")
        spoken_messages.send(db, [residents.get(db, 1)], "The nurse comes at ten", "Relative")
    relative, carer = log_in_as("relative"), log_in_as("carer")
    assert "My hip" in carer.get("/residents/1").text
    assert carer.submit("/residents/2/consent", id=2, given="yes").status_code == 400
    for given in "no", "yes", "no":
        carer.submit("/residents/1/consent", id=2, given=given)
        page = relative.get("/family?resident=2").text
        assert ("Poorly" in page) == (given == "yes")
        assert not re.search("My hip|of hearing|Sundays|nurse|Bert|So-so|/conversations", page)


def test_a_relatives_message_goes_to_their_resident_under_their_own_name(log_in_as, store):
    relative = log_in_as("relative")
    for to in "2", "all":
        relative.submit("/family", text="See you on Sunday", to=to, sender="The doctor")
    with store.read() as db:
        assert {(one.resident_id, one.item.sender) for one in agenda.reminders(db)} == {
            (1, "Relative")
        }
    assert "See you on Sunday" in relative.get("/family").text


def test_only_an_administrator_enters_a_url_by_form_or_by_spreadsheet(log_in_as):
    listed = base64.urlsafe_b64encode(b"name,contact,contact email\nZed,Eve,ntfys://topic").decode()
    for role, refused in ("carer", True), ("administrator", False):
        visitor = log_in_as(role)
        for response in (
            visitor.submit("/residents/2/add-contact", name="Eve", url="ntfys://topic"),
            visitor.submit("/residents/import", file=listed),
        ):
            assert ("Only an administrator" in response.text.replace("only", "Only")) == refused


def test_the_log_says_who_read_a_transcript_and_who_changed_what_without_the_words(log_in_as):
    carer = log_in_as("carer")
    carer.get("/conversations/c1")
    carer.submit("/residents/1/settings", notes="A private matter")
    carer.submit("/residents/1/settings", volume="99")
    carer.submit("/calls/1/close", seen=1)
    log = log_in_as("administrator").get("/log").text
    assert log.count("<td>carer</td>") == 3 and "private" not in log
    assert re.search("(?s)Edie.*dealt with.*Ada.*change to notes.*Ada.*read the conversation", log)


def test_no_form_works_without_its_token_or_from_another_site(operator, store):
    for path in [path for method, path in ROUTES if method == "POST"] + ["/logout", "/login"]:
        for fields in ({}, {"csrf": "guessé"}):
            assert operator.post(path, data={"id": 1, **fields}).status_code == 403, path
    operator.headers["Sec-Fetch-Site"] = "cross-site"
    assert operator.submit("/residents/1/erase-memory", id=1).status_code == 403
    with store.read() as db:
        assert len(memories.listed(db, 1)) == 1


def test_a_browser_that_lacks_the_forms_cookie_is_asked_to_log_in_again(operator):
    del operator.cookies[access.BROWSER]
    assert operator.submit("/logout", "/").headers["location"].startswith("/login?")
    assert (operator.log_in().status_code, operator.submit("/account").status_code) == (303, 400)


def test_a_login_leads_to_the_page_that_was_wanted_and_never_to_another_site(stranger):
    login = stranger.get(stranger.get("/units/a1?minutes=10").headers["location"])
    wanted = re.search(r'name="next" value="(.*?)"', login.text)[1]
    assert stranger.log_in(next=wanted).headers["location"] == "/units/a1?minutes=10"
    for elsewhere in ("//elsewhere.invalid", "https://elsewhere.invalid", "/\\elsewhere.invalid"):
        assert stranger.log_in(next=elsewhere).headers["location"] == "/"


def test_a_login_gets_a_fresh_cookie_that_scripts_and_plain_http_never_see(stranger):
    stranger.base_url = "https://testserver"
    before = stranger.get("/login").cookies[access.BROWSER]
    cookie = stranger.log_in().headers["set-cookie"]
    assert before not in cookie and "HttpOnly" in cookie and "Secure" in cookie


def test_guessing_is_stopped_for_a_while_whether_or_not_the_name_exists(stranger, monkeypatch):
    for name in ("Sam", "Nobody"):
        answers = [stranger.log_in(name, "wrong").status_code for _ in range(6)]
        assert answers == [401] * 5 + [429]
    assert stranger.log_in().status_code == 429
    monkeypatch.setattr(access, "utc_now", lambda: utc_now() + timedelta(minutes=16))
    assert stranger.log_in().status_code == 303


@pytest.mark.parametrize("ending", ["logout", "time", "password", "removal"])
def test_a_session_ends(operator, store, monkeypatch, ending):
    cookie = operator.cookies[access.COOKIE]
    if ending == "logout":
        operator.submit("/logout")
    elif ending == "time":
        monkeypatch.setattr(access, "utc_now", lambda: utc_now() + operators.SESSION)
    else:
        with store.write() as db:
            if ending == "password":
                operators.set_password(db, operators.get(db, "Sam"), "another hash")
            else:
                leaving.remove_login(db, operators.get(db, "Sam"))
    assert operator.get("/", headers={"Cookie": f"{access.COOKIE}={cookie}"}).status_code == 303


def test_a_bad_request_gets_a_page_that_says_why(operator):
    for path, status, cause in [
        ("/units/nothing", 404, "No unit"),
        ("/units/a1?at=tenish", 400, "not a date and time"),
        ("/units/a1?at=9999-12-31T23:59", 400, "not a date and time"),
        ("/fleet?days=4000", 400, "no valid days"),
        ("/residents/99999999999999999999", 400, "no valid resident_id"),
        ("/conversations/gone", 404, "no longer kept"),
    ]:
        response = operator.get(path)
        assert (response.status_code, cause in response.text) == (status, True), path
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert response.headers["cache-control"] == "no-store"
    assert operator.post("/login", data={"name": "x" * app.MAX_FORM_BYTES}).status_code == 413


def test_a_database_outage_is_named(operator, store, monkeypatch):
    def read():
        raise OperationalError("", None, OSError())

    monkeypatch.setattr(store, "read", read)
    assert "database is not answering" in operator.get("/").text
