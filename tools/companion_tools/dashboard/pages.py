"""What every page uses: the store, the submitted form and the templates."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Annotated, TypeVar
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import jinja2
from fastapi import Depends, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy.orm import Session
from starlette.datastructures import FormData

from companion_tools.dashboard.address import address_of
from companion_tools.dashboard.fortnight import tone
from companion_tools.language.en import family_page
from companion_tools.store import agenda, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store
from companion_tools.store.models import Resident
from companion_tools.store.tokens import new_token


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def submitted(request: Request) -> FormData:
    """Return the request's form. Middleware has checked its size."""
    return await request.form(max_files=1, max_fields=50, max_part_size=1 << 30)


async def _form(request: Request) -> dict[str, str]:
    """Return the form's fields as text. One that was not sent is empty."""
    form = await submitted(request)
    return defaultdict(str, {name: ",".join(map(str, form.getlist(name))) for name in form})


TheStore = Annotated[Store, Depends(_store)]
Form = Annotated[dict[str, str], Depends(_form)]
Number = Annotated[int, Path(gt=0, lt=1 << 31)]
Row = TypeVar("Row")
Page = Annotated[int, Query(ge=1, le=agenda.MAX_PAGE)]


def zone_of(db: Session, resident: Resident | None = None) -> tzinfo:
    """Return a resident's time zone, or else the scheme's."""
    return resident.zone if resident else ZoneInfo(residents.zone_name(db, None))


def for_carers(message: str) -> str:
    """Return an error without its advice about commands, which ends a line after a semicolon."""
    return re.sub(r";[^;\n]*`.*", "", message)


def duration(span: timedelta) -> str:
    seconds = max(span.total_seconds(), 0)
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


def stopwatch(span: timedelta | None) -> str:
    """Return a span to the second, such as "3 min 20 s", or a dash for none."""
    if span is None:
        return "–"
    minutes, seconds = divmod(round(span.total_seconds()), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def timeline_link(unit_id: str, at: datetime, minutes: int = 10) -> str:
    query = {"at": at.isoformat(timespec="seconds"), "minutes": minutes}
    return f"/units/{unit_id}?{urlencode(query)}"


def on_page(rows: Sequence[Row], page: int) -> Sequence[Row]:
    return rows[(page - 1) * agenda.PAGE : page * agenda.PAGE]


def _local(at: datetime, zone: tzinfo, style: str = "%a %d %b, %H:%M") -> str:
    return at.astimezone(zone).strftime(style)


def _sentence(message: str) -> str:
    return message[:1].upper() + message[1:] + ("" if message.endswith(("?", ".")) else ".")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.ChoiceLoader(
        [
            jinja2.PackageLoader("companion_tools.dashboard"),
            jinja2.PackageLoader("companion_tools.language", "en"),
        ]
    ),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "local": _local,
    "on_page": on_page,
    "duration": duration,
    "stopwatch": stopwatch,
    "sentence": _sentence,
    "tone": tone,
    "count": "{:,}".format,
    "percent": "{:.3%}".format,
}
_TEMPLATES.globals |= {"timeline_link": timeline_link, "family_page": family_page}


def render(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    shared = {
        "now": utc_now(),
        "page_size": agenda.PAGE,
        "root": address_of(request).root,
        "operator": getattr(request.state, "operator", None),
        "once": new_token(),  # which tells a form that is sent again from a new one
        "csrf": getattr(request.state, "csrf", ""),
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | values), status)


def see(path: str) -> Response:
    """Redirect after a form, so that reloading the page does not send it again."""
    return RedirectResponse(path, 303)
