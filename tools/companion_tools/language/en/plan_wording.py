"""What is read from the words in which a plan was written, and how its records are worded."""

import re

UNCLEAR = "Unclear"  # what is recorded of an answer that is none of the choices
SAID_HOW_THEY_FEEL = "The resident has said how they feel."


def name_in(character: str) -> str:
    """Return the name in a character such as "You are Robin", or ""."""
    found = re.search(r"(?i:you are|you['’]re|name is|called|named) ([^\W\da-z]\w+)", character)
    return found[1] if found else ""


def only_asks(instructions: str) -> bool:
    return bool(re.match(r"(?i)ask|find out|check|see ", instructions))


def subject_of(success: str) -> str:
    """Return success criteria without the opening words that they all share."""
    return re.sub(r"(?i)^the resident has \w+ ", "", success)


def recorded(choice: str, said: str) -> str:
    """Return an answer as others are told it: only what was said, as nobody saw what was done."""
    if choice == UNCLEAR:
        return "gave no clear answer"
    return f"said {said.removeprefix('said ')}" if said else f"answered {choice}"
