"""The self-test of the microphone and the speaker. Only levels and times leave the unit."""

import gc
import math
import time
from array import array

from companion import protocol, settings, usb
from companion.audio import known_answer, mulaw
from companion.audio.vad.detector import FRAME_MS, THRESHOLD, Vad
from companion.drivers.speaker import CHUNK_SAMPLES
from companion.drivers.vision import Face
from companion.system.ticks import elapsed
from companion.usb import gateway, memory
from companion.usb.recording import OpenMicrophone

_LEVEL_FRAMES = 150
_STUCK_MS = 3000
_MOST_BACKLOG = 50  # frames; a VAD that is too slow for the board would never catch up
_UNCERTAIN_MS = 2 * FRAME_MS  # the frames that are being filled when a count ends


def hearing() -> "usb.Findings":
    voiced = known_answer.compute()[1]
    return {"ok": known_answer.holds(), "frames": known_answer.FRAMES, "voiced": voiced}


def level(request: str) -> "usb.Findings":
    usb.show(request, "Self-test: the microphone is on")
    vad, levels, voiced, slowest_us = Vad(), [], 0, 0
    with OpenMicrophone() as mic:
        for _ in range(_LEVEL_FRAMES):
            frame = mic.frame()
            began = time.ticks_us()
            voiced += vad.score(frame) >= THRESHOLD
            slowest_us = max(slowest_us, time.ticks_diff(time.ticks_us(), began))
            levels.append(_dbfs(frame))
    levels.sort()
    return {
        "ok": slowest_us < FRAME_MS * 1000,
        "median_dbfs": levels[len(levels) // 2],
        "loudest_dbfs": levels[-1],
        "voiced_percent": 100 * voiced // _LEVEL_FRAMES,
        "slowest_vad_us": slowest_us,
        "mic_gain": settings.load()["mic_gain"],
    }


def switch() -> "usb.Findings":
    """Time the switch from listening to a tone and back, and measure any click or echo left."""
    usb.show("Three tones", "Self-test: the microphone is on")
    to_speaker, to_mic, tone = [], [], _tone()
    with OpenMicrophone() as mic:
        mic.audio.speaker.set_volume(settings.load()["volume"])
        for _ in range(3):
            before = [_dbfs(mic.frame()) for _ in range(5)]
            to_speaker.append(_start_speaker(mic))
            _play(mic, tone, 3)
            began = time.ticks_ms()
            while mic.audio.speaker.running and elapsed(time.ticks_ms(), began) < _STUCK_MS:
                mic.poll()
                time.sleep_ms(2)
            first = mic.frame()
            to_mic.append(elapsed(time.ticks_ms(), began))
            after = [_dbfs(first)] + [_dbfs(mic.frame()) for _ in range(4)]
    return {
        "to_speaker_ms": to_speaker,
        "to_settled_mic_ms": to_mic,
        "before_dbfs": before,
        "after_dbfs": after,
    }


def duplex() -> "usb.Findings":
    if "pdm" not in usb.profile():
        return {"skipped": "this board has no PDM microphone"}
    usb.show("One long tone", "Self-test: the microphone is on")
    with OpenMicrophone() as mic:
        mic.audio.speaker.set_volume(settings.load()["volume"])
        tone = _tone()
        quiet = _dbfs(mic.frame())
        _start_speaker(mic)
        levels = sorted(_play(mic, tone, 20))
    return {
        "ok": len(levels) >= 90 and levels[len(levels) // 2] > quiet,
        "frames_in_2_s": len(levels),
        "quiet_dbfs": quiet,
        "echo_dbfs": levels[len(levels) // 2] if levels else None,
    }


def capture(seconds: int) -> "usb.Findings":
    """Count samples against the clock, while the camera, the link and the collector run."""
    usb.show("Self-test", "The microphone and camera are on. Nothing is kept")
    face = Face()
    try:
        with gateway.SelfTestLink() as probe, OpenMicrophone() as mic:
            probe.connect()
            vad, frames, longest, least_ram = Vad(), 0, 0, memory.internal_ram()
            mic.frame()
            began = now = collected = time.ticks_ms()
            while elapsed(now, began) < seconds * 1000:
                before = now
                face.arrived(now)
                probe.poll(True)
                if elapsed(now, collected) >= 1000:
                    gc.collect()
                    collected, least_ram = now, min(least_ram, memory.internal_ram())
                longest = max(longest, elapsed(time.ticks_ms(), before))
                frames += _catch_up(mic, vad)
                now = time.ticks_ms()
            lost = max(0, elapsed(now, began) - frames * FRAME_MS)
            return {
                "ok": lost <= _UNCERTAIN_MS,
                "seconds": seconds,
                "missing_ms": lost,
                "longest_stall_ms": longest,
                "least_internal_ram": least_ram,
                "with_camera": face.working,
                "with_link": probe.link.online,
            }
    finally:
        face.close()


def _catch_up(mic: OpenMicrophone, vad: Vad) -> int:
    """Read until a frame has to be waited for, which shows that no backlog is left."""
    frames = waits = 0
    while waits < 3 and frames < _MOST_BACKLOG:
        frame = mic.poll()
        if frame is None:
            waits += 1
            time.sleep_ms(2)
        else:
            vad.score(frame)
            frames, waits = frames + 1, 0
    return frames


def _start_speaker(mic: OpenMicrophone) -> int:
    began = time.ticks_ms()
    while not mic.audio.speaker.running:
        if elapsed(time.ticks_ms(), began) > _STUCK_MS:
            raise RuntimeError("the speaker does not start")
        mic.poll(True)
        time.sleep_ms(2)
    return elapsed(time.ticks_ms(), began)


def _play(mic: OpenMicrophone, tone: bytearray, chunks: int) -> "list[int]":
    """Play a tone, and return any levels that the microphone gave meanwhile."""
    speaker, levels = mic.audio.speaker, []
    while chunks or not speaker.silent(time.ticks_ms()):
        if chunks and speaker.room():
            speaker.play(time.ticks_ms(), tone, CHUNK_SAMPLES)
            chunks -= 1
        frame = mic.poll(True)
        if frame is not None:
            levels.append(_dbfs(frame))
        if elapsed(time.ticks_ms(), speaker.queued_at) > _STUCK_MS:
            raise RuntimeError("the speaker does not play")
        time.sleep_ms(2)
    return levels


def _tone() -> bytearray:
    """Return a chunk of 500 Hz, which holds whole periods."""
    step = 2 * math.pi * 500 / protocol.RATE
    samples = array("h", [int(8000 * math.sin(step * i)) for i in range(CHUNK_SAMPLES)])
    codes = bytearray(CHUNK_SAMPLES)
    mulaw.encode(codes, 0, samples, CHUNK_SAMPLES)
    return codes


def _dbfs(frame: "array[int]") -> int:
    """Return the peak level, which built-ins find far faster than a loop could find the RMS."""
    return round(20 * math.log(max(max(frame), -min(frame), 1) / 32768) / math.log(10))
