"""Whatever happens to a unit, its trace replays to the very same transitions."""

import random

import pytest

from companion.system.ticks import MASK
from companion.turn import fsm, tracing
from companion.turn.core import Core
from companion.turn.fsm import WAYS_OF_WAKING
from companion_tools.device.traces.replay import can_begin_at, replay
from host_tests.firmware.machines import INPUTS

VALUES = {
    **dict.fromkeys(("vision", "choice", "phase", "end"), (0, 1)),
    "mute": (0, 0, 0, 0, 1),
    "offline": (0, 12_500, 19_000),
    **dict.fromkeys(("slow", "resumable", "withheld"), (0, 1)),
    "mic_settled": (1, 1, 1, 0),
    "help_state": range(len(tracing.HELP)),
    "wait": (300, 2000),
    "finished": (100, 700),
    "seems_finished": (100, 700),
    "audio": (800, 1600, 1600),
}
LIKELY = {
    "IDLE": ("tap", "vision", "name", "online", "mic_settled", "mute"),
    "LISTENING": ("finished", "seems_finished", "called"),
    "PROCESSING": ("audio", "audio", "no_reply", "end"),
    "SPEAKING": ("played", "progress", "mic_settled", "wait"),
}


class Life:
    """Random passes of the loop, in its order: inputs, a tick, then calls from the REPL."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.now = MASK - self.random.randrange(60_000)
        self.trace, self.records = tracing.Trace(), []
        self.core = Core(self.trace, self.now)
        self.trace.fault(self.now, "IDLE", "reset", 1)
        self.duplex = self.random.random() < 0.5
        self.configure()
        acts = [self.inputs] * 12 + [self.sound] * 6 + [self.wait] * 2 + [self.configure, self.repl]
        acts += [self.go_on_after_a_guess, self.lose_the_link, self.talk]
        for _ in range(120):
            self.random.choice(acts)()
            self.drain()
        self.trace.close()
        self.drain()

    def drain(self):
        first, data = self.trace.read(len(self.records))
        assert first == len(self.records)
        self.records += tracing.decode(data, first)

    def configure(self):
        pick = self.random
        wake = [way for way in WAYS_OF_WAKING if pick.random() < 0.8]
        self.core.configure(
            self.now, pick.choice((200, 600, 2000)), pick.choice((88, 128)), wake, self.duplex
        )

    def one_pass(self, ms, *inputs):
        self.now = (self.now + ms) & MASK
        for name, value, turn in inputs:
            self.core.step(name, self.now, value, turn)
            if name == "fault":  # the runner's, after an exception
                return
        self.core.tick(self.now)

    def inputs(self):
        pick, inputs = self.random, []
        for _ in range(pick.randint(1, 3)):
            name = pick.choice(pick.choice((INPUTS[1:], *[LIKELY[self.core.state]] * 2)))
            turn = self.core.turn - (pick.random() < 0.1)
            inputs.append((name, pick.choice(VALUES.get(name, (0,))), turn))
        for _ in range(pick.choice((1, 1, 1, 3))):
            self.one_pass(pick.randint(4, 150), *inputs)

    def sound(self):
        pick = self.random
        scores = pick.choice(((0,), (255,), (0, 0, 30, 100), (0, 100, 200, 255)))
        for _ in range(pick.choice((2, 15, 60))):
            frames = [("mic", pick.choice(scores), 0) for _ in range(pick.choice((0, 1, 1, 1, 4)))]
            self.one_pass(pick.randint(4, 30), *frames)

    def go_on_after_a_guess(self):
        frames = [255] * 12 + [0] * 13, [0] * self.random.choice((5, 30, 99)) + [255] * 6
        for scores in frames:
            for score in scores:
                self.one_pass(20, ("mic", score, 0))
            self.one_pass(5, ("seems_finished", 100, self.core.turn))

    def talk(self):
        for name in "put_through", "audio", "end", "played":
            self.one_pass(50, (name, 800 * (name == "audio"), self.core.turn))
        self.random.choice((self.wait, self.sound, self.inputs, self.lose_the_link))()
        self.one_pass(50, ("audio", 3200, self.core.turn))
        self.one_pass(50, (self.random.choice(("stop", "hang_up", "help")), 0, 0))

    def lose_the_link(self):
        for _ in range(self.random.choice((1, 1, 4))):
            self.one_pass(50, ("online", 0, 0))
            self.one_pass(50, ("offline", self.random.choice(VALUES["offline"]), 0))
        self.random.choice((self.wait, self.wait, self.sound, self.inputs))()
        self.one_pass(50, ("online", 0, 0))

    def wait(self):
        for _ in range(self.random.choice((3, 15, 35, 90))):
            self.one_pass(self.random.randint(900, 1100))

    def repl(self):
        self.one_pass(self.random.choice((5, 2000, 12_000)))
        self.core.step(self.random.choice(("tap", "mute")), self.now, 1)
        self.core.tick(self.now)  # as the loop does before it next reads the clock


@pytest.fixture(scope="module")
def lives():
    return [Life(seed).records for seed in range(60)]


def transitions(records):
    return [record for record in records if record["kind"] == "transition"]


def test_the_random_lives_take_every_row_of_the_table(lives):
    taken = {record["reason"] for records in lives for record in transitions(records)}
    assert taken == set(fsm.TRANSITIONS)
    causes = {record.get("cause", "") for records in lives for record in transitions(records)}
    assert causes == set(tracing.CAUSES)


def test_every_life_replays_exactly(lives):
    for records in lives:
        outcome = replay(records)
        assert (outcome.differences, outcome.matched) == ([], len(transitions(records)))
        causes = [record["cause"] for record in records if "cause" in record]
        assert [record["cause"] for record in outcome.given_up] == causes


def test_a_replay_can_begin_at_any_return_to_idle(lives):
    for records in lives[:20]:
        for index in range(1, len(records) - 1):
            more = any(record["kind"] in ("input", "drop") for record in records[index:])
            if more and can_begin_at(records[index], records[index - 1]):
                outcome = replay(records[index:])
                assert outcome.differences == []
                assert outcome.matched == len(transitions(records[index:]))


@pytest.mark.parametrize("correction", ["reason", "to", "ts", "remove", "double"])
def test_any_one_corrected_transition_is_a_difference(lives, correction):
    pick = random.Random(correction)
    for records in lives[:25]:
        index = records.index(pick.choice(transitions(records)))
        old = records[index]
        new = {
            "reason": [{**old, "reason": "other"}],
            "to": [{**old, "to": old["from"]}],
            "ts": [{**old, "ts": old["ts"] - 20_000}],
            "remove": [],
            "double": [old, old],
        }[correction]
        assert replay(records[:index] + new + records[index + 1 :]).differences
