"""One conversation: its plan, its limits, and the effects of each turn that was heard."""

import asyncio
from dataclasses import replace

from companion_tools.gateway import records
from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.agenda import speak_reminder
from companion_tools.gateway.dialogue.agenda.attempt import DeliveryAttempt
from companion_tools.gateway.dialogue.agenda.check_in_recorder import CheckInRecorder
from companion_tools.gateway.dialogue.help.safety_check import SafetyCheck
from companion_tools.gateway.dialogue.question import Question, SkillReply, yes_or_no
from companion_tools.gateway.dialogue.recall import Recalled
from companion_tools.gateway.dialogue.reply.playback import Part, ReplyPlayback
from companion_tools.gateway.dialogue.skills import forgetting
from companion_tools.gateway.dialogue.turn_record import TurnRecord
from companion_tools.language.en import day_lines, lines
from companion_tools.language.en.intents import Intent
from companion_tools.language.en.questions import asks_something_weighty
from companion_tools.language.understanding import PATIENCE_MS, Understanding
from companion_tools.plans import machine
from companion_tools.plans.format import companion_name
from companion_tools.plans.prompt import Listener
from companion_tools.plans.replies import LlmKind, ReplySpec
from companion_tools.plans.runner import PlanRunner, StepResult
from companion_tools.plans.steps import Display, Step
from companion_tools.store import clock
from companion_tools.tasks import spawn

DELIBERATE = ("tap", "hand", "help", "name")
UNTOUCHED = ("voice", "face")  # a television can open these
RESUMED = "reconnection"  # it began at another gateway, or before a restart
REASSURED_MS = 400  # the wait after plain good news, at the default patience


