"""Decides what the companion says next: fixed words, or a prompt for the LLM."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from companion_tools.language.en import lines, plan_lines, plan_prompts
from companion_tools.language.en.questions import is_question
from companion_tools.language.en.reminder_lines import ask_if_taken
from companion_tools.plans import machine, placeholders, prompt
from companion_tools.plans.format import Plan
from companion_tools.plans.machine import Progress
from companion_tools.plans.reading import StepAnswer, question_of
from companion_tools.plans.steps import Step
from companion_tools.speech.stages import ChatMessage

# A small LLM speaks only where there are no fixed words.
LlmKind = Literal["full", "small", "none"]


@dataclass(frozen=True)
class ReplySpec:
    """One thing to say: `text` word for word, or else the LLM's answer to `messages`."""

    step: str | None
    messages: list[ChatMessage] = field(default_factory=list)
    text: str | None = None
    goodbye: bool = False
    fallback: str | None = None  # what to say if the LLM fails
    invites: bool = False  # a dose
    confirms: str = ""  # the title of the question, if it asks for a plain yes or no
    responds: bool = False  # and asks nothing, so any question comes as a follow-on
    then: str = ""  # said word for word after the LLM, which may ask nothing
    first: tuple[str, ...] = ()  # said before all else: the messages of the steps that lead to it

    def filled(self, values: Mapping[str, str]) -> "ReplySpec":
        """Return it with the plan's placeholders filled in."""
        fill = partial(placeholders.filled, values=values)
        text, fallback = self.text and fill(self.text), self.fallback and fill(self.fallback)
        return replace(self, text=text, fallback=fallback, then=fill(self.then))


@dataclass(frozen=True)
class ReplyWriter:
    """Writes the next reply of a conversation. It changes nothing."""

    plan: Plan | None
    llm: LlmKind
    listener: prompt.Listener
    invited: Collection[str]  # the steps whose doses are now only asked about
    history: list[ChatMessage]

    def after(self, heard: str, said: str) -> "ReplyWriter":
        """Return the writer for what follows this exchange."""
        return replace(self, history=self.history + prompt.exchange(heard, said))

    def reply(self, answer: StepAnswer) -> ReplySpec:
        """Return the reply to an utterance, or the opening words if there was none."""
        heard, progress, choice = answer.heard, answer.progress, answer.choice
        if not self.plan and self.llm == "none":
            return ReplySpec(None, text=plan_lines.of_small_talk(heard, self.listener.name))
        if not self.plan:
            return ReplySpec(None, self._prompt(heard))
        if not (step := machine.current_step(self.plan, progress)):
            last = self.plan.steps[machine.route(self.plan, progress)[0][-1].place]
            return self._respond(last, heard, lines.THANK_YOU, plan_prompts.CLOSE)
        if progress.waited:
            return ReplySpec(step.id, text="", responds=True)
        unsure = answer.confirmation == "unsure" and not (choice or is_question(heard))
        if unsure and progress.asked and not machine.outcome(step, progress, False):
            asks = question_of(step)
            title = step.display.title or asks
            return ReplySpec(step.id, text=f"{lines.TO_BE_SURE} {asks}", confirms=title)
        is_message = (step.say or step.id in self.invited) and not progress.asked
        is_for_llm = self.llm == "full" and not (
            step.takes_answer or step.wait or answer.reassuring
        )
        if is_message or not heard or is_for_llm:
            return self.ask(step, progress, heard)
        if not (self.history or progress.answers):
            fixed = plan_lines.hello(self.listener.name)
        elif step.wait:
            fixed = plan_lines.ALL_RIGHT if choice else plan_lines.STILL_WAITING
        else:
            fixed = plan_lines.of_choice(choice) if choice and not step.answer else lines.THANK_YOU
        # An LLM would sway a questionnaire, or urge her on in an exercise that hurts.
        is_scripted = step.wait or (step.takes_answer and not step.instructions)
        if is_scripted and (choice or not is_question(heard)):
            return ReplySpec(step.id, text=fixed, responds=True)
        if answer.reassuring:
            return ReplySpec(
                step.id, text=plan_lines.of_choice(answer.reassuring, True), responds=True
            )
        direction = plan_prompts.RESPOND.format(step.instructions or step.question)
        spec = self._respond(step, heard, fixed, direction if self.llm == "full" else "", choice)
        return replace(spec, responds=True)

    def ask(self, step: Step, progress: Progress, heard: str = "") -> ReplySpec:
        """Return the words that put a step's message or its question."""
        invites = bool(step.dose and not progress.asked)
        if step.id in self.invited and not progress.asked:
            return ReplySpec(step.id, text=step.fallback or ask_if_taken(step.dose))
        if step.say and not progress.asked:
            is_last = self.plan is not None and machine.may_end_here(self.plan, progress)
            closes = is_last and not (step.success or step.wait)
            text = lines.with_goodbye(step.say, self.listener.name) if closes else step.say
            if step.takes_answer and not (is_question(text) or step.wait):
                text = f"{text} {step.question}"
            return ReplySpec(step.id, text=text, goodbye=closes, invites=invites)
        has_words = step.record or step.fixed_question or step.display.title or self.llm == "none"
        if (step.takes_answer and has_words) or (self.llm != "full" and step.fixed_question):
            asks = step.question
            if step.only_asks or progress.asked or not step.instructions or self.llm == "none":
                return ReplySpec(step.id, text=asks)
            messages = self._prompt(heard, plan_prompts.LEAD_IN.format(step.instructions))
            return ReplySpec(step.id, messages, fallback=asks, invites=invites, then=asks)
        direction, fallback = plan_prompts.CLOSE, step.fixed_question
        if step.success:
            lead = plan_prompts.CONTINUE if heard else ""
            direction = lead + (step.instructions or plan_prompts.AFTER_MESSAGE)
        else:
            fallback = lines.THANK_YOU
        messages = self._prompt(heard, direction)
        return ReplySpec(step.id, messages, fallback=fallback, invites=invites)

    def _respond(
        self, step: Step, heard: str, fixed: str, direction: str, choice: str | None = None
    ) -> ReplySpec:
        """Return a response that asks nothing. A small LLM only answers her own questions."""
        if self.llm != "full" and (choice or not is_question(heard)):
            return ReplySpec(step.id, text=fixed)
        if self.llm == "none":
            return ReplySpec(step.id, text=lines.CANNOT_ANSWER)
        return ReplySpec(step.id, self._prompt(heard, direction), fallback=fixed)

    def _prompt(self, heard: str, direction: str = "") -> list[ChatMessage]:
        return prompt.next_reply(self.plan, self.listener, self.history, heard, direction)
