"""The TTS and the ASR on OpenAI's Realtime API."""

import asyncio
import base64
import re
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from typing import Any

import numpy as np
import openai
from anyascii import anyascii
from openai.resources.realtime.realtime import AsyncRealtimeConnection

from companion.protocol import RATE
from companion_tools.audio import Resampler, Samples
from companion_tools.language.en import provider_prompts as prompts
from companion_tools.language.en import transcripts
from companion_tools.language.en.read_aloud import as_read
from companion_tools.speech import stages, utterances
from companion_tools.speech.providers.decoding import PCM_RATE
from companion_tools.speech.providers.endpoint import (
    WARM_SECONDS,
    BadRequestError,
    Endpoint,
    NoSuchModelError,
)
from companion_tools.speech.providers.hosted import HostedStage
from companion_tools.speech.providers.openai_api import OpenAiTts, language_field
from companion_tools.speech.stages import StageError, StreamingAsr, StreamingTts, Transcription

MAX_IDLE_SESSIONS = 8
# Others refuse the option. "gpt-realtime-2025-08-28" is a date, and not a version.
_REASONS = re.compile(r"realtime-[2-9](?!\d)")
_PCM = {"type": "audio/pcm", "rate": PCM_RATE}
_TRANSCRIPT = "output_audio_transcript"
_LEAST_COMMIT = RATE * 3 // 20  # the server refuses less than 100 ms


class _RealtimeSession:
    def __init__(self, endpoint: Endpoint, connection: AsyncRealtimeConnection) -> None:
        self._endpoint, self._connection = endpoint, connection
        self.opened = time.monotonic()
        self.settings: dict[str, Any] = {}  # as last asked for
        self.close = connection.close

    @classmethod
    async def open(cls, endpoint: Endpoint, **query: str) -> "_RealtimeSession":
        client = endpoint.client
        unwanted = dict.fromkeys({**client.default_headers, **client.auth_headers}, openai.omit)
        options: Any = {
            "use_sdk_errors": True,
            "max_size": stages.MAX_RESPONSE_BYTES,
            "max_queue": 1000,  # a minute's partial transcripts are not read until its end
            "close_timeout": 0.2,
        }
        async with endpoint.answering():
            connecting = client.realtime.connect(
                extra_query=query,
                extra_headers={**unwanted, **endpoint.headers},
                websocket_connection_options=options,
            )
            return cls(endpoint, await connecting.enter())

    async def send(self, kind: str, **fields: object) -> None:
        event: Any = {"type": kind, **fields}
        async with self._endpoint.answering():
            await self._connection.send(event)

    async def next(self, *kinds: str) -> Any:
        """Return the next event of these kinds. Call it while the endpoint is `answering`."""
        while True:
            event: Any = await self._connection.recv()
            if event.type == "error" or event.type.endswith("transcription.failed"):
                raise self._endpoint.refusal(str(event.error))
            if event.type in kinds:
                return event


