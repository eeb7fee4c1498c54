"""What a wake candidate costs, and what 20 at once do to a true one and to a real turn.

Wrong candidates are those that the firmware finds in read speech. True ones are synthesized, every
other one in a noisy room. The gateway is real, and its LLM and TTS only wait.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from companion.audio.wake.wake_model import SHIPPED
from companion.protocol import RATE
from companion_tools.audio import Samples, read_wav, to_mulaw
from companion_tools.device.wake import confirming, listening, model_file
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.speech.lazy import LazyWhisper
from companion_tools.speech.loading import load_scorer
from companion_tools.speech.stages import Stages
from lab.bench._corpus import corpus_or_skip
from lab.bench._fixed_delay import PROVIDERS, STAGES
from lab.bench.wake import placed, synthesized
from lab.scripted_unit import ScriptedUnit

Sound = tuple[str, Samples]  # the way of waking, and what the unit sends

AT_ONCE, TAKES = 20, 4
PLACES = {"first": 0, "in the middle": AT_ONCE // 2, "last": AT_ONCE - 1}
MODELS = {way: model_file.read(Path(path)) for way, path in SHIPPED.items()}
PHRASES = {way: model.phrases for way, model in MODELS.items()}


def _found(recordings: Iterable[Samples]) -> Iterator[Sound]:
    for samples in recordings:
        for candidate in listening.candidates(samples, MODELS):
            yield candidate.way, listening.sent(samples, candidate)


@asynccontextmanager
async def _offered(stages: Stages, sounds: list[Sound]) -> AsyncIterator[list[ScriptedUnit]]:
    """Have a unit send each sound to a new gateway. Yield those units, and an idle one."""
    async with AsyncExitStack() as stack:
        gateway, units = stack.enter_context(LocalGateway(stages)), []
        for name in map("unit{}".format, range(len(sounds) + 1)):
            units.append(await ScriptedUnit.connect(gateway.url, name, gateway.enrol(name)))
            stack.push_async_callback(units[-1].socket.close)
        for unit, (way, samples) in zip(units, sounds, strict=False):
            ms = len(samples) * 1000 // RATE - confirming.AFTER_MS
            await unit.send(
                "open", reason=way, turn=unit.next_turn(), phrases=PHRASES, pre_roll_ms=ms
            )
            await unit.send_audio(to_mulaw(samples))
            await unit.send("commit", turn=unit.turn)
        yield units


async def _verdict_ms(unit: ScriptedUnit) -> float:
    """Return the wait for a name's confirmation, or for any other words. A refusal is endless."""
    started = time.monotonic()
    while (message := await unit.receive())["type"] not in ("called", "heard"):
        pass
    return (time.monotonic() - started) * 1000 if message.get("right", True) else np.inf


def _report(title: str, ms: list[float]) -> None:
    print(f"  {title:44} median {np.median(ms):5.0f} ms, worst {max(ms):5.0f} ms, of {len(ms)}")


async def _at_once(stages: Stages, true: list[Sound], wrong: list[Sound]) -> None:
    for way in PHRASES:
        for place, at in PLACES.items():
            waits = []
            for sound in (one for one in true if one[0] == way):
                async with _offered(stages, [*wrong[:at], sound, *wrong[at:-1]]) as units:
                    waits.append(await _verdict_ms(units[at]))
            _report(f"a true {way}, {place}", waits)
    async with _offered(stages, wrong) as units:
        started = time.monotonic()
        await asyncio.gather(*map(_verdict_ms, units[:-1]))
        print(f"  {AT_ONCE} wrong ones are all answered in {time.monotonic() - started:.1f} s")


async def _real_turns(stages: Stages, utterances: list[Samples], wrong: list[Sound]) -> None:
    waits = []
    for number, samples in enumerate(utterances):
        async with _offered(stages, wrong) as (*_, unit):
            await unit.send("open", reason="tap")
            await asyncio.sleep(0.1 + 0.25 * number)
            unit.next_turn()
            await unit.send_audio(to_mulaw(samples))
            await unit.send("commit", turn=unit.turn)
            waits.append(await _verdict_ms(unit))
    _report(f"a real turn's words, among {len(wrong)} candidates", waits)


async def main() -> None:
    folder, whisper, lazy = corpus_or_skip("reading"), load_scorer(), LazyWhisper(load_scorer)
    noises = [read_wav(path) / 32768 for path in sorted((folder / "noise").glob("*.wav"))]
    every_wrong = list(_found(map(read_wav, sorted(folder.glob("reading/*.opus")))))
    wrong = every_wrong[:AT_ONCE]
    true: list[Sound] = []
    for way, (phrase, *_) in PHRASES.items():
        takes = enumerate(synthesized(phrase, [""], 3 * TAKES))
        found = _found(placed(take, at, noises * (at % 2)) for at, take in takes)
        sure = [one for one in found if await confirming.confirmed(whisper, one[1], way, PHRASES)]
        true += sure[:TAKES]

    print("One core's time")
    for title, sounds in ("a wrong candidate", every_wrong), ("a true one", true):
        costs = []
        for way, samples in sounds:
            started = time.process_time()
            await confirming.confirmed(whisper, samples, way, PHRASES)
            costs.append((time.process_time() - started) * 1000)
        _report(f"{title} (mean {np.mean(costs):.0f} ms)", costs)

    print("With the embedded ASR")
    embedded = replace(STAGES, asr=whisper, scorer=whisper)
    await _at_once(embedded, true, wrong)
    recordings = map(read_wav, sorted(folder.glob("utterances/*.wav")))
    utterances = [samples for samples in recordings if len(samples) < 4 * RATE][:8]
    for others in [], wrong:
        await _real_turns(embedded, utterances, others)

    print("With a provider's ASR")
    PROVIDERS.heard = "Hello Robin."  # which also passes for a misheard cry
    lazy.prepare().result()
    await _at_once(replace(STAGES, scorer=lazy), true, wrong)
