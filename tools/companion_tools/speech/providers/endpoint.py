"""A connection to one OpenAI-compatible server: its key, its limits and its failures."""

# All text in this file is for staff.

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import httpx2
import openai
from websockets.exceptions import WebSocketException

from companion_tools.speech import stages
from companion_tools.speech.providers.causes import Cause, diagnosed
from companion_tools.speech.providers.decoding import NotAudioError
from companion_tools.speech.stages import MAX_RESPONSE_BYTES, RefusedError, StageError

T = TypeVar("T")

WARM_SECONDS = 300  # for which an unused connection is kept
_LONGEST_RETRY_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 120
_USUAL_PAUSE_SECONDS = 10

# The SDK adds keys and headers from the OPENAI_* variables, which were meant for another server.
_HEADERS = {"host", "accept", "user-agent", "content-type", "content-length", "transfer-encoding"}
_HEADERS.add("x-stainless-raw-response")  # which the SDK reads back from its own request


class NoSuchModelError(StageError):
    """The server lacks the model, or bars this account from it."""


class BadRequestError(StageError):
    """The server does not accept something in the request."""


@dataclass
class Endpoint:
    stage: str  # as it is named in errors
    url: str = field(repr=False)
    models: tuple[str, ...]  # the first that the server has is used
    api_key: str = field(default="", repr=False)
    timeout_seconds: float = stages.TIMEOUT_SECONDS
    use_proxy: bool = True
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)
    extra_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    server: object = field(default=None, repr=False)  # an embedded one runs while it is held

    def __post_init__(self) -> None:
        base, _, query = self.url.partition("?")
        self.client = openai.AsyncOpenAI(
            base_url=base,
            default_query=dict(parse_qsl(query)),
            api_key="unused",
            max_retries=1,
            timeout=httpx2.Timeout(None, connect=3),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                trust_env=self.use_proxy,
                limits=httpx2.Limits(max_connections=1000, keepalive_expiry=WARM_SECONDS),
                event_hooks={"request": [self._set_headers], "response": [_bound]},
            ),
        )

    @property
    def headers(self) -> dict[str, str]:
        key = {"authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        return key | {name.lower(): value for name, value in self.extra_headers.items()}

    def with_extra(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Add the operator's fields to ours. Theirs win, and a null removes one of ours."""
        merged = {**fields, **self.extra}
        return {name: value for name, value in merged.items() if value is not None}

    @asynccontextmanager
    async def answering(self, seconds: float = 0) -> AsyncIterator[None]:
        """Limit a wait, retries included, and report whatever goes wrong as a StageError.

        A server's own words are never passed on, as they may quote the request or the key.
        """
        seconds = max(seconds, self.timeout_seconds)
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise self.failure(f"did not answer within {seconds:g} s") from None
        except openai.APIStatusError as error:
            raise self.refusal(str(error.body), error.response) from None
        except (openai.APIConnectionError, httpx2.HTTPError, WebSocketException, OSError):
            raise self.failure("could not be reached, or broke off") from None
        except openai.APIError as error:
            raise self.refusal(str(error.body)) from None
        except _TooLargeError:
            raise self.failure(f"sent more than {MAX_RESPONSE_BYTES >> 20} MB") from None
        except NotAudioError:
            raise self.failure(
                "sent no audio that can be played; it must send WAV, PCM, FLAC, MP3 or Ogg"
            ) from None
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError):
            raise self.failure("sent an error or an answer of the wrong shape") from None

    async def each(
        self, pieces: AsyncGenerator[T, None], seconds: float = 0
    ) -> AsyncGenerator[T, None]:
        """Yield the pieces of a streamed answer, waiting for each while `answering`."""
        async with aclosing(pieces):
            while True:
                async with self.answering(seconds):
                    piece = await anext(pieces, None)
                if piece is None:
                    return
                yield piece

    def failure(self, what: str, kind: type[StageError] = StageError) -> StageError:
        return kind(f"the {self.stage} {what}")

    def refusal(self, complaint: str, response: httpx2.Response | None = None) -> StageError:
        """Return the error for a server's complaint. One inside a stream has no response."""
        status = response.status_code if response else None
        cause = diagnosed(status, complaint)
        what = f"answered with HTTP {status}" if status else "sent an error"
        what += f": {cause.value.format(model=' or '.join(self.models))}" if cause else ""
        if cause is Cause.RATE:
            seconds = min(_retry_after(response) or _USUAL_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
            return stages.RateLimitedError(str(self.failure(what)), seconds)
        if cause is Cause.REQUEST or not (cause or status):
            return self.failure(what, BadRequestError)
        kinds = {Cause.FILTER: RefusedError, Cause.MODEL: NoSuchModelError}
        return self.failure(what, kinds.get(cause, StageError) if cause else StageError)

    async def _set_headers(self, request: httpx2.Request) -> None:
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        request.headers.update(self.headers)
        request.headers["accept-encoding"] = "identity"  # so that the size limit means what it says


class _TooLargeError(Exception):
    pass


class _BoundedBody(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._body:
            size += len(piece)
            if size > MAX_RESPONSE_BYTES:
                raise _TooLargeError
            yield piece

    async def aclose(self) -> None:
        await self._body.aclose()


async def _bound(response: httpx2.Response) -> None:
    """Limit a response's size, and how long the SDK may wait to try again."""
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _BoundedBody(response.stream)
    if _retry_after(response) > _LONGEST_RETRY_SECONDS:
        response.headers["x-should-retry"] = "false"


def _retry_after(response: httpx2.Response | None) -> float:
    """Return the seconds that the server asks us to wait, or 0 if it names none."""
    for name, per_second in ("retry-after-ms", 1000), ("retry-after", 1):
        if response and (value := response.headers.get(name)):
            with suppress(ValueError):
                return float(value) / per_second
            return _USUAL_PAUSE_SECONDS  # it is a date
    return 0
