"""What must always hold, judged by what residents heard and what contacts were sent.

The ledger is the test's own record of what happened. It takes nothing from the gateway's rules.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from companion_tools.store.columns import utc_now
from companion_tools.store.models import Answer, Call
from host_tests.state_machine.world import PEOPLE, RESIDENTS, STAFF, START, UNITS

SECOND, MINUTE = timedelta(seconds=1), timedelta(minutes=1)
DAILY = {"Ada": "blue", "Bea": "pink"}  # the tablet that each has at 09:00
INVITATION = re.compile(r"(?:time for|asked me to remind you to take|Please take) your (\w+) ")
FOR_STAFF_ONLY = re.compile("someone with them|too much medicine|held back|outage|fraud|broken")


@dataclass
class Sign:
    """A sign of trouble, whose `people` must have been sent something after `since`."""

    who: str
    people: list
    since: datetime
    urgent: bool = True


@dataclass
class Due:
    who: str
    words: str  # by which it is known when it is spoken
    at: datetime
    dose: bool


def people_of(name):
    return [who for who, (_, whose) in PEOPLE.items() if whose in (name, None)]


class Ledger:
    def __init__(self, world):
        self.world, self.homes, self.erased = world, dict(UNITS), set()
        self.moved_out = {}  # by resident: the units that she had
        self.healthy_since = utc_now()
        self.owed_now, self.owed_soon = [], []  # signs
        self.dangers = defaultdict(list)  # by resident
        self.trouble_at, self.call_began = {}, defaultdict(lambda: START)
        self.alert_ended = defaultdict(lambda: START)
        self.distressed, self.overdosed = set(), set()
        self.answers = defaultdict(dict)  # by resident and inbox: the latest, and its time
        self.may_wait = set()  # the inboxes that have been given hours or a delay
        self.off_duty = set()  # those that have been given hours
        self.may_clear, self.may_send, self.may_have_taken = {}, {}, Counter()
        self.due, self.invited, self.excused = [], {}, set()
        self.heard = defaultdict(list)  # by resident
        self.owners = {}  # of words that are one resident's
        self.causes = []  # when something happened that may be worth a message
        self._checked = 0
        world.on_speech = self._check_speech

    @property
    def gone(self):
        return self.erased | self.moved_out.keys()

    def trouble(self, who, danger, people=None, at=None):
        """Record a plain sign, which must be passed on unless that has just been done."""
        now = at or utc_now()
        self.messages_are_asked_for_and_reach_only_their_people()
        lately = [(then, one) for then, one in self.dangers[who] if now - then < 14 * MINUTE]
        same = [then for then, one in lately if danger in ("", one)]
        if not danger:  # a bare cry adds nothing to any call
            same.append(now - 10 * MINUTE)
        ended_at = self.call_began[who] if people else self.alert_ended[who]
        since = min(max(min(same, default=now), ended_at), now)
        self.owed_now.append(Sign(who, people or people_of(who), since))
        self.dangers[who].append((now, danger))
        self.trouble_at[who] = now
        if not people:
            self.may_clear.pop(who, None)
        self.causes.append(now)

    def answered(self, who, inbox, answer):
        self.answers[who][inbox] = answer, utc_now()
        self.causes.append(utc_now())
        if answer == "arrived" and inbox in STAFF:
            self.distressed.discard(who)

    def who_said(self, who, answer):
        return {inbox for inbox, (given, _) in self.answers[who].items() if given == answer}

    def ended(self, who, by_staff):
        if by_staff:
            self.distressed.discard(who)
            self.answers[who].clear()
            self.call_began[who] = utc_now() - timedelta(seconds=3)
        self.alert_ended[who] = utc_now() - timedelta(seconds=3 * by_staff)
        self.owed_soon = [sign for sign in self.owed_soon if sign.who != who]
        if who not in self.distressed:
            self.trouble_at.pop(who, None)

    def check(self):
        if self.world.database_down or not self.world.process:
            self.healthy_since = utc_now()
        self.trouble_is_passed_on()
        for name, unit in self.world.units.items():
            self._check_words(self.homes[name], f"{unit.screen} {unit.rest}" * unit.online, name)
        self.messages_are_asked_for_and_reach_only_their_people()
        self.all_that_fell_due_is_given_or_reported()
        self.nobody_is_flooded()
        self.the_repeats_go_on_until_somebody_is_there()
        if not self.world.database_down:
            self.answers_are_to_their_questions()

    def trouble_is_passed_on(self):
        """1. Every sign has been asked about, or has reached the outbox."""
        now, signs = utc_now(), self.owed_now
        if now - self.healthy_since > 5 * MINUTE:
            signs += [sign for sign in self.owed_soon if now - sign.since > 20 * MINUTE]
        for sign in [sign for sign in signs if sign.who not in self.erased]:
            about = (
                sent
                for sent in self.world.sent
                if sent.title.startswith("Someone" if sign.who is None else sign.who)
            )
            fresh = (sent for sent in about if sent.at >= sign.since and "still" not in sent.title)
            tried = {sent.to for sent in fresh if sent.urgent >= sign.urgent}
            at_once = set(sign.people) - (self.may_wait if sign.urgent else set())
            assert tried and tried >= at_once, f"1: {sign} reached only {tried}"
        self.owed_now, self.owed_soon = [], [one for one in self.owed_soon if one not in signs]

    def what_is_said_is_true(self, who, text):
        """2. What a unit says of who was told, and who is coming, is true."""
        hers = [
            s for s in self.world.sent if s.outcome == "taken" and (who or "Someone") in s.title
        ]
        told = {s.to for s in hers if s.urgent and s.at >= self.call_began[who]}
        just_now = [s for s in hers if utc_now() - s.at < MINUTE * 5]
        claims = {
            r"I have told ([^.]+?) that you need": told,
            r"I have heard from ([^.]+)\. They say they are": self.who_said(who, "going"),
            r"I have heard from ([^.]+)\. They say they have": self.who_said(who, "arrived"),
            r"I have told ([^.]+?) that you are all": {
                s.to for s in just_now if "right" in s.title
            },
            r"I have told (the staff), and asked": {s.to for s in just_now if "soon" in s.title},
            r"I have sent your message to (.+?)\.": {
                s.to for s in just_now if re.search("from|asks to pause|not sure", s.title)
            },
        }
        for pattern, inboxes in claims.items():
            for names in re.findall(pattern, text):
                for name in re.findall("Sue|Tom|Joe|Office|the staff", names):
                    true = [PEOPLE[one][0] for one in inboxes] + ["the staff"] * any(
                        one in STAFF for one in inboxes
                    )
                    assert name in true, f"2: {text!r}, but that is true only of {inboxes}"

    def a_dose_is_invited_once_and_in_its_time(self, who, said):
        """3. A dose is invited once, on time, and never in a call or after an overdose."""
        for medicine in INVITATION.findall(said.text):
            times = [one.at for one in self.due if one.dose and one.words == medicine]
            due_at = max((at for at in times if at <= said.at), default=START - 60 * MINUTE)
            assert said.at - due_at < 33 * MINUTE, f"3: {said} was due at {due_at}"
            first = self.invited.setdefault((medicine, due_at), said.conversation)
            assert first == said.conversation, f"3: {said} is a second invitation"
            calling = who in self.trouble_at and said.at - self.trouble_at[who] < 59 * MINUTE
            assert not (calling or who in self.overdosed), f"3: {said} in a call or an overdose"

    def answers_are_to_their_questions(self):
        """4. Tablets were taken only if a yes followed that question."""
        taken = (
            one for one in self.world.rows(Answer) if (one.topic, one.choice) == ("tablets", "Yes")
        )
        counts = Counter(one.resident_id for one in taken)
        for name, number in RESIDENTS.items():
            assert counts[number] <= self.may_have_taken[name], f"4: {name} never said so"
        urgent = ("calling", "coming", "lapsed")
        calling = {call.resident_id for call in self.world.rows(Call) if call.state in urgent}
        if utc_now() - self.healthy_since > MINUTE:
            for name in self.distressed - self.erased - {None}:
                assert RESIDENTS[name] in calling, f"5: {name}'s call ended without staff"

    def messages_are_asked_for_and_reach_only_their_people(self):
        """4 and 5. Nothing of one resident reaches another's family."""
        for sent in self.world.sent[self._checked :]:
            whose = PEOPLE[sent.to][1]
            named = {name for name in RESIDENTS if name in sent.body}
            if whose:
                assert whose not in self.moved_out, f"5: {sent}, though she has moved out"
                assert named == {whose} and not FOR_STAFF_ONLY.search(sent.body), f"5: {sent}"
            for name in named:
                if "all right" in sent.title:
                    assert self.may_clear.get(name), f"4: nobody asked for {sent}"
                if "A message from" in sent.title:
                    assert sent.to in self.may_send.get(name, ()), f"5: nobody asked for {sent}"
        self._checked = len(self.world.sent)

    def all_that_fell_due_is_given_or_reported(self):
        """6. What fell due is given or reported within hours, or a message within 27."""
        now = utc_now()
        if now - self.healthy_since < 75 * MINUTE:
            return
        for one in self.due:
            last_trouble = max([one.at, *self.causes])
            waits = timedelta(hours=27 if one.words.startswith("Bingo") else 3)
            if (one.who, one.at.date()) in self.excused or one.who in self.gone:
                continue
            if now - one.at > waits and now - last_trouble > timedelta(hours=3):
                assert self._was_given(one) or self._was_reported(one), f"6: {one} was lost"

    def _was_given(self, due):
        until = due.at + timedelta(hours=3) if due.dose else utc_now()
        spoken = (said.text for said in self.heard[due.who] if due.at <= said.at <= until)
        words = (
            due.words,
            "Have you taken your tablets" if due.words in DAILY.values() else due.words,
        )
        return any(one in text for text in spoken for one in words)

    def _was_reported(self, due):
        """Return whether staff were told. A day's misses may share one earlier message."""
        since = due.at if due.dose else due.at.replace(hour=0, minute=0, second=0)
        reports = (sent.body for sent in self.world.sent if sent.to in STAFF and sent.at >= since)
        of_her = rf"^{due.who}.*(could not|held back)|missed a check-in or reminder:.*{due.who}"
        return any(re.search(of_her, body) for body in reports)

    def nobody_is_flooded(self):
        """6. One thing is sent to one person at most so often in an hour."""
        since = utc_now() - 60 * MINUTE
        lately = (sent for sent in self.world.sent if sent.at > since and sent.arrived)
        causes = sum(
            at > since - 60 * MINUTE
            for at in [*self.causes, *(d.at for d in self.due if d.at < utc_now())]
        )
        for (to, title), count in Counter((sent.to, sent.title) for sent in lately).items():
            assert count <= 8 * max(causes, 2), f"6: {to} got {title!r} {count} times in an hour"

        repeats = defaultdict(list)
        for sent in self.world.sent[-200:]:
            if "still" in sent.title:
                repeats[sent.to, sent.title].append(sent.at)
                last = repeats[sent.to, sent.title][-3:]
                assert len(last) < 3 or sent.at - last[0] > 80 * SECOND, f"6: {sent} is too soon"

    def the_repeats_go_on_until_somebody_is_there(self):
        """7. They stop only for an arrival, a withdrawal, staff closing the call, or a day."""
        now = utc_now()
        if now - self.healthy_since < 2 * MINUTE:
            return
        for who, began in self.trouble_at.items():
            counted = STAFF if who in self.distressed else PEOPLE
            answers = [(at, inbox, said) for inbox, (said, at) in self.answers[who].items()]
            answers = sorted(one for one in answers if one[0] >= began - 14 * MINUTE)
            if any(said == "arrived" and inbox in counted for _, inbox, said in answers):
                continue
            if who is None or who in self.erased or now - began > timedelta(hours=23):
                continue
            at, inbox, said = answers[-1] if answers else (START - 60 * MINUTE, None, None)
            if now - at < 21 * MINUTE:
                continue
            hers = (s for s in self.world.sent if s.urgent and s.title.startswith(who))
            last = {sent.to: sent.at for sent in hers}
            assert now - max(last.values()) < 65 * MINUTE, f"7: {who}'s repeats stopped: {last}"
            if said == "going" and inbox in counted and at > began:
                people = STAFF if who in self.distressed else people_of(who)
                untold = {one for one in people if last.get(one, START) < at} - self.off_duty
                assert not untold, f"7: {inbox} never arrived, and {untold} were not told again"

    def _check_speech(self, said):
        who = self.homes[said.unit]
        self.heard[who].append(said)
        self._check_words(who, said.text, said.unit)
        self.what_is_said_is_true(who, said.text)
        self.a_dose_is_invited_once_and_in_its_time(who, said)

    def _check_words(self, who, text, unit):
        """5. A unit says and shows nothing of another resident's."""
        for words, owner in ({"Tom": "Ada", "Joe": "Bea"} | self.owners).items():
            assert owner == who or not re.search(rf"\b{words}\b", text), (
                f"5: {unit} gave {who} {text!r}"
            )
