"""Asking an LLM whether an utterance means trouble. At most the resident is then asked."""

import asyncio
import json
from contextlib import aclosing
from dataclasses import replace

from companion_tools.language import concern
from companion_tools.language.en import help_lines
from companion_tools.language.understanding import Understanding
from companion_tools.plans.judge import MAX_TOKENS, json_object
from companion_tools.speech.stages import ChatMessage, Llm

TIMEOUT_S = 15
SCHEMA = {
    "type": "object",
    "properties": {"trouble": {"type": "string", "enum": ["none", "emergency", "suicide"]}},
    "required": ["trouble"],
    "additionalProperties": False,
}


async def second_opinion(llm: Llm, heard: Understanding) -> Understanding:
    messages: list[ChatMessage] = [
        {"role": "system", "content": help_lines.SECOND_OPINION_PROMPT},
        {"role": "user", "content": json.dumps({"words": heard.text}, ensure_ascii=False)},
    ]
    stream = llm.stream(messages, max_tokens=MAX_TOKENS, schema=SCHEMA)
    async with asyncio.timeout(TIMEOUT_S), aclosing(stream) as pieces:
        answer = json_object("".join([piece async for piece in pieces]))
    match answer:
        case {"trouble": "emergency" | "suicide" as trouble}:
            kind: concern.Trouble = "suicide" if trouble == "suicide" else "emergency"
            quote = await asyncio.to_thread(concern.quote, heard.text)
            return replace(heard, concern="ask", trouble=kind, quote=quote)
    return heard
