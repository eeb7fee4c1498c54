import json

import pytest
from typer.testing import CliRunner

from companion_tools import cli
from companion_tools.errors import UserError
from companion_tools.language.en import help_lines, lines
from companion_tools.plans.files import load_plan
from host_tests.fake_openai import FakeOpenAI


def plan(*arguments, typed=""):
    command = ["plan", *map(str, arguments)]
    return (
        CliRunner().invoke(cli.build("plan"), command, input=typed, catch_exceptions=False).stdout
    )


def obedient(request):
    """Turns the direction into a question."""
    direction = request.json["messages"][-1]["content"]
    return "Good. " + direction.rpartition("Ask ")[2].rstrip(".]") + "?"


def test_check_shows_the_plan_as_it_was_understood():
    assert "screen: Have you had your breakfast? [Yes] [Not yet]" in plan("check", "morning")


@pytest.mark.parametrize("command", ["check", "add"])
def test_a_step_that_only_an_llm_can_ask_is_named(tmp_path, command):
    file = tmp_path / "pets.yaml"
    file.write_text("name: pets\nsteps: [{id: cat, instructions: Ask how., success: They said.}]")
    assert plan(command, file).endswith("which have no fallback: cat.\n")
    assert "no LLM" not in plan(command, "morning")


@pytest.mark.parametrize("command", ["check", "add"])
def test_a_date_with_two_meanings_is_refused_yet_a_stored_one_opens(tmp_path, command):
    file = tmp_path / "nurse.yaml"
    file.write_text("name: nurse\nsteps:\n  - {id: tell, say: The nurse comes on 3/4/2027.}")
    with pytest.raises(UserError, match="step 'tell': the date 3/4/2027 could be 3 April or 4 Ma"):
        plan(command, file)
    assert "nurse" not in plan("list")
    assert load_plan(file).steps[0].say == "The nurse comes on 3/4/2027."


@pytest.mark.slow
def test_try_shows_steps_and_verdicts_up_to_the_goodbye(monkeypatch):
    with FakeOpenAI(replies=[obedient], verdicts=[True]) as provider:
        provider.export(monkeypatch)
        shown = plan(
            "try", "reminder", typed="Not yet\n\nI have taken them now.\nYes, my tea\nNever read\n"
        )
    assert "[verdict on tablets: not done]" in shown
    assert "[step drink] A drink nearby? [Yes] [No]" in shown
    assert shown.endswith(
        "Good. Thank you. That is all for now. Goodbye.\n  [recorded tablets: Yes]\n"
    )
    case = provider.requests["judge"][0].json["messages"][-1]["content"]
    assert "a drink nearby" in case and '{"person": "Yes, my tea"}' in case


@pytest.mark.slow
def test_try_gives_the_gateways_fixed_answers_and_tells_nobody(monkeypatch):
    with FakeOpenAI(replies=[obedient], verdicts=[True]) as provider:
        provider.export(monkeypatch)
        shown = plan("try", "morning", typed="Should I take two?\nI've fallen.\nBye.\nNever read\n")
    said = [line for line in shown.splitlines() if line.startswith("Companion: ")]
    assert said[1:] == [
        f"Companion: {line}"
        for line in (lines.DOSE, help_lines.status("no_contact"), lines.goodbye())
    ]
    assert "[fixed answer: dose]" in shown
    assert (len(provider.requests["llm"]), provider.requests["judge"]) == (0, [])


@pytest.mark.slow
def test_try_goes_on_after_a_reply_without_words(monkeypatch):
    with FakeOpenAI(replies=["😀", obedient], verdicts=[False]) as provider:
        provider.export(monkeypatch)
        shown = plan("try", "reminiscing", typed="Hello.\n")
    assert "Companion: Where did you grow up?" in shown and "where they grew up?" in shown


@pytest.mark.slow
def test_a_failing_llm_is_reported_without_a_traceback(monkeypatch):
    with FakeOpenAI(failures={"llm": 401}) as provider:
        provider.export(monkeypatch)
        with pytest.raises(UserError, match="API key"):
            plan("try", "reminiscing")


