"""The page in real Chromium, with a WAV as its microphone."""

import asyncio
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr
from playwright.sync_api import expect

from companion_tools.speech.loading import load_embedded_tts
from host_tests.fake_openai import PCM_RATE, Raw
from host_tests.sim.rehearsal.browser import SPEECH, button, expect_state, stop, type_in, visit

pytestmark = [pytest.mark.browser, pytest.mark.slow]

LONG_REPLY = "Good. " + "Let me tell you a long story about the sea and the ships. " * 3

SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("body *")]
    .filter(part => part.checkVisibility() && [...part.childNodes].some(n => n.data?.trim()))
    .map(part => parseFloat(getComputedStyle(part).fontSize) * (part.getScreenCTM?.().a ?? 1)))"""
OVERLAPPING_LABELS = """[...document.querySelectorAll("#diagram text")].map(text => text.getBBox())
    .filter((a, i, all) => all.slice(i + 1).some(b =>
        a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 13)).length"""
UNCOVERED = """part => {
    const { x, y, width, height } = part.getBoundingClientRect();
    return part.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""
COVERED_LEDS = """[...document.querySelectorAll("#ring i")].filter(led => {
    const glass = document.getElementById("case").getBoundingClientRect();
    const size = led.offsetWidth / 2, radius = led.offsetHeight / 2 - size;
    const angle = parseFloat(getComputedStyle(led).rotate) * Math.PI / 180;
    const [x, y] = [Math.sin(angle), Math.cos(angle)].map(part => Math.abs(part * radius) - size);
    return !(x > glass.width / 2 || y > glass.height / 2);
}).length"""


@pytest.fixture
def provider(talk):
    """Its voice is a short tone, which the unit would ignore, but for what `typed` holds."""
    provider = talk.provider
    provider.typed, provider.seconds_per_char = {}, 0.01
    provider.replies, provider.verdicts, provider.delays = ["Splendid."], [False], {}

    def voice(request):
        if (samples := provider.typed.get(request.json["input"])) is not None:
            return Raw(soxr.resample(samples, 16_000, PCM_RATE).tobytes(), content_type="audio/pcm")
        return None

    provider.failures["tts"] = voice
    return provider


@pytest.fixture
def page(chromium, talk, provider):
    """With the microphone refused, and the unit at rest."""
    with visit(chromium, talk.url, []) as page:
        page.goto(talk.url)
        expect_state(page, "IDLE")
        yield page


def last(page, who):
    return page.locator(f"#turns .{who}").last


def touch(page, x, y):
    page.locator("#glass").click(position={"x": x, "y": y})


def test_a_spoken_conversation_with_a_reply_interrupted(chromium, talk, provider):
    never = threading.Event()
    provider.transcripts = ["Good morning to you."]
    provider.verdicts = [True]
    with visit(chromium, talk.url, ["microphone"]) as page:
        played = []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda f: played.append(f)))
        page.goto(talk.url)
        expect_state(page, "IDLE")
        dark = page.locator("#screen img").get_attribute("src")
        button(page, "Use my microphone").click()
        touch(page, 160, 120)
        expect_state(page, "LISTENING")
        expect(page.locator("#ring .on").first).to_have_css("color", "rgb(70, 70, 255)")
        expect(page.locator("#screen img")).not_to_have_attribute("src", dark)
        expect(page.locator("#advice")).to_contain_text("Speak now")
        expect(last(page, "heard")).to_have_text("Good morning to you.")
        expect(last(page, "said")).to_contain_text("How did you sleep last night?")

        provider.transcripts, provider.replies = ["I slept <i>well</i>."], [[LONG_REPLY, never]]
        provider.seconds_per_char = 0.1
        expect(page.locator("#turns .heard").last).to_have_text("I slept <i>well</i>.")
        expect_state(page, "SPEAKING")
        expect(last(page, "said")).to_contain_text("Good.")
        button(page, "Stop using my microphone").click()
        touch(page, 160, 120)
        expect(page.locator("#trace")).to_contain_text("SPEAKING -> LISTENING (barge_in)")
        expect(page.locator("tspan.taken")).to_have_text("barge_in")
        expect(page.locator("#dropped")).to_contain_text("mic in IDLE")
        expect(last(page, "unit")).to_contain_text("You interrupted this.")
        stop(page)
        expect(page.locator("#steps .done").first).to_have_text("sleep")
    assert np.abs(provider.requests["asr"][-1].samples).max() > 2000
    sound = np.frombuffer(b"".join(f for f in played if isinstance(f, bytes)), np.int16)
    pitch = np.abs(np.fft.rfft(sound[:2000])).argmax() * 8
    assert pitch == pytest.approx(440, abs=8)  # the scripted provider's voice


