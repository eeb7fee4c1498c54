"""What the gateway does about a candidate."""

import pytest

from companion.protocol import RATE
from companion_tools.device.wake.confirming import AFTER
from companion_tools.language.en import lines
from companion_tools.store.models import ConversationRow, TurnRow
from host_tests.gateway.rig import PLAN, SPEECH, closed, until

pytestmark = pytest.mark.slow

PHRASES = {"name": ["Hello Robin"], "cry": ["help me", "help, help"]}
QUESTION = "I thought I heard a cry. That sounds serious. Shall I tell Sue?"


async def call(rig, unit, way, words, scored_as=None, commit=True):
    rig.asr.script, rig.scorer.script = [words], [scored_as or PHRASES[way][0]]
    await unit.send("open", reason=way, turn=unit.next_turn(), phrases=PHRASES, pre_roll_ms=1000)
    await unit.send_audio(SPEECH * 5)
    if commit:
        await unit.send("commit", turn=unit.turn)


@pytest.fixture
async def unit(rig, inbox):
    rig.add_contact(inbox)
    return await rig.connect()


async def test_the_name_and_a_question_work_in_one_breath(rig, unit):
    await call(rig, unit, "name", "Hello Robin, tell me about roses.")
    assert (await unit.answer()).said == "Here is something."
    assert unit.latest("called")["right"] and unit.latest("welcome")["confirms"]
    assert [len(samples) for samples in rig.scorer.calls] == [RATE + AFTER]
    assert len(rig.asr.calls[-1]) == 5 * len(SPEECH)


async def test_an_all_clear_may_follow_the_name_in_one_breath(rig, unit):
    await rig.say(unit, "Help, I have fallen and I can't get up.")
    await call(rig, unit, "name", "Hello Robin, it was a false alarm.")
    assert (await unit.answer()).last["goodbye"]
    assert rig.events() == ["alert", "withdrawn"]


@pytest.mark.parametrize(
    "words", ["Hello Robin.", "Hallo, Robyn?", "and the rain. Hello robin", ""]
)
async def test_the_name_alone_gets_a_short_answer_from_code(rig, unit, words):
    await call(rig, unit, "name", words)
    assert ((await unit.answer()).said, rig.llm.calls) == (lines.CALLED, [])


async def test_what_was_said_before_the_name_is_not_kept(rig, unit):
    await call(rig, unit, "name", "the markets fell. Hello Robin, tell me about roses.")
    await unit.answer()
    assert [turn.heard for turn in rig.rows(TurnRow)] == ["Tell me about roses."]
    assert "markets" not in rig.llm.prompt


@pytest.mark.parametrize("phrase", ["Alo Robyn", "A low robbing", "Hulu, Rubin"])
async def test_the_llm_never_sees_the_phrase_however_it_is_spelt(rig, unit, phrase):
    await call(rig, unit, "name", f"{phrase}, good morning.")
    await unit.answer()
    assert rig.llm.calls[-1][-1]["content"] == "Good morning."


@pytest.mark.parametrize("words", ["Hello Robin, I have fallen.", "I have fallen! Hello Robin!"])
async def test_trouble_that_is_told_with_the_name_is_an_alert(rig, unit, inbox, words):
    await call(rig, unit, "name", words)
    await until(lambda: inbox.messages)
    assert inbox.messages[0]["type"] == "failure"


@pytest.mark.parametrize("way", PHRASES)
async def test_a_wrong_candidate_reaches_no_provider_and_is_not_stored(rig, unit, way):
    await call(rig, unit, way, "I have fallen.", scored_as="the weather")
    assert not (await unit.expect("called"))["right"]
    await unit.send_audio(SPEECH)  # which was already on its way
    await unit.send("close", reason="uncalled")
    await unit.sync()
    assert rig.asr.calls == rig.llm.calls == rig.rows(ConversationRow) == rig.rows(TurnRow) == []
    await unit.send("open", reason="tap")
    assert (await rig.say(unit, "Tell me something.")).said == "Here is something."


async def test_nothing_goes_on_from_a_candidate_that_was_stopped_before_its_verdict(rig, unit):
    rig.scorer.held = True
    await call(rig, unit, "name", "Hello Robin.")
    await until(lambda: rig.scorer.calls)
    await unit.send("close", reason="muted")
    await until(lambda: rig.scorer.cancelled)
    assert rig.asr.calls == rig.rows(ConversationRow) == []


