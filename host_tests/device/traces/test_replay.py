import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from companion.turn import fsm, tracing
from companion_tools.cli import build
from companion_tools.device.traces import file
from companion_tools.device.traces.replay import parse_changes, replay
from companion_tools.errors import UserError
from host_tests.device.traces.benches import cut_off_in_the_second_turn, records_of
from host_tests.firmware.machines import QUIET, VOICE, Bench


def run(path, *options):
    return CliRunner().invoke(
        build("replay"), ["replay", str(path), *options], catch_exceptions=False
    )


@pytest.fixture
def path(tmp_path):
    file.write(tmp_path / "trace.jsonl", cut_off_in_the_second_turn())
    return tmp_path / "trace.jsonl"


def test_an_untouched_trace_passes(path):
    result = run(path)
    assert (result.exit_code, result.output) == (
        0,
        "Today's core: no difference in 7 transitions.\n",
    )


def test_the_first_difference_is_shown_with_its_line(path):
    path.write_text(path.read_text().replace('"vad_end"', '"choice"'))
    line = next(n for n, text in enumerate(path.read_text().splitlines(), 1) if "choice" in text)
    result = run(path)
    assert result.exit_code == 1
    assert result.output.splitlines()[:3] == [
        f"Line {line}:",
        "  recorded:     LISTENING -> PROCESSING (choice) at 2.420 s, ts 2420",
        "  today's core: LISTENING -> PROCESSING (vad_end) at 2.420 s, ts 2420",
    ]


def test_more_patience_is_tried_on_every_turn_of_a_conversation(path):
    result = run(path, "--set", "patience_ms=3000")
    _, first, second = result.output.split("Line ")
    assert result.exit_code == 1
    assert "still listening 0.2 s later, with no more voice" in first
    assert "hears the resident go on 0.4 s later, so they are not cut off" in second


def test_a_little_more_patience_is_not_said_to_have_helped(path):
    output = run(path, "--set", "patience_ms=2200").output
    assert "not cut off" not in output
    assert "then LISTENING -> PROCESSING (vad_end) at 7.040 s" in output


def test_less_patience_shows_when_the_turn_would_have_closed(path):
    first = replay(file.read(path), parse_changes(["patience_ms=1000"])).differences[0]
    assert (first.made["reason"], first.made["ts"]) == ("vad_end", 1420)


def test_the_setting_that_the_unit_had_changes_nothing(path):
    assert run(path, "--set", "patience_ms = 2000", "--set", "wake=tap, hand").exit_code == 0


def test_a_way_of_waking_can_be_switched_off(path):
    assert "stays in IDLE" in run(path, "--set", "wake=hand").output


def test_a_soft_voice_counts_with_more_sensitivity():
    bench = Bench(patience_ms=600).reach("LISTENING")
    bench.hear(100, 600)
    bench.hear(QUIET, 12_000)
    (difference,) = replay(records_of(bench), parse_changes(["vad_sensitivity=9"])).differences
    assert difference.made["reason"] == "vad_end"


@pytest.mark.parametrize(
    "typed", ["patience=3000", "patience_ms", "patience_ms=3s", "patience_ms=9000", "wake=shout"]
)
def test_a_mistyped_setting_is_refused(typed):
    with pytest.raises(UserError, match=r"patience_ms|wake"):
        parse_changes([typed])


def test_a_deadline_that_has_moved_is_a_difference(monkeypatch):
    bench = Bench().reach("LISTENING")
    bench.hear(QUIET, 13_000)
    monkeypatch.setattr(fsm, "NO_SPEECH_MS", 11_000)
    (difference,) = replay(records_of(bench)).differences
    assert (difference.made["reason"], difference.made["ts"]) == ("no_speech", 11_000)


