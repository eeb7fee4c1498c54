"""What the real screen and ring show."""

import pytest

from host_tests.firmware import scripted_gateway

pytestmark = pytest.mark.micropython


def test_help_and_mute_can_be_seen_when_idle():
    with scripted_gateway.room({"help_control": True}) as room:
        room.unit.run(300)
        screen = room.unit.screen()
        assert (
            screen.crop((246, 0, 320, 56)).getbbox() and screen.crop((200, 192, 320, 240)).getbbox()
        )


def test_a_glitched_led_is_right_again_within_a_second(room):
    room.unit.glitch_ring((0, 0, 90))
    room.unit.run(1020)
    assert set(room.unit.ring) == {(0, 0, 0)}
