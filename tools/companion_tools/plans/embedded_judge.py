"""The judge that needs no LLM: rules for an answer's form, and an embedding for its subject."""

import asyncio
import functools
from collections.abc import Sequence
from typing import Literal

from companion_tools.language import embedding
from companion_tools.language.embedding import normalised
from companion_tools.language.en import judge_rules, plan_wording
from companion_tools.language.en.sentences import split_sentences
from companion_tools.plans.reading import chosen, is_closed
from companion_tools.plans.steps import Step
from companion_tools.speech.stages import ChatMessage

# Cosine similarities. A bare "yes" counts only if the question was close to the step's own.
ON_SUBJECT = 0.2
CLEARLY_ON_SUBJECT = 0.3
SAME_QUESTION = 0.35


class EmbeddedJudge:
    def __init__(self) -> None:
        self._embed = embedding.load().embed

    async def decide(
        self, step: Step, conversation: Sequence[ChatMessage]
    ) -> Literal["done", "not_done"]:
        met = await asyncio.to_thread(self._is_met, step, conversation)
        return "done" if met else "not_done"

    def _is_met(self, step: Step, conversation: Sequence[ChatMessage]) -> bool:
        answer = conversation[-1]["content"]
        any_answer_will_do = is_closed(step) or step.success == plan_wording.HAS_ANSWERED
        if any_answer_will_do and not step.confirm and chosen(step, answer):
            return True
        replies = [message["content"] for message in conversation if message["role"] == "assistant"]
        questions = [s for reply in replies for s in split_sentences(reply) if s.endswith("?")]
        own = step.say or step.instructions or ""
        question = questions[-1] if questions else own
        criteria = self._embed(plan_wording.subject_of(step.success or ""))
        verdict = judge_rules.by_form(step.success or "", step.display.choices, question, answer)
        # A touched choice answers the screen's question, whatever was said last.
        if verdict is False or (verdict and answer in step.display.choices):
            return verdict
        asked, said = self._embed(question), self._embed(judge_rules.statements(answer))
        wanted = normalised(self._embed(own) + criteria)
        # Words that follow no question, or a small LLM's stray one, must speak for themselves.
        if not replies or (question not in own and asked @ wanted < SAME_QUESTION):
            return bool(said @ wanted >= CLEARLY_ON_SUBJECT)
        return verdict or bool(said @ normalised(asked + criteria) >= ON_SUBJECT)


load = functools.cache(EmbeddedJudge)
