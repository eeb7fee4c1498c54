"""Leads one conversation: what to say next, and what follows from what was heard.

The reply to an answer is made under the step that the answer may finish, while the judge runs.
If the verdict comes in time, the reply drops its questions and goes on to open the next step.
Nothing changes until `finish`, so drafts and cancelled turns leave no mark.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from companion_tools.language.english import answers, assent, lines
from companion_tools.logs import log
from companion_tools.plans import machine, prompt
from companion_tools.plans.format import Display, Plan, Step
from companion_tools.plans.judge import Judge, Verdict
from companion_tools.plans.machine import Outcome, Progress
from companion_tools.plans.prompt import Listener
from companion_tools.speech.stages import ChatMessage
from companion_tools.speech.text import split_sentences

JUDGE_TIMEOUT_S = 10.0
MAX_HISTORY = 40  # messages; the older half goes at once, which keeps prompts cacheable

# Where the guide is with its latest turn. In `settling` that has been heard, and counts, but
# its verdict has yet to have its effect.
Phase = Literal["ready", "replying", "settling"]
TRANSITIONS: dict[Phase, dict[str, Phase]] = {
    "ready": {"begin": "replying", "abandon": "ready"},
    "replying": {"finish": "settling", "abandon": "ready"},
    "settling": {"abandon": "ready"},
}


@dataclass(frozen=True)
class Cue:
    """One thing to say: `text` word for word, or else the LLM's answer to `messages`."""

    step: str | None
    messages: list[ChatMessage] = field(default_factory=list)
    text: str | None = None
    goodbye: bool = False
    fallback: str | None = None  # what to say if the LLM fails
    invites: bool = False  # a dose
    confirms: str = ""  # the title of the question, if it asks for a plain yes or no


@dataclass
class Guidance:
    """What the guide makes of one turn."""

    heard: str
    cue: Cue
    progress: Progress  # once the turn counts
    follow_on: Cue | None = None
    verdict: Verdict | None = None  # None while it is awaited, and where no judge was needed
    judge_ms: int | None = None
    outcome: Outcome | None = None  # how this turn ended its step, if it did


