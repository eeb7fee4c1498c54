"""A short, seeded run of the soak, and proof that it notices what it looks for."""

import pytest

from host_tests.firmware.update.workshop import contents, put
from lab.bench import soak

pytestmark = pytest.mark.micropython


def test_a_day_of_turns_and_faults_leaves_no_stuck_state_no_violation_and_a_flat_heap():
    found = soak.month(days=1, turns=400, seed=1)
    assert found["problems"] == []
    assert found["replies"] > 300 and found["wraps"] and found["releases_refused"]
    assert sum(found["faults"].values()) > 50


@pytest.mark.parametrize(
    ("module", "bug", "finding"),
    [
        (
            "stream/uplink",
            "kept = []\nUplink.begin = lambda *_: kept.append(bytes(300))",
            "heap grew",
        ),
        ("turn/fsm", "Machine.tick = lambda _: None", "stuck"),
        ("net/dial", "Dialler.hang_up = lambda _: None", "socket was left open"),
    ],
)
def test_the_soak_finds_a_planted_bug(workshop, tmp_path, module, bug, finding):
    put(tmp_path, contents(workshop.source))
    with (tmp_path / f"companion/{module}.py").open("a") as file:
        print(bug, file=file)
    assert finding in " ".join(soak.month(days=0, turns=60, seed=1, firmware=tmp_path)["problems"])
