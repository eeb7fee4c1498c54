"""Proving that a contact can be reached: one try, whose result is given at once."""

from companion_tools.care import notify
from companion_tools.errors import UserError
from companion_tools.store import contacts, residents
from companion_tools.store.columns import utc_now
from companion_tools.store.database import Store

_MISTYPED = "remove the contact, and add it again to see what is wrong"
_NEXT_STEP: dict[notify.Outcome, str] = {
    "bad URL": _MISTYPED,
    "no account": "set COMPANION_MAIL_URL or COMPANION_SMS_URL",
    "bad address": _MISTYPED,
    "unreachable": "check the host and port in the URL, and that this machine can reach them",
    "certificate refused": "check the host in the URL, and that this machine trusts its issuer",
    "timed out": "it may still arrive; check that this machine can reach the service",
    "credentials refused": "check the password or token in the URL",
    "address refused": "check the recipient in the URL",
    "rate limited": "try again later, and check the account's allowance",
    "refused": "check the URL, and the account with the service",
}


def send_test(store: Store, contact_id: int) -> str:
    """Send a test message, and return the contact's name. Raises UserError if it failed."""
    with store.read() as db:
        contact = contacts.get(db, contact_id)
        purpose = (
            f"if {residents.get(db, contact.resident_id).name} asks for help"
            if contact.resident_id
            else "if a resident asks for help or a unit needs attention"
        )
    body = f"This is only a test, and nothing is wrong. You will be told this way {purpose}."
    # As urgent as a call for help, or it would prove nothing about one.
    urls = notify.addresses(contact.url)
    outcomes = notify.send_each(urls, "A test from Companion", body, urgent=True)
    failed = {number: o for number, o in enumerate(outcomes, 1) if o != "taken"}
    with store.write() as db:
        tested = contacts.get(db, contact_id)
        tested.failed_at = utc_now() if failed else None
        tested.tested_at = tested.tested_at if failed else utc_now()
    if failed:
        causes = ", ".join(
            f"{cause} for recipient {number} of {len(urls)}" if len(urls) > 1 else cause
            for number, cause in failed.items()
        )
        raise UserError(
            f"the test did not reach {contact.name} ({notify.masked(contact.url)}): {causes};"
            f" {_NEXT_STEP[failed[min(failed)]]}"
        )
    return contact.name
