from datetime import UTC, datetime, timedelta

from companion.turn import tracing
from companion_tools.dashboard import timeline
from host_tests.dashboard.sample_fleet import recorded_talk

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
SECOND = timedelta(seconds=1)


def stays_of_talk(pause_frames):
    records = tracing.decode(recorded_talk(pause_frames)[0], 0)
    records = [{**r, "boot": 1, "at": NOON + timedelta(milliseconds=r["ts"])} for r in records]
    return timeline.stays(records, NOON, NOON + 60 * SECOND)


def record(second, seq, boot=1, **fields):
    return {"at": NOON + second * SECOND, "seq": seq, "boot": boot, **fields}


def move(second, seq, source, reason, target):
    return record(second, seq, kind="transition", reason=reason, to=target, **{"from": source})


def test_only_the_turn_that_was_closed_too_soon_is_marked_as_cut_off():
    closed = [stay.cut_off for stay in stays_of_talk(105) if stay.reason == "vad_end"]
    assert closed == [True, False, False]
    assert not any(stay.cut_off for stay in stays_of_talk(50))


def test_a_reply_that_is_interrupted_at_once_is_a_cut_off_too():
    def cut_off(interrupted_at):
        records = [
            move(1, 5, "LISTENING", "vad_end", "PROCESSING"),
            move(2, 6, "PROCESSING", "tts_start", "SPEAKING"),
            move(interrupted_at, 7, "SPEAKING", "barge_in", "LISTENING"),
        ]
        return [stay.state for stay in timeline.stays(records, NOON, NOON) if stay.cut_off]

    assert (cut_off(2.5), cut_off(6)) == (["SPEAKING"], [])


def test_an_outage_is_not_drawn_as_rest():
    def link(second, seq, value):
        return record(second, seq, kind="input", input="link", value=value, state="IDLE")

    stays = timeline.stays(
        [move(2, 4, "SPEAKING", "goodbye", "IDLE"), link(10, 5, 0), link(30, 6, 1)],
        NOON,
        NOON + 50 * SECOND,
    )
    drawn = [(s.state, s.start.second) for s in stays if s.end > s.start]
    assert drawn[-2:] == [("OFFLINE", 10), ("IDLE", 30)]


def test_a_failure_is_not_called_a_goodbye():
    records = [
        move(1, 5, "LISTENING", "vad_end", "PROCESSING"),
        move(2, 6, "PROCESSING", "notice", "SPEAKING"),
        move(5, 7, "SPEAKING", "goodbye", "IDLE"),
    ]
    [episode] = timeline.episodes(timeline.stays(records, NOON, NOON))
    assert episode.ended_by == "a failure"


def test_no_colour_is_claimed_across_a_gap_or_a_reboot():
    records = [
        move(10, 5, "IDLE", "tap", "LISTENING"),
        record(20, 6, kind="gap", missing=40),
        move(20, 46, "PROCESSING", "tts_start", "SPEAKING"),
        record(22, 47, kind="drop", input="vision", state="SPEAKING", count=1),
        record(40, 0, boot=2, kind="fault", fault="reset", value=3, state="IDLE"),
    ]
    stays = timeline.stays(records, NOON, NOON + 50 * SECOND)
    assert [(s.state, s.start.second, s.end.second) for s in stays if s.end > s.start] == [
        ("IDLE", 0, 10),
        ("UNKNOWN", 10, 20),
        ("SPEAKING", 20, 22),
        ("UNKNOWN", 22, 40),
        ("IDLE", 40, 50),
    ]
    at_rest = [e.stays[0].events[0] for e in timeline.episodes(stays) if not e.awake]
    assert [(event.name, event.count) for event in at_rest] == [("", 40), ("restart (watchdog)", 1)]
