"""After a possible overdose no dose is invited, until staff mark it as dealt with."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from companion_tools.store import help_requests
from companion_tools.store.models import HelpRequest, Resident


def overdoses(db: Session) -> dict[int | None, HelpRequest]:
    """Return the open one of each resident whose doses are held."""
    query = select(HelpRequest).filter_by(kind="overdose", closed_at=None)
    return {request.resident_id: request for request in db.scalars(query)}


def report_withheld(db: Session, overdose: HelpRequest, key: str, due_at: datetime) -> None:
    """Tell staff that the dose of that time was not invited."""
    resident = db.get_one(Resident, overdose.resident_id)
    detail = (
        f"was not reminded of the {due_at.astimezone(resident.zone):%H:%M} dose,"
        " which was held back after a possible overdose"
    )
    key = f"withheld-{key}"
    help_requests.concern(db, overdose.unit_id, resident.id, key, "withheld", detail, due_at)
