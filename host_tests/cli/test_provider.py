import pytest

from host_tests.cli.command import invoke
from host_tests.fake_openai import FakeOpenAI, Raw

pytestmark = pytest.mark.slow


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("COMPANION_TAKEOVER", "off")
    with FakeOpenAI(["Sorry, I could not hear you. Tap me to try again."], verdicts=[True]) as fake:
        fake.export(monkeypatch)
        yield fake


def check():
    result = invoke("provider", "check")
    return result.exit_code, result.stdout.splitlines()[1:]


def test_each_stage_has_its_result_and_any_shutdown_date(provider):
    provider.shutdown_dates["tts-1"] = "2027-01-06"
    status, lines = check()
    assert status == 0
    assert [line.split()[:2] for line in lines[:4]] == [
        [stage, "ok"] for stage in ("TTS", "ASR", "LLM", "judge")
    ]
    assert lines[4:] == ["Note on the TTS: tts-1 has a shutdown date of 2027-01-06."]


@pytest.mark.parametrize("stage", ["tts", "asr", "llm", "judge"])
def test_only_the_stage_that_fails_is_blamed(provider, stage):
    provider.failures[stage] = Raw(b"sk-secret", 404)
    status, lines = check()
    [failed] = [line for line in lines if "FAILED" in line]
    assert status == 1 and failed.lower().startswith(stage)
    assert "HTTP 404" in failed and "secret" not in failed


def test_reasoning_that_is_marked_only_at_its_end_is_found(provider):
    provider.replies = ["They want a greeting.</think> Good morning."]
    assert any("only with </think>" in line for line in check()[1])


def test_with_no_llm_named_it_says_that_residents_get_none(provider, monkeypatch):
    monkeypatch.delenv("COMPANION_LLM_URL")
    status, lines = check()
    assert status == 0 and lines[2].split()[:2] == ["LLM", "none"]
    assert "no chat" in " ".join(" ".join(lines).split())