@pytest.mark.parametrize(
    "lost", [{"kind": "gap"}, {"kind": "unknown"}, {"kind": "refusal", "boot": 2}]
)
def test_after_lost_records_it_begins_again_at_the_next_rest(lost):
    records = cut_off_in_the_second_turn()
    cut = next(at for at, record in enumerate(records) if record.get("reason") == "vad_end")
    last = max(at for at, record in enumerate(records) if record["kind"] == "facts")
    second = Bench(now=records[last]["ts"])
    second.core.machine.turn = records[last]["turn"]
    more = records_of(second.reach("SPEAKING"))[1:]
    both = [*records[:cut], {"ts": 0, **lost}, *records[cut + 1 :], *more]
    outcome = replay(both)
    assert (outcome.differences, outcome.matched, outcome.skipped) == ([], 1 + 3, 5)


@pytest.mark.parametrize(
    "kept", [(), ("transition",), ("facts",), ("transition", "input", "drop")], ids=str
)
def test_a_trace_that_cannot_be_replayed_does_not_pass(kept):
    with pytest.raises(UserError, match="nothing in this trace can be replayed"):
        replay([record for record in cut_off_in_the_second_turn() if record["kind"] in kept])


def test_transitions_without_their_inputs_are_a_difference():
    assert replay([r for r in cut_off_in_the_second_turn() if "input" not in r]).differences


def test_a_week_of_silence_replays():
    bench = Bench(wake=("tap", "voice"))
    before = records_of(bench)
    week = [{"kind": "input", "input": "mic", "count": 0xFFFF, "ts": 1_310_700 * n} for n in (1, 2)]
    bench.now = 7 * 86_400_000
    bench.hear(VOICE, 400)
    outcome = replay(before + week + records_of(bench)[len(before) :])
    assert (outcome.differences, outcome.matched) == ([], 1)


def test_a_file_as_a_person_saves_it_gives_the_same_result(path):
    lines = path.read_text().splitlines()
    at = next(at for at, line in enumerate(lines) if "vad_end" in line)
    lines[at] = ' {"from": "LISTENING", "to": "PROCESSING", "reason": "vad_end", "ts": 2420} '
    path.write_bytes("\r\n".join(["# Ada was cut off", "", *lines, ""]).encode("utf-8-sig"))
    assert "no difference in 7" in run(path).output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"kind": "input", "ts": 1', "one JSON object"),
        ("[" * 100_000, "one JSON object"),
        ({"kind": "trace", "format": 99}, f"only traces of formats 1 to {file.FORMAT}"),
        ({"kind": "input", "input": "help_state", "ts": 1, "value": 6}, "'value' should be from"),
        ({"kind": "transiton", "ts": 1}, "'kind' should be one of"),
        ({"from": "IDLE", "to": "LISTENING", "reason": "tap"}, "'ts' is missing"),
        ({"from": "idle", "to": "IDLE", "reason": "tap", "ts": 1}, "'from' should be one of IDLE"),
        ({"kind": "input", "input": "mic", "ts": 1, "count": 3, "scores": [1]}, "'count' should"),
        ({"kind": "input", "input": "mic", "ts": 1, "count": 10**9}, "'count' should be less"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_with_its_line(tmp_path, line, cause):
    (tmp_path / "t").write_text("\n" + (line if isinstance(line, str) else json.dumps(line)))
    with pytest.raises(UserError, match=f"line 2: .*{cause}"):
        file.read(tmp_path / "t")


def test_a_missing_file_is_named():
    with pytest.raises(UserError, match=r"cannot read nowhere\.jsonl"):
        file.read(Path("nowhere.jsonl"))


def test_a_trace_with_every_input_is_read_as_it_was_written(tmp_path):
    records = [{"kind": "input", "input": name, "ts": 1} for name in tracing.INPUTS]
    file.write(tmp_path / "t", records)
    assert f'"format": {file.FORMAT}' in (tmp_path / "t").read_text()
    assert [record["input"] for record in file.read(tmp_path / "t")] == list(tracing.INPUTS)
