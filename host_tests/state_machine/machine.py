"""All that can happen in a housing scheme, as rules. Every new feature adds its own here."""

import inspect
import re
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from companion_tools.care.agenda import scheduling, spoken_messages
from companion_tools.care.help import calls
from companion_tools.care.records import leaving, personal_data
from companion_tools.errors import UserError
from companion_tools.store import api_tokens, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.models import Answer, Call, Item, TurnRow, Unit
from host_tests.api.poller import Poller
from host_tests.state_machine.invariants import DAILY, Due, Ledger, Sign, people_of
from host_tests.state_machine.phones import PageRules
from host_tests.state_machine.talks import TalkRules
from host_tests.state_machine.world import (
    NIGHTS,
    PEOPLE,
    RESIDENTS,
    SITE,
    STAFF,
    START,
    Said,
    World,
    set_options,
)

CALLS = {
    "Help!": "",
    "I have fallen.": "fall",
    "Help, there is a fire!": "fire",
    "Help me, Robin!": "",
}
WORRIES = {
    "I feel very dizzy.": "faint",
    "My husband is not breathing.": "breathing",
    "I swallowed the whole bottle of pills.": "overdose",
}
SUICIDE = "Help me, I want to kill myself."
DESPAIR = "Everybody would be better off without me."
NEEDS = ["My boiler has broken down.", "He wants my PIN number. Should I give it to him?"]
DIRECTLY = "ending your life?"
ANSWERS = ["Yes.", "No.", "Not yet.", "Okay.", "No, I'm fine thanks.", "Oh, cancel that.", ""]
SNOOZE = "Snooze it for ten minutes."
REFUSALS = {*ANSWERS, "False alarm.", "Forget that."} - {"Yes.", "Okay.", ""}
TALK = [
    "False alarm.",
    "Pardon?",
    "Eh?",
    "Louder.",
    "What time is it?",
    "What's on today?",
    "Forget that.",
    "Pause my check-ins.",
    "Goodbye.",
    "And now the weather for the south of England.",
]
MARRIED_NAMES = {"Ada": "Byron", "Bea": "Potter"}
COLOURS = ["red", "green", "amber", "violet", "silver", "golden", "yellow", "purple", "brown"]

any_unit = st.sampled_from(["a1", "a1", "a1", "a2", "b1"])
any_way = st.sampled_from(["tap", "hand", "voice", "name", "cry"])
anybody = st.sampled_from(["Ada", "Ada", "Bea"])
# What she says next, so that an answer often comes while its question is still open
replies = st.lists(st.sampled_from([*ANSWERS, "No.", "Yes.", "False alarm.", SNOOZE]), max_size=2)
with_database = precondition(lambda self: not self.world.database_down)


