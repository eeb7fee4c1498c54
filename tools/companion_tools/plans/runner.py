"""Leads one conversation: what to say next, and what follows from what was heard.

The reply to an answer is made under the step that the answer may finish, while the judge runs.
If the verdict comes in time, the reply drops its questions and goes on to open the next step.
Where code takes the answer, the reply only responds, and code adds the question word for word.
Nothing changes until `finish`, so drafts and cancelled turns leave no mark.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from companion_tools.language.en import lines, plan_lines
from companion_tools.language.en.questions import is_question
from companion_tools.logs import log
from companion_tools.plans import machine, placeholders, prompt
from companion_tools.plans.files import without_llm
from companion_tools.plans.format import Plan, companion_name
from companion_tools.plans.judge import Judge, Verdict
from companion_tools.plans.machine import Outcome, Progress
from companion_tools.plans.prompt import Listener
from companion_tools.plans.reading import (
    StepAnswer,
    StepReader,
    by_form,
    needs_no_judge,
    question_of,
)
from companion_tools.plans.replies import LlmKind, ReplySpec, ReplyWriter
from companion_tools.plans.steps import Display, Step
from companion_tools.speech.stages import ChatMessage
from companion_tools.store import clock

JUDGE_TIMEOUT_S = 10.0
LEAST_WAIT_S = 2.0  # for which the microphone opens in a timed step
MAX_HISTORY = 40  # messages; the older half goes at once, which keeps prompts cacheable

# Where the runner is with its latest turn. In `settling` that has been heard, and counts, but
# its verdict has yet to have its effect.
Phase = Literal["ready", "replying", "settling"]
TRANSITIONS: dict[Phase, dict[str, Phase]] = {
    "ready": {"begin": "replying", "abandon": "ready"},
    "replying": {"finish": "settling", "abandon": "ready"},
    "settling": {"abandon": "ready"},
}


@dataclass(kw_only=True)
class StepResult(StepAnswer):
    """What comes of one turn in a plan."""

    spec: ReplySpec
    follow_on: ReplySpec | None = None
    verdict: Verdict | None = None  # None while it is awaited, and where no judge was needed
    judge_ms: int | None = None
    outcome: Outcome | None = None  # how this turn ended its step, if it did


class PlanRunner:
    """Leads a conversation. It calls `on_settled` for each turn, once its verdict has counted."""

    def __init__(
        self,
        plan: Plan | None,
        judge: Judge,
        listener: Listener | None = None,
        progress: Progress | None = None,
        on_settled: Callable[[StepResult], None] = lambda turn: None,
        llm: LlmKind = "full",
    ) -> None:
        self.plan, self._llm = without_llm(plan) if plan and llm == "none" else plan, llm
        self.listener = listener or Listener()
        self.progress = self._speakable(machine.resumed(progress or Progress()))
        self._judge = judge
        self._on_settled = on_settled
        self._history: list[ChatMessage] = []
        self._in_step: list[ChatMessage] = []  # all that the judge sees
        self._phase: Phase = "ready"
        self._turn: StepResult | None = None  # the latest
        self._judging: asyncio.Task[None] | None = None
        self.invited: set[str] = set()  # the steps whose doses are now only asked about
        self._own_words: dict[str, str] = {}  # by step, to be said back
        self._asked_at = 0.0  # when the step's question was heard
        self._after_break = False  # and the question that was asked is back on the screen
        step, same_step = self.step, progress and progress.outcomes == self.progress.outcomes
        if progress and progress.asked and same_step and step and step.display.title:
            self._after_break = True
            self.progress = machine.still_asked(self.progress)
            self._in_step = prompt.exchange("", step.fixed_question or step.display.title)

    @property
    def step(self) -> Step | None:
        return machine.current_step(self.plan, self.progress) if self.plan else None

    @property
    def display(self) -> Display:
        """Return what the screen should show. A message's choices wait until it has been heard."""
        if not self.step:
            return Display()
        unheard = self.step.say and not self.progress.asked
        return Display(title=self.step.display.title) if unheard else self.step.display

    @property
    def on_last_step(self) -> bool:
        return bool(self.plan and self.step and machine.may_end_here(self.plan, self.progress))

    @property
    def finished(self) -> bool:
        return self.plan is not None and self.step is None

    def left(self, how: Outcome) -> list[str]:
        """Return the ids of the steps that were left in this way, in order."""
        if not (plan := self.plan):
            return []
        visits = machine.route(plan, self.progress)[0]
        return [plan.steps[visit.place].id for visit in visits if visit.outcome == how]

    def step_of(self, spec: ReplySpec) -> Step | None:
        steps = self.plan.steps if self.plan else ()
        return next((step for step in steps if step.id == spec.step), None)

    def display_for(self, spec: ReplySpec) -> Display:
        step = self.step_of(spec)
        return step.display if step else Display()

    def wait_s(self, turn: StepResult | None) -> float:
        """Return the silence after a reply at which a timed step goes on, or 0 in any other step.

        What she says meanwhile does not start its time afresh.
        """
        step = self.step_of(turn.follow_on or turn.spec) if turn else self.step
        if not (step and step.wait) or not (turn or self.progress.asked):
            return 0
        if turn and (turn.follow_on or not turn.progress.asked):
            return step.wait
        return max(self._asked_at + step.wait - clock.ticks(), LEAST_WAIT_S)

    def prepare(self, heard: str) -> StepResult:
        """Return the turn that these words, or none, would begin. It has no side effects."""
        return self._read(heard, touched=False)

    def lines_ahead(self) -> list[str]:
        """Return the plan's own words that the next reply is likely to need."""
        if not (self.plan and (step := self.step)):
            return []
        places = sorted(self.plan.exits[self.plan.place_of(step.id)])
        steps = [*(self.plan.steps[at] for at in places if at < len(self.plan.steps)), step]
        worded = [one for one in steps if one.say or one.takes_answer or self._llm != "full"]
        texts = [one.say or one.question_without_llm or "" for one in worded]
        return [*plan_lines.responses(step.display.choices), *texts]

    def begin(self, heard: str, touched: bool = False) -> StepResult:
        """Begin the turn for a final utterance, and start the judge. Any unfinished turn goes."""
        self.abandon()
        if touched:
            heard = self.display.choice_shown_as(heard) or heard
        turn = self._turn = self._read(heard, touched)
        self._fire("begin")
        progress = turn.progress
        if turn.confirmation:
            turn.verdict = "done" if turn.confirmation == "yes" else "not_done"
        elif heard and (progress.unclear or progress.waited):
            turn.verdict = "not_done"
        elif turn.reassuring or (turn.choice and self.step and needs_no_judge(self.step)):
            turn.verdict = "done"
        elif heard and self.step and self.step.success and self._is_evidence(progress):
            conversation = self._in_step + prompt.exchange(heard, "")
            self._judging = asyncio.create_task(self._ask_judge(turn, self.step, conversation))
        return turn

    def allows(self, turn: StepResult, sentence: str) -> bool:
        """Return whether a sentence may be said. A question may not, if its step is over."""
        over = self._is_replying(turn) and (self.finished or self._outcome(turn, turn.progress))
        return not (over and turn.spec.text is None and is_question(sentence))

    async def wait_for_verdict(self, wait_s: float) -> None:
        if self._judging:
            await asyncio.wait([self._judging], timeout=max(wait_s, 0))

    async def follow_on(self, turn: StepResult, said: str, wait_s: float) -> ReplySpec | None:
        """Return what to add to the reply `said`, waiting at most `wait_s` for the verdict."""
        if self._is_replying(turn) and not is_question(said):
            await self.wait_for_verdict(wait_s)
        # After a question it is the resident's turn; the next reply will open the next step.
        if not self._is_replying(turn) or not self.plan or turn.spec.goodbye or is_question(said):
            return None
        progress = turn.progress
        if turn.spec.text is not None and not turn.spec.responds:
            progress = machine.question_heard(progress)
        if turn.choice and not turn.verdict and self._judging:  # so the choice stands
            self._judging.cancel()
            self._judging, turn.verdict = None, "late"
        if self.step:
            if not (how := self._outcome(turn, progress)):
                again = self._question_after(turn, self.step, said)
                turn.follow_on = again and again.filled(self._values(progress, turn))
                return turn.follow_on
            progress = self._speakable(machine.advance(progress, how))
        # A message that wants no answer leads straight on. A dose must be its reply's own step.
        first: list[str] = []
        while (step := machine.current_step(self.plan, progress)) and step.say:
            waits = step.success or step.wait or is_question(step.say)
            if waits or step.dose or machine.may_end_here(self.plan, progress):
                break
            first.append(placeholders.filled(step.say, self._values(progress, turn)))
            progress = self._speakable(machine.advance(progress, "done"))
        if step:
            spec = self._writer().after(turn.heard, " ".join([said, *first])).ask(step, progress)
        else:
            goodbye = "" if lines.has_goodbye(said) else lines.goodbye(self.listener.name)
            spec = ReplySpec(turn.spec.step, text=goodbye, goodbye=True)
        turn.follow_on = replace(spec.filled(self._values(progress, turn)), first=tuple(first))
        return turn.follow_on

    def finish(self, turn: StepResult, said: str, followed: str = "", whole: bool = True) -> None:
        """Commit the turn, with as much of its reply and its follow-on as was really heard."""
        if not self._is_replying(turn):
            return
        self._fire("finish")
        self._own_words = self._own_words_with(turn)
        self.progress, self._after_break = turn.progress, False
        self.aside(turn.heard, f"{said} {followed}".strip())
        evidence = turn.heard if self._is_evidence(self.progress) else ""
        self._in_step += prompt.exchange(evidence, said)
        put = not turn.spec.responds and _was_put(turn.spec, said, whole or bool(followed))
        if turn.follow_on and not self._outcome(turn, self.progress) and turn.spec.responds:
            self._in_step += prompt.exchange("", followed)
            put = _was_put(turn.follow_on, followed, whole)
        if self.step and put:
            self._question_heard()
        self._advance(turn)
        for message in turn.follow_on.first if turn.outcome and turn.follow_on else ():
            words, length = followed.split(), len(message.split())
            if not whole and len(words) < length:
                break
            followed = " ".join(words[length:])
            self.progress = self._speakable(machine.advance(self.progress, "done"))
        if turn.outcome and turn.follow_on and self.step and turn.follow_on.step == self.step.id:
            self._in_step = prompt.exchange("", followed)
            if _was_put(turn.follow_on, followed, whole):
                self._question_heard()
                if turn.follow_on.goodbye:  # a closing message is itself the goodbye
                    self.progress = machine.advance(self.progress, "done")
        if turn.outcome or not self._judging:
            self.abandon()

    def went_on(self, said: str, whole: bool) -> None:
        """Record the rest of a reply that a cough had cut short."""
        self.aside("", said)
        self._in_step += prompt.exchange("", said)
        if self.step and whole:
            self._question_heard()

    def abandon(self) -> None:
        """Forget an unfinished turn, and stop waiting for any verdict."""
        settled = self._turn if self._phase == "settling" else None
        self._fire("abandon")
        if self._judging:
            self._judging.cancel()
            self._judging = None
            if settled:
                settled.verdict = "late"
        if settled:
            self._on_settled(settled)

    def aside(self, heard: str, said: str) -> None:
        """Remember an exchange without its counting towards the step."""
        self._history += prompt.exchange(heard, said)
        if len(self._history) > MAX_HISTORY:
            del self._history[: MAX_HISTORY // 2]

    def interrupt(self) -> None:
        """Have the step's question put again, since another has been asked after it."""
        self.abandon()
        self.progress = machine.resumed(self.progress)

    def forget(self) -> None:
        """Drop all that was said, and keep the place in the plan."""
        self.abandon()
        self._history, self._in_step, self._own_words = [], [], {}
        self.progress = machine.resumed(self.progress)

    def _fire(self, event: str) -> None:
        self._phase = TRANSITIONS[self._phase][event]

    def _is_replying(self, turn: StepResult) -> bool:
        return self._phase == "replying" and turn is self._turn

    def _question_heard(self) -> None:
        if not self.progress.asked:
            self.progress, self._asked_at = machine.question_heard(self.progress), clock.ticks()

    def _speakable(self, progress: Progress) -> Progress:
        """Return the progress past any steps that only an LLM could put, if there is none."""
        while self.plan and self._llm == "none":
            step = machine.current_step(self.plan, progress)
            if not step or step.question_without_llm:
                break
            progress = machine.advance(progress, "unfinished")
        return progress

    def _read(self, heard: str, touched: bool) -> StepResult:
        answer, step = StepAnswer(heard, self.progress), self.step
        values = self._values(self.progress)
        if heard and step:
            said = " ".join(one["content"] for one in self._in_step if one["role"] == "assistant")
            asked = placeholders.filled(question_of(step), values), said
            is_first, name = not self._history, companion_name(self.plan)
            reader = StepReader(step, self.progress, *asked, is_first, self._after_break, name)
            answer = reader.read(heard, touched)
        elif step and step.wait and self.progress.asked:
            answer.progress = machine.time_is_up(self.progress)
        return StepResult(spec=self._writer().reply(answer).filled(values), **vars(answer))

    def _own_words_with(self, turn: StepAnswer) -> dict[str, str]:
        step = self.step
        is_hers = step and step.answer == "words" and turn.choice
        return self._own_words | ({step.id: turn.heard} if step and is_hers else {})

    def _values(self, progress: Progress, turn: StepAnswer | None = None) -> dict[str, str]:
        """Return what fills a plan's placeholders, with the answer of a turn that is under way."""
        if not (plan := self.plan):
            return {}
        values = placeholders.unknown(plan) | {placeholders.NAME: self.listener.name}
        visits = machine.route(plan, progress)[0]
        total, _, complete = machine.score(plan, visits)
        if complete and placeholders.SCORE in values:
            values[placeholders.SCORE] = str(total)
        own_words = self._own_words_with(turn) if turn else self._own_words
        for at, _, answer in visits:
            if (step := plan.steps[at]).takes_answer:
                is_words = answer and step.answer == "words"
                values[step.id] = own_words.get(step.id, "") if is_words else answer
        return values

    def _writer(self) -> ReplyWriter:
        return ReplyWriter(self.plan, self._llm, self.listener, self.invited, self._history)

    def _is_evidence(self, progress: Progress) -> bool:
        return self.step is not None and machine.may_have_answered(self.step, progress)

    def _question_after(self, turn: StepResult, step: Step, said: str) -> ReplySpec | None:
        """Return the question of a step that stays, if the reply left the asking to code."""
        progress = turn.progress
        if not turn.spec.responds or turn.confirmation == "no" or (step.wait and progress.asked):
            return None  # she is not pressed
        if step.answer == "words" and progress.asked:
            return ReplySpec(step.id, text=plan_lines.SAY_MORE if turn.choice else step.question)
        if step.takes_answer and progress.asked:
            offered = "" if turn.confirmation else plan_lines.offer(step.answers, step.numbers)
            return ReplySpec(step.id, text=plan_lines.asking_again(question_of(step), offered))
        if progress.asked and step.fixed_question:
            return ReplySpec(step.id, text=step.fixed_question) if turn.verdict else None
        return self._writer().after(turn.heard, said).ask(step, progress)

    def _outcome(self, turn: StepResult, progress: Progress) -> Outcome | None:
        stands = turn.choice and turn.verdict in (None, "late", "failed")
        done = turn.verdict == "done" or bool(stands)
        return machine.outcome(self.step, progress, done) if self.step else None

    def _advance(self, turn: StepResult) -> None:
        turn.outcome = self._outcome(turn, self.progress)
        if turn.outcome:
            self.progress = self._speakable(machine.advance(self.progress, turn.outcome))
            self._in_step = []

    async def _ask_judge(self, turn: StepResult, step: Step, said: list[ChatMessage]) -> None:
        started = time.monotonic()
        verdict: Verdict
        try:
            async with asyncio.timeout(JUDGE_TIMEOUT_S):
                verdict = await self._judge.decide(step, said)
        except TimeoutError:
            verdict = "late"
        except Exception as error:  # whatever is wrong with the judge, the resident is answered
            log.warning("judge_failed", error=type(error).__name__)
            verdict = "failed"
            # It may well share the LLM's provider, and then the check-in would never move on.
            if step.fallback and turn.progress.answers and by_form(step, turn.heard) is not False:
                verdict = "done"
        if self._judging is not asyncio.current_task():
            return  # it ignored being cancelled, and its turn is past
        turn.verdict, turn.judge_ms = verdict, round((time.monotonic() - started) * 1000)
        self._judging = None
        if self._phase == "settling":
            self._advance(turn)
            self.abandon()


def _was_put(spec: ReplySpec, heard_part: str, whole: bool) -> bool:
    """Return whether she heard all of a message, or else the LLM's question."""
    return bool(heard_part) and (whole or (spec.text is None and "?" in heard_part))
