"""A call for help is answered in `companion talk`, with a recording as the responder's voice."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr
from playwright.sync_api import expect

from companion_tools import audio, paths
from companion_tools.speech.loading import load_whisper
from host_tests.fake_openai import PCM_RATE, FakeOpenAI, Raw
from host_tests.sim.rehearsal.browser import button, expect_state, type_in, visit
from host_tests.sim.rehearsal.conftest import talking

pytestmark = [pytest.mark.browser, pytest.mark.slow, pytest.mark.models]

HERS = "My battery is nearly flat."
HER_VOICE = audio.from_mulaw((paths.FIRMWARE / "companion/clips/nearly_flat.ulaw").read_bytes())
# Keeps all that a page plays.
EAR = """
window.ear = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (at) {
  ear.push(...this.buffer.getChannelData(0));
  start.call(this, at);
};
"""


def words_played_by(page):
    samples = audio.rounded(np.array(page.evaluate("ear.splice(0)")) * 32767)
    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop
        return pool.submit(asyncio.run, load_whisper().transcribe(samples)).result().lower()


def her_voice(request):
    if request.json["input"] in (HERS, "I need help."):
        return Raw(soxr.resample(HER_VOICE, 16_000, PCM_RATE).tobytes(), content_type="audio/pcm")
    return None


def test_tom_talks_both_ways_with_ada_and_arrives(chromium):
    with (
        FakeOpenAI() as provider,
        talking(provider.environment) as url,
        visit(chromium, url, ["microphone"]) as ada,
    ):
        provider.failures["tts"], provider.seconds_per_char = her_voice, 0.02
        provider.transcripts = ["I need help."]
        ada.context.add_init_script(EAR)
        ada.goto(url)
        type_in(ada, "I need help")
        with ada.context.expect_page() as opened:
            ada.locator("article", has_text="To Tom").get_by_role("link").first.click()
        tom = opened.value

        button(tom, "Talk to Ada").click()
        expect(tom.locator("#talk-news")).to_contain_text("Ringing")
        button(ada, "Yes").evaluate("button => button.click()")
        expect(tom.locator("#talk-news")).to_contain_text("You can hear Ada")
        expect(ada.locator("#words")).to_contain_text("Tom is on the line")
        expect_state(ada, "LISTENING")
        heard = len(provider.requests["asr"])

        ada.evaluate("ear.length = 0")
        button(tom, "Hold to speak").hover()
        tom.mouse.down()
        expect_state(ada, "SPEAKING")
        tom.wait_for_timeout(9000)  # two rounds of the recording, so that one is whole
        tom.mouse.up()
        expect_state(ada, "LISTENING")
        assert "could not" in words_played_by(ada)

        tom.evaluate("ear.length = 0")
        type_in(ada, HERS)
        expect(ada.locator("#turns")).to_contain_text("This went to Tom")
        tom.wait_for_timeout(1000)
        assert "battery is nearly flat" in words_played_by(tom)
        assert len(provider.requests["asr"]) == heard

        button(tom, "End the talk").click()
        expect(ada.locator("#turns")).to_contain_text("Nobody is on the line now.")
        button(tom, "I have arrived").click()
        expect(tom.locator("h1")).to_have_text("Tom has arrived")
