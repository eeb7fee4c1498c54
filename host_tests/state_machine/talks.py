"""The rules about talking to a resident from a call's page, and the invariant on who hears her."""

import asyncio
import json
import re
from urllib.parse import urlsplit

from hypothesis import strategies as st
from hypothesis.stateful import rule

from companion_tools.store.models import Call
from host_tests.state_machine.phones import Phone, name_contact, with_database
from host_tests.state_machine.world import PEOPLE, RESIDENTS

ANSWERS = ["Yes.", "Yes, hurry.", "No.", "Okay.", "Eh?"]
AFTER_A_RING = st.lists(st.sampled_from(ANSWERS), max_size=2)


class Line:
    """The WebSocket behind "Talk to Ada"."""

    def __init__(self, phone, name, resident, trusted):
        self.name, self.resident, self.trusted = name, resident, trusted
        self.process, self._frames, self._up = phone.world.process, [], asyncio.Queue()
        cookies = "; ".join(f"{key}={value}" for key, value in phone.cookies.items())
        scope = {"type": "websocket", "path": urlsplit(phone.url).path + "/talk"}
        scope |= {"query_string": b"", "headers": [(b"cookie", cookies.encode())]}

        async def receive(frame):
            self._frames.append(frame)

        csrf = re.search(r'data-csrf="(\w+)"', phone.response.text)[1]
        self._up.put_nowait({"type": "websocket.connect"})
        self._up.put_nowait({"type": "websocket.receive", "text": csrf})
        app = self.process.gateway.app
        self._task = self.process.loop.create_task(app(scope, self._up.get, receive))

    @property
    def news(self):
        texts = [frame["text"] for frame in self._frames if frame.get("text")]
        return json.loads(texts[-1]) if texts else {}

    @property
    def heard(self):
        return [frame["bytes"] for frame in self._frames if frame.get("bytes")]

    def hang_up(self):
        if not self.process.dead:
            self._up.put_nowait({"type": "websocket.disconnect", "code": 1000})


class TalkRules:
    """Rules of the `Scheme`."""

    @property
    def lines(self):
        return vars(self).setdefault("_lines", [])

    @with_database
    @rule(who=st.sampled_from(sorted(PEOPLE)), named=st.booleans(), then=AFTER_A_RING)
    def talk_through_a_link(self, who, named, then, forwarded=False):
        world = self.world
        world.change(name_contact, who, named)
        if links := world.links(who):
            own = vars(self).setdefault("phones", {}).setdefault(who, Phone(world)).open(links[-1])
            if forwarded and "Show " in own.text:
                own.press("details")
            phone = Phone(world).open(links[-1]) if forwarded else own
            resident = next((name for name in RESIDENTS if links[-1].title.startswith(name)), None)
            self._talk(phone, PEOPLE[who][0], resident, named and not forwarded, then)

    @with_database
    @rule(who=st.sampled_from(sorted(PEOPLE)), then=AFTER_A_RING)
    def talk_through_a_forwarded_link(self, who, then):
        self.talk_through_a_link(who, True, then, forwarded=True)

    @with_database
    @rule(then=AFTER_A_RING)
    def talk_as_staff(self, then):
        if calls := [call for call in self.world.rows(Call) if call.state != "closed"]:
            whose = (name for name, number in RESIDENTS.items() if number == calls[-1].resident_id)
            phone = Phone(self.world).log_in().open(f"/calls/{calls[-1].id}")
            self._talk(phone, "Sam from the staff", next(whose, None), True, then)

    @rule()
    def hang_up(self):
        for line in self.lines:
            line.hang_up()
        self.world.wait(seconds=3)
        assert not any(unit.on_the_line for unit in self.world.units.values()), "8: a talk goes on"

    def nobody_hears_a_home_unannounced(self):
        """8. Whoever hears a home was announced there, and is trusted or had her yes."""
        for line in self.lines:
            for sound in map(self.world.sounds.get, line.heard):
                assert sound.announced == line.name, f"8: {line.name} heard {sound}"
                assert line.trusted or sound.agreed, f"8: {line.name} did not have her yes"
                if sound not in vars(self).setdefault("_sounds", set()):
                    self._sounds.add(sound)
                    home = self.ledger.homes[sound.unit]
                    assert home == line.resident, f"8: {line.resident}'s call led to {home}"

    def _talk(self, phone, name, resident, trusted, then):
        if phone.response.status_code != 200:
            return
        self.lines.append(line := Line(phone, name, resident, trusted))
        self.world.wait(seconds=3)
        for words in then:
            for unit, device in self.world.units.items():
                if line.news.get("state") == "ringing" and self.ledger.homes[unit] == resident:
                    self._go_on(unit, [words] * bool(device.conversation))
        self.world.wait(seconds=3)
