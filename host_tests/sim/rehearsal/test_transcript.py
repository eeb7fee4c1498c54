import pytest

from companion_tools.sim.rehearsal.screen_content import ScreenContent
from companion_tools.sim.rehearsal.transcript import Transcript

LISTENS = ScreenContent("LISTENING", "tap")
THINKS = ScreenContent("PROCESSING", "vad_end", heard="Good day.")
HEARD = ("Good day.", "")
UNANSWERED = ("Good day.", "No answer to this was played.")


def speaks(caption, reason="tts_start", heard="Good day."):
    return ScreenContent("SPEAKING", reason, heard=heard, caption=caption)


@pytest.mark.parametrize(
    ("pictures", "lines"),
    [
        (
            [
                THINKS,
                speaks("One"),
                speaks("One"),
                speaks("two."),
                ScreenContent("IDLE", "goodbye"),
            ],
            [HEARD, ("One two.", "")],
        ),
        ([speaks("At once.")], [HEARD, ("At once.", "")]),
        (
            [THINKS, speaks("One"), ScreenContent("IDLE", "link_lost")],
            [HEARD, ("One", "Cut short.")],
        ),
        ([THINKS, speaks("No link.", "notice", "")], [UNANSWERED, ("No link.", "")]),
        ([THINKS, ScreenContent("PROCESSING", "help")], [UNANSWERED]),
        ([THINKS, ScreenContent()], [UNANSWERED]),
        (  # sent again after the network came back
            [THINKS, ScreenContent("PROCESSING", "vad_end"), THINKS, speaks("Hello.")],
            [HEARD, ("Hello.", "")],
        ),
        (
            [
                ScreenContent("PROCESSING", "choice", heard="Poorly"),
                ScreenContent("LISTENING", "cancel"),
            ],
            [("Poorly", "You took this back.")],
        ),
        (
            [THINKS, ScreenContent("LISTENING", "take_back"), speaks("", heard="Good day to you.")],
            [("Good day to you.", "")],
        ),
    ],
)
def test_it_lists_only_what_the_unit_heard_and_played(pictures, lines):
    transcript = Transcript()
    for picture in LISTENS, *pictures:
        transcript.follow(picture)
    assert [(line["text"], line["note"]) for line in transcript.lines()] == lines
