import os
import subprocess
import sys

import pytest

from companion_tools.errors import UserError
from companion_tools.speech import loading
from companion_tools.speech.loading import load_asr, load_judge, load_llm, load_stages, load_tts
from host_tests.fake_openai import FakeOpenAI


def test_without_an_endpoint_there_is_no_judge():
    assert load_judge() is None


@pytest.mark.parametrize(
    "url", ["localhost:8000/v1", "http://", "http://host:port/v1", "https://me:secret@host/v1"]
)
def test_a_mistyped_url_is_named_and_not_repeated(monkeypatch, url):
    monkeypatch.setenv("COMPANION_TTS_URL", url)
    with pytest.raises(UserError, match="COMPANION_TTS_URL must look like") as caught:
        load_stages()
    assert "secret" not in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variable", "value", "load"),
    [
        ("COMPANION_THREADS", "0", load_tts),
        ("COMPANION_THREADS", "two", load_tts),
        ("COMPANION_ASR_MODEL", "{folder}", load_asr),
        ("COMPANION_ASR_MODEL", "{folder}/missing", load_asr),
        ("COMPANION_LLM_MODEL", "{folder}/missing.gguf", load_llm),
        ("COMPANION_LLM_MODEL", "{folder}/broken.gguf", load_llm),
        ("COMPANION_TTS_MODEL", "{folder}/missing.onnx", load_tts),
    ],
)
def test_a_wrong_setting_for_an_embedded_model_is_named(
    monkeypatch, tmp_path, variable, value, load
):
    (tmp_path / "broken.gguf").write_text("not a model")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv(variable, value.format(folder=tmp_path))
    with pytest.raises(UserError, match=variable):
        load()


@pytest.mark.slow
def test_with_providers_no_model_runtime_is_imported():
    code = "import sys, companion_tools.speech.loading as l; l.load_stages(); print(*sys.modules)"
    with FakeOpenAI() as provider:
        environment = os.environ | provider.environment
        modules = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert "openai" in modules.split()
    assert not {"ctranslate2", "onnxruntime", "piper", "xllamacpp"} & set(modules.split())


@pytest.mark.parametrize(
    ("setting", "for_residents", "llm"),
    [
        ({}, True, None),
        ({}, False, "loaded"),
        ({"COMPANION_LLM_MODEL": "HuggingFaceTB/SmolLM2-360M-Instruct"}, True, "loaded"),
        ({"COMPANION_LLM_URL": "http://127.0.0.1:1/v1"}, True, "loaded"),
    ],
)
def test_residents_get_an_llm_only_if_one_is_named(monkeypatch, setting, for_residents, llm):
    for name in "load_asr", "load_llm", "load_tts":
        monkeypatch.setattr(loading, name, lambda: "loaded")
    for name, value in setting.items():
        monkeypatch.setenv(name, value)
    assert load_stages(for_residents).llm == llm
