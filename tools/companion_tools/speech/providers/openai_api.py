"""The ASR and the TTS, on any server that has OpenAI's `/audio` paths."""

import io
import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from typing import Any

from companion_tools import audio
from companion_tools.audio import Samples
from companion_tools.language.en import provider_prompts as prompts
from companion_tools.language.en import transcripts
from companion_tools.speech import utterances
from companion_tools.speech.providers.decoding import decoded
from companion_tools.speech.providers.endpoint import Endpoint
from companion_tools.speech.providers.hosted import HostedStage, Option
from companion_tools.speech.stages import StreamingTts


def language_field(model: str) -> dict[str, Any]:
    """Return the field that names the language. OpenAI's newer models take only a list."""
    newer = model.startswith(("gpt-transcribe", "gpt-live-transcribe"))
    return {"languages": [prompts.LANGUAGE]} if newer else {"language": prompts.LANGUAGE}


class OpenAiAsr(HostedStage):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint, prompt=Option((True, False), "prompt"))

    async def transcribe(self, samples: Samples, names: Sequence[str] = ()) -> str:
        samples = utterances.trimmed(samples)
        if not len(samples):
            return ""
        wav = io.BytesIO()
        audio.write_wav(wav, samples)

        async def send(chosen: Mapping[str, Any]) -> bytes:
            prompt = {"prompt": transcripts.hint(names)} if names and chosen["prompt"] else {}
            async with self.endpoint.client.audio.transcriptions.with_streaming_response.create(
                file=("utterance.wav", wav.getvalue(), "audio/wav"),
                model=chosen["model"],
                extra_body=self.endpoint.with_extra(language_field(chosen["model"]) | prompt),
            ) as response:
                return await response.read()

        async with self.endpoint.answering():
            answer = await self.request(send, unused="" if names else "prompt")
            text = json.loads(answer)["text"].strip()
        return await utterances.checked(text, samples, names)


class OpenAiTts(HostedStage, StreamingTts):
    def __init__(self, endpoint: Endpoint, voice: str) -> None:
        # WAV comes first since it states its rate. Some servers' bare PCM is not at 24 kHz.
        super().__init__(endpoint, format=Option(("wav", "pcm")))
        self._voice = voice

    def stream(self, text: str, rate: float = 1.0) -> AsyncGenerator[Samples, None]:
        return self.endpoint.each(self._pieces(text, rate))

    async def _pieces(self, text: str, rate: float) -> AsyncGenerator[Samples, None]:
        api = self.endpoint.client.audio.speech.with_streaming_response
        speed = {} if rate == 1 else {"speed": rate}
        async with AsyncExitStack() as stack:

            async def send(chosen: Mapping[str, Any]) -> Any:
                fields = self.endpoint.with_extra({"response_format": chosen["format"], **speed})
                return await stack.enter_async_context(
                    api.create(
                        input=text, model=chosen["model"], voice=self._voice, extra_body=fields
                    )
                )

            response = await self.request(send)
            kind = response.headers.get("content-type", "")
            async with aclosing(decoded(response.iter_bytes(), kind)) as pieces:
                async for piece in pieces:
                    yield piece
