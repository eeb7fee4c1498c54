import pytest

from companion_tools.language.en import judge_rules
from companion_tools.plans.files import find_plan, load_plan
from companion_tools.plans.judge import LlmJudge, choose_judge
from lab.bench.judge import judge_cases

TABLETS, DRINK, _ = load_plan(find_plan("reminder")).steps


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ('{"done": true}', "done"),
        ('```json\n{"why": "no {answer}", "done": false}\n```', "not_done"),
        ('<think>Is it {"done": true}?</think>{"done": false}', "not_done"),
        ('<think>It may be {"done": true}', "unreadable"),
        ('{"done": "false"}', "unreadable"),
        ('{"done": 1}', "unreadable"),
        ('{"done": tr', "unreadable"),
        ("Yes, done: true", "unreadable"),
        ("", "unreadable"),
    ],
)
async def test_only_a_json_true_is_done(answer, verdict):
    class Llm:
        async def stream(self, messages, **_):
            yield answer

    assert await LlmJudge(Llm()).decide(TABLETS, []) == verdict


@pytest.mark.parametrize(
    ("answer", "taken"),
    [
        ("Yes", True),
        ("I’ve just had them.", True),
        ("Not yet", False),
        ("Yes, I'll take them in a minute.", False),
        ("I think I did.", False),
        ("Have I taken them?", False),
    ],
)
def test_a_promise_or_a_doubt_is_not_tablets_taken(answer, taken):
    assert (
        judge_rules.by_form(
            TABLETS.success, TABLETS.display.choices, "Have you taken them?", answer
        )
        is taken
    )


@pytest.mark.models
@pytest.mark.parametrize(
    ("step", "question", "answer", "verdict"),
    [
        (DRINK, "Do you have a drink nearby?", "Yes.", "done"),
        (DRINK, "Do you like the snooker?", "Yes.", "not_done"),
        (DRINK, "Do you like the snooker?", "Yes", "done"),  # touched
        (TABLETS, "Have you taken them?", "Yes.", "done"),
        (TABLETS, "Have you taken them?", "I had a letter from the bank.", "not_done"),
        (TABLETS, "Will you take your tablets soon?", "Yes.", "not_done"),
    ],
)
async def test_an_answer_to_something_else_finishes_nothing(step, question, answer, verdict):
    conversation = [{"role": "assistant", "content": question}, {"role": "user", "content": answer}]
    assert await choose_judge(None).decide(step, conversation) == verdict


@pytest.mark.models
@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("I slept badly.", "done"),
        ("Badly", "done"),  # touched
        ("Good morning, Robin.", "not_done"),
        ("Hello, how are you?", "not_done"),
        ("Yes.", "not_done"),
        ("Lovely weather.", "not_done"),
    ],
)
async def test_words_before_the_question_count_only_if_they_answer_it(words, verdict):
    sleep = load_plan(find_plan("morning")).steps[0]
    assert await choose_judge(None).decide(sleep, [{"role": "user", "content": words}]) == verdict


@pytest.mark.models
async def test_the_embedded_judge_keeps_its_accuracy_on_the_tuning_cases():
    results = await judge_cases(choose_judge(None), "tuning")
    negatives = [result.judged for result in results if not result.label]
    assert sum(result.judged == result.label for result in results) >= 0.9 * len(results)
    assert sum(negatives) <= 0.1 * len(negatives)
