"""The self-test's last page: what passed, each estimate beside its measurement, and settings."""

from collections.abc import Iterator, Mapping
from typing import Any

from companion import settings
from companion_tools.device.usb.selftest import Findings

_PEAK_DBFS = -12  # for speech from a metre away, which leaves room for a shout
_OVER_NOISE_DB = 10  # for speech that is too faint for the VAD
_SLOW_HANDSHAKE = 1.5  # times the estimate for an RSA chain
_FAR_OFF = 2  # the estimates are meant to be good to this factor
_VERDICTS = {True: "Passed", False: "Failed"}

# A check, the name that its figure shares with the virtual board's estimate, and the label
# fmt: off
_ESTIMATES = (
    ("unit",      "internal_ram_bytes", "Internal RAM with the loop stopped, bytes"),
    ("memory",    "hotspot_bytes",      "Internal RAM for the hotspot, bytes"),
    ("memory",    "hotspot_switch_ms",  "Opening the hotspot, ms"),
    ("heap",      "collection_ms",      "A garbage collection, ms"),
    ("heap",      "heap_walk_ms",       "Counting the heap, ms"),
    ("heap",      "live_bytes",         "Live on the heap, bytes"),
    ("heap",      "heap_bytes",         "The heap, bytes"),
    ("heap",      "psram_bytes",        "The most that it can grow to, bytes"),
    ("processor", "bytecode_ns",        "A bytecode, ns"),
    ("processor", "instruction_ns",     "An instruction of the VAD, ns"),
    ("processor", "update_us",          "Reading touch and key, µs"),
    ("processor", "i2c_us",             "Reading a sensor, µs"),
    ("processor", "led_setup_us",       "Starting to write the ring, µs"),
    ("processor", "audio_begin_ms",     "Starting the speaker, ms"),
    ("processor", "audio_end_ms",       "Stopping it, ms"),
    ("screen",    "pixel_us",           "Drawing a pixel, µs"),
    ("screen",    "glyph_us",           "Drawing a letter, beyond its pixels, µs"),
    ("storage",   "flash_write_ms",     "A write to the flash, ms"),
    ("storage",   "flash_block_ms",     "Each 4 KB of it, ms"),
    ("radio",     "wifi_scan_ms",       "A Wi-Fi scan, ms"),
    ("tls",       "tls_handshake_ms",   "The stall of a TLS handshake, ms"),
    ("tls",       "tls_clock_error_s",  "How fast TLS's clock is, s"),
    ("camera",    "camera_init_ms",     "Starting the camera, ms"),
    ("camera",    "slowest_look_ms",    "Looking for a face, ms"),
    ("touch",     "touch_latches",      "A tap in a stall is noticed"),
    ("hand",      "proximity_far",      "Proximity at rest"),
    ("hand",      "proximity_noise",    "Its noise"),
    ("hand",      "proximity_near",     "Proximity of a wave"),
    ("hand",      "light",              "Light"),
)
# fmt: on


def estimates(checks: Mapping[str, Findings], board: Mapping[str, Any]) -> list[Findings]:
    """Return each estimate beside what was measured. `board` is the virtual board's parameters."""
    heap = checks["heap"]
    live, swept = (heap.get(key, board["live_bytes"]) for key in ("live_bytes", "swept_bytes"))
    assumed = {
        **board,
        "collection_ms": (live * board["gc_mark_ns"] + swept * board["gc_sweep_ns"]) / 1e6,
        "slowest_look_ms": board["snapshot_ms"] + board["face_ms"],
    }
    return [
        {"name": key, "what": what, "measured": checks[check].get(key), "assumed": assumed[key]}
        for check, key, what in _ESTIMATES
    ]


def suggestions(checks: Mapping[str, Findings]) -> dict[str, int]:
    """Return the settings that suit this unit, as far as somebody was there to measure them."""
    speech, hand, wanted = checks["speech"], checks["hand"], {}
    audible_dbfs = checks["noise"].get("loudest_dbfs", 0) + _OVER_NOISE_DB
    if "loudest_dbfs" in speech and (speech["ok"] or speech["loudest_dbfs"] >= audible_dbfs):
        wanted["mic_gain"] = speech["mic_gain"] * 10 ** ((_PEAK_DBFS - speech["loudest_dbfs"]) / 20)
    if "proximity_near" in hand:
        half_way = (hand["proximity_near"] - hand["proximity_far"]) / 2
        if half_way > max(2 * hand["proximity_noise"], settings.RANGES["hand_margin"][0]):
            wanted["hand_margin"] = half_way
    limits = settings.RANGES
    return {key: min(max(round(v), limits[key][0]), limits[key][1]) for key, v in wanted.items()}


def page(report: Findings) -> Iterator[str]:
    """Yield the page's lines."""
    checks, unit = report["checks"], report["checks"]["unit"]
    panel = (checks["panel"].get("panel") or "unknown").upper()
    yield f"\nFirmware {unit.get('version')} on UIFlow2 {unit.get('uiflow')}. Panel: {panel}\n"
    for ok, verdict in _VERDICTS.items():
        names = [name for name, found in checks.items() if found.get("ok") is ok]
        yield f"{verdict}: {', '.join(names) or 'none'}"
    unjudged = [name for name, one in checks.items() if "skipped" in one or _not_asked(one)]
    yield f"Not checked: {', '.join(unjudged) or 'none'}\n"
    yield f"{'':<44}{'Measured':>12}{'Virtual board':>15}"
    for row in report["estimates"]:
        measured, assumed = row["measured"], row["assumed"]
        line = f"{row['what']:<44}{_figure(measured):>12}{_figure(assumed):>15}"
        close = measured is None or assumed / _FAR_OFF <= measured <= assumed * _FAR_OFF
        yield line if close else line + "  differs"
    yield ""
    yield from _advice(report)


def _advice(report: Findings) -> Iterator[str]:
    suggested = report["suggested"]
    if suggested:
        assignments = " ".join(f"{key}={value}" for key, value in suggested.items())
        yield f"Suggested: companion unit set {assignments}"
    for key, needed in ("mic_gain", "no speech was heard"), ("hand_margin", "no wave was seen"):
        if key not in suggested:
            yield f"No {key} can be suggested, since {needed}"
    stall = next(row for row in report["estimates"] if row["name"] == "tls_handshake_ms")
    if (stall["measured"] or 0) > _SLOW_HANDSHAKE * stall["assumed"]:
        yield "Connecting stalls the unit for long. If the gateway's certificate is ECDSA, use RSA"


def _not_asked(findings: Findings) -> bool:
    return findings.get("answer") == "not asked"


def _figure(value: float | None) -> str:
    if value is None or isinstance(value, bool):
        return {None: "-", True: "yes", False: "no"}[value]
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"
