"""The judge that needs no LLM: rules for an answer's form, and an embedding for its subject."""

import asyncio
import functools
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from companion_tools.errors import UserError
from companion_tools.language.english import answers
from companion_tools.plans.format import Step
from companion_tools.speech.embedded import cache
from companion_tools.speech.stages import ChatMessage
from companion_tools.speech.text import split_sentences

MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
# Cosine similarities. A bare "yes" counts only if the question was close to the step's own.
ON_SUBJECT = 0.2
CLEARLY_ON_SUBJECT = 0.3
SAME_QUESTION = 0.35


class EmbeddedJudge:
    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            folder = cache.prepared(MODEL, [_WEIGHTS, _TOKENIZER], _copy)
        except Exception as error:  # the hub's client raises many kinds
            raise UserError(
                f"cannot fetch the judge's model, {MODEL} ({type(error).__name__}). "
                "The first run needs a network; or set COMPANION_JUDGE_URL."
            ) from error
        self._model = onnxruntime.InferenceSession(folder / Path(_WEIGHTS).name, options)
        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        self._tokenizer.no_padding()

    async def decide(
        self, step: Step, conversation: Sequence[ChatMessage]
    ) -> Literal["done", "not_done"]:
        met = await asyncio.to_thread(self._is_met, step, conversation)
        return "done" if met else "not_done"

    def _is_met(self, step: Step, conversation: Sequence[ChatMessage]) -> bool:
        answer = conversation[-1]["content"]
        replies = [message["content"] for message in conversation if message["role"] == "assistant"]
        questions = [s for reply in replies for s in split_sentences(reply) if s.endswith("?")]
        own = step.say or step.instructions or ""
        question = questions[-1] if questions else own
        criteria = self._embed(re.sub(r"(?i)^the resident has \w+ ", "", step.success or ""))
        verdict = answers.by_form(step.success or "", step.display.choices, question, answer)
        # A touched choice answers the screen's question, whatever was said last.
        if verdict is False or (verdict and answer in step.display.choices):
            return verdict
        asked, said = self._embed(question), self._embed(answers.statements(answer))
        wanted = _unit(self._embed(own) + criteria)
        # Words that follow no question, or a small LLM's stray one, must speak for themselves.
        if not replies or (question not in own and asked @ wanted < SAME_QUESTION):
            return bool(said @ wanted >= CLEARLY_ON_SUBJECT)
        return verdict or bool(said @ _unit(asked + criteria) >= ON_SUBJECT)

    def _embed(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return _unit(self._model.run(None, inputs)[0][0].mean(axis=0))


load = functools.cache(EmbeddedJudge)


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / np.linalg.norm(vector)


def _copy(source: Path, target: Path) -> None:
    for file in (_WEIGHTS, _TOKENIZER):
        shutil.copy(source / file, target)