@pytest.mark.parametrize(
    "words", ["Help me!", "Help me, I have fallen and I can't get up.", "Elp."]
)
async def test_a_cry_is_at_most_a_question_and_silence_then_raises_the_alert(
    rig, unit, inbox, words
):
    await call(rig, unit, "cry", words)
    assert ((await unit.answer()).said, inbox.messages) == (QUESTION, [])
    await unit.send("close", reason="no_speech")
    await until(lambda: inbox.messages)
    assert (inbox.messages[0]["type"], rig.llm.calls) == ("failure", [])


async def test_a_cry_that_the_unit_took_for_its_name_is_still_a_cry(rig, unit):
    await call(rig, unit, "name", "Help me!", scored_as="help me")
    assert (await unit.answer()).said == QUESTION


async def test_help_me_in_other_talk_is_turned_down_by_its_whole_utterance(rig, unit, inbox):
    await call(rig, unit, "cry", "Help me choose a dress for the wedding, darling.")
    assert not (await unit.expect("called"))["right"]
    await unit.send("close", reason="uncalled")
    await unit.sync()
    assert rig.llm.calls == rig.tts.calls == inbox.messages == []
    assert not any(turn.heard for turn in rig.rows(TurnRow))


DRAMA = " Yes, well, she had fallen down the stairs and could not get up, the inspector said." * 5


async def test_trouble_further_on_in_a_minute_of_talk_is_no_cry(rig, unit):
    await call(rig, unit, "cry", "Help me choose a dress." + DRAMA)
    assert not (await unit.expect("called"))["right"]


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (DRAMA, "unresolved"),
        ("and so. Yes, please!" + DRAMA, "alert"),
        (DRAMA + " Help me!" + DRAMA, "alert"),
        ("I slipped in the kitchen and my hip is hurting terribly.", "alert"),
    ],
    ids=["television", "yes over it", "a call over it", "trouble"],
)
async def test_a_minute_of_talk_does_not_answer_the_question_after_a_cry(rig, unit, answer, kind):
    await call(rig, unit, "cry", "Help me!" + DRAMA)
    said = (await unit.answer()).said
    assert said == QUESTION
    for _ in range(1 + (kind == "unresolved")):
        await rig.say(unit, answer)
    assert rig.events() == ["asking", kind]


async def test_a_scorer_that_fails_turns_down_the_name_but_does_not_disarm_the_cry(rig, unit):
    rig.scorer.failing = True
    await call(rig, unit, "name", "Hello Robin.")
    assert not (await unit.expect("called"))["right"]
    await call(rig, unit, "cry", "Help me!")
    assert (await unit.answer()).said == QUESTION


@pytest.mark.parametrize(
    ("way", "words", "asked"),
    [
        ("cry", "Help me!", True),
        ("cry", "Hello there.", False),
        ("cry", "Help me choose a dress for the wedding, darling.", False),
        ("name", "Hello Robbie.", False),
    ],
)
async def test_a_cry_is_not_refused_for_waiting_too_long_to_be_scored(
    rig, inbox, way, words, asked
):
    rig.start(confirm_s=0.01)
    rig.add_contact(inbox)
    rig.scorer.held, unit = True, await rig.connect()
    await call(rig, unit, way, words)
    if asked:
        assert (await unit.answer()).said == QUESTION
    else:
        assert not (await unit.expect("called"))["right"]
    assert bool(rig.asr.calls) == (way == "cry"), "unchecked talk must not reach a provider"


async def test_an_asr_that_fails_does_not_disarm_a_confirmed_cry(rig, unit):
    rig.asr.failing = True
    await call(rig, unit, "cry", "Help me!")
    assert (await unit.answer()).said == QUESTION


async def test_a_cry_does_not_start_the_days_plan(rig, inbox):
    rig.start(PLAN)
    rig.add_contact(inbox)
    unit = await rig.connect()
    await call(rig, unit, "cry", "Help me!")
    await unit.answer()
    await rig.say(unit, "No, I am fine.")
    assert "Sleep" not in str(unit.received)


@pytest.mark.parametrize(
    "wrong",
    [{"phrases": []}, {"phrases": {"name": [""]}}, {"pre_roll_ms": 10**6}, {"pre_roll_ms": None}],
)
async def test_a_malformed_candidate_is_refused_with_the_cause(unit, wrong):
    fields = {"turn": 1, "phrases": PHRASES, "pre_roll_ms": 1000} | wrong
    await unit.send("open", reason="name", **fields)
    assert "open has no valid" in (await closed(unit.socket))[1]
