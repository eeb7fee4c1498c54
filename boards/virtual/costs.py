"""Charges the firmware the time that its own code would take on the chip.

`PhraseDetector.hear` is charged what its larger network takes beyond the VAD's.

Instructions are counted exactly, and a test keeps them true. Bytecodes are estimates. Released
firmware runs here too, so a function in this table takes a new name if its arguments change.
"""

from virtual import clock
from virtual.host import parameters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# fmt: off
CALLS = (
    # module                 function            arguments  instructions  bytecodes
    ("loop",                 "Loop.run_once",         1,             0,      1250),
    ("turn.tracing",         "Trace.input",           7,             0,      1400),  # each input
    ("ui.look",              "picture",               3,             0,      2000),
    ("ui.captions",          "Captions.add",          5,             0,      2500),
    ("audio.vad.features",   "_extend",               5,        21_000,         0),
    ("audio.vad.spectrum",   "Spectrum.measure",      3,       211_000,        70),
    ("audio.vad.pitch",      "Pitch.measure",         4,       105_000,        50),
    ("audio.vad.network",    "Network.log_odds",      2,       179_000,       200),
    ("audio.wake.spotter",   "Spotter.hear",          5,        10_000,       150),
    ("audio.wake.spotter",   "PhraseDetector.hear",   2,       300_000,        20),
    ("turn.endpointing",     "FarVoice.hear",         3,             0,        80),
    ("audio.mulaw",          "encode",                4,        54_000,         0),
    ("audio.mulaw",          "decode",                3,       109_000,         0),
    ("audio.echo",           "Echo.suppress",         3,        27_000,       120),
    ("audio.echo",           "Echo.playing",          4,       78_000,       250),
)
# fmt: on


def charge(scope: "dict[str, Any]") -> None:
    """Wrap those functions of a freshly imported module that the table lists."""
    for module, path, arguments, instructions, bytecodes in CALLS:
        owner, _, name = path.rpartition(".")
        if scope["__name__"] == "companion." + module and (owner or name) in scope:
            ns = instructions * parameters.instruction_ns + bytecodes * parameters.bytecode_ns
            if owner:
                setattr(scope[owner], name, _slowed(getattr(scope[owner], name), arguments, ns))
            else:
                scope[name] = _slowed(scope[name], arguments, ns)


def _slowed(function: "Any", arguments: int, ns: float) -> "Any":
    """Return a wrapper that spends `ns` before each call.

    Its arguments are written out, because `*arguments` or a closure would allocate where the
    firmware may not.
    """
    names = ", ".join("abcdefgh"[:arguments])
    scope = {"spend": clock.spend, "us": int(ns / 1000), "function": function}
    return eval("lambda %s: spend(us) or function(%s)" % (names, names), scope)