@pytest.mark.models
def test_a_newcomer_rehearses_a_check_in_and_a_call_for_help(page, provider):
    voice = load_embedded_tts()

    async def speak():
        return {text: await voice.speak(text) for text in ("Hello Robin.", "I need help.")}

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop
        provider.typed = pool.submit(asyncio.run, speak()).result()
    provider.verdicts, provider.transcripts = [True], ["I need help."]

    button(page, "Start a check-in").click()
    for answer in "Well", "Poorly":
        expect(button(page, answer)).to_be_visible()
        type_in(page, answer.lower())
    to_office = page.locator("article", has_text="To Office")
    expect(to_office.last).to_contain_text("Ada, flat 12, answered Poorly")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the dashboard").click()
    today = opened.value
    expect(today.get_by_role("row", name="Ada")).to_contain_text("answered Poorly")
    stop(page)

    type_in(page, "Hello Robin")
    expect(page.locator("#trace")).to_contain_text("IDLE -> LISTENING (name)")
    expect(last(page, "said")).to_have_text("Yes? I am listening.")
    provider.seconds_per_char = 0.04  # or a sentence's last caption may pass between two pictures
    type_in(page, "I need help")
    expect(last(page, "said")).to_contain_text("I have told Tom and Office that you need help.")
    stop(page)
    with page.context.expect_page() as opened:
        page.locator("article", has_text="To Tom").get_by_role("link").first.click()
    button(opened.value, "I am going").click()
    expect(last(page, "said")).to_contain_text("I have heard from Tom. They say they are coming.")

    provider.typed["I am all right."], provider.transcripts = SPEECH, ["I am all right."]
    type_in(page, "I am all right")
    expect(last(page, "said")).to_have_text("Shall I tell them that you are all right?")
    provider.typed["Yes."], provider.transcripts = SPEECH, ["Yes."]
    type_in(page, "Yes")
    expect(last(page, "said")).to_contain_text(re.compile("told .* that you are all right"))
    stop(page)


def test_the_keyboard_reaches_every_button_on_the_screen_by_its_name(page, provider):
    def press(name):
        expect(button(page, name)).to_be_visible()
        button(page, "Tap the unit's screen").focus()
        for _ in range(page.locator("#buttons button").count()):
            page.keyboard.press("Tab")
            if page.locator(":focus").get_attribute("aria-label") == name:
                break
        expect(button(page, name)).to_be_focused()
        page.keyboard.press("Enter")

    button(page, "Give a reminder").press("Enter")
    expect(last(page, "said")).to_contain_text("water the plants")
    press("OK")
    expect(last(page, "heard")).to_have_text("OK")
    expect(button(page, "Tap the unit's screen")).to_be_focused()
    expect(last(page, "said")).to_have_text("Thank you.")
    expect_state(page, "IDLE")

    press("Mute")
    # Until it has said so, its buttons change, and another touch there may be taken for a tremor.
    expect(last(page, "said")).to_have_text("The microphone is off.")
    expect_state(page, "IDLE")
    expect(button(page, "Tap the unit's screen")).to_have_accessible_description(
        "Microphone is off"
    )
    expect(page.locator("#advice")).to_contain_text("The unit is muted")
    expect(page.locator("#room")).not_to_contain_text("Microphone is on")

    provider.typed["Hi."], provider.transcripts = SPEECH, ["I..."]
    type_in(page, "Hi")
    expect(page.locator("#waiting")).to_contain_text(re.compile("Hi.*the unit is muted"))
    press("Turn microphone on")
    expect(last(page, "said")).to_contain_text("Splendid.")
    expect(last(page, "resident")).to_have_text("You: Hi")
    assert provider.requests["llm"][-1].json["messages"][-1]["content"].startswith("Hi")
    press("Stop")
    expect_state(page, "IDLE")


