import threading

import pytest

from companion_tools.language.en import lines
from companion_tools.speech.stages import StageError
from companion_tools.store.models import TurnRow
from host_tests.gateway.rig import SAMPLES_PER_CHAR, SPEECH, until

pytestmark = pytest.mark.slow

FOUR = "Roses like sun. Tulips like cold soil. Ferns like shade. Moss likes rain."


async def test_an_utterance_is_answered_aloud_with_captions(rig):
    unit = await rig.tap()
    answer = await rig.say(unit, "I like that café.", "The café is open. Enjoy it!")

    assert answer.heard == "I like that cafe."
    assert answer.said == "The cafe is open. Enjoy it!"
    assert rig.tts.calls == ["The café is open.", "Enjoy it!"]
    first, second = answer.captions
    assert (first["start"], second["start"]) == (0, first["samples"])
    assert answer.last["samples"] == len(answer.audio) == 26 * SAMPLES_PER_CHAR
    assert not answer.last["goodbye"]
    assert len(rig.asr.calls[0]) == len(SPEECH)
    assert "Ada" in rig.llm.prompt
    assert "Likes gardening." in rig.llm.prompt
    await unit.sync()
    assert rig.gateway.turns() == [
        {"heard": "I like that café.", "said": "The café is open. Enjoy it!", "step": None}
    ]
    [turn] = rig.rows(TurnRow)
    assert (turn.outcome, turn.prompt) == ("played", rig.llm.calls[0])
    stages = [turn.timings[stage] for stage in ("asr", "llm", "tts")]
    assert stages == sorted(stages)
    assert turn.timings["first_audio"][1] >= turn.timings["tts"][1]


async def test_speech_starts_on_the_first_sentence(rig):
    rest = threading.Event()
    rig.llm.script = [["First this.", " Then", rest, " that."]]
    unit = await rig.tap()
    await unit.commit()
    await unit.expect("audio")
    rest.set()
    assert (await unit.answer()).said == "Then that."


async def test_no_more_is_sent_than_the_unit_can_hold(rig):
    rig.llm.script = [FOUR]
    unit = await rig.tap(buffer_samples=5000)
    await unit.commit()
    received = 0
    for played in 0, 1234, 6234:
        await unit.send("progress", turn=unit.turn, samples=played)
        while received < played + 5000:
            frame = (await unit.expect("audio"))["codes"]
            assert len(frame) <= 1600
            received += len(frame)
        await unit.sync()
        turn = rig.gateway.gateway.fleet.connections["a1b2c3"].dialogue.turn
        assert received == turn.playback.sent == played + 5000


@pytest.mark.parametrize("ending", ["tap", "link loss", "lost played"])
async def test_history_holds_only_what_was_heard(rig, ending):
    unit = await rig.tap()
    answer = await rig.say(unit, "What should I plant?", FOUR, play=False)
    second = answer.captions[1]
    samples = second["start"] + second["samples"] * 6 // 10
    await unit.send("played" if ending == "tap" else "progress", turn=unit.turn, samples=samples)
    if ending == "link loss":
        await unit.sync()
        unit.socket.transport.abort()
        unit = await rig.tap()
    await rig.say(unit, "Go on.", "That is all.")

    assert rig.gateway.turns()[0]["said"] == "Roses like sun. Tulips like"
    assert "cold" not in rig.llm.prompt
    if ending != "link loss":
        assert {"role": "assistant", "content": "Roses like sun. Tulips like"} in rig.llm.calls[-1]


@pytest.mark.parametrize("ending", ["link loss", "nothing yet", "tap"])
async def test_words_that_the_unit_may_have_played_are_kept_as_unconfirmed(rig, ending):
    rig.start(resume_s=0)
    unit = await rig.tap()
    await rig.say(unit, "What should I plant?", FOUR, play=False)
    await unit.send("played" if ending == "tap" else "progress", turn=unit.turn, samples=100)
    await unit.sync()
    if ending == "link loss":
        unit.socket.transport.abort()
        await until(lambda: rig.rows(TurnRow)[0].outcome == "cut_off")
    [turn] = rig.rows(TurnRow)
    assert turn.said == ""
    assert turn.understanding.get("unconfirmed") == (None if ending == "tap" else FOUR)


async def test_a_reply_that_is_playing_when_the_gateway_stops_is_recorded(rig):
    unit = await rig.tap()
    answer = await rig.say(unit, "What should I plant?", FOUR, play=False)
    await unit.send("progress", turn=unit.turn, samples=answer.captions[1]["start"] + 1)
    await unit.sync()
    assert rig.gateway.turns()[0]["said"] == "Roses like sun. Tulips like cold soil."
    await rig.stop()
    assert rig.gateway.turns() == [
        {"heard": "What should I plant?", "said": "Roses like sun.", "step": None}
    ]


