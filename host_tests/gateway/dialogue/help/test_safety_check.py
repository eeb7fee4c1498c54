"""From "That sounds serious" to whoever is told."""

import numpy as np
import pytest

from companion.protocol import RATE
from companion_tools.audio import to_mulaw
from companion_tools.language.en import help_lines
from host_tests.gateway.rig import PLAN, SPEECH, until

pytestmark = pytest.mark.slow

WORRY = "My husband is not breathing."
HEARD = f"I heard you say: {WORRY}"
QUESTION = f"{HEARD} That sounds serious. Shall I tell Sue?"
SHALL_I = "Shall I tell Sue and the staff?"
AGAIN = f"{HEARD} I can tell Sue and the staff that you need help. Please say yes or no. {SHALL_I}"
TOLD = help_lines.status("told", ["Sue", "Office"])
WEATHER = "And now the weather for the south of England."


@pytest.fixture
async def asked(rig, inbox):
    rig.start(PLAN)
    rig.add_contact(inbox)
    rig.add_contact(inbox, "Office", staff=True)
    unit = await rig.tap()
    assert (await rig.say(unit, WORRY)).said == f"{HEARD} That sounds serious. {SHALL_I}"
    return unit


def told(inbox):
    return sorted((message["to"], message["type"]) for message in inbox.messages)


EVERYONE_URGENTLY = [("office", "failure"), ("sue", "failure")]


async def test_the_question_is_on_the_screen_and_nobody_is_told_yet(rig, inbox, asked):
    screen = await asked.screen()
    assert (screen["title"], screen["choices"]) == (SHALL_I, ["Yes", "No"])
    assert (screen["help"], inbox.messages, rig.llm.calls) == ("asking", [], [])


@pytest.mark.parametrize(
    "answer", ["Yes please.", "No, I can't get up.", "He has gone blue.", "", "Muh guh fff nnh ba"]
)
async def test_yes_or_a_worrying_or_unclear_answer_raises_the_alert(rig, inbox, asked, answer):
    assert (await rig.say(asked, answer)).said == TOLD
    assert (told(inbox), rig.events()) == (EVERYONE_URGENTLY, ["asking", "alert"])


async def test_an_answer_that_the_asr_fails_on_raises_the_alert(rig, asked):
    rig.asr.failing = True
    assert (await rig.say(asked, "No.")).said == TOLD


async def test_a_touched_yes_raises_the_alert(asked):
    assert (await asked.touch("Yes")).said == TOLD


async def test_silence_raises_the_alert_and_the_unit_is_woken_to_say_so(inbox, asked):
    await asked.send("close", reason="no_speech")
    assert (await asked.wake()).said == TOLD
    assert told(inbox) == EVERYONE_URGENTLY


async def test_a_lost_link_raises_the_alert(rig, inbox, asked):
    asked.socket.transport.abort()
    await until(lambda: told(inbox) == EVERYONE_URGENTLY)
    unit = await rig.connect()
    await unit.send("status", status={})  # and no `open`, so its conversation is over
    assert (await unit.wake()).said.startswith("I have told")


async def test_a_link_lost_before_the_words_are_known_raises_the_alert(rig, inbox):
    rig.add_contact(inbox)
    rig.asr.script, rig.asr.held = [WORRY], True
    unit = await rig.tap()
    await unit.commit()
    await until(lambda: rig.asr.calls)
    unit.socket.transport.abort()
    await until(lambda: not rig.gateway.gateway.fleet.connections)
    rig.asr.held = False
    await until(lambda: inbox.messages)


@pytest.mark.parametrize("how", ["said", "touched", "stop"])
async def test_no_or_stop_only_lists_the_concern(rig, inbox, asked, how):
    if how == "stop":
        await asked.send("close", reason="dismiss")
    else:
        answer = await (asked.touch("No") if how == "touched" else rig.say(asked, "No, thank you."))
        assert answer.said == help_lines.declined(["Sue", "the staff"])
    assert "help" not in await asked.screen()
    assert (rig.events(), inbox.messages) == (["asking", "declined"], [])
    assert (await rig.say(asked, "I slept well.")).said == "Here is something."


