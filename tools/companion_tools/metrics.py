"""What Prometheus sees. Every label is a word of ours, never something that a unit sent."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16)

UNITS = Gauge("companion_units_connected", "Units that are online at this gateway.")
REFUSALS = Counter("companion_refusals", "Connections that the gateway closed.", ["code"])
TURNS = Counter("companion_turns", "Committed turns.", ["kind", "outcome"])
DRAFTS = Counter("companion_drafts", "Replies drafted during a pause.", ["fate"])
FAILURES = Counter("companion_failures", "Calls that failed or hung.", ["stage"])
HELP = Counter("companion_help_attempts", "Attempts to deliver a help request.", ["outcome"])
UNSAVED = Gauge("companion_unsaved_writes", "Writes that wait for the database.")
FIRST_AUDIO = Histogram(
    "companion_first_audio_seconds", "From commit to the first audio sent.", buckets=_SECONDS
)
