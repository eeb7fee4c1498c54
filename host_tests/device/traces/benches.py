"""Traces that the shipped core writes, with no hardware."""

from companion.turn import tracing
from host_tests.firmware.machines import QUIET, VOICE, Bench


def records_of(bench):
    bench.trace.close()
    first, data = bench.trace.read(0)
    assert first == 0
    return tracing.decode(data, first)


def reply(bench, goodbye=False):
    bench.step("audio", 3200)
    bench.step("end", goodbye)
    bench.step("mic_settled", 0)
    bench.wait(1500)
    bench.step("played")
    bench.wait(100)
    bench.step("mic_settled", 1)


def cut_off_in_the_second_turn():
    """The resident answers once, then pauses for 2.4 s and goes on while the unit is amber."""
    bench = Bench().reach("PROCESSING")
    bench.hear(QUIET, 200)
    reply(bench)
    bench.hear(VOICE, 600)
    bench.hear(QUIET, 2400)
    bench.hear(VOICE, 800)
    reply(bench, goodbye=True)
    return records_of(bench)
