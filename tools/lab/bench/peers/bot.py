"""Pipecat's standard pipeline with its defaults, Silero and Smart Turn: `bot.py PROVIDERS PORT`.

It runs in an environment of its own, which `make bench` makes.
"""

import sys

import uvicorn
from fastapi import FastAPI, WebSocket
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import Frame, InputAudioRawFrame, OutputAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators import llm_response_universal as aggregators
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.workers.runner import WorkerRunner

PROVIDERS, PORT = sys.argv[1:]
app = FastAPI()


class BarePcm(FrameSerializer):
    async def serialize(self, frame: Frame) -> bytes | None:
        return frame.audio if isinstance(frame, OutputAudioRawFrame) else None

    async def deserialize(self, data: bytes) -> Frame:
        return InputAudioRawFrame(audio=data, sample_rate=16_000, num_channels=1)


@app.websocket("/")
async def converse(socket: WebSocket) -> None:
    await socket.accept()
    both_ways = {"audio_in_enabled": True, "audio_out_enabled": True, "serializer": BarePcm()}
    transport = FastAPIWebsocketTransport(socket, FastAPIWebsocketParams(**both_ways))
    services = {"asr": OpenAISTTService, "llm": OpenAILLMService, "tts": OpenAITTSService}
    asr, llm, tts = (
        service(api_key="test", base_url=f"{PROVIDERS}/{role}/v1")
        for role, service in services.items()
    )
    hearing = aggregators.LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    user, assistant = aggregators.LLMContextAggregatorPair(LLMContext(), user_params=hearing)
    pipeline = Pipeline([transport.input(), asr, user, llm, tts, transport.output(), assistant])
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(PipelineWorker(pipeline))
    await runner.run()


uvicorn.run(app, host="127.0.0.1", port=int(PORT), log_level="warning")
