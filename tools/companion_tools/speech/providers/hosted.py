"""What every stage on an OpenAI-compatible server has."""

import re
from contextlib import suppress

from companion_tools.speech.providers.dialect import Choice, Dialect
from companion_tools.speech.providers.endpoint import Endpoint
from companion_tools.speech.stages import StageError


class Hosted:
    def __init__(self, endpoint: Endpoint, **choices: Choice) -> None:
        self.endpoint, self.dialect = endpoint, Dialect(endpoint.models, **choices)

    async def remarks(self) -> list[str]:
        model = self.dialect.settled["model"]
        with suppress(StageError):  # many servers have no such path
            async with self.endpoint.answering():
                about = await self.endpoint.client.with_options(max_retries=0).models.retrieve(
                    model
                )
                if date := re.match(r"\d{4}-\d\d-\d\d", about.shutdown_date or ""):
                    return [f"{model} has a shutdown date of {date[0]}"]
        return []
