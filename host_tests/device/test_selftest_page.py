import pytest

from companion_tools.device.usb import selftest_page


@pytest.mark.parametrize(
    ("noise_dbfs", "speech_dbfs", "voiced", "suggested"),
    [
        pytest.param(-52, -51, False, {}, id="nobody spoke"),
        pytest.param(-52, -36, False, {"mic_gain": 32}, id="too faint for the VAD"),
        pytest.param(-10, -18, True, {"mic_gain": 4}, id="a door slammed in the quiet"),
    ],
)
def test_a_gain_is_suggested_only_from_speech(noise_dbfs, speech_dbfs, voiced, suggested):
    speech = {"ok": voiced, "loudest_dbfs": speech_dbfs, "mic_gain": 2}
    checks = {"noise": {"loudest_dbfs": noise_dbfs}, "speech": speech, "hand": {}}
    assert selftest_page.suggestions(checks) == suggested
