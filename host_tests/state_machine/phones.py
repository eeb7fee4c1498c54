"""Browsers that keep their cookies, and the rules about what a call's page shows to whom."""

import html
import re

import httpx
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule
from sqlalchemy import update

from companion_tools.dashboard import access
from companion_tools.store import operators
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Call, Resident, TurnRow
from host_tests.state_machine.world import PEOPLE, RESIDENTS, SITE, set_options

WAYS_IN = {"Ada": "Key safe 4417 <by the bins>", "Bea": "Key safe 9082"}
NEVER_FOR_CONTACTS = "kill myself|without me|whole bottle"
FOR_STAFF_ALONE = "boiler|PIN number"

with_database = precondition(lambda self: not self.world.database_down)


class Phone:
    """One browser. `text` is the page that it last loaded."""

    def __init__(self, world):
        self.world, self.cookies = world, httpx.Cookies()

    def open(self, where):
        """Open a path, or the link in a message."""
        is_path = isinstance(where, str)
        self.url = SITE + where if is_path else re.search(rf"{SITE}/a/\w+$", where.body)[0]
        return self.reload()

    def reload(self):
        return self._load("GET")

    def press(self, answer):
        csrf = re.search(r'name="csrf" value="(\w+)"', self.response.text)[1]
        return self.post(answer=answer, csrf=csrf)

    def post(self, **form):
        return self._load("POST", data=form)

    def log_in(self, name="Sam", role="carer", resident_id=None):
        def log_in(db):
            if not operators.find(db, name):
                operators.add(db, name, "no password", role, resident_id)
            return operators.log_in(db, name, "", utc_now())

        self.cookies.set(access.COOKIE, self.world.store.transact(log_in), httpx.URL(SITE).host)
        return self

    @property
    def words(self):
        return [html.unescape(one) for one in re.findall("<q>(.*?)</q>", self.response.text)]

    def _load(self, method, **body):
        async def request():
            transport = httpx.ASGITransport(self.world.process.gateway.app)
            async with httpx.AsyncClient(transport=transport, cookies=self.cookies) as client:
                response = await client.request(method, self.url, follow_redirects=True, **body)
                self.cookies = client.cookies
                return response

        self.response = self.world.process.loop.run_until_complete(request())
        self.world.run()
        self.text = " ".join(html.unescape(self.response.text).split())
        return self


def name_contact(db, inbox, named=True):
    set_options(db, inbox, named=named)


def write_ways_in(db):
    for name, way_in in WAYS_IN.items():
        db.execute(update(Resident).filter_by(id=RESIDENTS[name]).values(way_in=way_in))


class PageRules:
    """Rules of the `Scheme`."""

    @with_database
    @rule(who=st.sampled_from(sorted(PEOPLE)), named=st.sampled_from([True, True, False]))
    def read_the_details_and_forward_the_link(self, who, named):
        world, phones = self.world, vars(self).setdefault("phones", {})
        world.store.transact(write_ways_in)
        world.change(name_contact, who, named)
        assert "Key safe" not in str(world.sent), "5: a message says how to get in"
        if not (links := world.links(who)):
            return
        own = phones.setdefault(who, Phone(world)).open(links[-1])
        if "Show " in own.text:
            own.press("details")
        is_open = own.response.status_code == 200
        hers = {way for name, way in WAYS_IN.items() if links[-1].title.startswith(name)}
        shown = {way for way in WAYS_IN.values() if way in own.text}
        assert shown == (hers if named and is_open else set()), f"5: {who} saw {shown}"
        assert named or not own.words, f"5: {who} is not named, and saw {own.words}"
        secret = NEVER_FOR_CONTACTS + f"|{FOR_STAFF_ALONE}" * bool(PEOPLE[who][1])
        assert not re.search(secret, own.text), f"5: {who} saw {own.words}"
        other = Phone(world).open(links[-1])
        if 'name="csrf"' in other.text:
            other.press("details")
        assert not (other.words or "Key safe" in other.text), "5: a forwarded link showed details"

    @with_database
    @rule()
    def read_every_call_as_staff(self):
        world = self.world
        world.change(write_ways_in)
        phone, heard = Phone(world).log_in(), {turn.heard for turn in world.rows(TurnRow)}
        for call in world.rows(Call):
            phone.open(f"/calls/{call.id}")
            hers = {way for name, way in WAYS_IN.items() if RESIDENTS[name] == call.resident_id}
            shown = {way for way in WAYS_IN.values() if way in phone.text}
            is_open = call.state != "closed"
            assert phone.response.status_code == (200 if is_open else 404)
            assert shown == (hers if is_open else set()), f"5: call {call.id} showed {shown}"
            assert set(phone.words) <= heard, f"5: {phone.words} are no longer stored"
