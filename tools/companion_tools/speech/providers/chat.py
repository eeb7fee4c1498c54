"""The LLM and the judge, on any server that has OpenAI's `/chat/completions`."""

# All text in this file is for staff.

import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk

from companion_tools.language.en import provider_prompts as prompts
from companion_tools.plain_text import printable
from companion_tools.speech.providers.endpoint import Endpoint
from companion_tools.speech.providers.hosted import HostedStage, Option
from companion_tools.speech.stages import ChatMessage, CutShort, RefusedError, Schema

# Added to the limit of a model that reasons all the same. Gemini's "low" is 1,024 tokens.
REASONING_TOKENS = 2000
_MAX_CHARS_PER_TOKEN = 32
_MIN_ANSWER_CHARS = 20_000
_OPENING, _CLOSING = "<think>", "</think>"


class OpenAiLlm(HostedStage):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(
            endpoint,
            limit=Option(
                ("max_tokens", "max_completion_tokens"), "max_completion_tokens", only_if_named=True
            ),
            schema=Option((True, False), "response_format|schema"),
            effort=Option(("none", "low", None), "reasoning|thinking"),
            store=Option((False, None), r"\bstore\b"),
        )
        # The server's template opens the reasoning itself, so only its end is marked.
        self.waits_for_think_tag = False
        self._reasons = False

    async def remarks(self) -> list[str]:
        lone = [f"it marks its reasoning only with {_CLOSING}, so a reply waits for that tag"]
        return await super().remarks() + (lone if self.waits_for_think_tag else [])

    async def stream(
        self, messages: Sequence[ChatMessage], *, max_tokens: int, schema: Schema = None
    ) -> AsyncGenerator[str, None]:
        # Nobody is listening for a long answer, such as a drafted plan, and it may need thought.
        patience = max_tokens / 25
        room = max(_MIN_ANSWER_CHARS, max_tokens * _MAX_CHARS_PER_TOKEN)
        text, holding = "", self.waits_for_think_tag
        pieces = self.endpoint.each(self._pieces(messages, max_tokens, schema), patience)
        async with aclosing(pieces):
            async for piece in pieces:
                if (room := room - len(piece.encode())) < 0:
                    raise self.endpoint.failure("went on far beyond its limit of tokens")
                text += piece
                reasoning, tag, answer = text.partition(_CLOSING)
                if tag and _OPENING not in reasoning and not schema:
                    self.waits_for_think_tag = self._reasons = True
                if isinstance(piece, CutShort) and (holding or not text):
                    self._reasons = True
                    raise self.endpoint.failure("used all its tokens on reasoning; turn that off")
                if not holding:
                    yield piece
                elif tag:
                    holding = False
                    yield answer
        if holding:
            yield text  # it did not reason this time

    async def _pieces(
        self, messages: Sequence[ChatMessage], max_tokens: int, schema: Schema
    ) -> AsyncGenerator[str, None]:
        chunks = await self.request(
            lambda chosen: self._send(chosen, messages, max_tokens, schema),
            unused="" if schema else "schema",
        )
        async with chunks:
            if "application/json" in chunks.response.headers.get("content-type", ""):
                whole = json.loads(await chunks.response.aread())["choices"][0]  # not streamed
                for piece in self._read(whole["message"], whole.get("finish_reason")):
                    yield piece
                return
            answered = False
            async for chunk in chunks:
                answered = True
                for choice in (chunk.choices or [])[:1]:
                    for piece in self._read(dict(choice.delta or {}), choice.finish_reason):
                        yield piece
            if not answered:
                raise self.endpoint.failure("sent no answer; check its URL")

    def _read(self, message: Mapping[str, Any], finish_reason: str | None) -> list[str]:
        """Return the text in a message or a delta, and then `CutShort` if the tokens ran out."""
        content = message.get("content") or ""
        parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
        refused = message.get("refusal") or any(part["type"] == "refusal" for part in parts)
        if refused or finish_reason == "content_filter":
            raise self.endpoint.failure("refused to answer", RefusedError)
        given = (part["text"] for part in parts if part["type"] == "text" and part["text"])
        texts = [text for text in map(printable, given) if text]
        return [*texts, CutShort()] if finish_reason in ("length", "model_length") else texts

    async def _send(
        self,
        chosen: Mapping[str, Any],
        messages: Sequence[ChatMessage],
        max_tokens: int,
        schema: Schema,
    ) -> openai.AsyncStream[ChatCompletionChunk]:
        effort = self.endpoint.extra.get("reasoning_effort", chosen["effort"])
        if self._reasons or effort not in ("none", None):
            max_tokens += REASONING_TOKENS
        fields = {chosen["limit"]: max_tokens, "reasoning_effort": effort, "store": chosen["store"]}
        asked: list[Any] = list(messages)
        if schema and chosen["schema"]:
            shape = {"name": "answer", "schema": dict(schema)}
            fields["response_format"] = {"type": "json_schema", "json_schema": shape}
        elif schema:
            request = prompts.ONLY_JSON.format(schema=json.dumps(schema))
            asked[-1] = {**asked[-1], "content": asked[-1]["content"] + request}
        fields = {name: value for name, value in fields.items() if value is not None}
        return await self.endpoint.client.chat.completions.create(
            model=chosen["model"],
            messages=asked,
            stream=True,
            extra_body=self.endpoint.with_extra(fields),
        )