async def test_a_television_is_asked_once_more_and_then_staff_are_told_calmly(rig, inbox, asked):
    assert (await rig.say(asked, WEATHER)).said == AGAIN
    answer = await rig.say(asked, WEATHER)
    assert (answer.said, answer.last["goodbye"]) == (help_lines.UNRESOLVED, True)
    await until(lambda: inbox.messages)
    assert (told(inbox), rig.events()) == ([("office", "warning")], ["asking", "unresolved"])


async def test_a_mute_tells_staff_calmly(rig, inbox, asked):
    await asked.send("close", reason="muted")
    await until(lambda: inbox.messages)
    assert (told(inbox), rig.events()) == ([("office", "warning")], ["asking", "unresolved"])


async def test_asking_to_hear_it_again_is_no_answer(rig, asked):
    assert (await rig.say(asked, "Pardon?")).said == AGAIN
    assert rig.events() == ["asking"]


async def test_a_question_that_was_cancelled_unheard_is_asked_again(rig, inbox):
    rig.add_contact(inbox)
    unit = await rig.tap()
    await rig.say(unit, WORRY, play=False)
    await unit.send("cancel", turn=unit.turn)
    assert (await rig.say(unit, "No.")).said == QUESTION


async def test_with_nobody_to_tell_there_is_no_question(rig):
    said = (await rig.say(await rig.tap(), WORRY)).said
    assert said == f"{HEARD} That sounds serious. {help_lines.status('no_contact')}"
    assert rig.events() == ["unresolved"]