def test_typed_words_wait_their_turn_and_the_page_tells_what_became_of_them(page, provider):
    provider.typed = dict.fromkeys(["I like tea.", "And I like cake."], SPEECH)
    provider.transcripts, provider.delays["llm"] = ["I like toast."], threading.Event()
    button(page, "Wave a hand").click()
    page.get_by_label("A sentence to say").fill("I li")
    expect(page.locator("#advice")).to_have_text("It is waiting while you type.")
    type_in(page, "I like tea.")
    type_in(page, "And I like cake.")
    expect(last(page, "resident")).to_contain_text("I like tea.It heard “I like toast.”")
    expect(page.locator("#waiting .heard")).to_have_text("And I like cake.")

    provider.transcripts = ["And I like cake."]
    touch(page, 10, 10)
    expect(page.locator(".resident", has_text="I like tea")).to_contain_text("You took this back.")
    expect(page.locator("#words")).to_contain_text("And I like cake.")

    button(page, "Cut the network").click()
    expect(page.locator("#link")).to_have_text("offline")
    provider.replies = ["This reached nobody."]
    provider.delays["llm"].set()
    expect(last(page, "resident")).to_contain_text("cake.No answer to this was played.")
    expect(last(page, "said")).to_contain_text("use your phone or your alarm")
    type_in(page, "Never mind")
    expect(page.locator("#waiting")).to_contain_text("until the unit is online")
    button(page, "Do not say it").click()
    expect(page.locator("#waiting")).to_be_hidden()
    button(page, "Restore the network").click()
    expect(page.locator("#link")).to_have_text("online")
    expect(page.locator("#turns")).not_to_contain_text(re.compile("reached nobody|Never mind"))


def test_it_says_what_to_click_first_and_a_complaint_ends_with_its_cause(page, provider, talk):
    button(page, "Use my microphone").click()
    expect(page.get_by_role("alert")).to_contain_text("The microphone was refused. Allow it")
    button(page, "Wave a hand").click()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#advice")).to_contain_text("It is listening. Type your words, or press")

    voice, provider.failures["tts"] = provider.failures["tts"], 500
    type_in(page, "I like tea.")
    expect(page.get_by_role("alert")).to_contain_text("“I like tea.” could not be spoken")

    provider.failures["tts"], provider.typed["Go on."] = voice, SPEECH
    provider.replies, provider.seconds_per_char = [LONG_REPLY], 0.3
    type_in(page, "Go on")
    expect_state(page, "SPEAKING")
    second = page.context.new_page()
    second.goto(talk.url)
    expect(page.get_by_role("alert")).to_contain_text("now in another tab")
    expect(second.locator("#advice")).to_contain_text("Press “Turn the sound on”")
    expect(last(second, "heard")).to_have_text("Go on")
    button(second, "Turn the sound on").click()
    expect(button(second, "Turn the sound on")).to_be_hidden()
    touch(second, 10, 10)
    stop(second)


def test_a_phone_mends_the_wifi_after_its_password_is_changed(page):
    button(page, "Change the Wi-Fi password").click()
    expect(page.locator("#link")).to_have_text("offline")
    button(page, "Set up Wi-Fi").click()
    button(page, "Scan the code with the phone").click()
    phone = page.frame_locator("#phone")
    phone.get_by_role("radio", name="home").check()
    phone.get_by_label("Wi-Fi password").fill(page.locator("#wifi-password").inner_text())
    phone.get_by_role("button", name="Join").click()
    expect(page.locator("#link")).to_have_text("online")
    button(page, "Close").click()
    expect(page.locator("#wifi")).to_be_hidden()


def test_the_backlight_shows_and_the_page_fits_a_phone(page):
    button(page, "Wave a hand").click()
    expect_state(page, "LISTENING")
    expect(page.locator("#screen img")).to_have_css("filter", "brightness(1)")
    stop(page)
    expect(page.locator("#screen img")).to_have_css("filter", "brightness(0.76)")

    for width in 320, 390, 1280:
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(SMALLEST_TEXT) >= 12
        assert page.evaluate(COVERED_LEDS) == page.evaluate(OVERLAPPING_LABELS) == 0


