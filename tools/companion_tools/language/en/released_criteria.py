"""Which `success` criteria meant, before plans had `confirm`, that only a clear yes would do."""

from companion_tools.language.en.intents import MEDICINE
from companion_tools.language.en.words import any_of, plain

# A copy of `yes_no`'s, so that later changes there do not alter what migration 0008 does
_DONE = r"taken|took|had|done|did|swallowed|eaten|ate|drunk|drank|finished|used"
_HAS_DONE = any_of(
    rf"(?:said|says|confirm(?:ed|s)) (?:that )?they (?:have |had |already )*(?:{_DONE}|\w+ed)",
    rf"(?:has|have) (?:already )?(?:{_DONE})",
)
_NOT_A_DEED = any_of(r"whether|if|or|what|how", r"had (?:an?|the) (?:\w+ )?(?:chance|opportunity)")
_CARE = any_of(
    MEDICINE, r"taken them|drops|injection|has eaten|has drunk|breakfast|lunch|dinner|exercises?"
)


def needed_a_yes(criteria: str) -> bool:
    words = plain(criteria)
    return bool(_HAS_DONE.search(words)) and not _NOT_A_DEED.search(words)


def is_about_care(criteria: str) -> bool:
    """Return whether they are about medicine, food, drink or exercise."""
    return bool(_CARE.search(plain(criteria)))
