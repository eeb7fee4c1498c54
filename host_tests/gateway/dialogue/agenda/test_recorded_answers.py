"""Questions whose answers are recorded: how they are asked, heard and asked again."""

from datetime import timedelta
from pathlib import Path

import pytest

from companion_tools.plans.files import shipped_plans
from companion_tools.speech import utterances
from companion_tools.speech.stages import Small
from companion_tools.store import answers
from companion_tools.store.columns import utc_now
from host_tests.gateway.rig import Llm, Scorer

pytestmark = pytest.mark.slow

MORNING, TABLETS = (shipped_plans()[name].read_text() for name in ("morning", "reminder"))
RELEASED = sorted(Path(__file__).parents[2].glob("released/*/morning.yaml"))
SLEEP, MOOD = "How did you sleep last night?", "How are you feeling today?"
MEAL = "Have you had your breakfast?"
AGAIN = f"I want to be sure. {SLEEP} Well or Badly?"
OWN = """
name: own
steps:
  - id: lonely
    instructions: {instructions}
    success: They said how often.
    display: {{title: "{title}", choices: [Hardly ever, Sometimes, Often]}}
    record: lonely
    max_turns: 1
"""


async def asked(rig, plan=MORNING):
    rig.start(plan)
    rig.verdict(True)
    rig.llm.script = ["I see. Do you have a good appetite?"]
    unit = await rig.tap()
    return unit, (await rig.say(unit, "Good morning.")).said


async def recorded(rig, unit):
    await unit.sync()
    rig.gateway.turns()
    return [
        one.choice for one in rig.change(answers.since, utc_now() - timedelta(days=1), rig.resident)
    ]


@pytest.mark.parametrize("plan", [MORNING, *map(Path.read_text, RELEASED)], ids=lambda _: "")
async def test_it_is_asked_as_the_screen_shows_it_and_the_llm_asks_nothing(rig, plan):
    unit, said = await asked(rig, plan)
    for question, answer in (SLEEP, "Like a log."), (MOOD, "I feel fine today."), (MEAL, "Yes."):
        assert (said, (await unit.screen())["title"]) == (f"I see. {question}", question)
        said = (await rig.say(unit, answer)).said
    assert await recorded(rig, unit) == ["Well", "Good", "Yes"]


@pytest.mark.parametrize(
    ("instructions", "title", "said"),
    [
        ("Ask how often.", "Are you lonely?", "Are you lonely?"),
        ("Ask how often.", "Lonely", "Lonely: Hardly ever, Sometimes or Often?"),
        ("Mention the club.", "Are you lonely?", "There is a club. Are you lonely?"),
    ],
)
async def test_a_plan_with_no_question_of_its_own_reads_out_its_screen(
    rig, instructions, title, said
):
    unit = await rig.connect()
    rig.llm.script = ["There is a club. Tell me if you would go."]
    rig.make_due(OWN.format(instructions=instructions, title=title))
    assert (await unit.wake()).said == said
    assert (await rig.say(unit, "It depends.")).said.endswith("Hardly ever, Sometimes or Often?")
    await rig.say(unit, "Most days, really.")
    assert await recorded(rig, unit) == ["Often"]


@pytest.mark.parametrize(("second", "choice"), [("Badly.", "Badly"), ("Who can say.", "Unclear")])
async def test_an_unclear_answer_is_asked_for_again_once_with_the_choices(rig, second, choice):
    unit, _ = await asked(rig)
    assert (await rig.say(unit, "Same as ever.")).said == f"I see. {AGAIN}"
    assert (await rig.say(unit, second)).said == f"I see. {MOOD}"
    assert await recorded(rig, unit) == [choice]


async def test_an_answer_that_the_judge_doubts_is_asked_for_again(rig):
    unit, _ = await asked(rig)
    rig.verdict(False)
    reply = "That is very good to hear, and I hope that it goes on."
    assert (await rig.say(unit, "Marvellous, two whole hours.", reply)).said.endswith(AGAIN)
    await rig.say(unit, "Badly.")
    assert await recorded(rig, unit) == ["Badly"]


async def test_a_slow_judge_does_not_hold_up_the_next_question(rig):
    unit, _ = await asked(rig)
    rig.judge.held = True
    assert (await rig.say(unit, "Like a log.")).said == f"I see. {MOOD}"