def test_typing_holds_only_the_wait_for_speech(page):
    def seconds(transition):
        line = page.locator("#trace p", has_text=transition).last
        return float(line.locator("time").inner_text())

    button(page, "Wave a hand").click()
    page.get_by_label("A sentence to say").fill("I li")
    expect(page.locator("#advice")).to_have_text("It is waiting while you type.")
    page.wait_for_timeout(15_000)
    expect(page.locator("#advice")).to_have_text("It is waiting while you type.")
    button(page, "Cut the network").click()
    expect(page.locator("#trace p", has_text="->").last).to_contain_text("-> IDLE (goodbye)")
    # At a twentieth of its speed, this would take longer than the test waits.
    assert seconds("LISTENING -> IDLE (link_lost:") - seconds("IDLE -> LISTENING (hand)") > 4
    expect(page.locator("#link")).to_have_text("offline")
    button(page, "Restore the network").click()
    expect(page.locator("#link")).to_have_text("online")


def test_on_a_phone_the_unit_is_in_view_with_each_of_its_controls(page):
    for size in (320, 568), (390, 700), (844, 390):
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.evaluate("scrollTo(0, 0)")
        box = page.get_by_label("A sentence to say")
        if size[0] > 320:
            expect(box).to_be_in_viewport(ratio=1)
        for control in [box, *page.locator(".controls > :is(button, a):visible").all()]:
            control.focus()
            control.evaluate("control => control.scrollIntoView({block: 'nearest'})")
            expect(control).to_be_in_viewport(ratio=0.95)
            expect(page.locator("#glass")).to_be_in_viewport(ratio=1)
            assert control.evaluate(UNCOVERED) and page.locator("#glass").evaluate(UNCOVERED)
        assert page.evaluate("document.documentElement.scrollWidth") == size[0]


def test_a_click_on_the_screen_does_not_ask_for_the_microphone(page, provider):
    page.evaluate("() => { navigator.mediaDevices.getUserMedia = () => { window.asked = true; }; }")
    provider.seconds_per_char = 0.3
    button(page, "Give a reminder").click()
    expect_state(page, "SPEAKING")
    expect(last(page, "said")).to_contain_text("plants")
    touch(page, 10, 10)
    expect(last(page, "unit")).to_contain_text("You interrupted this.")
    provider.seconds_per_char = 0.01
    expect(button(page, "OK")).to_be_visible()
    type_in(page, "OK")
    expect(last(page, "said")).to_have_text("Thank you.")
    expect_state(page, "IDLE")
    assert page.evaluate("window.asked") is None


def test_a_list_keeps_up_through_a_resize_unless_it_was_scrolled_back(chromium, talk):
    def add_lines():
        lines = [{"time": "1.00", "kind": "quiet", "text": "a line that wraps " * 3}] * 40
        count = page.locator("#trace p").count()
        sockets[0].send(json.dumps({"trace": lines}))
        expect(page.locator("#trace p")).to_have_count(count + 40)

    def hidden_below():
        page.evaluate("new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))")
        return page.locator("#trace").evaluate("b => b.scrollHeight - b.scrollTop - b.clientHeight")

    with visit(chromium, talk.url, []) as page:
        sockets = []
        page.route_web_socket("**/hardware", lambda socket: sockets.append(socket))
        page.goto(talk.url)
        for width in 1280, 320, 900, 390:
            page.set_viewport_size({"width": width, "height": 700})
            add_lines()
            assert hidden_below() <= 1
        page.locator("#trace").evaluate("box => box.scrollTop = 0")
        before = hidden_below()
        add_lines()
        assert hidden_below() > before > 0


def test_the_microphone_is_silenced_while_the_laptop_plays_a_reply(chromium, talk):
    with visit(chromium, talk.url, ["microphone"]) as page:
        sent, sockets = [], []
        page.route_web_socket("**/hardware", lambda socket: sockets.append(socket))
        page.goto(talk.url)
        page.get_by_role("button", name="Use my microphone").click()
        sockets[0].on_message(lambda piece: isinstance(piece, bytes) and sent.append(piece))

        def listen_until(condition):
            sent.clear()
            while not condition():
                page.wait_for_timeout(20)

        listen_until(lambda: any(map(any, sent)))
        sockets[0].send(bytes(2 * 16_000 * 60))
        sockets[0].send('{"problem": "The reply has arrived."}')
        expect(page.get_by_role("alert")).to_have_text("The reply has arrived.")
        listen_until(lambda: len(sent) >= 5000 // 20)  # longer than the whole WAV
        assert not any(map(any, sent))
