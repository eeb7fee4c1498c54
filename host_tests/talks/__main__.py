"""Mouth to ear in a talk, each way, through Chromium, the gateway and the firmware in real time.

Each speaker is a real recording, cut to begin at its first loud sound. The responder begins at the
instant of pressing, and lets go 200 ms after the last sound. She answers at the instant that the
ring turns blue. A first word is lost if its first 100 ms are not found in what came out.
"""

import random
import statistics
import time

import numpy as np

from companion.protocol import RATE
from companion_tools.audio import read_wav
from companion_tools.sim.home import open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.store import contacts
from host_tests.chromium import launched
from host_tests.inbox import FaultyInbox
from lab.bench._corpus import corpus_or_skip
from lab.bench._fixed_delay import STAGES

ROUND_TRIPS_MS = 40, 100, 200  # of the unit's line. The browser is on loopback
EXCHANGES = 12
HELP_BUTTON = 280, 25
LET_GO_S = 0.2

# The microphone is a stream into which recordings are played, and the speaker notes what it is
# given. Times are the audio clock's, as milliseconds of the wall clock.
PROBE = """
const wall = (context, at) => Date.now() + 1000 * (at - context.currentTime);
const start = AudioBufferSourceNode.prototype.start;
const room = new AudioContext({ sampleRate: 48000 });
const microphone = room.createMediaStreamDestination();
navigator.mediaDevices.getUserMedia = async () => microphone.stream;
window.ear = [];
AudioBufferSourceNode.prototype.start = function (at) {
  ear.push([wall(this.context, at), [...this.buffer.getChannelData(0)]]);
  start.call(this, at);
};
window.speak = async ([samples, letGoS]) => {
  const buffer = room.createBuffer(1, samples.length, 16000);
  buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
  const source = new AudioBufferSourceNode(room, { buffer });
  const button = document.getElementById("talk-hold");
  const key = (type) => button.dispatchEvent(new KeyboardEvent(type, { key: " " }));
  source.connect(microphone);
  key("keydown");
  start.call(source);
  setTimeout(key, 1000 * (buffer.duration + letGoS), "keyup");
  return Date.now();
};
"""


def recordings(count):
    files = sorted((corpus_or_skip("utterances") / "utterances").glob("*.wav"))
    for file in random.Random(0).sample(files, count):
        samples = read_wav(file)
        samples = samples[np.argmax(np.abs(samples) > np.abs(samples).max() / 4) :][: 2 * RATE]
        loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 4)
        yield samples[: loud[-1] + 1]


def find(piece, sound):
    """Return the millisecond of `sound` at which `piece` is, or None if nothing is much like it."""
    piece, sound = piece.astype(float), sound.astype(float)
    energy = np.correlate(sound**2, np.ones(len(piece)), "valid").clip(1e-3 * (sound**2).max())
    likeness = np.correlate(sound, piece, "valid") / np.sqrt(energy * (piece**2).sum())
    return likeness.argmax() * 1000 / RATE if likeness.max() > 0.7 else None


def delays(said, sound, sound_after_ms):
    """Return the delays of the first and the last 100 ms, in a sound that began so much later."""
    tenth = RATE // 10
    first, last = find(said[:tenth], sound), find(said[-tenth:], sound)
    last_ms = (len(said) - tenth) * 1000 / RATE
    return first and first + sound_after_ms, last and last + sound_after_ms - last_ms


def exchange(page, unit, theirs, hers):
    """Return the delays each way, and how long after their last word the unit could hear her."""
    began, began_at = unit.now, time.time() * 1000
    said_at = page.evaluate("speak", [theirs.tolist(), LET_GO_S])
    unit.wait_for("SPEAKING")
    unit.wait_until(lambda: unit.state == "LISTENING")
    answered, answered_at = unit.now, time.time() * 1000
    unit.play(hers)
    unit.run(1000)
    down = delays(theirs, unit.speaker(began, answered), began_at - said_at)
    pieces = [piece for piece in page.evaluate("ear.splice(0)") if piece[0] > answered_at]
    heard, at = np.zeros(10 * RATE), 0
    for ms, samples in pieces:  # end to end, unless the speaker ran dry
        due = round((ms - answered_at) * RATE / 1000)
        at = due if due - at > RATE // 25 else at
        heard[at : at + len(samples)], at = samples, at + len(samples)
    deaf = down[1] and answered_at - said_at - len(theirs) * 1000 / RATE - down[1]
    return down, delays(hers, heard, 0), deaf


def talk(browser, round_trip_ms, clips):
    gateway = LocalGateway(STAGES, resident_name="Ada", links=True)
    with (
        FaultyInbox() as inbox,
        open_home(gateway, parameters={"round_trip_ms": round_trip_ms}, speed=None) as home,
        browser.new_context() as context,
    ):
        unit, page, origin = home.unit, context.new_page(), None
        with gateway.store.write() as db:
            contacts.add(db, gateway.resident_id, "Sue", inbox.url("sue")).named = True

        def keep_real_time(moment):
            nonlocal origin
            origin = origin or time.time() - moment.now / 1000
            time.sleep(max(origin + moment.now / 1000 - time.time(), 0))

        def catch_up():
            unit.wait_until(lambda: unit.now >= (time.time() - origin) * 1000 - 2)

        unit.follow(keep_real_time)
        unit.wait_online()
        unit.run(3000)
        unit.tap(*HELP_BUTTON)
        unit.wait_for("LISTENING")
        page.add_init_script(PROBE)
        page.goto(inbox.messages[0]["message"].split()[-1])
        page.get_by_role("button", name="Talk to Ada").click()
        unit.wait_for("SPEAKING")
        unit.wait_until(lambda: unit.state == "LISTENING")
        for theirs, hers in zip(clips[::2], clips[1::2], strict=True):
            unit.run(1000)
            catch_up()
            yield exchange(page, unit, theirs, hers)
        assert not unit.violations


def summary(times):
    found = [ms for ms in times if ms is not None]
    return f"{statistics.median(found):4.0f} / {max(found):4.0f}" if found else "none"


def main():
    clips = list(recordings(2 * EXCHANGES))
    print("ms, median / most    first word   last word   first words lost   last words lost")
    with launched("--autoplay-policy=no-user-gesture-required") as browser:
        for round_trip_ms in ROUND_TRIPS_MS:
            down, up, deaf = zip(*talk(browser, round_trip_ms, clips), strict=True)
            print(
                f"a round trip of {round_trip_ms} ms; deaf after their last word: {summary(deaf)}"
            )
            for way, pairs in ("to her", down), ("to the responder", up):
                first, last = zip(*pairs, strict=True)
                lost = [f"{times.count(None)} of {EXCHANGES}" for times in (first, last)]
                print(f"  {way:18} {summary(first)}  {summary(last)}  {lost[0]:>16}  {lost[1]:>16}")


if __name__ == "__main__":
    main()
