"""Choosing a time zone by its city, so that its clocks change when the resident's do."""

import difflib
import functools
import re
import zoneinfo
from datetime import datetime
from importlib.resources import files

from tzlocal import get_localzone_name

from companion_tools.errors import UserError
from companion_tools.store.columns import utc_now

# The tz database has these, with no summer time, which is seldom what their writer means.
_FIXED = re.compile(r"est|mst|hst|gmt[+-]?0?")
# What somebody who types an abbreviation or an offset most likely means.
_CITIES = (
    *("Europe/London", "Europe/Dublin", "Europe/Paris", "Europe/Athens", "America/New_York"),
    *("America/Chicago", "America/Denver", "America/Los_Angeles", "Pacific/Honolulu"),
    *("Asia/Kolkata", "Asia/Tokyo", "Australia/Perth", "Australia/Sydney", "Pacific/Auckland"),
)


@functools.cache
def countries() -> dict[str, str]:
    """Return each city's zone, with the code of its country."""
    lines = (files("tzdata") / "zoneinfo/zone.tab").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return dict(sorted((row[2], row[0]) for row in rows))


@functools.cache
def _names() -> dict[str, str]:
    names = zoneinfo.available_timezones() - {"localtime", "Factory"}
    return {name.lower(): name for name in names if not _FIXED.fullmatch(name.lower())}


def checked(text: str) -> str:
    wanted = text.strip().lower().replace(" ", "_")
    if wanted in _names():
        return _names()[wanted]
    cities = {name.lower(): name for name in countries()}
    near = [name for key, name in cities.items() if key.endswith(f"/{wanted}")]
    near = near or [name for name in _CITIES if wanted.replace("_", "") in _short_names(name)]
    near = near or [cities[key] for key in difflib.get_close_matches(wanted, cities, n=1)]
    meant = " or ".join(map(with_time, near[:3]))
    hint = f"did you mean {meant}?" if near else "give a city, such as Europe/London"
    raise UserError(f"{text!r} is not a time zone; {hint}")


def of_this_machine() -> str:
    """Return the zone for a resident who is only simulated."""
    return zone if (zone := get_localzone_name()) in countries() else "UTC"


def offered(current: str | None) -> list[str]:
    return sorted({*countries(), "UTC", current or "UTC"})


def with_time(name: str) -> str:
    return f"{name} (where it is {utc_now().astimezone(zoneinfo.ZoneInfo(name)):%H:%M})"


def _short_names(city: str) -> set[str]:
    names = set()
    for month in 1, 7:
        day = datetime(utc_now().year, month, 1, tzinfo=zoneinfo.ZoneInfo(city))
        offset = f"{int(f'{day:%z}'[:3]):+}"
        names |= {f"{day:%Z}".lower(), f"gmt{offset}", f"utc{offset}"}
    return names
