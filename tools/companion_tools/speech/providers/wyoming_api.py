"""ASR and TTS on a server that speaks Wyoming, Home Assistant's protocol."""

# All text in this file is for staff.

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import av
import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.tts import Synthesize, SynthesizeVoice

from companion.protocol import RATE
from companion_tools.audio import Resampler, Samples
from companion_tools.language.en import provider_prompts as prompts
from companion_tools.language.en.read_aloud import as_read
from companion_tools.speech import stages, utterances
from companion_tools.speech.stages import MAX_RESPONSE_BYTES, StageError, StreamingTts

_RATES = range(8000, 96001)


@dataclass(frozen=True)
class WyomingServer:
    stage: str  # as it is named in errors
    host: str
    port: int
    timeout_seconds: float = stages.TIMEOUT_SECONDS

    def failure(self, what: str) -> StageError:
        return StageError(f"the {self.stage} {what}")

    @asynccontextmanager
    async def answering(self) -> AsyncIterator[None]:
        """Limit a wait, and report whatever goes wrong as a StageError."""
        try:
            async with asyncio.timeout(self.timeout_seconds):
                yield
        except TimeoutError:
            raise self.failure(f"did not answer within {self.timeout_seconds:g} s") from None
        except (OSError, EOFError):
            raise self.failure("could not be reached, or broke off") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self.failure("sent an answer of the wrong shape") from None

    @asynccontextmanager
    async def asked(self, *request: Eventable) -> AsyncIterator["_EventReader"]:
        """Send a request on a connection of its own, since closing is the only way to cancel."""
        loop, answer = asyncio.get_running_loop(), _EventReader(self)
        async with self.answering():
            transport, protocol = await loop.create_connection(
                lambda: asyncio.StreamReaderProtocol(answer), self.host, self.port
            )
        try:
            writer = asyncio.StreamWriter(transport, protocol, answer, loop)
            async with self.answering():
                for part in request:
                    await async_write_event(part.event(), writer)
            yield answer
        finally:
            transport.abort()


class _EventReader(asyncio.StreamReader):
    """Reads events up to a limit. The library's client reads all that a server announces."""

    def __init__(self, server: WyomingServer) -> None:
        super().__init__()
        self._server, self._room = server, MAX_RESPONSE_BYTES

    def feed_data(self, data: bytes) -> None:  # type: ignore[override]
        self._room -= len(data)
        if self._room >= 0:
            super().feed_data(data)
        else:
            self.set_exception(self._server.failure(f"sent over {MAX_RESPONSE_BYTES >> 20} MB"))

    async def next(self, *wanted: type[Eventable]) -> Event:
        while event := await async_read_event(self):
            if Error.is_type(event.type):  # whose text may quote the request
                raise self._server.failure("sent an error; see its log, and check voice or model")
            if any(kind.is_type(event.type) for kind in wanted):
                return event
        raise self._server.failure("broke off, or does not speak Wyoming")


class WyomingAsr:
    def __init__(self, server: WyomingServer, model: str) -> None:
        self._server, self._model = server, model

    async def transcribe(self, samples: Samples, names: Sequence[str] = ()) -> str:
        samples = utterances.trimmed(samples)
        if not len(samples):
            return ""
        seconds = (samples[at : at + RATE] for at in range(0, len(samples), RATE))
        request = (
            Transcribe(self._model or None, prompts.LANGUAGE, transcript_names=list(names) or None),
            AudioStart(RATE, 2, 1),
            *(AudioChunk(RATE, 2, 1, second.astype("<i2").tobytes()) for second in seconds),
            AudioStop(),
        )
        async with self._server.answering(), self._server.asked(*request) as answer:
            text = Transcript.from_event(await answer.next(Transcript)).text.strip()
        return await utterances.checked(text, samples, names)


class WyomingTts(StreamingTts):
    def __init__(self, server: WyomingServer, voice: str) -> None:
        self._server = server
        self._voice = SynthesizeVoice(voice) if voice else None

    async def stream(self, text: str, rate: float = 1.0) -> AsyncGenerator[Samples, None]:
        stretcher, resampler = _Stretcher(rate), None
        async with self._server.asked(Synthesize(as_read(text), self._voice)) as answer:
            while chunk := await self._next_chunk(answer):
                resampler = resampler or Resampler(chunk.rate)
                frames = np.frombuffer(chunk.audio, "<i2").reshape(-1, chunk.channels)
                yield stretcher.add(resampler.add(frames.mean(axis=1).astype(np.int16)))
        if not resampler:
            raise self._server.failure("sent no audio")
        yield stretcher.add(resampler.finish(), last=True)

    async def _next_chunk(self, answer: _EventReader) -> AudioChunk | None:
        async with self._server.answering():
            event = await answer.next(AudioChunk, AudioStop)
            if AudioStop.is_type(event.type):
                return None
            chunk = AudioChunk.from_event(event)
            usable = chunk.width == 2 and chunk.channels in (1, 2) and chunk.rate in _RATES
            # Anything else, played as samples, would be a loud noise in someone's home.
            if not usable or len(chunk.audio) % (2 * chunk.channels):
                raise self._server.failure("sent audio that is not 16-bit PCM at 8 to 96 kHz")
            return chunk


class _Stretcher:
    """Changes the pace, which Wyoming cannot, with FFmpeg's `atempo`. `rate` is 0.5 or more."""

    def __init__(self, rate: float) -> None:
        self._graph = None
        if rate != 1:
            self._graph = graph = av.filter.Graph()
            source = graph.add_abuffer(sample_rate=RATE, format="s16", layout="mono")
            graph.link_nodes(source, graph.add("atempo", str(rate)), graph.add("abuffersink"))
            graph.configure()

    def add(self, samples: Samples, last: bool = False) -> Samples:
        """Return the piece stretched. Some tens of milliseconds are held back until the `last`."""
        if self._graph is None:
            return samples
        if len(samples):
            frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
            frame.sample_rate = RATE
            self._graph.push(frame)
        if last:
            self._graph.push(None)
        pieces = [samples[:0]]
        while True:
            try:
                pieces.append(self._graph.pull().to_ndarray()[0])
            except (av.BlockingIOError, av.EOFError):
                return np.concatenate(pieces)
