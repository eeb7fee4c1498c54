import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion_tools.plans import runner as runner_module
from companion_tools.plans.files import parse_plan
from companion_tools.plans.machine import Progress
from companion_tools.plans.prompt import Listener
from companion_tools.plans.runner import MAX_HISTORY, PlanRunner

PLAN = parse_plan("""
name: visit
character: You are Wren.
background: It is spring.
steps:
  - {id: a, instructions: TASK-a, success: GOAL-a, display: {title: A, choices: [Café, No]}}
  - {id: b, instructions: TASK-b, success: GOAL-b, display: {title: B}, max_turns: 2}
  - {id: c, instructions: TASK-c, success: GOAL-c, display: {title: C}}
""")
REMINDER = parse_plan("""
name: reminder
steps:
  - {id: pills, say: "Take 2.5 mg at 10:30. Done?", success: Taken, display: {choices: [Yes]}}
  - {id: taxi, say: Your taxi is at two.}
""")


class Judge:
    """Gives its verdict whenever `ready` is set."""

    def __init__(self, verdict="done", ready=True):
        self.verdict, self.ready, self.seen = verdict, asyncio.Event(), []
        if ready:
            self.ready.set()

    async def decide(self, step, conversation):
        self.seen.append([message["content"] for message in conversation])
        await self.ready.wait()
        if isinstance(self.verdict, Exception):
            raise self.verdict
        return self.verdict


def text_of(spec):
    return "\n".join(message["content"] for message in spec.messages)


async def speak(runner, heard, said="I see.", wait_s=5, touched=False):
    turn = runner.begin(heard, touched)
    said = turn.spec.text or said
    more = await runner.follow_on(turn, said, wait_s)
    runner.finish(turn, said, (more.text or "And next?") if more else "")
    return turn


async def opened(judge, plan=PLAN, **options):
    runner = PlanRunner(plan, judge, **options)
    await speak(runner, "", "First question?")
    return runner


async def test_each_answer_moves_on_one_step_and_the_last_ends_with_a_goodbye():
    runner = await opened(Judge(), listener=Listener("Ada"))
    turns = [await speak(runner, "An answer.") for _ in range(3)]
    assert [turn.spec.step for turn in turns] == ["a", "b", "c"]
    assert [turn.follow_on.goodbye for turn in turns] == [False, False, True]
    assert "TASK-b" in turns[0].follow_on.messages[-1]["content"]
    assert turns[2].follow_on.text == "Goodbye for now, Ada."
    assert runner.finished
    assert runner.progress.outcomes == ("done", "done", "done")


@pytest.mark.parametrize("verdict_first", [True, False])
async def test_a_verdict_that_races_a_hello_gives_one_advance_and_its_screen(verdict_first):
    judge, settled = Judge(ready=False), []
    runner = await opened(judge, on_settled=settled.append)
    answer = await speak(runner, "I slept well.", wait_s=0)
    judge.ready.set()
    if verdict_first:
        await runner.wait_for_verdict(5)
        judge.verdict = "not_done"  # "Hello?" answers nothing in the next step
    hello = await speak(runner, "Hello?")
    assert (runner.step.id, runner.display.title) == ("b", "B")
    assert hello.spec.step == ("b" if verdict_first else "a")
    assert answer.verdict == ("done" if verdict_first else "late")
    assert [turn.heard for turn in settled] == ["", "I slept well.", "Hello?"]
    assert ("I slept well." in judge.seen[-1]) is not verdict_first


async def test_an_eager_judge_completes_nothing_for_a_silent_resident():
    runner = await opened(Judge())
    for _ in range(10):
        await speak(runner, "")
    assert runner.progress.outcomes == ()


@pytest.mark.parametrize("said", ["I see.", "Really?"])
async def test_an_answer_given_before_its_question_finishes_the_step(said):
    runner, steps = PlanRunner(PLAN, Judge()), []
    for _ in range(3):
        steps.append((await speak(runner, "I slept badly.", said)).spec.step)
        await runner.wait_for_verdict(5)
    assert steps == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [("not_done", "not_done"), ("unreadable", "unreadable"), (OSError(), "failed")],
)
async def test_any_verdict_but_done_means_stay(answer, verdict):
    runner = await opened(Judge(answer))
    turn = await speak(runner, "An answer.")
    assert (turn.verdict, turn.follow_on, runner.step.id) == (verdict, None, "a")


async def test_a_judge_that_never_answers_holds_up_nothing(monkeypatch):
    monkeypatch.setattr(runner_module, "JUDGE_TIMEOUT_S", 0.01)
    runner = await opened(Judge(ready=False))
    turn = await speak(runner, "An answer.", wait_s=0)
    await runner.wait_for_verdict(5)
    assert (turn.verdict, runner.step.id) == ("late", "a")


async def test_a_verdict_for_a_step_already_left_is_void():
    class Stubborn(Judge):
        async def decide(self, step, conversation):
            try:
                return await super().decide(step, conversation)
            except asyncio.CancelledError:
                return "done"

    runner = await opened(Stubborn(ready=False), progress=Progress(outcomes=("done",)))
    await speak(runner, "One.", wait_s=0.001)
    turn = await speak(runner, "Two.", wait_s=0.001)
    await asyncio.sleep(0)
    assert (turn.verdict, runner.progress.outcomes) == ("late", ("done", "unfinished"))


async def test_what_was_just_answered_is_not_asked_again():
    runner = await opened(Judge())
    turn = runner.begin("I slept well.")
    await runner.wait_for_verdict(5)
    assert runner.allows(turn, "I am glad.")
    assert not runner.allows(turn, "How did you sleep?")


