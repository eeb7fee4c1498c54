import os

import pytest

from companion_tools import model_cache


def test_a_conversion_that_broke_off_is_done_again_and_a_whole_one_is_not(monkeypatch, tmp_path):
    monkeypatch.setattr(model_cache.paths, "cache_folder", lambda: tmp_path)
    (tmp_path / "weights").write_text("weights")

    def fail(source, target):
        (target / "half").touch()
        raise OSError("disk full")

    def prepare(convert):
        return model_cache.prepared(str(tmp_path), ["weights"], convert)

    with pytest.raises(OSError, match="disk full"):
        prepare(fail)
    ready = prepare(lambda source, target: (target / "whole").touch())
    assert os.listdir(ready) == ["whole"]
    assert prepare(fail) == ready


def test_a_default_model_is_fetched_at_its_pinned_commit_and_again_when_that_changes(
    monkeypatch, tmp_path
):
    asked = []
    monkeypatch.setattr(model_cache.paths, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **k: asked.append(k))
    for commit in "first", "first", "second":
        monkeypatch.setitem(model_cache.REVISIONS, "openai/whisper-base", commit)
        model_cache.prepared("openai/whisper-base", ["weights"], lambda source, target: None)
    assert [options["revision"] for options in asked] == ["first", "second"]
