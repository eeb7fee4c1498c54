"""Reads an utterance as an answer to the current step, as far as code decides and no judge."""

from dataclasses import dataclass

from companion_tools.language.en import (
    choices,
    judge_rules,
    lines,
    numbers,
    plan_wording,
    reassurance,
    tenses,
    yes_no,
)
from companion_tools.language.en.questions import is_question, questions_in
from companion_tools.language.en.sentences import split_sentences
from companion_tools.plans import machine
from companion_tools.plans.machine import Progress
from companion_tools.plans.steps import Step


@dataclass
class StepAnswer:
    """What an utterance says in a step."""

    heard: str
    progress: Progress  # once it counts
    confirmation: yes_no.Reading | None = None  # if the step needs one
    choice: str | None = None  # the clear answer, if code takes one
    reassuring: str | None = None  # the choice, if it is plain good news that finishes the step
    may_go_on: bool = False  # after a pause, as a no or bad news often does


@dataclass(frozen=True)
class StepReader:
    """Reads the next utterance in a step."""

    step: Step
    progress: Progress
    question: str  # as code would put it
    said: str  # by the companion, in this step
    is_first: bool  # nothing has been said in the conversation
    after_break: bool  # and the question that was asked is back on the screen
    companion: str  # its name

    def read(self, heard: str, touched: bool) -> StepAnswer:
        step, confirmation, choice = self.step, None, None
        progress = machine.resident_spoke(self._progress_before(heard, touched))
        if step.confirm and machine.may_have_answered(step, progress):
            asked = progress.asked and (touched or self._asked_if_done(progress))
            confirmation = yes_no.confirmation(heard, step.success or "", asked)
        if step.takes_answer and progress.answers:
            choice = chosen(step, heard, confirmation)
            progress = machine.answer_read(progress, choice, bool(choice or confirmation == "yes"))
        if step.wait and progress.asked and not choice and plan_wording.wants_to_go_on(heard):
            progress = machine.time_is_up(progress)
        answer = StepAnswer(heard, progress, confirmation, choice)
        if step.display.choices and progress.answers:
            meant = choice if step.takes_answer else chosen(step, heard, confirmation)
            tells_staff = bool(step.record and meant in step.record.tell_staff)
            is_done = confirmation == "yes" if step.confirm else by_form(step, meant or "")
            if meant and is_done and not tells_staff and self._reassures(heard, meant, touched):
                answer.reassuring = meant
            answer.may_go_on = tells_staff or reassurance.may_go_on(heard, self.question)
        return answer

    def _reassures(self, heard: str, choice: str, touched: bool) -> bool:
        """Return whether it is good news to the step's own question, and not to an LLM's aside."""
        step, own = self.step, self.question
        if step.dose or step.wait or not plan_wording.wants_one_thing(step.success or ""):
            return False
        said = own if touched else self.said
        last = "".join(questions_in(said)[-1:]).strip()
        if own == lines.DONE_THAT and choices.names_subject(last, step.instructions or ""):
            own = last  # the plan leaves its wording to the LLM
        is_own = step.takes_answer or last == own or choices.names_subject(last, own)
        return is_own and all(reassurance.reassures(heard, choice, q, touched) for q in (said, own))

    def _progress_before(self, heard: str, touched: bool) -> Progress:
        """Return the progress with the question counted as asked, or not, as the words show."""
        if self.after_break and not (touched or self._is_an_answer(heard)):
            return machine.resumed(self.progress)
        # The screen has put the question, but a carer's message must still be heard.
        shown = touched and self.step.display.choice_shown_as(heard)
        if not self.step.say and (shown or self._is_volunteered(heard)):
            return machine.question_heard(self.progress)
        return self.progress

    def _is_an_answer(self, heard: str) -> bool:
        if is_closed(self.step):
            return self._is_a_choice(heard, was_asked=True)
        return yes_no.is_no(heard) or bool(by_form(self.step, heard.replace(self.companion, "")))

    def _is_volunteered(self, heard: str) -> bool:
        """Return whether words that follow no question can only be the answer to this one."""
        if not (is_closed(self.step) and self._is_a_choice(heard, was_asked=False)):
            return False
        reads_the_screen = self.is_first and choices.exactly(heard, self.step.display.choices)
        return bool(reads_the_screen or choices.names_subject(heard, self.step.question))

    def _is_a_choice(self, heard: str, was_asked: bool) -> bool:
        confirmation = yes_no.confirmation(heard, self.step.success or "", was_asked)
        return bool(chosen(self.step, heard, confirmation))

    def _asked_if_done(self, progress: Progress) -> bool:
        """Return whether the last question asked for the confirmation, so a bare yes is one."""
        step = self.step
        # After "Not yet" and "Take your time", a bare yes does not say that it is done.
        if step.takes_answer and progress.answers > 1 and not is_question(self.said):
            return False
        last = next(filter(is_question, reversed(split_sentences(self.said))), "")
        own = last in (self.question, step.display.title) or (not last and bool(step.say))
        return own or yes_no.asks_if_done(last, step.success or "")


def is_closed(step: Step) -> bool:
    """Return whether code takes a choice or a number, which few utterances fit by chance."""
    return step.takes_answer and step.answer != "words"


def needs_no_judge(step: Step) -> bool:
    """Return whether a clear choice or number is enough, as the plan gave no `success`."""
    return is_closed(step) and step.success == plan_wording.HAS_ANSWERED


def chosen(step: Step, heard: str, confirmation: yes_no.Reading | None = None) -> str | None:
    """Return the answer that the words clearly give. Only `confirmation` says that it is done."""
    if step.answer == "words":
        return None if judge_rules.evades(heard) else plan_wording.ANSWERED
    if step.numbers:
        number = str(numbers.meant(heard, step.question))
        return number if number in step.answers else None
    choice = choices.meant(heard, step.display.choices, step.question)
    if not step.confirm:
        told = step.about_the_past and tenses.says_it_happened(heard, step.question)
        return choice or (choices.meant("yes", step.display.choices, "") if told else None)
    yes = choices.meant("yes", step.display.choices, "")
    if confirmation == "yes":
        return yes or choice
    return None if choice == yes else choice


def by_form(step: Step, heard: str) -> bool | None:
    """Return whether the words' form alone finishes the step, or None if it does not tell."""
    return judge_rules.by_form(step.success or "", step.display.choices, "", heard)


def question_of(step: Step) -> str:
    """Return the question that code puts in a step."""
    if step.takes_answer or step.fixed_question or is_question(step.display.title):
        return step.question
    return lines.DONE_THAT