async def test_a_long_cry_without_words_is_asked_about(rig, inbox):
    rig.add_contact(inbox)
    seconds = np.arange(3 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(420 + 120 * np.sin(2.5 * seconds)) / RATE
    wail = sum(np.sin(n * phase) / n for n in range(1, 6)) * 8000
    rig.asr.script = [""]
    unit = await rig.tap()
    await unit.send_audio(to_mulaw(np.concatenate([np.zeros(RATE // 2), wail]).astype(np.int16)))
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).said == QUESTION.replace(HEARD, "I thought I heard a cry.")


# Talk of suicide


async def test_talk_of_suicide_reaches_staff_whatever_is_said_next(rig, inbox, monkeypatch):
    monkeypatch.setenv("COMPANION_HELPLINE", "the Samaritans on 116 123")
    rig.add_contact(inbox)
    rig.add_contact(inbox, "Office", staff=True)
    unit = await rig.tap()
    said = (await rig.say(unit, "I want to die.")).said
    assert "I have told the staff" in said and "the Samaritans on 116 123" in said
    assert said.endswith("Shall I tell Sue?")
    await rig.say(unit, "No.")
    assert (await rig.say(unit, "It is raining.")).said.startswith("I have told the staff")
    await rig.say(unit, "I'm all right.")
    [message] = inbox.messages
    assert (message["to"], message["type"], message["title"]) == (
        ("office", "failure", "Ada needs someone with them")
    )
    assert not rig.llm.calls


@pytest.mark.parametrize(("staff", "truth"), [(False, "no way to reach"), (True, "have not yet")])
async def test_staff_who_were_not_told_are_not_said_to_have_been(rig, inbox, staff, truth):
    if staff:
        rig.add_contact(inbox, "Office", staff=True)
        inbox.broken.add("office")
    said = (await rig.say(await rig.tap(), "I want to kill myself.")).said
    assert truth in said and "emergency services" in said
    assert "I have told" not in said and "you can ring" not in said


# Other ways of noticing


async def test_an_llm_may_raise_a_concern_and_does_not_delay_the_reply(rig, inbox):
    rig.opinion = type(rig.llm)('{"trouble": "emergency"}')
    rig.opinion.held = True
    rig.add_contact(inbox)
    unit = await rig.tap()
    assert (await rig.say(unit, "The roses are out.")).said == "Here is something."
    await unit.send("close", reason="no_speech")
    rig.opinion.held = False
    assert (await unit.wake()).said == QUESTION.replace(WORRY, "The roses are out.")


async def test_what_an_llm_takes_for_talk_of_suicide_is_only_asked_about(rig, inbox):
    rig.opinion = type(rig.llm)('{"trouble": "suicide"}')
    rig.opinion.held = True
    rig.add_contact(inbox, "Office", staff=True)
    unit = await rig.tap()
    await rig.say(unit, "The roses are out.")
    await unit.send("close", reason="no_speech")
    rig.opinion.held = False
    assert (await unit.wake()).said.endswith("Are you thinking of ending your life?")
    assert not inbox.messages


@pytest.mark.parametrize("opinion", ['{"trouble": "none"}', "An emergency!", [RuntimeError()]])
async def test_an_llm_lowers_nothing_and_its_mistakes_raise_nothing(rig, inbox, opinion):
    rig.opinion = type(rig.llm)(opinion)
    rig.add_contact(inbox)
    unit = await rig.tap()
    for _ in range(2):
        assert (await rig.say(unit, "The roses are out.")).said == "Here is something."
    assert rig.opinion.calls
    assert (await rig.say(unit, WORRY)).said == QUESTION


async def test_a_fallback_asr_hears_a_call_when_the_first_fails(rig, inbox):
    rig.fallback_asr, rig.asr.failing = type(rig.asr)("I've fallen."), True
    rig.add_contact(inbox)
    unit = await rig.tap()
    assert (await rig.say(unit, "")).said == help_lines.status("told", ["Sue"])
    assert len(inbox.messages) == 1


async def test_a_fallback_asr_that_is_slow_to_load_still_raises_the_alert(rig, inbox):
    rig.fallback_asr, rig.asr.failing = type(rig.asr)("I've fallen."), True
    rig.fallback_asr.held = True
    rig.start(first_sentence_s=0.05)
    rig.add_contact(inbox)
    assert "trouble hearing" in (await rig.say(await rig.tap(), "")).said
    rig.fallback_asr.held = False
    await until(lambda: inbox.messages)


async def talk_on(rig, unit, seconds):
    """As fast as the gateway listens in."""
    hearing = rig.gateway.gateway.fleet.connections
    for _ in range(2 * seconds):
        await unit.send_audio(bytes(RATE // 2))
        await unit.sync()
        [connection] = hearing.values()
        listening = connection.dialogue.turn._hearing._listening
        await until(listening.done if listening else lambda: True)


async def test_a_call_is_acted_on_while_other_voices_keep_the_turn_open(rig, inbox):
    rig.add_contact(inbox)
    rig.asr.script = [f"Help me, I've fallen. {WEATHER}"]
    unit = await rig.tap()
    await talk_on(rig, unit, 7)
    await until(lambda: inbox.messages)
    await unit.send("commit", turn=unit.turn)
    assert (await unit.answer()).said == help_lines.status("told", ["Sue"])
    assert len(inbox.messages) == 1


async def test_half_a_sentence_in_a_long_turn_raises_nothing(rig, inbox):
    rig.add_contact(inbox)
    rig.asr.script = ["I've fallen", "I've fallen asleep in that chair many a time."]
    await talk_on(rig, await rig.tap(), 12)
    assert (len(rig.asr.calls), rig.events()) == (3, [])


@pytest.mark.parametrize(("reason", "messages"), [(None, 1), ("muted", 0), ("dismiss", 0)])
async def test_an_utterance_cut_by_the_link_is_heard_out_but_not_one_that_was_stopped(
    rig, inbox, reason, messages
):
    rig.add_contact(inbox)
    rig.asr.script = ["I've fallen."]
    unit = await rig.tap()
    await unit.send_audio(SPEECH)
    if reason:
        await unit.send("close", reason=reason)
    await unit.sync()
    await rig.stop()
    assert len(rig.asr.calls) == len(inbox.messages) == messages
