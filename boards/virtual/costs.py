"""Charges the firmware the time that its own code would take on the chip.

`PhraseDetector.hear` is charged what its larger network takes beyond the VAD's.

Instructions are counted exactly, and a test keeps them true. Bytecodes are estimates. Released
firmware runs here too, so a module is known by its file's name alone, whatever its folder, and a
function in this table takes a new name if its arguments change.
"""

from virtual import clock
from virtual.host import parameters
from virtual.runtime import Any

# fmt: off
CALLS = (
    # file          function        arguments  instructions  bytecodes
    ("loop",        "Loop.run_once",       1,            0,      1250),
    ("tracing",     "Trace.input",         7,            0,      1400),  # each input
    ("tracing",     "Trace.add_idle_frame", 2,           0,       900),
    ("look",        "picture",             3,            0,      2000),
    ("captions",    "Captions.add",        5,            0,      2500),
    ("timings",     "spin",                0,            0,    10_000),
    ("features",    "_extend",             5,       21_000,         0),
    ("spectrum",    "Spectrum.measure",    3,      211_000,        70),
    ("pitch",       "Pitch.measure",       4,      105_000,        50),
    ("network",     "Network.log_odds",    2,      179_000,       200),
    ("spotter",     "Spotter.hear",        5,       10_000,       150),
    ("spotter",     "PhraseDetector.hear", 2,      300_000,        20),
    ("endpointing", "FarVoice.hear",       3,            0,        80),
    ("mulaw",       "encode",              4,       54_000,         0),
    ("mulaw",       "decode",              3,      109_000,         0),
    ("echo",        "Echo.suppress",       3,       27_000,       120),
    ("echo",        "Echo.playing",        4,       78_000,       250),
)
# fmt: on
# What firmware 0.1 and 0.2 call them
_RELEASED_FILES = {"vad_" + name: name for name in ("features", "spectrum", "pitch", "network")}
_RELEASED_FILES["far_voice"] = "endpointing"
_RELEASED_CLASSES = {"PhraseDetector": "Ear"}


def charge(scope: "dict[str, Any]") -> None:
    """Wrap those functions of a freshly imported module that the table lists."""
    package, _, file = scope["__name__"].rpartition(".")
    if not package.startswith("companion"):
        return
    for charged_file, path, arguments, instructions, bytecodes in CALLS:
        owner, _, name = path.rpartition(".")
        owner = owner if owner in scope else _RELEASED_CLASSES.get(owner, owner)
        if _RELEASED_FILES.get(file, file) == charged_file and (owner or name) in scope:
            ns = instructions * parameters.instruction_ns + bytecodes * parameters.bytecode_ns
            if owner and hasattr(scope[owner], name):
                setattr(scope[owner], name, _slowed(getattr(scope[owner], name), arguments, ns))
            elif not owner:
                scope[name] = _slowed(scope[name], arguments, ns)


def _slowed(function: "Any", arguments: int, ns: float) -> "Any":
    """Return a wrapper that spends `ns` before each call.

    Its arguments are written out, because `*arguments` or a closure would allocate where the
    firmware may not.
    """
    names = ", ".join("abcdefgh"[:arguments])
    scope = {"spend": clock.spend, "us": int(ns / 1000), "function": function}
    return eval("lambda %s: spend(us) or function(%s)" % (names, names), scope)
