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
            "try", "reminder", typed="Not yet\n\nI have taken them now.\nYes\nNever read\n"
        )
    assert "[verdict on tablets: not done]" in shown
    assert "[step drink] A drink nearby? [Yes] [No]" in shown
    assert shown.endswith("Companion: Good. Thank you. That is all for now. Goodbye.\n")
    case = provider.requests["judge"][0].json["messages"][-1]["content"]
    assert "a drink nearby" in case and '{"resident": "Yes"}' in case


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
        scores = json.loads(plan("eval", "--limit", 1, "--json"))["scores"]
    assert scores["plan_machine"]["in_order"] == scores["plan_machine"]["steps"] == 8
    rival = provider.requests["llm"][-1].json["messages"][0]["content"]
    assert "grew up" in rival and "first job" in rival
