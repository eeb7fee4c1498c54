"""Measures what the firmware assumes about a CoreS3. The report names no network and no secret."""

from collections.abc import Callable
from typing import Any

from companion_tools.device.usb.repl import RemoteError, Repl
from companion_tools.device.usb.running import import_commands, lines, paused

Ask = Callable[[str], bool]  # puts a yes-or-no question to whoever is at the unit
Findings = dict[str, Any]

FORMAT = 2
_LONGEST_S = 120  # of any check but the capture
_LEAST_VOICED_PERCENT = 7  # of 3 s of speech, which is as much as starts a turn
_BARS_QUESTION = (
    "From the left, are the bars white, yellow, cyan, green, magenta, red, blue and black, "
    "over eight greys from black to white?"
)


class _SelfTest:
    def __init__(self, repl: Repl, ask: Ask | None) -> None:
        self.checks: dict[str, Findings] = {}
        self._repl, self._ask = repl, ask

    def measure(self, name: str, call: str, question: str = "", seconds: int = 0) -> None:
        """Run one check on the unit. If it fails, that is a finding, and the others still run."""
        try:
            findings: Findings = self._repl.value(call, _LONGEST_S + seconds)
        except RemoteError as error:
            findings = {"ok": False, "error": str(error)}
        if name == "speech" and findings.get("voiced_percent", 0) < _LEAST_VOICED_PERCENT:
            findings["ok"] = False
        if question:
            answer = self._ask(question) if self._ask else "not asked"
            findings |= {"question": question, "answer": answer}
            if self._ask:
                findings["ok"] = answer and findings.get("ok", True)
        self._note(name, findings)

    def with_person(self, name: str, call: str, request: str) -> None:
        if self._ask and self._ask(f"{request} Ready?"):
            self.measure(name, call)
        else:
            self._note(name, {"skipped": "it needs somebody at the unit"})

    def _note(self, name: str, findings: Findings) -> None:
        self.checks[name] = findings
        verdict = {True: "ok", False: "FAILED", None: ""}[findings.get("ok")]
        details = lines({key: value for key, value in findings.items() if key != "ok"})
        print(f"{name} {verdict}".strip(), *details, sep="\n    ", flush=True)


def run(repl: Repl, capture_s: int, ask: Ask | None) -> Findings:
    test = _SelfTest(repl, ask)
    import_commands(repl, "gateway, memory, senses, sound, timings")
    test.measure("memory", "memory.with_the_hotspot()")
    test.measure("heap", "memory.collection()")
    with paused(repl):
        test.measure("unit", "senses.identity()")
        test.measure("hearing", "sound.hearing()")
        for name in "processor", "screen", "storage", "radio":
            test.measure(name, f"timings.{name}()")
        test.measure("panel", "senses.colour_bars()", _BARS_QUESTION)
        test.measure("backlight", "senses.backlight()", "Can you read Help and Mute from 2 m away?")
        test.measure("ring", "senses.ring()", "Did the ring show red, green and blue in turn?")
        test.measure("switch", "sound.switch()", "Were three tones loud and clear, with no clicks?")
        test.measure("noise", "sound.level('Quiet, please')")
        speak = "From a metre away, talk for 3 s when the screen says so."
        test.with_person("speech", "sound.level('Talk now')", speak)
        test.measure("pdm", "sound.duplex()")
        test.with_person("touch", "senses.missed_touch()", "Tap the screen once when it says so.")
        hold = "Hold the side button for 2 s when the screen says so; 4 s switches the unit off."
        test.with_person("power_key", "senses.power_key()", hold)
        wave = "Keep your hands away, and then wave one close to the screen when it says so."
        test.with_person("hand", "senses.hand()", wave)
        test.measure("camera", "senses.face()")
        for distance in ("0.5", "1", "2"):
            look = f"Face the unit from {distance} m away for 3 s."
            test.with_person(f"face_at_{distance}_m", "senses.face()", look)
        test.measure("tls", "gateway.handshake()")
        test.measure("throughput", "gateway.throughput()")
        print(f"Capturing for {capture_s} s; no sound is kept", flush=True)
        test.measure("capture", f"sound.capture({capture_s})", seconds=capture_s)
    failed = [name for name, findings in test.checks.items() if findings.get("ok") is False]
    return {"format": FORMAT, "failed": failed, "checks": test.checks}