class Conversation:
    def __init__(
        self, key: str, reason: str, offer: DeliveryAttempt | None, safety: SafetyCheck
    ) -> None:
        session, services = safety.session, safety.session.services
        self.id, self.offer, self.safety = key, offer, safety
        self.slot, self.call, self.announcer = safety.slot, safety.call, safety.announcer
        safety.conversation_opened()
        self.recorder = CheckInRecorder(self.id, offer, session)
        self.last_answer: tuple[int, asyncio.Task[SkillReply | None]] | None = None  # by turn
        self.adjusted: tuple[str, Intent] | None = None  # by which turn, and how
        self.cut_short: TurnRecord | None = None  # by a voice, which may prove to be a cough
        self.last_step: Step | None = None  # whose words were the last that she heard, if any
        self.session, self.services = session, services
        self._journal, self._limits = services.journal, services.limits
        stages = services.stages
        self._llm: LlmKind = "none" if not stages.llm else "small" if stages.small_llm else "full"
        self._began = reason, clock.now()
        self._ended: tuple[str, float] | None = None
        self._turns, self._speech_s = 0, 0.0
        self._stored = self._warned = False
        self._forgot_at = 0.0
        self._last_kind = ""  # of the turn whose words "Pardon?" would repeat
        self._off_plan = False  # the last words that she heard were not the plan's
        self._weighty = False  # whether the last question was about something serious
        self._unsettled: list[TurnRecord] = []  # turns that await the judge
        if reason in DELIBERATE:
            session.back_off_until = 0
        # After a capped conversation, whatever opens the next untouched is taken for a television.
        self.backing_off = reason in UNTOUCHED and clock.ticks() < session.back_off_until
        self.runner = self._new_runner(Recalled())
        self._check_in = offer.entry if offer and offer.entry.plan else None
        # A tap on a note puts its answers on the screen.
        if reason == "tap" and (note := session.note_on_screen()):
            self.slot.open(speak_reminder.question(note, self.recorder, session.now()))
        self._loading: asyncio.Task[None] | None = spawn(self._load())

    async def ready(self) -> None:
        """Wait for the plan's position to be loaded, which is usually done long before a reply."""
        if self._loading:
            # Nobody is waiting for a check-in's first words, and they may be a carer's reminder.
            wait_s = self._limits.recall_s * (3 if self._check_in else 1)
            await asyncio.wait([self._loading], timeout=wait_s)
        if self._loading:
            self._loading.cancel()
            self._start_from(self.session.last_known(self._check_in))

    def count(self, speech_s: float) -> None:
        self._turns += 1
        self._speech_s += speech_s

    def follow_plan(self, heard: str, touched: bool) -> StepResult:
        if self.session.recalled.doses_held and self.runner.plan and self.runner.plan.dose:
            self.runner = self._new_runner(self.session.recalled.without_plan())
        return self.runner.begin(heard, touched)

    def last_words(self) -> str:
        """Return what to say again. News of a call is said as it now stands."""
        outdated = self._last_kind == "help" and self.announcer.news_has_changed
        if outdated or (self.call.holds_agenda and not self.session.last_said):
            self.session.last_said = self.announcer.reassure()
        return self.session.last_said

    def forget(self, at: float) -> None:
        if self.audience and not self._last_kind:
            return  # the last talk at this unit may be another listener's
        self.runner.forget()
        self.runner.listener = replace(self.runner.listener, memories=())
        self.session.last_said = ""
        self.session.recalled = replace(self.session.recalled, exchanges=(), memories=())
        self._forgot_at = at
        forgetting.forget(self._journal, self.session.profile, at)

    def outage_warning(self) -> str | None:
        """Return the warning that the database is failing, once in a conversation."""
        if self._warned or not self._journal.failing:
            return None
        self._warned = True
        return lines.NO_NOTES

    def finish(self, record: TurnRecord, playback: ReplyPlayback) -> None:
        """Record the turn, with as much of its reply as was heard."""
        reached = playback.played and playback.begun("reply", "follow_on")
        if reached:
            self._weighty = asks_something_weighty(reached)
            self._off_plan = not record.step_result and record.kind != "reply"
        if reached and record.kind in ("reply", "dose", "help", "request"):
            self.session.last_said, self._last_kind = reached, record.kind
            self.last_step = self._step_heard(record, playback)
        self._note_doses(record, playback)
        self.recorder.turn(record, self.runner, bool(reached))
        # "Oh, good", on being told the time, is not how she slept.
        step = self.runner.step
        recorded = step and step.takes_answer and not step.wait
        if reached and record.kind in (("help", "dose", "request") if recorded else ("help",)):
            self.runner.interrupt()
        if step and step.wait and record.kind == "help":  # an exercise must not go on after that
            self.runner = self._new_runner(self.session.recalled.without_plan())
        if record.answer:
            self._finish_answer(record, record.answer, playback)
        elif record.resumes and record.kind == "reply":
            self.runner.went_on(playback.heard("reply"), playback.whole)
            self.session.screen.show(self.display)
        if record.step_result and reached:
            self._unsettled.append(record)
            whole = playback.whole and (record.fell_back or not record.failure)
            said, followed = playback.heard("reply"), playback.heard("follow_on")
            self.runner.finish(record.step_result, said, followed, whole)
            self._remember(record.heard.memories)
            if title := record.spec.confirms:
                self.slot.open(yes_or_no(None, title))
                self.session.screen.show(self.display)
        elif record.step_result:
            self.runner.abandon()
        elif reached:
            self.session.screen.show(self.display)
            if record.kind in ("dose", "help", "request"):
                self.runner.aside(record.heard.text, playback.heard("reply"))
        self.save(record)
        if reached and not playback.goodbye:
            self._get_ready()

    def close(self, reason: str) -> None:
        self._ended = reason, clock.now()
        stale = self._last_kind in ("request", "help") or self.recorder.invited
        if stale or self.audience:  # whose next listener may be somebody else
            self.session.last_said = ""
        self.runner.abandon()
        if self._stored:
            self._save_place(set())
        asked = speak_reminder.STEPS.get(self.offer.entry.asks) if self.offer else None
        self.recorder.close(reason, self.runner, asked)

    def save(self, record: TurnRecord) -> None:
        self._save_place(set() if record.ending else set(self._doses(record).values()))
        self.save_turn(record)

    def save_turn(self, record: TurnRecord) -> None:
        if not self._stored:
            return  # it must follow its conversation, and `save` will write both
        self._journal.write(records.turn, record.id, conversation_id=self.id, **record.fields())
        if record.at < self._forgot_at:  # its transcript came only after "Forget that"
            forgetting.forget(self._journal, self.session.profile, self._forgot_at)

    @property
    def step(self) -> str | None:
        return self.runner.step.id if self.runner.step else None

    @property
    def display(self) -> Display:
        if isinstance(question := self.slot.question, Question) and question.title:
            return Display.model_construct(title=question.title, choices=question.choices)
        unasked = self._off_plan and not self.runner.progress.asked
        return Display() if self.call.holds_agenda or unasked else self.runner.display

    def wait_ms(self, heard: Understanding, planned: StepResult | None) -> int:
        """Return the silence that ends a turn. A "No" may go on with "I can't get up"."""
        if planned and planned.reassuring and not self._off_plan:
            return REASSURED_MS
        is_weighty = self._weighty or self.slot.question or self.call.holds_agenda
        return PATIENCE_MS if is_weighty or (planned and planned.may_go_on) else heard.wait_ms

    @property
    def companion(self) -> str:
        return companion_name(self.runner.plan)

    @property
    def audience(self) -> str | None:
        """Return who is listening, if not a resident. In a call for help anybody gets care."""
        plan = self.runner.plan
        return plan.audience if plan and not self.call.holds_agenda else None

    def wait_s(self, record: TurnRecord) -> float:
        """Return how long a timed step waits after this reply, or 0 if something else was asked."""
        asks = record.kind == "help" or (record.answer and record.answer.question)
        return 0 if asks or self.slot.question else self.runner.wait_s(record.step_result)

    @property
    def at_limit(self) -> bool:
        """Whether it has gone on for too long. Each step of its plan that was done adds a turn."""
        too_long = self._speech_s > self._limits.conversation_speech_s
        done = set(self.runner.left("done"))
        return too_long or self._turns > self._limits.conversation_turns + len(done)

    async def _load(self) -> None:
        self._start_from(await self.session.recall(self._check_in))

    def _start_from(self, recalled: Recalled) -> None:
        self._loading = None
        if self._ended:
            return
        is_reminder = self.offer and not self._check_in
        if self.call.holds_agenda or is_reminder or self._began[0] in ("help", "cry", "ring"):
            recalled = recalled.without_plan()  # no time for the morning's questions
        elif self._began[0] == RESUMED and recalled.progress:
            # Nobody here knows which question was the last to be heard.
            recalled = replace(recalled, progress=machine.resumed(recalled.progress))
        if recalled.plan and self.offer and not self.offer.invites:
            recalled = replace(recalled, invited=recalled.plan.dose_steps)
        self.runner = self._new_runner(recalled)
        self.session.screen.redraw(self.display)
        if not self.offer:  # whose first words are wanted at once
            self._get_ready()

    def _get_ready(self) -> None:
        """Do what can be done for the next reply before she has spoken."""
        if not self.call.holds_agenda:
            self.services.failover.voice_ahead(self.runner.lines_ahead(), self.session.rate)
            self.services.prefill.begin(self.runner)

    def _new_runner(self, recalled: Recalled) -> PlanRunner:
        profile, now, judge = self.session.profile, self.session.now(), self.services.judge
        if recalled.plan and recalled.plan.audience and profile.resident_id:
            recalled = recalled.without_plan()  # however it came here, it would hide her trouble
        facts = day_lines.facts(now, day.in_words(profile, recalled.agenda, now, now.date(), None))
        listener = Listener(profile.spoken_name, profile.notes or "", recalled.memories, facts)
        progress = recalled.progress or machine.Progress(began_in=self.id)
        new = PlanRunner(recalled.plan, judge, listener, progress, self._on_settled, self._llm)
        new.invited |= recalled.invited
        for heard, said in recalled.exchanges:
            new.aside(heard, said)
        return new

    def _step_heard(self, record: TurnRecord, playback: ReplyPlayback) -> Step | None:
        """Return the step that a reply reached. A late verdict may move the plan past it."""
        if record.kind == "help" and self.last_step and self.last_step.about_the_past:
            return self.last_step  # once she has declined help, her story may go on
        follow_on = record.step_result.follow_on if record.step_result else None
        spec = follow_on if follow_on and playback.begun("follow_on") else record.spec
        return self.runner.step_of(spec) if record.kind == "reply" else None

    def _finish_answer(
        self, record: TurnRecord, answer: SkillReply, playback: ReplyPlayback
    ) -> None:
        """Open a skill's question, if its reply was played far enough to ask it."""
        whole = playback.played and playback.begun("reply") == playback.queued("reply")
        heard = bool(whole and playback.ended and not record.failure)
        if self.offer and not record.heard.text:  # it was the reminder or the message itself
            heard = bool(playback.played) and record.outcome in ("played", "interrupted")
            self.recorder.said(heard, failed=record.failure is not None)
        if heard:
            self.slot.open(answer.question)
        if heard and answer.question and answer.question.title:
            self.runner.interrupt()
        self.session.screen.show(self.display)

    def _doses(self, record: TurnRecord) -> dict[Part, str]:
        """Return the parts of a reply that invite a dose, each with its step."""
        if record.answer and self.offer and self.offer.invites and not record.heard.text:
            return {"reply": "reminder"}
        follow_on = record.step_result.follow_on if record.step_result else None
        specs: dict[Part, ReplySpec | None] = {"reply": record.spec, "follow_on": follow_on}
        return {part: spec.step or "" for part, spec in specs.items() if spec and spec.invites}

    def _note_doses(self, record: TurnRecord, playback: ReplyPlayback) -> None:
        """Count the doses that a reply invited. A unit that lost its link may have played all."""
        for part, step in self._doses(record).items():
            lost = record.ending == "cut_off" and playback.queued(part)
            if lost or (playback.played and playback.begun(part)):
                self.recorder.invited.add(step)
                self.runner.invited.add(step)

    def _on_settled(self, turn: StepResult) -> None:
        [record] = [record for record in self._unsettled if record.step_result is turn]
        self._unsettled.remove(record)
        if self.runner.plan:
            self.recorder.settled(self.runner.plan, turn, self.runner.progress)
        self.session.screen.show(self.display)
        self.save(record)

    def _remember(self, memories: tuple[str, ...]) -> None:
        if resident_id := self.session.profile.resident_id:
            where = {"resident_id": resident_id, "conversation_id": self.id}
            for text in memories:
                self._journal.write(records.memory, text=text, **where)

    def _save_place(self, inviting: set[str]) -> None:
        """Store the plan's position. `inviting` are doses being spoken, in case of a crash."""
        plan, progress = self.runner.plan, self.runner.progress
        step = self.runner.step  # a timed one, such as an exercise, makes no sense out of the blue
        resumable = progress if step and not (step.wait or self.call.holds_agenda) else None
        invited = frozenset(self.runner.invited)
        if plan:
            place = self.session.recalled.without_plan()
            self.session.recalled = replace(place, plan=plan, progress=resumable, invited=invited)
        ended_by, ended_at = self._ended or (None, None)
        self._stored = True
        self._journal.write(
            records.conversation,
            self.id,
            conversation_id=self.id,
            unit_id=self.session.profile.unit_id,
            resident_id=self.session.profile.resident_id,
            began_by=self._began[0],
            began_at=self._began[1],
            ended_by=ended_by,
            ended_at=ended_at,
            plan=plan and plan.name,
            progress=resumable and resumable.model_dump(mode="json"),
            invited=sorted(invited | inviting),
            finished=self.runner.left("done"),
            unfinished=self.runner.left("unfinished"),
        )
