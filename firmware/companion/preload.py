"""Makes room on the heap, and imports the lowest modules, which keeps later imports shallow.

An import that runs inside another takes an estimated 1 KB of a stack of 15 KB, and the loop's
would nest eleven deep. So the modules that others build on go first, the lowest at the top.
"""

from companion.system import heap

heap.reserve()

for _name in (
    "english",
    "audio.vad.pitch",
    "audio.vad.network",
    "audio.vad.detector",
    "turn.fsm",
    "turn.tracing",
    "settings",
    "net.clock",
    "net.link",
    "update.download",
    "wifi_setup.session",
    "ui.picture",
    "ui.look",
    "drivers.audio",
    "drivers.blackbox",
    "stream.playback",
):
    __import__("companion." + _name)
