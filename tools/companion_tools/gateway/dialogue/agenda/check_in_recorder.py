"""Recording how a check-in or a reminder went, and the answers that staff are told of."""

import re
from collections.abc import Collection
from typing import NamedTuple

from companion_tools.gateway import records
from companion_tools.gateway.dialogue.agenda.attempt import DeliveryAttempt
from companion_tools.gateway.dialogue.session import UnitSession
from companion_tools.gateway.dialogue.turn_record import TurnRecord
from companion_tools.language.en import choices, intents, plan_wording, yes_no
from companion_tools.language.en.plan_wording import ANSWERED, INCOMPLETE, UNCLEAR
from companion_tools.plans import machine, placeholders, ranges
from companion_tools.plans.format import Plan
from companion_tools.plans.machine import Progress
from companion_tools.plans.reading import by_form, chosen
from companion_tools.plans.runner import PlanRunner, StepResult
from companion_tools.plans.steps import Record, Step
from companion_tools.store import clock
from companion_tools.store.units import REHEARSAL

_BY_A_TOUCH = ("dismiss", "muted")
_FEW_WORDS = 5


class NotedAnswer(NamedTuple):
    step: Step
    choice: str
    turn_id: str
    at: float
    earlier_turn_ids: tuple[str, ...] = ()  # of an answer in her own words