@pytest.mark.parametrize("ignores_cancel", [False, True])
@pytest.mark.parametrize("stage", ["asr", "llm", "tts"])
async def test_nothing_of_a_cancelled_turn_is_sent_or_remembered(rig, stage, ignores_cancel):
    provider = getattr(rig, stage)
    provider.held, provider.ignores_cancel = True, ignores_cancel
    rig.asr.script, rig.llm.script = ["Old question."], ["Old answer. More of it."]
    unit = await rig.tap()
    await unit.commit()
    await until(lambda: provider.calls)
    await unit.send("cancel", turn=1)
    await unit.sync()
    if stage != "asr":  # which goes on, in case the words were a call for help
        await until(lambda: provider.cancelled)
    provider.held = False

    answer = await rig.say(unit, "New question.", "New answer.")
    assert answer.said == "New answer."
    assert "Old" not in rig.llm.prompt
    assert "More of it." not in rig.tts.calls
    assert not [m for m in unit.received if m.get("turn") == 1 and m["type"] in ("caption", "end")]
    await until(lambda: len(rig.gateway.turns()) == 2)
    assert rig.gateway.turns()[0] == {"heard": "Old question.", "said": "", "step": None}


@pytest.mark.parametrize("fault", ["failing", "held"])
@pytest.mark.parametrize(("stage", "apology"), [("asr", lines.NOT_HEARD), ("llm", lines.NO_ANSWER)])
async def test_the_resident_hears_an_apology_when_a_stage_fails(rig, stage, apology, fault):
    rig.start(**({"first_sentence_s": 0.3, "apology_s": 1} if fault == "held" else {}))
    setattr(getattr(rig, stage), fault, True)
    unit = await rig.tap()
    answer = await rig.say(unit, "Hello there, Robin.")
    assert (answer.said, answer.last["type"]) == (apology, "end")

    setattr(getattr(rig, stage), fault, False)
    assert (await rig.say(unit, "Hello again.", "Hello.")).said == "Hello."
    assert "Sorry" not in rig.llm.prompt
    assert rig.rows(TurnRow, TurnRow.at)[0].outcome == f"{stage}_failed"


@pytest.mark.parametrize("fault", [StageError("gone"), threading.Event()], ids=["fails", "hangs"])
async def test_an_llm_that_stops_in_mid_reply_is_apologised_for(rig, fault):
    rig.start(next_sentence_s=0.3)
    answer = await rig.say(await rig.tap(), "Hello.", ["Good morning.", " How", fault])
    assert answer.said == f"Good morning. {lines.NO_ANSWER}"


async def test_an_answer_without_words_is_apologised_for(rig):
    answer = await rig.say(await rig.tap(), "Hello.", "<think>Hm.</think> 😀")
    assert answer.said == lines.NO_ANSWER


@pytest.mark.parametrize("fault", ["failing", "held"])
async def test_the_unit_is_told_to_play_its_notice_when_the_tts_fails(rig, fault):
    rig.start(first_sentence_s=0.3, apology_s=0.3)
    setattr(rig.tts, fault, True)
    answer = await rig.say(await rig.tap(), "Hello.")
    assert answer.last == {"type": "error", "turn": 1, "cause": "tts"}
    assert not answer.audio


async def test_only_the_words_of_a_reply_reach_the_tts(rig):
    tokens = [
        "<th",
        "ink>Plan it.</thi",
        "nk>*",
        "*Dr.",
        " Rao*",
        "* wrote 2.",
        "5 mg. 😀 Rest",
        ".",
    ]
    await rig.say(await rig.tap(), "What did the note say?", tokens)
    assert rig.tts.calls == ["Dr. Rao wrote 2.5 mg.", "Rest."]


async def test_no_words_get_no_reply_and_leave_no_record(rig):
    answer = await rig.say(await rig.tap(), "")
    assert answer.last["type"] == "no_reply"
    assert not rig.llm.calls
    assert rig.gateway.turns() == []


async def test_a_repeated_commit_and_late_audio_change_nothing(rig):
    unit = await rig.tap()
    await unit.commit()
    await unit.send_audio(SPEECH)
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).said == "Here is something."
    await unit.send("commit", turn=unit.turn)
    await unit.sync()
    assert (len(rig.asr.calls), len(rig.gateway.turns())) == (1, 1)
