"""What every stage on an OpenAI-compatible server shares: settling its model and options.

No server says beforehand which it accepts, so one that is refused gives way to the next in a list.
"""

# All text in this file is for staff.

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import openai

from companion_tools.speech.providers.causes import Cause, diagnosed
from companion_tools.speech.providers.endpoint import Endpoint
from companion_tools.speech.stages import StageError

T = TypeVar("T")


class Option(NamedTuple):
    """A part of a request over which servers differ."""

    values: tuple[Any, ...]  # the best first
    named_by: str = "(?!)"  # a pattern for a refusal of it
    only_if_named: bool = False  # or else it also gives way when a refusal names no option


class HostedStage:
    def __init__(self, endpoint: Endpoint, **options: Option) -> None:
        self.endpoint = endpoint
        self._options = {"model": Option(endpoint.models, only_if_named=True), **options}

    async def request(
        self, send: Callable[[Mapping[str, Any]], Awaitable[T]], unused: str = ""
    ) -> T:
        """Call `send` with a value for each option until the server accepts, and keep those.

        `unused` names an option that this request does not send, so cannot be refused.
        """
        changed: dict[str, Option] = {}
        while True:
            options = self._options | changed
            try:
                answer = await send({name: option.values[0] for name, option in options.items()})
            except openai.APIStatusError as error:
                left = {name: o for name, o in options.items() if o.values[1:] and name != unused}
                if not (name := _refused(error, left)):
                    raise
                changed[name] = left[name]._replace(values=left[name].values[1:])
            else:
                self._options |= changed
                return answer

    async def remarks(self) -> list[str]:
        model, client = self._options["model"].values[0], self.endpoint.client
        with suppress(StageError):  # many servers have no such path
            async with self.endpoint.answering():
                about = await client.with_options(max_retries=0).models.retrieve(model)
                if date := re.match(r"\d{4}-\d\d-\d\d", about.shutdown_date or ""):
                    return [f"{model} has a shutdown date of {date[0]}"]
        return []


def _refused(error: openai.APIStatusError, options: Mapping[str, Option]) -> str | None:
    """Return which of the options must give way after this error, if any."""
    words = str(error.body)
    match diagnosed(error.status_code, words):
        case Cause.MODEL if "model" in options:
            return "model"
        case Cause.REQUEST:
            named = [name for name, one in options.items() if re.search(one.named_by, words, re.I)]
            others = [name for name, one in options.items() if not one.only_if_named]
            return next(iter(named + others), None)
    return None