async def test_a_greeting_after_a_check_in_timed_out_is_no_answer(rig):
    unit, _ = await asked(rig)
    await unit.send("close", reason="no_speech")
    await unit.send("open", reason="tap")
    assert (await rig.say(unit, "Good morning Robin")).said == f"I see. {SLEEP}"
    assert await recorded(rig, unit) == []


async def test_what_she_says_of_being_told_the_time_is_no_answer(rig):
    unit, _ = await asked(rig)
    await rig.say(unit, "What time is it?")
    assert (await rig.say(unit, "Oh, good.")).said == f"I see. {SLEEP}"
    assert await recorded(rig, unit) == []


@pytest.mark.parametrize(("words", "kept"), [("I slept badly.", ["Badly"]), ("I feel awful.", [])])
async def test_words_before_the_question_count_only_if_they_name_its_subject(rig, words, kept):
    rig.start(MORNING)
    unit = await rig.tap()
    await rig.say(unit, words)
    assert await recorded(rig, unit) == kept


async def test_a_yes_to_kind_words_after_not_yet_is_not_taking_the_tablets(rig):
    unit, _ = await asked(rig, TABLETS)
    assert (await rig.say(unit, "Not yet.", "Take your time.")).said == "Take your time."
    assert (await rig.say(unit, "Yes.")).said.endswith("Have you taken your tablets?")
    assert await recorded(rig, unit) == ["Not yet"]


async def test_a_small_llm_has_no_part_in_the_morning_plan(rig):
    rig.llm = type("SmallLlm", (Llm, Small), {})("Oh dear, I am quite unwell.")
    unit, said = await asked(rig)
    spoken = "Well", "Poorly", "Yes, toast.", "I shall water the roses."
    assert [said, *[(await rig.say(unit, words)).said for words in spoken]] == [
        f"Hello, Ada. {SLEEP}",
        f"I am glad to hear that. {MOOD}",
        f"I am sorry to hear that. {MEAL}",
        "Thank you for telling me. What do you plan to do today?",
        "Thank you. Goodbye for now, Ada.",
    ]
    assert rig.llm.calls == []


class Reader(Scorer):
    """Its own words are `reading`, and `sounds_like` is nearly as likely."""

    def __init__(self, reading, sounds_like):
        super().__init__("")
        self.reading, self.sounds_like = reading, sounds_like

    async def read(self, samples):
        return self.reading

    async def likelihood(self, samples, spellings):
        return {self.reading: -1.0, self.sounds_like: -1.5}.get(spellings[0], -9.0)


@pytest.fixture
def voiced(monkeypatch):
    monkeypatch.setattr(utterances, "voice_likelihood", lambda samples: 1.0)


@pytest.mark.parametrize(
    ("plan", "heard", "sounds_like", "taken_as"),
    [
        (MORNING, "Madly", "Badly", "Badly."),
        (MORNING, "Madly", "Porridge", "Madly"),
        (MORNING, "Terribly", "Well", "Terribly"),
        (MORNING, "Well done", "Well", "Well done"),
        (MORNING, "Help", "Well", "Help"),
        (MORNING, "Louder", "Badly", "Louder"),
        (MORNING, "Ow", "Well", "Ow"),
        (TABLETS, "Go", "No", "No."),
        (TABLETS, "Yesh", "Yes", "Yesh"),
    ],
    ids=lambda value: value[:9],
)
async def test_a_misheard_word_is_taken_for_the_answer_that_it_sounds_like(
    rig, voiced, plan, heard, sounds_like, taken_as
):
    rig.scorer = reader = Reader("", sounds_like)  # it makes nothing of the greeting
    unit, _ = await asked(rig, plan)
    reader.reading = heard
    await rig.say(unit, heard)
    await unit.sync()
    assert rig.gateway.turns()[-1]["heard"] == taken_as


@pytest.mark.parametrize(
    ("heard", "reading", "declines"),
    [
        ("I know.", "I know", True),
        ("", "No", True),
        ("Now!", "Now", False),
        ("Ohh.", "Ohh", False),
        ("", "Gnaw", False),
    ],
)
async def test_only_the_very_sound_of_no_declines_help(
    rig, inbox, voiced, heard, reading, declines
):
    rig.scorer = Reader(reading, "No")
    rig.add_contact(inbox)
    unit = await rig.tap()
    await rig.say(unit, "My husband is not breathing.")
    await rig.say(unit, heard)
    await unit.sync()
    assert (rig.events()[0], "declined" in rig.events()) == ("asking", declines)