class RealtimeTts(HostedStage, StreamingTts):
    """A TTS that checks the model's own transcript, since it may answer a text, not read it."""

    def __init__(self, endpoint: Endpoint, voice: str) -> None:
        super().__init__(endpoint)
        self._voice = voice
        self._idle: list[_RealtimeSession] = []

    async def stream(self, text: str, rate: float = 1.0) -> AsyncGenerator[Samples, None]:
        text = as_read(text)
        session = await self._begin(text, rate)
        try:
            async with aclosing(self._verified(session, text)) as pieces:
                async for piece in pieces:
                    yield piece
        except BaseException:
            await session.close()
            raise
        self._idle.append(session)
        if len(self._idle) > MAX_IDLE_SESSIONS:
            await self._idle.pop(0).close()

    async def _begin(self, text: str, rate: float) -> _RealtimeSession:
        """Return a session that has been asked to speak the text."""
        while self._idle:
            session = self._idle.pop()
            if time.monotonic() - session.opened < WARM_SECONDS:
                with suppress(StageError):  # the server has closed it meanwhile
                    return await self._ask(session, text, rate)
            await session.close()
        session = await _RealtimeSession.open(self.endpoint, model=self.endpoint.models[0])
        return await self._ask(session, text, rate)

    async def _ask(self, session: _RealtimeSession, text: str, rate: float) -> _RealtimeSession:
        output = {"format": _PCM, "voice": self._voice, "speed": rate}
        ours = {"type": "realtime", "output_modalities": ["audio"], "audio": {"output": output}}
        effort = {"effort": "minimal"} if _REASONS.search(self.endpoint.models[0]) else None
        settings = self.endpoint.with_extra({**ours, "reasoning": effort})
        # Only the speed can change, and a session that has spoken refuses to be given a voice.
        speed = {"type": "realtime", "audio": {"output": {"speed": rate}}}
        content = [{"type": "input_text", "text": text}]
        message = {"type": "message", "role": "user", "content": content}
        response = {"conversation": "none", "input": [message], "instructions": prompts.READ_ALOUD}
        try:
            if settings != session.settings:
                await session.send(
                    "session.update", session=speed if session.settings else settings
                )
                session.settings = settings
            await session.send("response.create", response=response)
        except BaseException:
            await session.close()
            raise
        return session

    async def _verified(
        self, session: _RealtimeSession, text: str
    ) -> AsyncGenerator[Samples, None]:
        """Yield the sound once its transcript has begun, and while that agrees with the text."""
        resampler, wanted = Resampler(PCM_RATE), _letters(text)
        held, said, room = b"", "", stages.MAX_RESPONSE_BYTES
        kinds = "done", "output_audio.delta", f"{_TRANSCRIPT}.delta", f"{_TRANSCRIPT}.done"
        while True:
            async with self.endpoint.answering():
                event = await session.next(*(f"response.{kind}" for kind in kinds))
                match event.type.removeprefix("response."):
                    case "done" if event.response.status == "failed":
                        raise self.endpoint.refusal(str(event.response.status_details))
                    case "done":
                        whole = event.response.status == "completed"
                        break
                    case "output_audio.delta":
                        held, room = held + base64.b64decode(event.delta), room - len(event.delta)
                    case "output_audio_transcript.delta":
                        said += event.delta
                    case _:
                        said = event.transcript
            # Figures cannot be turned into words until they are complete.
            so_far = _letters(re.split(r"[£$€\d]", said)[0])
            if room < 0 or not wanted.startswith(so_far):
                raise self._strayed()
            if so_far:
                yield resampler.add(np.frombuffer(held, "<i2", len(held) // 2))
                held = held[len(held) // 2 * 2 :]
        if not whole or _letters(as_read(said)) != wanted:
            raise self._strayed()
        yield resampler.add(np.frombuffer(held, "<i2", len(held) // 2), last=True)

    def _strayed(self) -> StageError:
        return self.endpoint.failure("did not speak the text word for word")  # for staff


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", anyascii(text).lower())


class SpeechOrRealtime(StreamingTts):
    """A TTS with no model named: `/audio/speech` until the server lacks it, then Realtime."""

    def __init__(self, speech: OpenAiTts, realtime: RealtimeTts) -> None:
        self._realtime = realtime
        self._tts: OpenAiTts | RealtimeTts = speech

    async def stream(self, text: str, rate: float = 1.0) -> AsyncGenerator[Samples, None]:
        tts = self._tts
        try:
            async with aclosing(tts.stream(text, rate)) as pieces:
                async for piece in pieces:
                    yield piece
        except NoSuchModelError as missing:
            if tts is self._realtime:
                raise
            try:
                yield await self._realtime.speak(text, rate)
            except StageError:
                raise missing from None
            self._tts = self._realtime

    async def remarks(self) -> list[str]:
        return await self._tts.remarks()


class RealtimeAsr(HostedStage, StreamingAsr):
    takes_prompt = True

    def listen(self, names: Sequence[str] = ()) -> Transcription:
        return _RealtimeTranscription(self, names if self.takes_prompt else ())


class _RealtimeTranscription:
    """One utterance. Each pause commits the sound since the last, and the words are joined."""

    def __init__(self, asr: RealtimeAsr, names: Sequence[str]) -> None:
        self._asr, self._endpoint, self._names = asr, asr.endpoint, names
        self._task: asyncio.Task[None] | None = None
        self._queue: asyncio.Queue[Samples | asyncio.Future[str]] = asyncio.Queue()
        self._added = 0

    def add(self, samples: Samples) -> None:
        self._task = self._task or asyncio.create_task(self._run())
        self._added += len(samples)
        self._queue.put_nowait(samples)

    async def words(self, samples: Samples) -> str:
        try:
            return await self._words(samples)
        except BadRequestError:
            if not self._names:
                raise
        self._names = ()
        words = await self._words(samples)
        self._asr.takes_prompt = False
        return words

    async def _words(self, samples: Samples) -> str:
        if self._task and self._task.done():  # it failed, so all is sent again
            self.close()
        self.add(samples[self._added :])
        assert self._task
        task, answer = self._task, asyncio.get_running_loop().create_future()
        self._queue.put_nowait(answer)
        await asyncio.wait([answer, task], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise task.exception() or StageError("the transcription ended early")
        return await utterances.checked(answer.result(), samples, self._names)

    def close(self) -> None:
        if self._task and not self._task.cancel():
            self._task.exception()  # which nobody may have asked for
        self._task, self._queue, self._added = None, asyncio.Queue(), 0

    async def _run(self) -> None:
        endpoint, queue, model = self._endpoint, self._queue, self._endpoint.models[0]
        prompt = {"prompt": transcripts.hint(self._names)} if self._names else {}
        transcription = endpoint.with_extra({"model": model, **language_field(model), **prompt})
        sound = {"format": _PCM, "transcription": transcription, "turn_detection": None}
        resampler, parts, uncommitted = Resampler(RATE, PCM_RATE), [], 0
        session = await _RealtimeSession.open(endpoint, intent="transcription")
        try:
            settings = {"type": "transcription", "audio": {"input": sound}}
            await session.send("session.update", session=settings)
            while True:
                if not isinstance(item := await queue.get(), asyncio.Future):
                    uncommitted += len(item)
                    await _append(session, resampler.add(item))
                    continue
                if uncommitted >= _LEAST_COMMIT:
                    await _append(session, resampler.finish())
                    parts.append(await self._commit(session))
                    resampler, uncommitted = Resampler(RATE, PCM_RATE), 0
                item.set_result(" ".join(parts))
        finally:
            await session.close()

    async def _commit(self, session: _RealtimeSession) -> str:
        await session.send("input_audio_buffer.commit")
        async with self._endpoint.answering():
            done = await session.next("conversation.item.input_audio_transcription.completed")
            return transcripts.accepted(done.transcript, self._names)


async def _append(session: _RealtimeSession, samples: Samples) -> None:
    for at in range(0, len(samples), PCM_RATE):
        codes = samples[at : at + PCM_RATE].astype("<i2").tobytes()
        await session.send("input_audio_buffer.append", audio=base64.b64encode(codes).decode())
