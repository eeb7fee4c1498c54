"""The rules of a request for help: who is told, how often, and how things stand.

They need no database and no clock of their own, so they hold in an outage too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from sqlalchemy.orm import Session

from companion_tools.care import notify
from companion_tools.store import clock, help_requests, homes
from companion_tools.store.homes import Home, Recipient
from companion_tools.store.models import HelpMessage, HelpRequest

# kind         what happened                                who is told
# alert        a call, or a question answered badly         contacts and staff, urgently
# distress     talk of suicide                              staff, urgently
# unresolved   a question that got no clear answer          staff, at normal priority
# declined     a question answered with No or Stop          nobody; the dashboard lists it
# asking       a question that is still open                nobody yet
# silence      a check-in about welfare had no answer       staff and `--alerts` contacts, normally
# answer       an answer that its plan tells staff of       staff, at normal priority
# overdose     talk of too much medicine; it holds doses    staff, at normal priority
# withheld     a dose that was held back for that           staff, at normal priority
Kind = Literal["alert", "distress", "unresolved", "declined", "asking", "overdose"]
URGENT = ("alert", "distress")
# Each says something else, so none speaks for another.
OF_CHECK_INS = ("silence", "answer", "overdose", "withheld")

GIVE_UP_AFTER = timedelta(days=1)
HOLD = timedelta(hours=1)  # in which there is no plan and no small talk
# Somebody who is on the way need not say so again for each further call in this time.
ANSWER_COVERS = timedelta(minutes=10)
MAX_DOUBLINGS = 5

State = Literal["no_contact", "sending", "unreached", "told", "nobody_can", "coming"]

_addresses = lru_cache(maxsize=4096)(notify.addresses)  # parsing takes milliseconds


class Standing(NamedTuple):
    """What can truthfully be said of a request."""

    key: str
    kind: str
    state: State
    names: tuple[str, ...] = ()  # of those told, or of those coming


class Address(NamedTuple):
    contact: Recipient
    number: int
    url: str

    def __repr__(self) -> str:
        return f"Address({self.contact.name!r}, {self.number})"  # the URL holds a secret

    def got(self, message: HelpMessage) -> bool:
        return (message.contact_id, message.address) == (self.contact.id, self.number)


class Pace(NamedTuple):
    """The first waits, which then double."""

    retry: timedelta  # after a failure
    resend: timedelta | None  # while nobody is going; None where nobody could say so


@dataclass
class Case:
    """One resident's recent requests at one unit, oldest first."""

    home: Home
    requests: list[HelpRequest] = field(default_factory=list)

    @property
    def busy(self) -> bool:
        """Whether a service has yet to answer."""
        return any(m.outcome is None for request in self.requests for m in request.messages)

    @property
    def holds_doses(self) -> bool:
        return bool(self._open(["overdose"]))

    def find(self, key: str) -> HelpRequest | None:
        return next((request for request in self.requests if request.key == key), None)

    def newest(self, kind: str) -> HelpRequest | None:
        """It speaks for the earlier ones of its kind, which are not sent any further."""
        return next((r for r in reversed(self.requests) if r.kind == kind), None)

    def holding(self, now: datetime, kinds: Sequence[str] = URGENT) -> bool:
        return any(now - request.received_at < HOLD for request in self._open(kinds))

    def standing(self, now: datetime, kinds: Sequence[str] = URGENT) -> Standing | None:
        """Of the most urgent request that is open, for an hour from its latest news."""
        for request in self._open(kinds):
            news = [m.answered_at for m in self._answers(request) if m.answered_at]
            if now - max([request.received_at, *news]) < HOLD:
                return Standing(request.key, request.kind, *self._state(request))
        return None

    def followed_up(self) -> tuple[list[str], list[str]]:
        """Of those who were told of the alert: who has had the all-clear, and who has not."""
        alert = self.newest("alert")
        taken = [m for m in self._episode(alert) if m.outcome == "taken"] if alert else []
        had = {message.name: None for message in taken if message.follow_up}
        return list(had), list({message.name: None for message in taken if message.name not in had})

    def answer_of(self, request: HelpRequest, message: HelpMessage) -> str | None:
        """The latest answer of whoever got this message."""
        who = message.contact_id, message.address
        theirs = (m for m in self._answers(request) if (m.contact_id, m.address) == who)
        return next((m.answer for m in theirs), None)

    def due(self, now: datetime, pace: Pace) -> Iterator[tuple[HelpRequest, Address]]:
        calls = filter(None, map(self.newest, (*URGENT, "unresolved")))
        for request in *calls, *(r for r in self.requests if r.kind in OF_CHECK_INS):
            # One that was told without messages was delivered by an earlier Companion.
            delivered_before = request.told and not request.messages
            expired = now - request.received_at > GIVE_UP_AFTER
            if not (request.closed_at or expired or delivered_before):
                for address in self.addresses(request.kind):
                    if (at := self._next_attempt(request, address, pace)) and at <= now:
                        yield request, address

    def addresses(self, kind: str) -> list[Address]:
        family = (
            c for c in self.home.contacts if kind == "alert" or (kind == "silence" and c.alerts)
        )
        found: dict[str, Address] = {}  # somebody who is both family and staff is told once
        for contact in *family, *self.home.staff:
            for number, url in enumerate(_addresses(contact.url)):
                found.setdefault(url, Address(contact, number, url))
        return list(found.values())

    def _open(self, kinds: Sequence[str]) -> list[HelpRequest]:
        newest = filter(None, map(self.newest, kinds))
        return [request for request in newest if not (request.closed_at or request.cleared_at)]

    def _episode(self, request: HelpRequest) -> list[HelpMessage]:
        """Its messages, and those of earlier calls with no all-clear between them and it."""
        if request.kind in OF_CHECK_INS:
            return request.messages
        alike = request.kind, request.cleared_at, None
        calls = [r for r in self.requests if (r.kind, r.cleared_at, r.closed_at) == alike]
        return [message for call in calls for message in call.messages]

    def _answers(self, request: HelpRequest) -> list[HelpMessage]:
        since = request.received_at - ANSWER_COVERS
        return latest_answers(self._episode(request), since)

    def _state(self, request: HelpRequest) -> tuple[State, tuple[str, ...]]:
        answers = self._answers(request)
        if going := tuple(dict.fromkeys(m.name for m in answers if m.answer == "going")):
            return "coming", going
        if request.told:
            names = [contact.name for contact in self.home.contacts + self.home.staff]
            told = sorted(request.told, key=[*names, *request.told].index)
            return "nobody_can" if {m.name for m in answers} >= set(told) else "told", tuple(told)
        if not self.addresses(request.kind):
            return "no_contact", ()
        failed = request.messages and all(message.outcome for message in request.messages)
        return "unreached" if failed else "sending", ()

    def _next_attempt(self, request: HelpRequest, to: Address, pace: Pace) -> datetime | None:
        episode = [message for message in self._episode(request) if to.got(message)]
        if any(message.outcome is None for message in episode):
            return None
        follow_up = is_withdrawn(request)
        sent = [m for m in request.messages if to.got(m) and m.follow_up == follow_up]
        taken = sum(message.outcome == "taken" for message in sent)
        if follow_up:
            if taken or not any(message.outcome == "taken" for message in episode):
                return None
        elif sent and any(m.answer == "going" or to.got(m) for m in self._answers(request)):
            return None
        if not sent:
            return request.received_at
        if sent[-1].outcome != "taken":
            return _after(sent[-1], pace.retry, len(sent) - taken)
        if pace.resend and request.kind in URGENT:
            return _after(sent[-1], pace.resend, taken)
        return None


def is_withdrawn(request: HelpRequest) -> bool:
    """Talk of suicide reaches staff even if the resident then says that all is well."""
    return request.kind in ("alert", "silence") and request.cleared_at is not None


def latest_answers(messages: Sequence[HelpMessage], since: datetime) -> list[HelpMessage]:
    """People may change their minds, through any of the links that they were sent."""
    timed = [(m.answered_at, m) for m in messages if m.answered_at and m.answered_at >= since]
    timed.sort(key=lambda pair: pair[0])
    return list({(m.contact_id, m.address): m for _, m in timed}.values())


def _after(last: HelpMessage, first_wait: timedelta, attempts: int) -> datetime:
    return last.sent_at + first_wait * (1 << min(attempts - 1, MAX_DOUBLINGS))


def cases(db: Session, now: datetime) -> list[Case]:
    found: dict[tuple[str, int | None], Case] = {}
    # One from a clock that was ahead would pass for the newest, and speak for every later call.
    for request in help_requests.recent(db, now - GIVE_UP_AFTER, now + clock.FUTURE):
        whose = request.unit_id, request.resident_id
        if whose not in found:
            found[whose] = Case(homes.of_resident(db, *whose))
        found[whose].requests.append(request)
    return list(found.values())