class CheckInRecorder:
    def __init__(self, key: str, offer: DeliveryAttempt | None, session: UnitSession) -> None:
        """Start recording for the conversation whose id is `key`."""
        self._id, self._offer = key, offer
        self._profile, self._journal = session.profile, session.journal
        self._scheduled = offer is not None
        self.invited: set[str] = set()  # the steps whose doses she may have heard
        self._spoken = self._failed = self._answered = False
        self._heard = False  # any words, which may be a television's
        self._declined = False  # in words, such as "Not now"
        self._gave_up = False  # on a step, for want of an answer
        self._diverted = False  # from the plan, so what they say next is about something else
        self._last_turn_id = ""
        self._noted: dict[str, NotedAnswer] = {}
        self._plan: Plan | None = None
        self._scoring: Progress | None = None  # of a score to which more points may come

    def heard(self, words: str) -> None:
        self._heard, self._declined = True, intents.recognise(words) == "goodbye"

    def answered(self) -> None:
        """Record the attempt as answered, unless it is one that only an OK can answer."""
        if self._offer and self._offer.entry.asks != "ok":
            self._end_try("answered")

    def said(self, heard: bool, failed: bool) -> None:
        """Record that a reminder or a message was spoken, or that its link or a stage failed."""
        self._spoken |= heard
        self._failed |= failed
        if heard and self._offer and self._offer.entry.asks in ("ok", "nothing"):
            self._end_try("unanswered" if self._offer.entry.asks == "ok" else "delivered")

    def note(self, step: Step, choice: str, turn_id: str) -> None:
        """Record the answer to a carer's question. Staff are told if it stands at the end."""
        noted = self._noted[step.id] = NotedAnswer(step, choice, turn_id, clock.now())
        self.store(noted, tell=False)
        if choice != UNCLEAR:
            self.answered()

    def turn(self, record: TurnRecord, runner: PlanRunner, reached: bool) -> None:
        """Record a turn's answer before the plan moves on. It is final if a reply `reached` her."""
        step, step_result, heard = runner.step, record.step_result, record.heard
        self._spoken |= reached and step_result is not None
        self._failed |= record.failure is not None
        self._plan = runner.plan or self._plan
        if not (runner.plan and step and heard.text) or record.ending == "cancelled":
            return
        self._last_turn_id = record.id
        if step_result and step_result.progress.answers:
            if self._is_an_answer(step, step_result):
                self._plan_answered(runner.plan.name)
            self._note(step, record, step_result.choice or UNCLEAR, reached)
        elif not step_result and runner.progress.asked and not self._diverted:
            # "Poorly, can you ring my son?" is a request, or a sign of trouble, and an answer too.
            words = heard.text if heard.concern != "none" else re.split("[,.;!]", heard.text)[0]
            if step.answer != "words" and (choice := chosen(step, words)):
                self._plan_answered(runner.plan.name)
                self._note(step, record, choice, reached)
        self._diverted = not step_result

    def settled(self, plan: Plan, turn: StepResult, progress: Progress) -> None:
        """Take a turn's verdict. If its step is over, tell staff of the answer that stands."""
        if not (step := machine.current_step(plan, turn.progress)):
            return
        if self._is_an_answer(step, turn):
            self._plan_answered(plan.name)
        self._gave_up |= turn.outcome == "unfinished"
        if turn.outcome and step.wait:  # whose time may have run out in silence
            self._noted.setdefault(step.id, NotedAnswer(step, UNCLEAR, "", clock.now()))
        if turn.outcome and (noted := self._noted.pop(step.id, None)):
            self.store(noted, tell=True)
        if turn.outcome and machine.may_gain_points(plan, turn.progress):
            self._store_score(plan, progress, closing=False)

    def close(self, reason: str, runner: PlanRunner, asked: Step | None) -> None:
        """Record how the attempt ended. `asked` is the question of a carer's reminder, if any."""
        step, touched = asked or runner.step, reason in _BY_A_TOUCH
        # "Not now" is a sign of life, and leaves the tablets in doubt.
        in_doubt = self._scheduled and (self._heard or touched) and step and step.confirm
        # A step that words an unclear answer, as "Has the pain gone?" does, records silence too.
        records_silence = self._answered and step and step.record and UNCLEAR in step.record.said
        if step and (in_doubt or records_silence):
            unclear = NotedAnswer(step, UNCLEAR, self._last_turn_id, clock.now())
            self._noted.setdefault(step.id, unclear)
        for noted in self._noted.values():
            self.store(noted, tell=True)
        if self._plan and self._scoring:
            self._store_score(self._plan, self._scoring, closing=True)
        if runner.plan and runner.plan.asks_nothing and runner.finished:
            self._end_try("delivered")
        elif (touched or self._declined) and self._offer and self._offer.entry.asks != "ok":
            self._end_try("declined")
        elif self._spoken and reason != "make_way":
            self._end_try("unanswered")
        else:
            self._end_try("failed" if self._failed else "cut_off")

    def _end_try(self, outcome: str) -> None:
        if self._offer:
            self._offer.record(outcome, self._id, bool(self.invited))
        self._offer = None

    def _is_an_answer(self, step: Step, turn: StepResult) -> bool:
        """Return whether the words answer the step's question, as a television's do not."""
        if not (turn.heard and machine.may_have_answered(step, turn.progress)):
            return False
        if choices.exactly(turn.heard, step.display.choices):
            return True
        # Given enough questions, some sentence of a programme will seem to fit one.
        if self._gave_up and len(turn.heard.split()) > _FEW_WORDS:
            return False
        if turn.confirmation:
            return turn.confirmation != "unsure" or yes_no.is_a_reply(turn.heard)
        if step.takes_answer:
            return bool(turn.choice) and turn.verdict != "not_done"
        if turn.verdict in ("late", "failed", "unreadable"):
            return bool(by_form(step, turn.heard))
        return turn.verdict == "done"

    def _plan_answered(self, plan: str) -> None:
        """Record that a plan was answered, perhaps after its check-in had given up."""
        rehearsed = self._profile.unit_id.startswith(REHEARSAL)  # so no sign of how she is
        if self._profile.resident_id and not (self._scheduled or self._answered or rehearsed):
            whose = {"resident_id": self._profile.resident_id, "conversation_id": self._id}
            self._journal.write(records.late_answer, plan=plan, at=clock.now(), **whose)
        self._answered = True
        self.answered()

    def _note(self, step: Step, record: TurnRecord, choice: str, sure: bool) -> None:
        earlier = self._noted.get(step.id)
        if choice != UNCLEAR or not earlier or earlier.choice == UNCLEAR:
            began: tuple[str, ...] = ()
            if earlier and earlier.choice == ANSWERED and earlier.turn_id != record.id:
                began = (*earlier.earlier_turn_ids, earlier.turn_id)
            noted = self._noted[step.id] = NotedAnswer(step, choice, record.id, record.at, began)
            self.store(noted, tell=sure and choice != UNCLEAR and not step.confirm)

    def store(self, noted: NotedAnswer, tell: bool) -> None:
        """Store an answer, and with `tell` have staff told if it is a worrying one."""
        step, choice, turn_id, at, earlier_turn_ids = noted
        if not (record := step.record):
            return
        # Staff's messages have the question, so no earlier answer is filled into it.
        unknown = placeholders.unknown(self._plan) if self._plan else {}
        said = record.said.get(step.key_for(choice, record.said), "")
        self._write(
            record,
            record.tell_staff.get(step.key_for(choice, record.tell_staff), 0),
            tell,
            conversation_id=self._id,
            turn_id=turn_id,
            earlier_turn_ids=list(earlier_turn_ids),
            step=step.id,
            at=at,
            kind=step.kind,
            question=placeholders.filled(step.question, unknown),
            choice=choice,
            number=int(choice) if step.numbers and choice != UNCLEAR else None,
            points=step.points_for(choice) if step.points and choice != UNCLEAR else None,
            wording=plan_wording.recorded(choice, said),
        )

    def _store_score(self, plan: Plan, progress: Progress, closing: bool) -> None:
        """Store the score as it stands. Staff hear of it once no more points can come."""
        visits, at = machine.route(plan, progress)
        if not any(plan.steps[visit.place].points for visit in visits):
            return
        least, most, complete = machine.score(plan, visits, ahead=at)
        is_final = closing or not machine.may_gain_points(plan, progress)
        self._scoring = None if is_final else progress
        record = plan.score_record

        def key_in(keys: Collection[str]) -> str:
            return ranges.find(keys, least, most) or ("" if complete else INCOMPLETE)

        said, band = record.said.get(key_in(record.said), ""), key_in(record.tell_staff)
        self._write(
            record,
            record.tell_staff.get(band, 0),
            is_final,
            conversation_id=progress.began_in or self._id,
            band=band,
            turn_id="",
            step="",
            at=clock.now(),
            kind="score",
            question="",
            choice=str(least) if complete else INCOMPLETE,
            number=least if complete else None,
            wording=plan_wording.scored(record.topic, least, complete, said),
        )

    def _write(self, record: Record, days_running: int, tell: bool, **fields: object) -> None:
        self._journal.write(
            records.answer,
            resident_id=self._profile.resident_id,
            unit_id=self._profile.unit_id,
            plan=self._plan and self._plan.name,
            topic=record.topic,
            worrying=days_running > 0,
            tell_after=days_running * tell,
            **fields,
        )
