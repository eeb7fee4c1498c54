"""Every trace in recorded/ is a test. docs/debugging.md shows how to add one."""

from pathlib import Path

import pytest

from companion_tools.device.traces import file, wording
from companion_tools.device.traces.replay import replay

RECORDED = Path(__file__).parent / "recorded"


def check(path):
    outcome = replay(file.read(path))
    for difference in outcome.differences:
        pytest.fail("\n".join([path.name, *wording.difference(difference, "today's core")]), False)
    assert not outcome.skipped, "some transitions follow a gap and go unchecked; remove their lines"


@pytest.mark.parametrize("path", sorted(RECORDED.rglob("[!.]*.*")), ids=lambda path: path.name)
def test_todays_core_makes_the_recorded_transitions(path):
    check(path)


def test_a_corrected_transition_fails(tmp_path):
    text = (RECORDED / "slow_speaker_cut_off.jsonl").read_text()
    corrected = tmp_path / "corrected.jsonl"
    corrected.write_text(
        text.replace('"PROCESSING", "reason": "vad_end"', '"IDLE", "reason": "dismiss"')
    )
    with pytest.raises(pytest.fail.Exception, match=r"recorded: +LISTENING -> IDLE \(dismiss\)"):
        check(corrected)
