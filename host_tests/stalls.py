"""The benchmark of stalls: collections at rest, and taps on Help that are aimed at each stall."""

import contextlib
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import lab
from companion_tools.paths import FIRMWARE
from host_tests.device.certificates import Authority
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import HELP, tone

WAKE = ["tap", "hand", "name", "cry"]  # as in the installer's template
REST_HOURS = 4
TAKEN, ASKED_AGAIN, LOST = "taken", "asked again, and then taken", "lost"


@contextlib.contextmanager
def home(wake=WAKE, **parameters):
    settings = {"wake": wake, "help_control": True}
    with scripted_gateway.room(settings, runtime="micropython", parameters=parameters) as room:
        yield room


def rest(room, minutes):
    """Leave the unit alone, but for the day clock."""
    for minute in range(minutes):
        face = ["Monday morning", f"{minute // 60}:{minute % 60:02}", "Lunch at 12:30"]
        room.gateway.send("rest", note="", id=0, clock=face)
        room.unit.run(60_000)


def allocating_passes(wake=WAKE):
    """Return how many passes of a minute at rest take anything from the heap, and of how many."""
    program = Path(lab.__file__).parent / "bench/month/rest.py"
    with tempfile.TemporaryDirectory() as flash:
        command = ["micropython", "-X", "heapsize=2M", program, FIRMWARE, ",".join(wake)]
        return tuple(map(int, subprocess.check_output(command, cwd=flash).split()))


def a_collection(room):
    """Fill the heap with garbage from the REPL, and return as the firmware begins to collect."""
    unit, before = room.unit, len(room.unit.collections)
    unit.type(b"from companion.system import heap\r")
    unit.type(b"sum(len(bytes(20_000)) for _ in range(heap.sizes()['free'] // 20_000 - 48))\r")
    unit.wait_until(lambda: len(unit.collections) > before, 90_000)
    assert not unit.collections[-1]["automatic"]


def the_end_of_a_conversation(room):
    """Hold one in which the volume changed, so that the settings are saved after it."""
    turn, volume = room.ask(), 3 + room.unit.status()["settings"]["volume"] % 2
    room.gateway.send("settings", settings={"volume": volume})
    room.gateway.reply(turn, tone(300), goodbye=True)
    room.unit.wait_for("IDLE")


def a_handshake(room):
    """Hang up, and return as the unit connects again."""
    before = room.gateway.connections
    room.gateway.hang_up()
    room.unit.wait_until(lambda: room.gateway.connections > before)


def a_handshake_in_a_turn(room):
    room.ask()
    a_handshake(room)


def a_look_for_a_face(room):
    room.unit.run(1000)


def tap_help(room, stall, after_ms):
    """Tap Help for 80 ms, so long after a stall begins, and return what became of it."""
    unit, gateway = room.unit, room.gateway
    stall(room)
    unit.run(after_ms)
    began, calls, outcome = unit.now, len(gateway.got("help")), TAKEN
    unit.tap(*HELP, ms=80)
    unit.run(1500)
    if "missed" in " ".join(one["text"] for one in unit.report(began)["board"]["text"]):
        unit.tap(*HELP, ms=80)
        outcome = ASKED_AGAIN
    unit.run(12_000)  # for the notice that it is offline, and then to connect
    if len(gateway.got("help")) == calls:
        outcome = LOST
    else:
        gateway.send("help_ack", id=gateway.got("help")[-1]["id"])
        gateway.send("display", title="", choices=[])
    unit.run(1000)
    unit.wait_online(60_000)
    unit.run(1500)
    return outcome


def main():
    with home() as room:
        rest(room, REST_HOURS * 60)
    at_rest = room.unit.collections[1:]  # the first is at start-up
    print(f"{len(at_rest)} collections in {REST_HOURS} hours at rest:")
    for one in at_rest:
        print(f"  at {one['ts'] / 60_000:.0f} min, {one['ms']} ms, {one['live_bytes']:,} live")
    print("{} of {:,} passes at rest take anything from the heap".format(*allocating_passes()))
    for stall, offsets_ms in (
        (a_collection, range(0, 120, 5)),
        (the_end_of_a_conversation, range(0, 600, 10)),
        (a_look_for_a_face, range(0, 1000, 17)),
        (a_handshake, range(0, 1200, 30)),
        (a_handshake_in_a_turn, range(0, 1200, 30)),
    ):
        with home(["tap", "face"] if stall is a_look_for_a_face else WAKE) as room:
            room.secure(Authority())
            outcomes = Counter(tap_help(room, stall, ms) for ms in offsets_ms)
        counts = ", ".join(f"{outcomes[one]} {one}" for one in (TAKEN, ASKED_AGAIN, LOST))
        print(f"Taps at {stall.__name__.replace('_', ' ')}: {counts}", flush=True)


if __name__ == "__main__":
    main()
