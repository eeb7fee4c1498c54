"""The spreadsheet's columns, and the other headings that people give them."""

import re

from companion_tools.store.residents import folded

Column = tuple[str, int]  # what it holds, and for which contact or check-in of the row, from 1

_HEADINGS = {
    "name": "name|resident|resident name|first name|forename|preferred name|known as",
    "full_name": "full name",
    "surname": "surname|last name|family name",
    "flat": "flat|flat no|flat number|room|room no|room number|apartment",
    "phone": "phone|telephone|tel|phone number|telephone number",
    "time_zone": "time zone",
    "quiet_hours": "quiet hours",
    "notes": "notes",
    "unit": "unit|unit id",
    "check_in": "check in|check in time|check in at",
    "check_in_plan": "check in plan|plan",
    "check_in_days": "check in days|days",
    "contact": "contact|contact name",
    "contact_mail": "contact email|contact mail|contact email address",
    "contact_phone": "contact phone|contact telephone|contact mobile|contact number",
    "contact_url": "contact url",
    "contact_alerts": "contact alerts|alerts",
    "contact_daily_note": "contact daily note|daily note",
}
_FIELDS = {h.replace(" ", ""): field for field, all in _HEADINGS.items() for h in all.split("|")}
TEMPLATE = (
    *("Name", "Full name", "Flat", "Phone", "Time zone", "Quiet hours", "Notes", "Unit"),
    *("Check-in", "Check-in plan", "Check-in days"),
    *("Contact", "Contact e-mail", "Contact phone", "Contact alerts", "Contact daily note"),
)


def named(heading: str) -> Column | None:
    """Return the column that a heading such as "Contact 2 e-mail (optional)" names, if any."""
    text = re.sub(
        r"\((?:optional|required|yes|y/n|e\.?g|hh)[^()]*\)|'s\b", "", folded(heading[:100])
    )
    field, number = _FIELDS.get(re.sub(r"[^a-z]", "", text)), re.search(r"\d+", text)
    if not field or (number and not field.startswith(("contact", "check_in"))):
        return None
    return field, int(number[0]) if number else 1
