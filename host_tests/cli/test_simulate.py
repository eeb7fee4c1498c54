"""`companion simulate` and `companion demo`, with the real firmware and gateway."""

import json
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
import soxr

from companion_tools.audio import from_mulaw, read_wav
from companion_tools.paths import FIRMWARE
from companion_tools.sim import demo, home, narration, scenario, voice
from companion_tools.sim.board import flash
from host_tests.cli.command import invoke
from host_tests.fake_openai import FakeOpenAI, Raw
from host_tests.firmware.audio.vad.sounds import NO

pytestmark = pytest.mark.slow

CONVERSATION = """
[settings]
patience_ms = 600
[[event]]
do = "tap"
[[event]]
when = "LISTENING"
after = 0.2
do = "play"
file = "question.wav"
[[event]]
when = "SPEAKING"
do = "hand"
[[event]]
when = "LISTENING"
do = "wait"
"""


@pytest.fixture(autouse=True)
def provider(monkeypatch):
    with FakeOpenAI(["I like the sun."], ["It is a fine, sunny day outside this morning."]) as fake:
        fake.export(monkeypatch)
        yield fake


@pytest.fixture
def question(tmp_path):
    """Speech from one of the unit's own clips, saved as a phone would save it.

    It has no pause, at which a quick gateway would end the turn and the unit would take it back.
    """
    clip = FIRMWARE / "companion/clips/help_told.ulaw"
    speech = soxr.resample(from_mulaw(clip.read_bytes())[:20_000], 16_000, 44_100)
    soundfile.write(tmp_path / "question.wav", np.column_stack([speech, speech]), 44_100)
    return tmp_path / "question.wav"


@pytest.fixture(autouse=True)
def quick_start(monkeypatch):
    for module in demo, scenario:
        quick = partial(home.open_home, parameters={"quick_first_join": True})
        monkeypatch.setattr(module, "open_home", quick)


def test_simulate_reports_a_conversation_and_leaves_its_sound_and_screens(tmp_path, question):
    (tmp_path / "talk.toml").write_text(CONVERSATION)
    out = tmp_path / "out"
    done = invoke("simulate", tmp_path / "talk.toml", "--json", "--out", out)
    assert done.exit_code == 0, done.stderr
    report = json.loads(done.stdout)
    board, transitions = report["board"], report["transitions"]
    assert [one["reason"] for one in transitions] == ["tap", "vad_end", "tts_start", "tts_end"]
    assert report["turns"] == [
        {
            "heard": "I like the sun.",
            "said": "It is a fine, sunny day outside this morning.",
            "step": None,
        }
    ]
    assert report["dropped"]["vision"] == {"SPEAKING": 1}
    assert board["touches"][0]["ts"] <= transitions[0]["ts"] <= board["played"][0]["start"]
    first, last = board["speaker"][0]["start"], board["speaker"][-1]["end"]
    assert transitions[2]["ts"] <= first < last <= transitions[3]["ts"]
    assert (board["mic_samples_lost"], board["violations"]) == (0, [])
    sounding = np.flatnonzero(read_wav(out / "speaker.wav")) // 16
    assert first <= sounding[0] < sounding[-1] <= last
    assert len(list(out.glob("screen-*.png"))) >= 4
    assert '"vad_end"' in (out / "trace.jsonl").read_text()


def test_a_terminal_is_given_no_escape_that_was_heard_or_said(capsys):
    narration.tell_turn({"heard": "Hello\x1b[2J", "said": "Hi\x9b2J\ud83d", "step": "\x1b]0;"})
    assert capsys.readouterr().out.split() == [
        *("heard:", "Hello", "[2J", "said:", "Hi", "2J", "(step:", "]0;)")
    ]


def test_a_state_that_never_comes_is_a_failure_with_a_report(tmp_path, monkeypatch):
    monkeypatch.setattr(scenario, "WHEN_MS", 300)
    (tmp_path / "stuck.toml").write_text('[[event]]\nwhen = "SPEAKING"\ndo = "tap"\n')
    report, failures = scenario.play(tmp_path / "stuck.toml", "cpython", None)
    assert failures == ["event 1: waited 0.3 s for SPEAKING, but the unit is in IDLE"]
    assert (report["runtime"], report["transitions"]) == ("cpython", [])


@pytest.mark.parametrize(
    "runtime", ["cpython", pytest.param("micropython", marks=pytest.mark.micropython)]
)
@pytest.mark.parametrize("fatal", [True, False])
def test_an_exception_in_the_firmware_fails_the_run_with_its_traceback(
    tmp_path, monkeypatch, capsys, runtime, fatal
):
    def install_with_a_bug(folder, **options):
        install(folder, **options)
        with (folder / "companion/loop.py").open("a") as file:
            when = (
                "True"
                if fatal
                else "self.services.touch.sample() or self.services.touch.take_point()"
            )
            file.write(f"def planted(self, face):\n    if {when}:\n        raise KeyError(1)\n")
            file.write("Loop._sense = planted\n")

    install = flash.install_firmware
    monkeypatch.setattr(flash, "install_firmware", install_with_a_bug)
    monkeypatch.setattr(scenario, "open_home", partial(scenario.open_home, speed=10))
    (tmp_path / "tap.toml").write_text('[[event]]\ndo = "tap"\n')
    report, failures = scenario.play(tmp_path / "tap.toml", runtime, tmp_path / "out")
    [traceback] = report["exceptions"]
    assert all(part in traceback for part in ("Traceback", "loop.py", "in planted", "KeyError"))
    assert failures[-1].endswith(traceback) and len(failures) == 1 + fatal
    assert ("its loop is not running" in failures[0]) == fatal
    narration.tell(report)
    assert "Exceptions in the firmware: 1" in capsys.readouterr().out


@pytest.mark.parametrize("broken", [False, True])
def test_the_resident_has_a_voice_when_the_tts_gives_tones_or_fails(provider, monkeypatch, broken):
    class Embedded:
        async def speak(self, text):
            return NO

    monkeypatch.setattr(voice, "load_embedded_tts", Embedded)
    if broken:
        provider.failures["tts"] = Raw(status=404)
    assert np.array_equal(voice.synthesize(["No."])["No."], NO)


def test_the_demo_answers_a_users_own_recording_on_cpython(tmp_path, question):
    done = invoke("demo", "--audio", question, "--out", tmp_path, "--runtime", "cpython")
    assert done.exit_code == 0, done.stderr
    for expected in (
        "on CPython",
        "IDLE       -> LISTENING",
        "I like the sun.",
        "mic in PROCESSING",
    ):
        assert expected in done.stdout


def test_the_demos_resident_answers_the_latest_question_though_it_takes_two_lines():
    drawn = ["How did you sleep last", "night?", "How are you feeling", "today?", "Good", "Stop"]
    unit = Mock(state="LISTENING")
    unit.report.return_value = {"board": {"text": [{"text": text} for text in drawn]}}
    resident = demo._DemoResident(Mock(unit=unit))
    resident.speak = Mock(side_effect=[True, False, False])
    lines = {line: line for line in (demo.GREETING, *demo.ANSWERS.values())}
    resident.follow_plan(demo.load_plan(demo.shipped_plans()["morning"]), lines)
    assert resident.speak.call_args.args[1] == demo.ANSWERS["feeling"]
