"""The shipped core, with no hardware, and short ways to put it in each state."""

from companion import protocol
from companion.turn import tracing
from companion.turn.core import Core
from companion_tools.device.traces import released_inputs

VOICE, QUIET = 255, 0
INPUTS = tuple(
    name for name in tracing.INPUTS if name not in (*released_inputs.NAMES, *released_inputs.HINTS)
)


class Bench:
    def __init__(self, patience_ms=2000, wake=("tap", "hand"), duplex=False, now=0):
        self.now = now
        self.trace = tracing.Trace()
        self.core = Core(self.trace, now)
        self.core.configure(now, patience_ms, 128, wake, duplex)
        self.step("online")
        self.step("mic_settled", 1)

    @property
    def state(self):
        return self.core.state

    def step(self, name, value=0, turn=None):
        used = self.core.step(name, self.now, value, self.core.turn if turn is None else turn)
        self.core.tick(self.now)
        return used

    def wait(self, ms):
        for _ in range(ms // 100):
            self.now = (self.now + 100) % (1 << 30)
            self.core.tick(self.now)

    def hear(self, score, ms):
        for _ in range(ms // 20):
            self.now = (self.now + 20) % (1 << 30)
            self.step("mic", score, 0)

    def be_refused(self):
        """The gateway hangs up, and would not take the turn again."""
        self.step("resumable", 0)
        self.step("offline")

    def reach(self, state):
        if state != "IDLE":
            self.step("tap")
        if state in ("PROCESSING", "SPEAKING"):
            self.hear(VOICE, 400)
            while self.state == "LISTENING":
                self.hear(QUIET, 20)
        if state == "SPEAKING":
            self.step("audio", 3200)
        assert self.state == state
        return self

    def records(self, kind):
        self.trace.close()
        first, data = self.trace.read(0)
        return [record for record in tracing.decode(data, first) if record["kind"] == kind]

    def reasons(self):
        return [record["reason"] for record in self.records("transition")]

    def sent(self):
        return [kind for kind, _, _ in self.core.machine.outbox if kind in protocol.FROM_UNIT]