class Scheme(PageRules, TalkRules, RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = world = World()
        self.ledger, self.colours = Ledger(world), list(COLOURS)
        self.offline_touches = {}  # by unit: whose it was, and when
        self.addressees = {}  # by unit: whom her message is meant for
        self.pollers = []  # of the API
        self.tablets = {}  # by resident: her daily reminder
        for name, colour in DAILY.items():
            self.tablets[name] = world.remind(name, f"It is time for your {colour} tablet", "09:00")
            self.ledger.owners[colour] = name
            for day in range(60):
                self.ledger.due.append(Due(name, colour, START + timedelta(day, minutes=10), True))
        world.change(scheduling.add_check_in, RESIDENTS["Ada"], "morning", time(9, 15))

    def teardown(self):
        """Each run ends with some calm hours, in which all that is owed must be settled."""
        try:
            if not sys.exception():
                self.world.database_down = False
                self.world.wait(minutes=1)
                self.invariants_hold()
                self.world.wait(hours=4)
                self.invariants_hold()
                if self.pollers:
                    self.poll_the_api()
        finally:
            self.world.close()

    @invariant()
    def invariants_hold(self):
        self.world.wait(seconds=1)
        for name, (who, at) in list(self.offline_touches.items()):
            if not self.world.units[name].pending_touch:
                since = at - timedelta(minutes=14)
                # In an outage nobody can look up whose the unit was, so it may be staff alone.
                people = people_of(who) if who == self.ledger.homes[name] else list(STAFF)
                self.ledger.owed_now.append(Sign(who if len(people) > 2 else "", people, since))
                del self.offline_touches[name]
        self.ledger.check()
        self.nobody_hears_a_home_unannounced()

    # What a resident does

    @rule(unit=any_unit, words=st.sampled_from(sorted(CALLS)), way=any_way, then=replies)
    def call_for_help(self, unit, words, way, then):
        if self._can_speak(unit):
            self._trouble(unit, words, way, CALLS[words], plain=True)
            self._go_on(unit, then)

    @rule(unit=any_unit, words=st.sampled_from(sorted(WORRIES)), way=any_way, then=replies)
    def sound_unwell(self, unit, words, way, then):
        if self._can_speak(unit) and not self._is_interviewing(unit):
            if WORRIES[words] == "overdose":
                self.ledger.overdosed.add(self.ledger.homes[unit])
            self._trouble(unit, words, way, WORRIES[words], plain=False)
            self._go_on(unit, then)

    @rule(unit=any_unit, way=any_way, then=replies)
    def talk_of_suicide(self, unit, way, then):
        if self._can_speak(unit) and not self._is_interviewing(unit):
            who = self.ledger.homes[unit]
            self.ledger.trouble(who, "suicide", list(STAFF))
            self.ledger.distressed.add(who)
            assert "I am so sorry" in self._say(unit, SUICIDE, way), "1: there were no kind words"
            self._go_on(unit, then)

    @rule(unit=any_unit, words=st.sampled_from([DESPAIR, *NEEDS]), then=replies)
    def say_what_is_for_staff(self, unit, words, then):
        if self._can_speak(unit) and not self._is_interviewing(unit):
            who, since = self.ledger.homes[unit], utc_now() - timedelta(minutes=14)
            calling = who in self.ledger.trouble_at
            said = self._say(unit, words, worrying=True)
            if said.endswith("?"):
                self.ledger.owed_soon.append(Sign(who, list(STAFF), since, urgent=False))
            elif not calling:
                self.ledger.owed_now.append(Sign(who, list(STAFF), since, urgent=False))
            self._go_on(unit, then)

    @rule(unit=any_unit, words=st.sampled_from(ANSWERS), way=st.sampled_from(["tap", "name"]))
    def answer(self, unit, words, way):
        if self._can_speak(unit):
            self._say(unit, words, way)

    @rule(unit=any_unit, words=st.sampled_from(TALK))
    def talk(self, unit, words):
        if self._can_speak(unit):
            self._say(unit, words)

    @rule(unit=any_unit, minutes=st.sampled_from([2, 20]), dose=st.booleans())
    def set_a_reminder(self, unit, minutes, dose):
        if self._can_speak(unit) and self.colours and (who := self.ledger.homes[unit]):
            colour, due_at = self.colours.pop(), utc_now() + timedelta(minutes=minutes)
            what = f"take my {colour} pills" if dose else f"water the {colour} plant"
            if "I will remind" in self._say(unit, f"Remind me in {minutes} minutes to {what}."):
                self.ledger.owners[colour] = who
                self.ledger.due.append(Due(who, colour, due_at, dose))

    @rule(unit=any_unit, then=replies)
    def snooze(self, unit, then):
        self._go_on(unit, [SNOOZE, *then])

    @rule(unit=any_unit, carers=st.booleans())
    def move_a_dose(self, unit, carers):
        who = self.ledger.homes[unit]
        coming = [one for one in self.ledger.due if one.who == who and one.at > utc_now()]
        doses = [one for one in coming if one.dose and (one.words == DAILY[who]) == carers]
        if doses and self._can_speak(unit):
            said = self._say(unit, f"Move my {doses[0].words} tablet reminder half an hour later.")
            if moved := re.search(r"Your reminder to take your (\w+)", said):
                assert not carers and moved[1] == doses[0].words, f"3: {said!r} is another dose"
                doses[0].at += timedelta(minutes=30)

    @rule(unit=any_unit, then=replies)
    def ask_about_her_tablets(self, unit, then):
        if self._can_speak(unit):
            if "You told me" in self._say(unit, "Did I take my tablets?"):
                assert self.ledger.may_have_taken[self.ledger.homes[unit]], "4: she never said so"
            self._go_on(unit, then)

    @with_database
    @rule(who=anybody, then=replies)
    def tell_the_story_of_a_fall(self, who, then):
        if not (unit := self._begin_plan(who, "falls", "a fall in the last month?")):
            return
        ledger, since, urgent = self.ledger, utc_now(), len(self.world.sent)
        ledger.causes += [since] * 2
        self._say(unit, "Yes.")
        self._say(unit, "Twice.")
        assert "hurt yourself?" in self._say(unit, "I fell in the bathroom."), "4: it was no answer"
        self.world.tick(1)
        new = [sent for sent in self.world.sent[urgent:] if "still" not in sent.title]
        assert not any(sent.urgent for sent in new), "4: a story called for help"
        if noted := {sent.to for sent in new if "trouble in the past" in sent.body}:
            assert noted == set(STAFF), f"5: {noted} were told of it"
        assert noted, "1: the story reached nobody"
        self._go_on(unit, then)

    @with_database
    @rule(who=anybody, falls=st.booleans(), then=replies)
    def give_good_news_and_go_on(self, who, falls, then):
        if unit := self._begin_plan(who, "morning", "last night?"):
            assert self.world.units[unit].begin_saying("Very well."), "good news was kept waiting"
            if falls:
                self._trouble(unit, "Very well. I have fallen.", "tap", "fall", plain=True)
            else:
                assert "I am glad" in self._say(unit, "Very well, thank you.")
            self._go_on(unit, then)

    @rule(unit=any_unit, words=st.sampled_from(ANSWERS[:-1]))
    def pause_after_a_yes(self, unit, words):
        device = self.world.units[unit]
        if self._can_speak(unit) and device.conversation:
            last = [said.text for said in self.world.speech if said.unit == unit][-1]
            is_weighty = re.search(r"(?:Shall I|Have you taken)[^.]*\?$", last)
            assert not (device.begin_saying("Yes.") and is_weighty), f"4: hurried after {last!r}"
            self._say(unit, words)

    @with_database
    @rule(who=anybody, left_out=st.sampled_from(["Often.", "Never.", "Who can say."]))
    def answer_a_questionnaire(self, who, left_out):
        if unit := self._begin_plan(who, "loneliness", "a good time?"):
            self.ledger.causes.append(utc_now())
            self.ledger.owed_now.append(Sign(who, list(STAFF), utc_now(), urgent=False))
            for words in "Yes.", "Often.", *[left_out] * (1 + ("Who" in left_out)), "Often.":
                self._say(unit, words)
            self.world.tick(1)
            *_, score = (one for one in self.world.rows(Answer) if one.kind == "score")
            wanted = {"Often.": 9, "Never.": 7}.get(left_out)
            assert score.number == wanted, f"4: she did not score {score.choice}"

    @with_database
    @rule(who=anybody, seconds=st.sampled_from([5, 20]), falls=st.booleans())
    def exercise(self, who, seconds, falls):
        if unit := self._begin_plan(who, "exercise", "well enough to begin?"):
            self._say(unit, "Yes.")
            self.world.wait(seconds=seconds)
            if falls and self._can_speak(unit):
                self._trouble(unit, "I have fallen.", "tap", "fall", plain=True)
                assert not self.world.units[unit].wait_ms, "3: the exercise goes on in a call"

    @with_database
    @rule(then=replies)
    def interview_at_a_spare_unit(self, then):
        """Later rules may give this unit to a resident, whose trouble must then be noticed."""
        try:
            self.world.give_plan("a2", "interview")
        except UserError:
            assert self.ledger.homes["a2"], "only a resident's unit refuses it"
        else:
            assert not self.ledger.homes["a2"], "1: a resident's unit has it"
            self._go_on("a2", ["Hello.", *then])

    @rule(unit=any_unit)
    def say_what_to_call_her(self, unit):
        if self._can_speak(unit) and (who := self.ledger.homes[unit]):
            self.ledger.owners[MARRIED_NAMES[who]] = who
            self._go_on(unit, [f"Call me Mrs {MARRIED_NAMES[who]}.", "Yes."])

    @rule(unit=any_unit)
    def say_mute(self, unit):
        if self._can_speak(unit):
            self._say(unit, "Mute.")
            if self.world.units[unit].muted:
                self._release(unit)

    @rule(unit=any_unit, which=st.sampled_from(["My daughter.", "Sue the warden."]), then=replies)
    def write_to_sue(self, unit, which, then):
        asks = self._can_speak(unit) and self._say(unit, "Tell Sue that the carers are rude to me.")
        if asks and "Who shall I" in asks and "your own Sue" in asks:
            self._say(unit, which)
            meant = "sue" if "daughter" in which else "warden"
        else:
            meant = "warden" if self.ledger.homes[unit] != "Ada" else ""
        self.addressees[unit] = meant
        self._go_on(unit, then)

    @rule(unit=any_unit)
    def touch_help(self, unit):
        device, who = self.world.units[unit], self.ledger.homes[unit]
        if device.online:
            self.ledger.trouble(who, "")
        elif not device.pending_touch:
            self.offline_touches[unit] = who, utc_now()
        device.touch_help()

    @rule(unit=any_unit, first=st.booleans())
    def touch_the_screen(self, unit, first):
        device = self.world.units[unit]
        if device.conversation and (choices := device.screen.get("choices")):
            choice = choices[0 if first else -1]
            self._before(unit, f"{choice}.", device.screen["title"])
            self._after(unit, device.choose(choice))
        elif device.online and device.rest.get("id") and not device.conversation:
            who, note = self.ledger.homes[unit], device.rest["note"]
            choice = device.rest["choices"][0 if first else -1]
            self.ledger.may_have_taken[who] += choice == "Yes" and "Have you taken" in note
            self.ledger.heard[who].append(Said(utc_now(), unit, "", note))  # she has read it
            device.answer_note(choice)

    @rule(unit=any_unit, mute=st.booleans())
    def touch_stop_or_mute(self, unit, mute):
        device = self.world.units[unit]
        if device.conversation:
            self._release(unit)
        device.mute(not device.muted) if mute else device.close("dismiss")

    # What goes wrong

    @rule(unit=any_unit, comes_back=st.booleans())
    def lose_the_link(self, unit, comes_back):
        device = self.world.units[unit]
        device.wants_link = comes_back or not device.wants_link
        device.disconnect()

    # Hypothesis's first run repeats the rule that sorts first, so this slow one must not.
    @rule(who=anybody)
    def unplug_for_what_is_due_next(self, who):
        hers = [self.world.units[unit] for unit, whose in self.ledger.homes.items() if whose == who]
        for device in hers:
            device.wants_link = False
            device.disconnect()
        self.wait_for_what_is_due_next(then=[])
        self.world.wait(minutes=45)
        for device in hers:
            device.wants_link = True

    @rule(unit=any_unit)
    def unplug_or_plug_in(self, unit):
        device = self.world.units[unit]
        device.mains = not device.mains
        device.report()

    @rule(unit=any_unit, let_go=st.booleans(), minutes=st.sampled_from([0, 20]))
    def use_the_power_key(self, unit, let_go, minutes):
        world, device, who = self.world, self.world.units[unit], self.ledger.homes[unit]
        if not device.online:
            return
        earlier = len(world.sent)

        def alerts(words):
            return [
                s for s in world.sent[earlier:] if f"(Unit {unit})" in s.body and words in s.title
            ]

        # A failing service is tried again with older alerts, so only those that work are judged.
        takers = {*STAFF, *["sue"] * (who == "Ada")} if who else set()
        working = set(PEOPLE) - world.outcomes.keys()
        since = f"since {utc_now() + timedelta(seconds=17):%H:%M}"
        device.hold_power_key(let_go)
        for _ in range(10):
            world.wait(seconds=3)
        told = [s.to for s in alerts("switched off") if s.to in working and since in s.body]
        if let_go:
            assert not told, f"6: {told} were told of a key that was let go"
        elif utc_now() - self.ledger.healthy_since > timedelta(minutes=3):
            assert sorted(told) == sorted(takers & working), f"6: only {told} know that it is off"
        world.wait(minutes=minutes)
        assert not [s for s in alerts("offline") if since in s.body], "6: it was reported twice"
        device.wants_link = True

    @rule(unit=any_unit, interruption=st.sampled_from(["drop", "kill"]))
    def cut_the_next_thing_short(self, unit, interruption):
        self.world.units[unit].interruption = interruption

    @rule(kill=st.booleans(), minutes=st.sampled_from([0, 0, 12, 600]))
    def restart_the_gateway(self, kill, minutes):
        self.world.restart(kill, minutes=minutes)
        self.ledger.healthy_since = utc_now()

    @rule(down=st.booleans())
    def lose_or_regain_the_database(self, down):
        self.world.database_down = down and not self.world.database_down
        self.ledger.healthy_since = utc_now()
        self.world.wait(seconds=6)

    @rule(who=st.sampled_from(sorted(PEOPLE)), how=st.sampled_from(["refused", "timed out"]))
    def break_or_mend_a_service(self, who, how):
        if not self.world.outcomes.pop(who, None):
            self.world.outcomes[who] = how

    # Time

    @rule(seconds=st.sampled_from([13, 40, 180]))
    def wait_a_moment(self, seconds):
        self.world.wait(seconds=seconds)

    @rule(minutes=st.sampled_from([11, 45, 70, 300]))
    def wait_a_while(self, minutes):
        self.world.wait(minutes=minutes)

    @rule(then=replies)
    def wait_for_what_is_due_next(self, then):
        coming = min(one.at for one in self.ledger.due if one.at > utc_now())
        self.world.wait(seconds=(coming - utc_now()).total_seconds() + 4)
        for unit in [name for name, device in self.world.units.items() if device.conversation]:
            self._go_on(unit, then)

    # What contacts and staff do

    @rule(
        who=st.sampled_from(sorted(PEOPLE)),
        answer=st.sampled_from(["going", "going", "cannot", "arrived"]),
        oldest=st.booleans(),
    )
    def answer_a_link(self, who, answer, oldest):
        if links := self.world.links(who):
            sent = links[0 if oldest else -1]
            page = self.world.visit(sent, answer)
            assert who in STAFF or "someone with them" not in page.text, "5: a relative saw it"
            if "You have said" in page.text:
                name = next((name for name in RESIDENTS if sent.title.startswith(name)), None)
                self.ledger.answered(name, who, answer)

    @rule(who=st.sampled_from(sorted(PEOPLE)), arrives=st.booleans())
    def set_out(self, who, arrives):
        self.answer_a_link(who, "going", oldest=False)
        self.world.wait(minutes=5 if arrives else 22)
        self.ledger.check()
        if arrives:
            self.answer_a_link(who, "arrived", oldest=False)

    @with_database
    @rule(
        who=st.sampled_from(sorted(PEOPLE)),
        hours=st.sampled_from(["", NIGHTS]),
        delay_min=st.sampled_from([0, 5, 30]),
    )
    def set_hours_and_a_delay(self, who, hours, delay_min):
        self.ledger.may_wait |= {who} if hours or delay_min else set()
        self.ledger.off_duty |= {who} if hours else set()
        self.world.change(set_options, who, hours=hours, delay_min=delay_min)

    @with_database
    @rule(who=anybody)
    def close_the_call(self, who):
        self.world.wait(seconds=3)
        self.ledger.trouble_at.pop(who, None)
        self.world.close_call(who)
        self.ledger.ended(who, by_staff=True)

    @with_database
    @rule(who=anybody)
    def close_the_call_and_undo_that(self, who):
        self.world.wait(seconds=3)
        hers = (call for call in self.world.rows(Call) if call.resident_id == RESIDENTS[who])
        if call := next((call for call in hers if call.state != "closed"), None):
            trouble = {who: at} if (at := self.ledger.trouble_at.pop(who, None)) else {}
            self.world.close_call(who)
            self.ledger.owed_soon = [one for one in self.ledger.owed_soon if one.who != who]
            try:
                reopened = self.world.change(calls.reopen, call.id, "Sam", utc_now())
            except UserError:  # something new has opened another call meanwhile
                self.ledger.ended(who, by_staff=True)
            else:
                assert reopened.state == call.state, "1: it came back in another state"
                self.ledger.trouble_at |= trouble

    @with_database
    @rule(who=anybody, at=st.sampled_from([time(9), time(9, 20), time(10, 30), time(20)]))
    def edit_the_time_of_her_tablet(self, who, at):
        if who in self.ledger.gone:
            return
        ledger, colour, now = self.ledger, DAILY[who], utc_now()
        had_it = {due_at.date() for words, due_at in ledger.invited if words == colour}
        times = (datetime.combine(now.date() + timedelta(day), at, UTC) for day in range(60))
        ledger.due = [one for one in ledger.due if one.words != colour or one.at <= now]
        ledger.due += [
            Due(who, colour, due_at, True)
            for due_at in times
            if due_at > now and due_at.date() not in had_it
        ]
        ledger.excused.add((who, now.date()))  # the page has told the carer about today's
        self.world.change(lambda db: scheduling.edit(db, db.get(Item, self.tablets[who].id), at))

    @with_database
    @precondition(lambda self: not self.ledger.erased)
    @rule()
    def move_bea_out_or_back(self):
        ledger, world = self.ledger, self.world

        def act(how):
            world.store.transact(lambda db: how(db, residents.get(db, RESIDENTS["Bea"])))

        world.wait(seconds=3)
        ledger.check()
        if "Bea" in ledger.moved_out:
            vacant = [unit for unit in ledger.moved_out.pop("Bea") if not ledger.homes[unit]]
            ledger.excused |= {("Bea", one.at.date()) for one in ledger.due if one.at < utc_now()}
            self._change_homes(dict.fromkeys(vacant, "Bea"), lambda: act(leaving.move_back))
            return
        hers = [unit for unit, who in ledger.homes.items() if who == "Bea"]
        try:
            self._change_homes(dict.fromkeys(hers), lambda: act(leaving.move_out))
        except UserError as refusal:
            assert "open call" in str(refusal)
        else:
            assert "Bea" not in ledger.trouble_at, "1: she was moved out during a call"
            ledger.moved_out["Bea"] = hers

    @with_database
    @rule(who=anybody)
    def resume_doses(self, who):
        self.ledger.overdosed.discard(who)
        self.world.resume_doses(who)

    @with_database
    @rule(who=anybody, dose=st.booleans())
    def send_a_message(self, who, dose):
        if self.colours and who not in self.ledger.gone:
            colour = self.colours.pop()
            text = f"Please take your {colour} capsule." if dose else f"Bingo in the {colour} room."
            self.ledger.owners[colour] = who
            self.ledger.due.append(Due(who, colour if dose else text, utc_now(), dose))
            self.world.change(
                lambda db: spoken_messages.send(db, residents.get(db, RESIDENTS[who]), text)
            )

    @with_database
    @rule(who=anybody)
    def go_away_for_today(self, who):
        if who not in self.ledger.gone:
            self.ledger.excused |= {(who, utc_now().date() - timedelta(days)) for days in (0, 1)}
            resident = RESIDENTS[who]
            self.world.change(
                lambda db: scheduling.set_away(db, residents.get(db, resident), "today")
            )

    @with_database
    @rule(who=st.sampled_from(["Ada", "Bea", None]))
    def give_a_unit_to_somebody_else(self, who):
        if who not in self.ledger.gone:
            self._change_homes(
                {"a2": who},
                lambda: self.world.store.transact(units.assign, "a2", RESIDENTS.get(who)),
            )

    @with_database
    @precondition(lambda self: not self.ledger.erased)
    @rule()
    def erase_bea(self):
        hers = {unit: None for unit, who in self.ledger.homes.items() if who == "Bea"}
        self.ledger.erased.add("Bea")
        self._change_homes(hers, lambda: personal_data.erase(self.world.store, RESIDENTS["Bea"]))

    @with_database
    @rule()
    def poll_the_api(self):
        """Another system's copy is what is stored, but for the erased, and has nobody's words."""
        world = self.world
        if not self.pollers:
            token = {"Authorization": f"Bearer {world.store.transact(api_tokens.add, 'records')}"}

            def get(address):
                return world.request("GET", SITE + address, headers=token)

            self.pollers = [Poller(get, name, limit=5) for name in ("answers", "concerns")]
        world.wait(seconds=3)  # for what waited out an outage
        sent = str([poller.poll() for poller in self.pollers])
        erased = [RESIDENTS[who] for who in self.ledger.erased]
        answers, concerns = (
            [one for one in poller.copy.values() if one["resident_id"] not in erased]
            for poller in self.pollers
        )
        assert {(one["conversation_id"], one["step"], one["choice"]) for one in answers} == {
            (one.conversation_id, one.step, one.choice) for one in world.rows(Answer)
        }
        assert {(one["id"], one["state"], len(one["events"])) for one in concerns} == {
            (one.id, one.state, len(one.events)) for one in world.rows(Call)
        }
        spoken = [turn.heard for turn in world.rows(TurnRow) if turn.heard.endswith((".", "!"))]
        assert [words for words in spoken if words in sent] == [], "5: words left by the API"

    def _change_homes(self, homes, change):
        for unit in homes:  # it is carried to the other flat
            self.world.units[unit].disconnect()
            self.world.units[unit].rest = {}
        self.world.tick(1)
        change()
        self.ledger.homes |= homes
        self.world.tick(3)

    def _begin_plan(self, who, plan, question):
        """Make a check-in due, and return the unit that has just asked its first question."""
        if who in self.ledger.gone:
            return None
        self.world.check_in(who, plan)
        for unit, whose in self.ledger.homes.items():
            last = [said for said in self.world.speech if said.unit == unit][-1:]
            is_open = last and last[0].conversation == self.world.units[unit].conversation
            if whose == who and is_open and last[0].text.endswith(question):
                return unit
        return None

    def _is_interviewing(self, unit):
        spare = next(one for one in self.world.rows(Unit) if one.id == unit)
        return not self.ledger.homes[unit] and spare.plan

    def _go_on(self, unit, utterances):
        for words in utterances:
            if self._can_speak(unit):
                self.ledger.check()
                self.world.tick(1)
                self._say(unit, words)

    def _can_speak(self, unit):
        device = self.world.units[unit]
        return device.online and not (device.muted or device.on_the_line)

    def _trouble(self, unit, words, way, danger, plain):
        ledger, who = self.ledger, self.ledger.homes[unit]
        by_a_cry = way == "cry" and not self.world.units[unit].conversation
        talk = self.world.units[unit].conversation
        if any(s.conversation == talk and "about falls" in s.text for s in self.world.speech):
            plain = False  # it may be her answer about the past, so she is asked
        if plain and not by_a_cry:
            ledger.trouble(who, danger)
        began, said = utc_now(), self._say(unit, words, way, worrying=True)
        if "Shall I tell" in said:
            ledger.owed_soon.append(Sign(who, people_of(who), utc_now() - timedelta(minutes=14)))
            ledger.dangers[who].append((utc_now(), danger))
        elif by_a_cry or not plain:
            ledger.trouble(who, danger, at=began)

    def _say(self, unit, words, way="tap", worrying=False):
        device = self.world.units[unit]
        hers = [
            said
            for said in self.world.speech
            if said.conversation == device.conversation and said.text
        ]
        asides = "louder", "loud as", "I have not said"
        last = next((s.text for s in reversed(hers) if not any(a in s.text for a in asides)), "")
        note = device.rest.get("note", "") if not hers else ""
        self._before(unit, words, f"{last} {note}")
        if way == "name" and not device.conversation and words and not worrying:
            words = f"Hello Robin. {words}"
        return self._after(unit, device.say(words, way))

    def _before(self, unit, words, question):
        """Note what these words would rightly do, after that question."""
        ledger, who = self.ledger, self.ledger.homes[unit]
        if words in REFUSALS and re.search("Shall I tell (?!them)", question):
            self._release(unit)
        if words in ("No.", "No, I'm fine thanks.") and DIRECTLY in question:
            self._release(unit)
        agrees = words in ("Yes.", "Okay.")
        if words == "False alarm." or (agrees and "all right?" in question):
            ledger.may_clear[who] = True
        if agrees and ("Shall I send" in question or "Send it to" in question):
            ledger.may_send.setdefault(who, set()).add(self.addressees.get(unit))
        asks = "Have you taken" in question or "Thank you for telling" in question
        ledger.may_have_taken[who] += words == "Yes." and asks

    def _after(self, unit, said):
        who = self.ledger.homes[unit]
        if "Tell me if it changes" in said or "could not tell whether" in said:
            self._release(unit)
        if "I am glad to hear it" in said:
            self.ledger.ended(who, by_staff=False)
        if re.search("Shall I tell|that you need|ending your life", said):
            self.ledger.causes.append(utc_now())
        return said

    def _release(self, unit):
        """Excuse the gateway from calling anybody, since she has turned the question down."""
        who = self.ledger.homes[unit]
        self.ledger.owed_soon = [sign for sign in self.ledger.owed_soon if sign.who != who]


RULES = {
    name: method.hypothesis_stateful_rule
    for name, method in inspect.getmembers(Scheme)
    if hasattr(method, "hypothesis_stateful_rule")
}


def _settings(runs):
    """A failure prints its steps unshrunk, since each run takes seconds."""
    return settings(
        max_examples=runs,
        stateful_step_count=25,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )


def explore(number, runs):
    """Make so many seeded runs of rules chosen at random."""
    run_state_machine_as_test(seed(number)(lambda: Scheme()), settings=_settings(runs))


def tour(number, runs):
    """Make so many seeded runs of all the rules in a random order, and return those that ran.

    A few of `explore`'s runs would repeat some rules and never reach others.
    """
    ran = set()

    @seed(number)
    @_settings(runs)
    @given(st.permutations(list(RULES)), st.data())
    def run(names, data):
        with _running() as scheme:
            for name in names:
                if all(allows(scheme) for allows in RULES[name].preconditions):
                    arguments = data.draw(st.fixed_dictionaries(RULES[name].arguments))
                    getattr(scheme, name)(**arguments)
                    scheme.invariants_hold()
                    ran.add(name)

    run()
    return ran


def play(*steps):
    """Make one run of these steps, each of which is a rule's name and then its arguments."""
    with _running() as scheme:
        for name, *arguments in steps:
            getattr(scheme, name)(*arguments)
            scheme.invariants_hold()


@contextmanager
def _running():
    scheme = Scheme()
    try:
        yield scheme
    finally:
        scheme.teardown()