class Guide:
    """`on_settled` is called once for each finished turn, when its verdict has had its effect."""

    def __init__(
        self,
        plan: Plan | None,
        judge: Judge,
        listener: Listener | None = None,
        progress: Progress | None = None,
        on_settled: Callable[[Guidance], None] = lambda turn: None,
    ) -> None:
        self.plan = plan
        self.listener = listener or Listener()
        self.progress = machine.resumed(progress or Progress())
        self._judge = judge
        self._on_settled = on_settled
        self._history: list[ChatMessage] = []
        self._in_step: list[ChatMessage] = []  # all that the judge sees
        self._phase: Phase = "ready"
        self._turn: Guidance | None = None  # the latest
        self._judging: asyncio.Task[None] | None = None
        self.invited: set[str] = set()  # the steps whose doses are now only asked about
        self._after_break = False  # and the question that was asked is back on the screen
        if progress and progress.asked and self.step and self.step.display.title:
            self._after_break = True
            self.progress = machine.still_asked(progress)
            self._in_step = prompt.exchange("", self.step.fixed_question or self.step.display.title)

    @property
    def step(self) -> Step | None:
        return machine.current_step(self.plan, self.progress) if self.plan else None

    @property
    def display(self) -> Display:
        """A message's choices wait until it has been heard."""
        if not self.step:
            return Display()
        title = self.step.display.title
        return (
            Display(title=title) if self.step.say and not self.progress.asked else self.step.display
        )

    @property
    def on_last_step(self) -> bool:
        return self.plan is not None and self.step is self.plan.steps[-1]

    @property
    def finished(self) -> bool:
        return self.plan is not None and self.step is None

    def display_for(self, cue: Cue) -> Display:
        steps = self.plan.steps if self.plan else ()
        return next((step.display for step in steps if step.id == cue.step), Display())

    def prepare(self, heard: str) -> Cue:
        """The cue for a reply to these words, or to none. It has no side effects."""
        progress = self._with_utterance(heard, touched=False)
        return self._reply(progress, heard, self._deed(progress, heard, touched=False))

    def begin(self, heard: str, touched: bool = False) -> Guidance:
        """The utterance is final, so start the judge. An unfinished turn is forgotten."""
        self.abandon()
        if touched:
            heard = self.display.choice_shown_as(heard) or heard
        progress = self._with_utterance(heard, touched)
        deed = self._deed(progress, heard, touched)
        turn = self._turn = Guidance(heard, self._reply(progress, heard, deed), progress)
        self._fire("begin")
        if deed:
            turn.verdict = "done" if deed == "yes" else "not_done"
        elif heard and self.step and self.step.success and self._is_evidence(progress):
            conversation = self._in_step + prompt.exchange(heard, "")
            self._judging = asyncio.create_task(self._ask_judge(turn, self.step, conversation))
        return turn

    def allows(self, turn: Guidance, sentence: str) -> bool:
        """False for a question in a reply whose step is already known to be over."""
        over = self._is_replying(turn) and (self.finished or self._outcome(turn, turn.progress))
        return not (over and turn.cue.text is None and _is_question(sentence))

    async def wait_for_verdict(self, wait_s: float) -> None:
        if self._judging:
            await asyncio.wait([self._judging], timeout=max(wait_s, 0))

    async def follow_on(self, turn: Guidance, said: str, wait_s: float) -> Cue | None:
        """What to add to the reply `said`, waiting at most `wait_s` for the verdict."""
        if self._is_replying(turn) and not _is_question(said):
            await self.wait_for_verdict(wait_s)
        # After a question it is the resident's turn; the next reply will open the next step.
        if not self._is_replying(turn) or not self.plan or turn.cue.goodbye or _is_question(said):
            return None
        progress = turn.progress
        if turn.cue.text is not None:
            progress = machine.question_heard(progress)
        if self.step:
            if not (how := self._outcome(turn, progress)):
                return None
            progress = machine.advance(progress, how)
        if machine.current_step(self.plan, progress):
            history = self._history + prompt.exchange(turn.heard, said)
            turn.follow_on = self._cue(progress, history, "")
        else:
            goodbye = lines.goodbye(self.listener.name)
            turn.follow_on = Cue(turn.cue.step, text=goodbye, goodbye=True)
        return turn.follow_on

    def finish(self, turn: Guidance, said: str, followed: str = "", whole: bool = True) -> None:
        """Commit the turn, with as much of its reply and its follow-on as was really heard."""
        if not self._is_replying(turn):
            return
        self._fire("finish")
        self.progress, self._after_break = turn.progress, False
        self.aside(turn.heard, f"{said} {followed}".strip())
        self._in_step += prompt.exchange(
            turn.heard if self._is_evidence(self.progress) else "", said
        )
        if self.step and _was_put(turn.cue, said, whole or bool(followed)):
            self.progress = machine.question_heard(self.progress)
        self._advance(turn)
        if turn.outcome and turn.follow_on and self.step:
            self._in_step = prompt.exchange("", followed)
            if _was_put(turn.follow_on, followed, whole):
                self.progress = machine.question_heard(self.progress)
                if turn.follow_on.goodbye:  # a closing message is itself the goodbye
                    self.progress = machine.advance(self.progress, "done")
        if turn.outcome or not self._judging:
            self.abandon()

    def went_on(self, said: str, whole: bool) -> None:
        """The rest of a reply that a cough had cut short."""
        self.aside("", said)
        self._in_step += prompt.exchange("", said)
        if self.step and whole:
            self.progress = machine.question_heard(self.progress)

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
        self._history, self._in_step = [], []
        self.progress = machine.resumed(self.progress)

    def _fire(self, event: str) -> None:
        self._phase = TRANSITIONS[self._phase][event]

    def _is_replying(self, turn: Guidance) -> bool:
        return self._phase == "replying" and turn is self._turn

    def _with_utterance(self, heard: str, touched: bool) -> Progress:
        if not heard or not self.step:
            return self.progress
        if self._after_break and not (touched or _is_an_answer(self.step, heard)):
            return machine.resident_spoke(machine.resumed(self.progress))
        # The screen has put the question, but a carer's message must still be heard.
        if touched and not self.step.say and self.display.choice_shown_as(heard):
            return machine.resident_spoke(machine.question_heard(self.progress))
        return machine.resident_spoke(self.progress)

    def _is_evidence(self, progress: Progress) -> bool:
        return self.step is not None and machine.may_have_answered(self.step, progress)

    def _deed(self, progress: Progress, heard: str, touched: bool) -> assent.Reading | None:
        """Whether a deed was done is for code to say, and not for any judge."""
        step = self.step
        if not (heard and step and step.success and self._is_evidence(progress)):
            return None
        if not assent.asks_for_a_deed(step.success):
            return None
        said = " ".join(one["content"] for one in self._in_step if one["role"] == "assistant")
        last = next((one for one in reversed(split_sentences(said)) if _is_question(one)), "")
        own = last in (_question(step), step.display.title) or (not last and bool(step.say))
        asked = touched or own or assent.asks_if_done(last, step.success)
        return assent.of_deed(heard, step.success, asked and progress.asked)

    def _reply(self, progress: Progress, heard: str, deed: assent.Reading | None) -> Cue:
        step, doubt = self.step, deed == "unsure" and progress.asked and not _is_question(heard)
        if step and doubt and not machine.outcome(step, progress, False):
            title = step.display.title or _question(step)
            return Cue(step.id, text=f"{lines.TO_BE_SURE} {_question(step)}", confirms=title)
        return self._cue(progress, self._history, heard)

    def _cue(self, progress: Progress, history: list[ChatMessage], heard: str) -> Cue:
        persona = prompt.persona(self.plan, self.listener)
        history = prompt.with_today(self.listener, history)
        if not self.plan:
            return Cue(None, prompt.chat(persona, history, heard))
        if not (step := machine.current_step(self.plan, progress)):
            name, direction = self.plan.steps[-1].id, prompt.CLOSE
        elif step.id in self.invited and not progress.asked:
            return Cue(step.id, text=step.fallback or f"Have you taken {step.dose}?")
        elif step.say and not progress.asked:
            goes_on = step.success or step is not self.plan.steps[-1]
            text = step.say if goes_on else lines.with_goodbye(step.say, self.listener.name)
            return Cue(step.id, text=text, goodbye=not goes_on, invites=bool(step.dose))
        else:
            name, direction = step.id, prompt.direction(step, heard)
        fallback = step.fixed_question if step and step.success else lines.THANK_YOU
        messages = prompt.directed(persona, history, heard, direction)
        invites = bool(step and step.dose and not progress.asked)
        return Cue(name, messages, fallback=fallback, invites=invites)

    def _outcome(self, turn: Guidance, progress: Progress) -> Outcome | None:
        return machine.outcome(self.step, progress, turn.verdict == "done") if self.step else None

    def _advance(self, turn: Guidance) -> None:
        turn.outcome = self._outcome(turn, self.progress)
        if turn.outcome:
            self.progress = machine.advance(self.progress, turn.outcome)
            self._in_step = []

    async def _ask_judge(self, turn: Guidance, step: Step, conversation: list[ChatMessage]) -> None:
        started = time.monotonic()
        verdict: Verdict
        try:
            async with asyncio.timeout(JUDGE_TIMEOUT_S):
                verdict = await self._judge.decide(step, conversation)
        except TimeoutError:
            verdict = "late"
        except Exception as error:  # whatever is wrong with the judge, the resident is answered
            log.warning("judge_failed", error=type(error).__name__)
            verdict = "failed"
            # It may well share the LLM's provider, and then the check-in would never move on.
            if step.fallback and turn.progress.answers and _by_form(step, turn.heard) is not False:
                verdict = "done"
        if self._judging is not asyncio.current_task():
            return  # it ignored being cancelled, and its turn is past
        turn.verdict, turn.judge_ms = verdict, round((time.monotonic() - started) * 1000)
        self._judging = None
        if self._phase == "settling":
            self._advance(turn)
            self.abandon()


def _by_form(step: Step, heard: str) -> bool | None:
    return answers.by_form(step.success or "", step.display.choices, "", heard)


def _is_an_answer(step: Step, heard: str) -> bool:
    return assent.is_no(heard) or bool(_by_form(step, heard))


def _question(step: Step) -> str:
    title = step.display.title
    return step.fixed_question or (title if _is_question(title) else lines.DONE_THAT)


def _is_question(text: str) -> bool:
    return text.rstrip("\"'”’) ").endswith("?")


def _was_put(cue: Cue, heard_part: str, whole: bool) -> bool:
    """A message counts when all of it was heard; a question, as soon as it was."""
    return bool(heard_part) and (whole or (cue.text is None and "?" in heard_part))
