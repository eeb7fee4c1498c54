from datetime import UTC, datetime

from companion_tools.care.help import calls
from companion_tools.store import conversations, memories, residents, units
from host_tests.care.homes import happens

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def test_a_turn_that_is_written_again_is_kept_once_with_its_later_verdict(any_store):
    for _ in range(2):
        with any_store.write() as db:
            units.enrol(db, "a1")
            conversations.begin(db, "c1", "a1", "tap", at=NOON)
            conversations.save_turn(db, "c1", "t1", heard="Très\0 bien", timings={"asr": (-9, 5)})
            conversations.save_turn(db, "c1", "t1", verdict="done")
    with any_store.read() as db:
        [turn] = conversations.turns(db, "c1")
    assert (turn.heard, turn.verdict, turn.timings) == ("Très bien", "done", {"asr": [-9, 5]})


def test_a_plan_resumes_for_its_resident_and_not_for_the_units_next_one(store):
    with store.write() as db:
        units.enrol(db, "a1")
        units.assign(db, "a1", residents.add(db, name="Ada", time_zone="UTC").id)
        conversations.begin(db, "c1", "a1", "check_in", "morning", NOON)
        conversations.change(db, "c1", progress={"step": "sleep"}, ended_by="link_lost")
        assert conversations.latest(db, "a1", NOON, "morning").progress == {"step": "sleep"}
        assert conversations.latest(db, "a1", NOON, "evening") is None
        units.assign(db, "a1", residents.add(db, name="Bo").id)
        assert conversations.latest(db, "a1", NOON) is None


def test_a_help_request_that_is_sent_again_is_kept_once(any_store):
    with any_store.write() as db:
        units.enrol(db, "a1")
        first, again = (happens(db, "a1", NOON, key="a1/7") for _ in range(2))
        assert (calls.still_open(db), len(again.events)) == ([first], 1)


def test_memories_are_not_repeated_and_the_oldest_makes_room(store):
    with store.write() as db:
        ada = residents.add(db, name="Ada", time_zone="UTC").id
        for number in range(memories.MAX_MEMORIES + 1):
            memories.add(db, ada, f"Fact {number}", "a conversation")
        memories.add(db, ada, "fact  7")
        assert [m.text for m in memories.listed(db, ada)] == [f"Fact {n}" for n in range(1, 51)]


def test_half_a_surrogate_pair_that_was_stored_can_be_shown_and_exported(any_store):
    with any_store.write() as db:
        units.enrol(db, "a1")
        conversations.begin(db, "c1", "a1", "tap", at=NOON)
        conversations.save_turn(db, "c1", "t1", prompt=[{"content": "Zoë 🌷\ud83d"}])
    with any_store.read() as db:
        assert conversations.turns(db, "c1")[0].prompt == [{"content": "Zoë 🌷?"}]
