"""The words of the page on which a relative sees the last fortnight and sends messages."""

FORTNIGHT = "The last fortnight"
THEIR_CLOCK = "on their clock, which says {}"
CHECK_INS = "Check-ins"
THEY_SAID = "{}, they said"
ANSWER = "{question} They {wording}."
NO_CONSENT = "What they answered is shown only if they have agreed to that."
# Any other state or status is shown by its own name. A relative is not told of an overdose.
STATES = {"unanswered": "no answer", "withheld": "missed"}
STATUSES = {"withheld": "not delivered"}

HEADING, SEND, SENT = "Send a message", "Send", "sent a message"
WORDS = "The words, which are read out as from {}"
HINT = (
    "It waits until quiet hours are over, unless it tells them to take a medicine. Whoever is in"
    " the room will hear it. If it is urgent, ring them."
)
WITHDRAW, ASK_TO_WITHDRAW, WITHDRAWN = "Withdraw", "Withdraw “{}”?", "withdrew a message"

A_MESSAGE = "a message"
NOT_WORDS = "a message must be words, and the screen has room for {} letters"
TOO_MANY = "{name} has {count} messages waiting; cancel some first"
TOO_MANY_OF_YOURS = "{} of your messages are still waiting; withdraw one, or send this tomorrow"
