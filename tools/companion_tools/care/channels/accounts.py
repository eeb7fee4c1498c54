"""Contacts who are only an e-mail address or a mobile number, and the accounts that send to them.

Such a contact is stored as `mail:ADDRESS` or `sms:NUMBER`, so an account's password is in no row
and is changed in one place. A number at which a contact is also rung is `ring:NUMBER`.
"""

import os
import re
from functools import lru_cache

import phonenumbers
from phonenumbers import PhoneNumberType

from companion_tools.care.channels import contact_urls
from companion_tools.care.channels.contact_urls import Fields
from companion_tools.errors import UserError
from companion_tools.store import zones

VARIABLES = {"mail": "COMPANION_MAIL_URL", "sms": "COMPANION_SMS_URL", "ring": "COMPANION_RING_URL"}
_STORED = re.compile(rf"({'|'.join(VARIABLES)}):(?!//)(.+)")
_MAIL = re.compile(r"[\w.%+'-]{1,64}@(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}", re.ASCII)
_parsed = lru_cache(maxsize=4)(contact_urls.recipients)  # which takes a millisecond


def stored_form(typed: str, time_zone: str) -> str:
    """Return `mail:ADDRESS` or `sms:NUMBER`. A national number is of `time_zone`'s country."""
    text = typed.strip().removeprefix("mailto:")
    if "@" not in text:
        url = f"sms:{_number(text, zones.countries().get(time_zone))}"
    elif _MAIL.fullmatch(text):
        url = f"mail:{text.lower()}"
    else:
        raise UserError(f"{text!r} is not one e-mail address, like tom@example.org")
    if not (found := recipient(url)):
        raise UserError(
            f"nothing can be sent to {text} until whoever runs the gateway gives it an account to"
            f" send from; set `{VARIABLES[url.partition(':')[0]]}`"
        )
    if flaw := contact_urls.flaw(found[0]):
        raise UserError(f"{text} {flaw}")
    return url


def number_to_ring(typed: str, time_zone: str) -> str:
    """Return `ring:NUMBER`, which may be a landline's, or nothing for "none"."""
    if typed.strip().lower() in ("", "none"):
        return ""
    url = f"ring:{_number(typed.strip(), zones.countries().get(time_zone), landline=True)}"
    if not (found := recipient(url)):
        raise UserError(
            "nobody can be rung until whoever runs the gateway gives it an account that makes"
            f" calls, such as Twilio's; set `{VARIABLES['ring']}`"
        )
    if flaw := contact_urls.flaw(found[0]):
        raise UserError(f"{typed.strip()} {flaw}")
    return url


def _number(text: str, country: str | None, landline: bool = False) -> str:
    try:
        number = phonenumbers.parse(text, country)
    except phonenumbers.NumberParseException:
        number = phonenumbers.PhoneNumber()
    # Letters would be read as a keypad's, and a spreadsheet's 4.477E+11 has lost its digits.
    usable = _takes_texts(number) or (landline and phonenumbers.is_valid_number(number))
    if re.search(r"[^\W\d]", text) or not usable or (landline and number.extension):
        if landline:
            raise UserError(f"{text!r} is not a number to ring; write one like +44 20 7946 0123")
        raise UserError(
            f"{text!r} is not an e-mail address or a mobile number; write a number like"
            " +44 7700 900123"
        )
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


def _takes_texts(number: phonenumbers.PhoneNumber) -> bool:
    """Return whether a number may be a mobile's. In an unknown range, its length decides."""
    if phonenumbers.is_valid_number(number):
        return phonenumbers.number_type(number) != PhoneNumberType.FIXED_LINE
    country = phonenumbers.region_code_for_country_code(number.country_code or 0)
    usual = phonenumbers.example_number_for_type(country, PhoneNumberType.MOBILE)
    return usual is not None and len(str(usual.national_number)) == len(str(number.national_number))


def address(url: str) -> str | None:
    """Return a contact's address or number, or None if they have an Apprise URL of their own."""
    return found[2] if (found := _STORED.fullmatch(url)) else None


def recipient(url: str) -> list[Fields]:
    """Return the account's fields with this address as the target, or none without an account."""
    kind, _, to = url.partition(":")
    account = os.environ.get(VARIABLES[kind], "").strip()
    if kind != "ring":
        return [fields | {"targets": [to]} for fields in _parsed(account)[:1]]
    # Twilio's account for texts also makes calls.
    found = _parsed(account or os.environ.get(VARIABLES["sms"], "").strip())
    calling = [fields | {"targets": [to], "method": "call"} for fields in found[:1]]
    service = contact_urls.service(calling[0]) if calling else None
    return calling if service is not None and contact_urls.is_spoken(service) else []
