"""Draws the idle screen while the hotspot is open. It leaves room for Help and Mute."""

from companion import english
from companion.ui.picture import BLACK, FOOTER, HEADER, HEIGHT, WHITE, WIDTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.ui.picture import Picture

    # What to say, or nothing for the code; the name and password; whether the code may be asked for
    Panel = tuple[str, tuple[str, str], bool]

_BESIDE_HELP = 246
_SQUARE = HEIGHT - HEADER
_QR_VERSION, _QR_PIXELS = 3, 145  # 29 modules of 5 pixels, for up to 53 bytes
_MARGIN = (_SQUARE - _QR_PIXELS) // 2  # a camera needs four modules of white, and drawQR gives none


def draw(result: "Picture", panel: "Panel", button: "tuple[int, int]") -> None:
    words, (name, password), has_a_code = panel
    if words:
        if has_a_code:
            result.button(english.SHOW_THE_CODE, (0, 0, 238, 52), button, "wifi")
        shown = "".join([c if c <= "~" else "?" for c in words])  # the fonts have only ASCII
        result.text(shown, (0, HEADER, WIDTH, FOOTER - HEADER), sizes=(24, 18))
        result.button(english.CLOSE, (0, FOOTER, 80, HEIGHT - FOOTER), button, "wifi_close")
        return
    result.text(english.PASSWORD, (0, 2, _BESIDE_HELP, 20), sizes=(18,))
    result.text(password, (0, 22, _BESIDE_HELP, 30), sizes=(24,))
    # Neither has a sign that this format would need escaped.
    code = "WIFI:T:WPA;S:%s;P:%s;;" % (name, password)
    result.add(HEADER, ("fillRect", 0, HEADER, _SQUARE, _SQUARE, WHITE))
    result.add(HEADER, ("drawQR", code, _MARGIN, HEADER + _MARGIN, _QR_PIXELS, _QR_VERSION))
    beside = (_SQUARE, HEADER + 2, WIDTH - _SQUARE, 80)
    result.lines(english.SCAN_OR_JOIN + name.split(), 18, beside, WHITE, BLACK)
    result.button(english.CLOSE, (208, FOOTER - 54, 112, 42), button, "wifi_close")
