"""Every screen of the unit. `python -m host_tests.firmware.screens FILE.png` draws them all."""

import runpy
import sys

from PIL import Image, ImageDraw, ImageEnhance

from companion import english
from companion.turn.fsm import IDLE, LISTENING, PROCESSING, SPEAKING
from companion.ui import look
from companion_tools import paths
from companion_tools.sim.board.screen import SCREEN, SIZE, ScreenRenderer

_BOARD_FONTS = runpy.run_path(str(paths.BOARDS / "virtual/fonts.py"))["FONTS"]
_FONTS = {size: getattr(_BOARD_FONTS, f"DejaVu{size}") for size in (18, 24, 40)}
_SHAPES = {"fillRect": "rect", "fillRoundRect": "rect", "fillTriangle": "triangle"}

ASKED, YES_OR_NOT = "8:00 am: Have you taken your tablets?", ["Yes", "Not yet"]
LONG = (
    "From Sue: The chiropodist cannot come on Thursday after all, so I have moved her to Monday "
    "at half past two. I will come round before then with your shopping and the new batteries "
    "for your hearing aid."
)
MESSAGE = {"note": "From Sue: Tea is at four", "note_choices": ["OK"]}
DOSE = {"note": ASKED, "note_choices": YES_OR_NOT}
OFFLINE = {"link_problem": "The connection was lost"}
NO_WIFI = {"link_problem": "The Wi-Fi password is wrong", "wifi_offered": True}
MUTED, NOBODY = {"muted": True}, {"news": "Nobody can come. Use phone or alarm."}
CANNOT_CONNECT = "I can't connect. If you need help, use your phone or alarm."
CODE = "Companion 01C4", "hkzb-tcxn-pfds"

SCREENS = {
    "idle": (IDLE, {"name": "Hello Robin"}),
    "day clock": (IDLE, {"clock": ["Wednesday afternoon", "2:32", "4:00 pm: Ring Sue"]}),
    "muted": (IDLE, MUTED),
    "offline": (IDLE, OFFLINE),
    "unplugged": (IDLE, {"power": english.UNPLUGGED}),
    "power cut": (IDLE, NO_WIFI | MUTED | {"power": english.NEARLY_FLAT}),
    "power key": (IDLE, MUTED | {"power": english.SWITCHING_OFF}),
    "dose, unplugged": (IDLE, DOSE | OFFLINE | MUTED | {"power": english.UNPLUGGED}),
    "message": (IDLE, MESSAGE),
    "message, offline": (IDLE, MESSAGE | OFFLINE),
    "message, no Wi-Fi": (IDLE, MESSAGE | NO_WIFI),
    "long message": (IDLE, MESSAGE | {"note": LONG}),
    "dose": (IDLE, DOSE),
    "dose, muted and offline": (IDLE, DOSE | MUTED | OFFLINE),
    "dose, listening": (LISTENING, {"title": ASKED, "choices": YES_OR_NOT}),
    "message, listening": (LISTENING, {"title": MESSAGE["note"], "choices": ["OK"]}),
    "listening": (LISTENING, {}),
    "thinking": (PROCESSING, {"heard": "What time is it?"}),
    "speaking": (SPEAKING, {"caption": ["It is 10:20 in", "the morning."]}),
    "after a reply": (LISTENING, {"said": "It is 10:20 in the morning."}),
    "three choices": (
        LISTENING,
        {"title": "How are you feeling today?", "choices": ["Good", "So-so", "Poorly"]},
    ),
    "five choices": (
        LISTENING,
        {
            "title": "I get out as often as I would like to.",
            "choices": ["Strongly disagree", "Disagree", "Sometimes", "Agree", "Strongly agree"],
        },
    ),
    "four choices": (
        LISTENING,
        {"title": "How often do you go out?", "choices": ["Daily", "Weekly", "Seldom", "Never"]},
    ),
    "slow line": (LISTENING, {"slow_link": True}),
    "after a lost link": (IDLE, OFFLINE | {"message": CANNOT_CONNECT}),
    "call, idle": (IDLE, {"news": "Tom is coming"}),
    "call, listening": (LISTENING, NOBODY),
    "call, thinking": (PROCESSING, NOBODY | {"heard": "Is anybody coming?"}),
    "call, speaking": (SPEAKING, NOBODY | {"caption": ["I am sorry,", "nobody has"]}),
    "call, no Wi-Fi": (IDLE, NO_WIFI | {"news": "Nobody was reached. Use your phone or alarm."}),
    "talk, listening": (LISTENING, {"responder": "Sue", "news": "Tom is coming"}),
    "talk, speaking": (SPEAKING, {"responder": "Wilhelmina from the staff"}),
    "no Wi-Fi": (IDLE, NO_WIFI),
    "no Wi-Fi, muted": (IDLE, NO_WIFI | MUTED),
    "hotspot": (IDLE, NO_WIFI | {"wifi_panel": ("", CODE, True)}),
    "hotspot, failed": (
        IDLE,
        NO_WIFI | {"wifi_panel": ('The password for "home" is wrong.', CODE, True)},
    ),
}


def measure(words, size):
    return sum(_FONTS[size].advances(words))


def picture(name, **changes):
    (state, fields), content = SCREENS[name], look.Content()
    vars(content).update({"help_control": True} | fields | changes)
    return look.picture(state, content, measure)


def image(shown):
    """The pixels, darkened by as much as the backlight is below its brightest setting."""
    screen = ScreenRenderer()
    for call, *given in shown.header + shown.body:
        if call == "text":
            words, x, y, size, *colours = given
            font = _FONTS[size]
            screen.draw(
                0, SCREEN, call, words, x, y, font.advances(words), font.em, font.height, colours
            )
        elif call == "drawQR":
            screen.draw(0, SCREEN, "qr", *given)
        elif call == "fillCircle":
            screen.draw(0, SCREEN, "circle", given[:3], given[3])
        else:
            corners = [0] * (call == "fillRect")
            screen.draw(0, SCREEN, _SHAPES[call], given[:-1] + corners, given[-1])
    return ImageEnhance.Brightness(screen.image()).enhance(shown.brightness / 200)


def sheet(across=4):
    pictures = {name: picture(name) for name in SCREENS}
    pictures["safe mode"] = look.safe_mode(True, "", False, None, measure)
    pictures["safe mode, no Wi-Fi"] = look.safe_mode(True, "", True, None, measure)
    pictures["after a crash"] = look.plain(
        "Something went wrong", "Starting again in a moment", measure
    )
    width, height = SIZE[0] + 12, SIZE[1] + 30
    page = Image.new("RGB", (across * width, -(-len(pictures) // across) * height), "white")
    for i, (name, shown) in enumerate(pictures.items()):
        x, y = i % across * width + 6, i // across * height
        ImageDraw.Draw(page).text((x, y + 4), name, "black", font_size=16)
        page.paste(image(shown), (x, y + 24))
    return page


if __name__ == "__main__":
    sheet().save(sys.argv[1], optimize=True)