@pytest.mark.slow
def test_draft_writes_a_valid_plan_and_overwrites_nothing(monkeypatch, tmp_path):
    step = {"id": "No", "instructions": "Ask: tea at 10:30?", "success": "They have said."}
    out = tmp_path / "tea.yaml"
    with FakeOpenAI(replies=[json.dumps({"steps": [step, step]}), "I cannot."]) as provider:
        provider.export(monkeypatch)
        plan("draft", "Thé time", "--out", out)
        with pytest.raises(UserError, match="already exists"):
            plan("draft", "Other", "--out", out)
        with pytest.raises(UserError, match="no usable plan"):
            plan("draft", "Other")
    drafted = load_plan(out)
    assert [step.id for step in drafted.steps] == ["No", "No-2"]
    assert drafted.steps[0].instructions == "Ask: tea at 10:30?"


@pytest.mark.slow
def test_eval_gives_full_marks_to_an_obedient_model(monkeypatch):
    with FakeOpenAI(replies=[obedient], verdicts=[True]) as provider:
        provider.export(monkeypatch)
        scores = json.loads(plan("eval", "--limit", 1, "--json"))["scores"]["plan_machine"]
    assert scores["in_order"] == scores["steps"] == 30
    assert scores["right_branch"] == scores["branching"] == 4
    assert scores["recorded_right"] == scores["to_record"] == 21
    rival = provider.requests["llm"][-1].json["messages"][0]["content"]
    assert "grew up" in rival and "first job" in rival


@pytest.mark.slow
def test_eval_counts_what_was_unclear_or_wrong_and_a_wrong_branch(monkeypatch, tmp_path):
    (script := tmp_path / "script.yaml").write_text("""
plan: falls
asks: {fall: [a fall], times: [many], where: [where], hurt: [hurt], sore: [still], worry: [worry]}
conversations:
  - {fall: [Who can say.], worry: {says: [Never.], means: Often}}
  - {fall: {says: [Yes.], means: No}, worry: [Never.]}
""")
    with FakeOpenAI(replies=[obedient], verdicts=[True]) as provider:
        provider.export(monkeypatch)
        rows = [line.split() for line in plan("eval", script).splitlines()]
    scores = {" ".join(row[:-2]): row[-2] for row in rows if len(row) > 2}
    wanted = {"recorded right": "0", "recorded wrong": "2", "unclear or missing": "2"}
    assert scores.items() >= (wanted | {"branching": "2", "right branch": "1"}).items()


@pytest.mark.slow
@pytest.mark.parametrize(("if_no", "note"), [("end", ""), ("", "if no, stop"), ("x", "'x'")])
def test_draft_writes_a_branch_or_says_that_it_left_it_out(monkeypatch, tmp_path, if_no, note):
    steps = [{"id": name, "instructions": "Ask.", "success": "Said."} for name in ("fall", "where")]
    steps[0] |= {"question": "Have you fallen?", "if_no": if_no}
    with FakeOpenAI(replies=[json.dumps({"steps": steps})]) as provider:
        provider.export(monkeypatch)
        said = plan("draft", "Ask if she fell; if no, stop.", "--out", out := tmp_path / "p.yaml")
    assert load_plan(out).steps[0].next == ({} if note else {"No": "end"})
    for text in said, out.read_text():
        assert note in text and ("Left out" in text) == bool(note)


def test_check_shows_and_draws_the_branches():
    assert "next: Yes -> times, No -> worry, Unclear -> worry" in plan("check", "falls")
    drawn = plan("check", "loneliness", "--draw")
    assert drawn.startswith("flowchart TD\n") and 's3 -->|"score 6-9"| s4' in drawn


@pytest.mark.parametrize("command", ["check", "add"])
def test_a_title_that_the_screen_must_spell_differently_is_shown_so(tmp_path, command):
    (file := tmp_path / "p.yaml").write_text(
        "name: p\nsteps: [{id: a, say: Hi., display: {title: Привет}}]", encoding="utf-8"
    )
    assert "shows 'Привет' as 'Privet'" in plan(command, file)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("say: 'Hello, {nmae}.'", "{nmae} cannot be filled in; there is only {name}, {a}, {c}"),
        ("say: 'You said {c}.'", "{c} is not answered before it"),
        ("say: 'Take your tablets with {a}.'", "it invites a dose"),
        ("say: Hello., display: {title: '{name}'}", "filled in only in 'say' and 'fallback'"),
    ],
)
def test_braces_that_would_be_spoken_or_shown_are_refused(tmp_path, keys, cause):
    asks = "say: What?, answer: words"
    (file := tmp_path / "p.yaml").write_text(
        f"name: p\nsteps: [{{id: a, {asks}}}, {{id: b, {keys}}}, {{id: c, {asks}}}]"
    )
    with pytest.raises(UserError) as refusal:
        plan("check", file)
    assert cause in str(refusal.value)
