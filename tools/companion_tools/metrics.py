"""The metrics for Prometheus. Every label is a word of ours, never something a unit sent."""

from prometheus_client import Counter, Gauge, Histogram

from companion import protocol

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16)

UNITS = Gauge("companion_units_connected", "Units that are online at this gateway.")
REFUSALS = Counter("companion_refusals", "Connections that the gateway closed.", ["code"])
TURNS = Counter("companion_turns", "Committed turns.", ["kind", "outcome"])
DRAFTS = Counter("companion_drafts", "Replies drafted during a pause.", ["fate"])
CANDIDATES = Counter(
    "companion_wake_candidates", "Sounds that a unit took for a wake phrase.", ["way", "verdict"]
)
FAILURES = Counter("companion_failures", "Calls that failed or hung.", ["stage"])
HELP = Counter("companion_help_attempts", "Attempts to deliver a help request.", ["outcome"])
UNSAVED = Gauge("companion_unsaved_writes", "Writes that wait for the database.")
FIRST_AUDIO = Histogram(
    "companion_first_audio_seconds", "From commit to the first audio sent.", buckets=_SECONDS
)

# Prometheus sees no increase in a series that first appears at 1, so no alert would fire.
for _outcome in ("delivered", "failed", "no_contact"):
    HELP.labels(_outcome)
for _stage in ("asr", "llm", "tts", "database", "spool", "recall", "poll", "wake"):
    FAILURES.labels(_stage)
for _code in (protocol.MALFORMED, protocol.REFUSED, protocol.BUSY, 1011):  # 1011: our own fault
    REFUSALS.labels(_code)
for _kind in ("reply", "help"):
    for _outcome in ("played", "cut_off", "asr_failed", "llm_failed", "tts_failed"):
        TURNS.labels(_kind, _outcome)
