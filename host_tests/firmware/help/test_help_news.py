"""What a resident hears and reads of a call for help, on the virtual board."""

import pytest

from companion.english import NOTICES
from companion.help import help_news
from companion_tools.device.traces.replay import replay
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import HELP, MUTE, tone

pytestmark = pytest.mark.micropython

COMING = "Tom is coming"
NOBODY = "Nobody was reached. Use your phone or alarm."
UNSURE = "Help may not be coming. Use your phone or alarm."


@pytest.fixture
def room():
    options = {"runtime": "micropython", "parameters": {"step_ms": 50}}
    with scripted_gateway.room({"help_control": True}, **options) as room:
        yield room


def tell(room, state, news, title="", choices=()):
    room.gateway.send("display", title=title, choices=choices, help=state, news=news)
    room.unit.run(300)


def cut_the_link(room):
    room.unit.network(False)
    room.unit.run(300)


def notice(room):
    """The one that is now played, by its captions."""
    room.unit.wait_for("SPEAKING")
    room.unit.wait_for("IDLE")
    room.unit.run(300)
    shown = room.text().split()

    def was_shown(words):
        rest = iter(shown)
        return all(word in rest for word in words.split())

    [name] = [name for name, words in NOTICES.items() if was_shown(words)]
    return name


def test_the_news_stays_through_every_state_a_mute_and_a_lost_link(room):
    tell(room, "told", COMING)
    assert COMING in room.showing()
    turn = room.ask()
    room.unit.run(300)
    assert "Thinking" in room.showing() and COMING in room.showing()
    room.gateway.reply(turn, tone(1500), text="Stay where you are and keep as warm as you can.")
    room.unit.run(800)
    assert "Stay where" in room.showing() and COMING in room.showing()
    room.unit.wait_for("LISTENING")
    room.unit.run(300)
    assert room.showing().count(COMING) == 1
    room.unit.tap(*MUTE)
    room.unit.run(800)
    assert "is off" in room.showing() and COMING in room.showing()
    room.unit.run(2500)
    assert "Turn microphone on" in room.showing() and COMING in room.showing()
    cut_the_link(room)
    room.unit.run(40_000)
    assert COMING in room.showing()


def test_a_display_without_help_takes_the_news_away(room):
    tell(room, "told", COMING)
    room.gateway.send("display", title="", choices=[])
    room.unit.run(300)
    assert COMING not in room.showing()


def test_news_is_given_up_after_long_without_a_gateway(room):
    assert 3_500_000 < help_news.KEEP_MS < 3_600_000
    room.patch_firmware(
        "import companion.preload, companion.help.help_news as news\nnews.KEEP_MS = 5000"
    )
    room.wait("hello", 2)
    tell(room, "told", COMING)
    room.unit.run(6000)
    cut_the_link(room)
    room.unit.run(4000)
    assert COMING in room.showing()
    room.unit.run(1500)
    assert COMING not in room.showing()
    room.unit.tap()
    assert notice(room) == "offline"


@pytest.mark.parametrize(
    ("state", "news", "said", "left"),
    [
        ("asking", "", "help_unsure", UNSURE),
        ("sending", "Calling for help", "help_unsure", UNSURE),
        ("unreached", "Still trying", "help_offline", NOBODY),
        ("told", COMING, "help_told", COMING),
    ],
)
def test_a_spoken_call_and_then_a_lost_link_leave_only_true_words(room, state, news, said, left):
    room.ask()
    tell(room, state, news)
    cut_the_link(room)
    assert left in room.showing()
    assert notice(room) == said
    assert room.showing() == f"Not connected Help Set up Wi-Fi {left} Mute"
    assert replay(room.unit.trace()).differences == []


def test_a_question_is_not_left_up_when_idle_when_the_link_is_lost(room):
    tell(room, "asking", "", title="Shall I tell Tom?", choices=["Yes", "No"])
    assert "Shall I tell Tom?" in room.showing()
    cut_the_link(room)
    assert room.showing() == f"Not connected Help {UNSURE} Mute"


def test_help_that_was_delivered_is_not_denied_when_the_voice_fails(room):
    room.unit.tap(*HELP)
    request = room.wait("help")
    room.gateway.send("help_ack", id=request["id"])
    room.gateway.send("display", title=COMING, choices=[], help="told", news=COMING)
    room.gateway.send("error", turn=request["turn"], cause="tts")
    assert notice(room) == "help_told"
    assert "Nobody" not in room.text() and COMING in room.showing()


def test_the_help_control_a_tap_and_a_lost_link_say_that_nobody_was_reached(room):
    room.unit.tap(*HELP)
    room.unit.run(600)
    assert "Calling for help" in room.showing()
    room.unit.tap()
    room.unit.wait_for("LISTENING")
    cut_the_link(room)
    assert notice(room) == "help_offline"
    room.unit.tap()
    assert notice(room) == "help_offline"
    assert room.text().count("I could not") == 2
    assert NOBODY in room.showing()


@pytest.mark.parametrize(("acknowledged", "said"), [(False, "help_offline"), (True, "help_unsure")])
def test_news_of_an_older_request_does_not_answer_a_fresh_touch(room, acknowledged, said):
    tell(room, "told", COMING)
    room.unit.tap(*HELP)
    request = room.wait("help")
    tell(room, "told", COMING)  # it was on its way already
    if acknowledged:
        room.gateway.send("help_ack", id=request["id"])
    room.gateway.send("error", turn=request["turn"], cause="tts")
    assert notice(room) == said
    assert COMING not in room.showing()


def test_nobody_was_reached_goes_as_soon_as_somebody_is(room):
    cut_the_link(room)
    room.unit.tap(*HELP)
    assert notice(room) == "help_offline"
    room.unit.network(True)
    room.gateway.send("help_ack", id=room.wait("help")["id"])
    tell(room, "told", COMING)
    assert room.showing() == f"Tap to talk Help {COMING} Mute"


@pytest.mark.parametrize("failure", ["error", "death", "stall"])
def test_a_lost_turn_that_may_have_been_a_call_for_help_names_the_phone_and_alarm(room, failure):
    turn = room.ask()
    if failure == "error":
        room.gateway.send("error", turn=turn, cause="tts")
    elif failure == "death":
        room.gateway.hang_up()
    room.gateway.deaf = failure != "error"
    assert "use your phone or your alarm" in NOTICES[notice(room)]
    assert "If you need help, use your phone or alarm." in room.showing()


@pytest.mark.parametrize(
    ("state", "news"),
    [("escalated", "W" * 3000), (7, 7), ([1], {}), (None, None), ({}, "\u00e9\n")],
)
def test_unknown_values_are_harmless(room, state, news):
    tell(room, state, news)
    turn = room.ask()
    room.gateway.send("error", turn=turn, cause="tts")
    assert notice(room) in ("help_unsure", "failed")
    assert (room.gateway.connections, room.unit.status()["last_error"]) == (1, "")
