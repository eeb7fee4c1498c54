"""Draws the README's picture of the unit in its four states: `python -m lab.states_picture FILE`.

The firmware holds one real turn on the virtual board, which supplies each screen and the ring's
colour. The speech recogniser and the voice are stand-ins, and the case around them is a sketch.
"""

import asyncio
import math
import sys
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw

from companion.protocol import RATE
from companion.turn.fsm import IDLE, LISTENING, PROCESSING, SPEAKING
from companion_tools.audio import Samples, from_mulaw
from companion_tools.sim.home import open_home
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.speech.stages import Stages
from companion_tools.store import contacts

Colour = tuple[int, int, int]

_SIDE, _LABEL_HEIGHT = 560, 60
_OVERSAMPLING = 3  # Pillow draws shapes with jagged edges
_DRAWING_MS = 700


class _StandIns:
    async def transcribe(self, samples: Samples, names: object = ()) -> str:
        return "What time is it?"

    async def speak(self, text: str, rate: float = 1.0) -> Samples:
        await asyncio.sleep(3)  # so that PROCESSING lasts until it has been drawn
        return np.full(6 * RATE, 1000, np.int16)


def capture() -> dict[str, tuple[Image.Image, list[Colour]]]:
    """Return the screen and the LEDs in each state of one turn."""
    gateway = LocalGateway(Stages(_StandIns(), None, _StandIns()))
    any_speech = from_mulaw((files("companion") / "clips/mic_on.ulaw").read_bytes())
    seen = {}
    with open_home(gateway, settings={"wake": ["tap", "name"]}) as home:
        unit = home.unit

        def look(state: str) -> None:
            unit.wait_for(state)
            unit.run(_DRAWING_MS)
            seen[state] = unit.screen(), list(unit.ring)

        with gateway.store.write() as db:  # the Help button shows once there is a contact
            contacts.add(db, gateway.resident_id, "Sue", "json://localhost")
        unit.wait_online()
        unit.run(3000)
        look(IDLE)
        unit.tap()
        look(LISTENING)
        unit.play(any_speech)
        look(PROCESSING)
        look(SPEAKING)
    return seen


def draw(state: str, screen: Image.Image, leds: list[Colour]) -> Image.Image:
    """Return one unit inside its ring. The LEDs are drawn brighter than they are driven."""
    side = _SIDE * _OVERSAMPLING
    shapes = Image.new("RGB", (side, side), "white")
    pen, middle = ImageDraw.Draw(shapes), side / 2
    pen.circle((middle, middle), side * 0.48, "#2b2d31")
    for number, led in enumerate(leds):
        angle, radius = math.tau * number / len(leds), side * 0.43
        place = middle + radius * math.sin(angle), middle - radius * math.cos(angle)
        lit = tuple(part * 255 // max(led) for part in led) if any(led) else "#45484e"
        pen.circle(place, side * 0.034, lit)
    corner = side * 0.195, side * 0.265, side * 0.805, side * 0.735
    pen.rounded_rectangle(corner, side * 0.02, "black", "#8a8d93", 2 * _OVERSAMPLING)

    picture = Image.new("RGB", (_SIDE, _SIDE + _LABEL_HEIGHT), "white")
    picture.paste(shapes.reduce(_OVERSAMPLING))
    picture.paste(screen, ((_SIDE - screen.width) // 2, (_SIDE - screen.height) // 2))
    ImageDraw.Draw(picture).text((_SIDE / 2, _SIDE + 24), state, "black", anchor="mm", font_size=36)
    return picture


def main(path: str) -> None:
    pictures = [draw(state, *seen) for state, seen in capture().items()]
    row = Image.new("RGB", (_SIDE * len(pictures), _SIDE + _LABEL_HEIGHT))
    for number, picture in enumerate(pictures):
        row.paste(picture, (number * _SIDE, 0))
    row.save(path, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
