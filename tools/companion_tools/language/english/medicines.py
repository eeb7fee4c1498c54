"""Whether the words of a reminder or a message ask for a medicine to be taken."""

import re

from companion_tools.language.english.intents import MEDICINE
from companion_tools.language.english.words import plain


def to_be_taken(subject: str) -> str:
    """What is to be taken, such as "your tablets". Anything may be a medicine by another name."""
    words = plain(subject)
    named = re.search(rf"\b(?:{MEDICINE}|drops|injection|puffer|vitamins?|patch)\b", words)
    if re.search(r"\b(?:not|never|dont)(?: to)? take\b", words):
        return ""
    if taken := re.search(r"\btake (.+?)(?:,| and | because |$)", subject, re.IGNORECASE):
        return taken[1]
    errand = re.search(r"\b(?:collect|order|fetch|buy|pick up|ring|phone|ask|pack|bag)\b", words)
    return f"your {named[0]}" if named and not errand else ""
