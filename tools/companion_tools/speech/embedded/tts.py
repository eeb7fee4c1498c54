"""The embedded TTS: Piper, on ONNX Runtime."""

import json
import re
from pathlib import Path

import numpy as np
import onnxruntime
from piper import PiperConfig, PiperVoice

from companion_tools import audio, model_cache
from companion_tools.audio import Samples
from companion_tools.language.en import provider_prompts as prompts
from companion_tools.language.en.read_aloud import as_read
from companion_tools.speech.embedded.worker import Worker

DEFAULT_VOICE = "en_US-ljspeech-medium"
_PEAK = 0.8 * 32767  # resampling overshoots a little
_PAUSE_SECONDS = 0.2  # piper leaves almost none after a sentence


class PiperTts:
    def __init__(self, voice: str, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4  # or it reports each cancel as an error
        expected = "a piper voice or its .onnx file"  # for staff
        with model_cache.explaining("COMPANION_TTS_MODEL", voice, expected):
            file = voice_file(voice)
            config = PiperConfig.from_dict(json.loads(Path(f"{file}.json").read_bytes()))
            session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
            self._voice = PiperVoice(session, config)
            self._synthesize(prompts.WARM_UP, 1, onnxruntime.RunOptions())
        self._worker = Worker("TTS")

    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        run = onnxruntime.RunOptions()
        return await self._worker.run(
            lambda: self._synthesize(text, rate, run), stop=lambda: setattr(run, "terminate", True)
        )

    def _synthesize(self, text: str, rate: float, run: onnxruntime.RunOptions) -> Samples:
        # This runs the session itself, because piper's own call cannot be stopped.
        config = self._voice.config
        # Without noise a text always sounds the same. Speech lengthens by 0.8 of the scale.
        scales = np.array([0, config.length_scale * (1 / rate) ** 1.25, 0], np.float32)
        pause = np.zeros(int(config.sample_rate * _PAUSE_SECONDS / rate), np.int16)
        parts = []
        # Piper would read what is in double square brackets as phonemes.
        words = as_read(re.sub(r"[\[\]\0]", " ", text))
        for phonemes in filter(None, self._voice.phonemize(words)):
            ids = np.array([self._voice.phonemes_to_ids(phonemes)], np.int64)
            lengths = np.array([ids.shape[1]], np.int64)
            inputs = {"input": ids, "input_lengths": lengths, "scales": scales}
            if config.num_speakers > 1:
                inputs["sid"] = np.zeros(1, np.int64)
            wave = self._voice.session.run(None, inputs, run)[0].ravel()
            parts += [(wave * _PEAK / max(0.05, np.abs(wave).max())).astype(np.int16), pause]
        return audio.resample(np.concatenate(parts or [pause]), config.sample_rate)


def voice_file(voice: str) -> Path:
    """Return the .onnx file of a voice that is given by its path, or by its published name."""
    if not (match := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", voice)):
        return Path(voice).expanduser()
    locale, language, speaker, quality = match.groups()
    model = f"{language}/{locale}/{speaker}/{quality}/{voice}.onnx"
    return model_cache.prepared("rhasspy/piper-voices", [f"{model}.json", model]) / f"{voice}.onnx"
