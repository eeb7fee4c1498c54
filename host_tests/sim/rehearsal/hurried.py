"""The `companion` command, with a unit that hurries through its long waits for a lost network."""

from companion_tools.cli import main
from companion_tools.sim.rehearsal.unit import RehearsalUnit

JOINED_MS = 3500  # by when it has scanned for Wi-Fi and joined
follow = RehearsalUnit._follow


def follow_and_hurry(unit, moment):
    follow(unit, moment)
    locked_out = "Next door" in unit.in_range and not (unit.online or unit.hotspot.name)
    unit._speed = 8 if locked_out or not unit.network_up or unit.now < JOINED_MS else 1


if __name__ == "__main__":
    RehearsalUnit._follow = follow_and_hurry
    main()