async def test_a_reply_that_asked_something_gets_no_second_question():
    runner = await opened(Judge())
    turn = await speak(runner, "I slept well.", "Did you dream?")
    await runner.wait_for_verdict(5)
    assert (turn.follow_on, runner.step.id, runner.progress.asked) == (None, "b", False)


async def test_drafts_and_cancelled_turns_leave_no_mark():
    runner = await opened(Judge())
    before = runner.progress, runner.prepare("Next.")
    runner.prepare("A draft.")
    turn = runner.begin("Cancelled.")
    assert await runner.follow_on(turn, "Unheard.", 5)
    runner.abandon()
    runner.finish(turn, "Unheard.")
    assert (runner.progress, runner.prepare("Next.")) == before


async def test_history_and_judge_hold_only_what_was_heard():
    judge = Judge("not_done")
    runner = PlanRunner(PLAN, judge)
    runner.finish(runner.begin(""), "How did you sleep?", whole=False)
    turn = await speak(runner, "Well.")
    assert judge.seen == [["How did you sleep?", "Well."]]
    assert turn.spec.messages[-2]["content"] == "How did you sleep?"


async def test_a_cut_off_conversation_resumes_at_its_step_and_asks_again():
    first = await opened(Judge())
    await speak(first, "An answer.")
    saved = first.progress.model_dump_json()
    runner = PlanRunner(PLAN, Judge("not_done"), progress=Progress.model_validate_json(saved))
    turn = await speak(runner, "Are you there?")
    assert (turn.spec.step, runner.step.id, runner.display.title) == ("b", "b", "B")


async def test_a_touched_choice_answers_the_screen_in_the_writers_spelling():
    runner = PlanRunner(PLAN, Judge())
    turn = await speak(runner, "Cafe", touched=True)
    assert (turn.heard, runner.step.id) == ("Café", "b")


async def test_a_carers_message_is_read_word_for_word_until_it_is_heard_whole():
    runner = PlanRunner(REMINDER, Judge())
    runner.finish(runner.begin(""), "Take 2.5 mg at 10:30.", whole=False)
    again = await speak(runner, "Yes", touched=True)
    assert (again.spec.text, runner.step.id) == ("Take 2.5 mg at 10:30. Done?", "pills")
    last = await speak(runner, "Yes", touched=True)
    assert last.follow_on.text == "Your taxi is at two. Goodbye for now."
    assert last.follow_on.goodbye
    assert runner.finished


async def test_the_prompt_has_the_character_and_the_resident_and_ends_with_the_step():
    runner = PlanRunner(PLAN, Judge(), Listener("Ada", "Likes dahlias.", ["Her cat is Tom."]))
    messages = runner.prepare("Hello [Say anything]").spec.messages
    for part in ("You are Wren.", "It is spring.", "Ada", "Likes dahlias.", "Her cat is Tom."):
        assert part in messages[0]["content"]
    assert (
        messages[-1]["content"]
        == "Hello (Say anything)\n[Respond kindly. Then, unless they have answered: TASK-a]"
    )


async def test_without_a_plan_it_chats_with_a_bounded_history_that_can_be_forgotten():
    judge = Judge()
    runner = PlanRunner(None, judge)
    turns = [await speak(runner, f"Line {n}.") for n in range(100)]
    assert (turns[-1].spec.step, turns[-1].follow_on, judge.seen) == (None, None, [])
    assert "Line 98." in text_of(turns[-1].spec)
    assert max(len(turn.spec.messages) for turn in turns) <= MAX_HISTORY + 2
    runner.forget()
    assert "Line" not in text_of(runner.prepare("Hello.").spec)


TURNS = st.tuples(
    st.sampled_from(["", "Words.", "Words."]),
    st.sampled_from(["done", "done", "not_done", "unreadable"]),
    st.sampled_from(["in time", "afterwards", "never"]),
    st.sampled_from(["whole", "whole", "interrupted", "cancelled"]),
    st.sampled_from(["I see.", "Really?"]),
)


@settings(max_examples=100)
@given(st.lists(TURNS, min_size=4, max_size=20))
def test_no_prompt_holds_two_steps_and_no_turn_advances_twice_whatever_happens(turns):
    async def play():
        judge, settled, finished = Judge(), [], []
        runner = PlanRunner(PLAN, judge, on_settled=settled.append)
        for heard, judge.verdict, timing, ending, said in turns:
            before, judge.ready = runner.progress, asyncio.Event()
            turn = runner.begin(heard)
            if timing == "in time":
                judge.ready.set()
                await runner.wait_for_verdict(5)
            more = await runner.follow_on(turn, said, 0)
            if ending == "cancelled":
                runner.abandon()
                assert runner.progress == before
                continue
            whole = ending == "whole"
            runner.finish(turn, said, "Next?" if more and whole else "", whole)
            finished.append(turn)
            if timing == "afterwards":
                judge.ready.set()
                await runner.wait_for_verdict(5)

            new = runner.progress.outcomes[len(before.outcomes) :]
            assert runner.progress.outcomes[: len(before.outcomes)] == before.outcomes
            assert len(new) <= 1
            if new == ("done",):
                assert heard and judge.verdict == "done" and timing != "never"
            for spec in filter(None, [turn.spec, more]):
                assert set(re.findall(r"(?:TASK|GOAL)-(\w)", text_of(spec))) <= {spec.step}
                roles = [message["role"] for message in spec.messages[1:]]
                assert roles == (["user", "assistant"] * len(roles))[: len(roles)]
        runner.abandon()
        assert settled == finished

    asyncio.run(play())
