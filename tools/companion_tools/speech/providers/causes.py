"""Say why a server refused a request, in our words. Its own may quote the request or key."""

# All text in this file is for staff.

import re
from enum import Enum


class Cause(Enum):
    FILTER = "its content filter stopped the request"
    CREDIT = "the account has no credit left; add some"
    KEY = "check its API key"
    RATE = "rate limited; raise the account's limit if this goes on"
    MODEL = "check its URL, and that it lets this account use the model {model}"
    LENGTH = "the request is too long for the model; give it a larger context"
    REQUEST = "it does not accept the request; check its model and its other settings"
    SERVER = "it is failing or overloaded"
    MOVED = "it has moved; use its new URL"


# Servers disagree about statuses: a bad key may be 400, and no credit 400 or 429.
_SIGNS = [
    (Cause.FILTER, (), r"content_filter|content_policy|ResponsibleAIPolicy"),
    (Cause.CREDIT, (402,), r"insufficient.(quota|credit|balance|funds)|credit.balance|hard_limit"),
    (Cause.RATE, (429,), r"rate_limit"),
    (Cause.KEY, (401,), r"(invalid|incorrect).api.key|api.key.(not valid|invalid|expired)"),
    (
        Cause.MODEL,
        (404, 410),
        r"(invalid|unknown).model|model_(not_found|deprecated|decommissioned)"
        r"|access to (the )?model"
        r"|model\b.{0,80}(not found|does not exist|has been (deprecated|shut down|retired))",
    ),
    (Cause.KEY, (403,), r"permission_denied"),  # a good key gets it too, for a barred model
    (Cause.LENGTH, (413,), r"context.(length|size|window)"),
    (Cause.REQUEST, (400, 422, 501), r"invalid_request_error"),
]


def diagnosed(status: int | None, complaint: str) -> Cause | None:
    """Return the cause of a refusal, if it is a known one. An error in a stream has no status."""
    for cause, statuses, sign in _SIGNS:
        if status in statuses or re.search(sign, complaint, re.I):
            return cause
    if status and 300 <= status < 400:
        return Cause.MOVED
    return Cause.SERVER if status and status >= 500 else None
