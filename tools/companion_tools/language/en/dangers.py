"""Which dangers a sign of trouble names, so that a new one can be told from more of the same."""

import re

from companion_tools.language.en.intents import MEDICINE
from companion_tools.language.en.words import any_of, without_name

OVERDOSE, OTHER = "overdose", "other"

_TAKE = r"(?:taken|took|swallowed|had|eaten|injected|given myself|gave myself)"
_TOO_MUCH = (
    r"(?:too (?:many|much)|all|whole|double|doubled|twice|extra|wrong|lot|lots|loads?|handful"
    r"|bottle|packet|box|tomorrows|(?:two|three|four|five|six|ten|twenty|thirty|\d+))"
)
_WORDS = r"(?: \w+){0,6}"
_NAMED = {
    OVERDOSE: any_of(
        r"over ?dos\w+",
        rf"{_TAKE}{_WORDS} {_TOO_MUCH}{_WORDS} {MEDICINE}",
        rf"(?:{_TAKE}{_WORDS} {MEDICINE}|{MEDICINE}{_WORDS} {_TAKE}){_WORDS} {_TOO_MUCH}",
        rf"(?:too (?:many|much)|double|doubled|wrong|mixed up|muddled){_WORDS} {MEDICINE}",
        r"(?:taken|took|swallowed) (?:them all|the (?:whole )?(?:lot|bottle|packet)|too many)",
    ),
    "fall": any_of(r"f[ae]ll\w*|floor|ground|tumble|slipped|tripped|collapsed|(?:get|stand) up"),
    "fire": any_of(r"fire|smoke|flames?|burning|alight"),
    "gas": any_of(r"gas|fumes|monoxide"),
    "breathing": any_of(r"breath\w*|chok\w+|swollen|swelling"),
    "heart": any_of(r"chest|heart"),
    "stroke": any_of(r"stroke|numb|droop\w*|slurr\w+"),
    "faint": any_of(r"dizzy|giddy|faint\w*|black\w* out|pass\w* out|unconscious|fit|seizure"),
    "sick": any_of(r"vomit\w*|being sick|poison\w*|bleach"),
    "bleeding": any_of(r"bleed\w*|blood"),
    "intruder": any_of(r"intruder|burglar|robb\w+|br(?:eak|oke)\w* in\w*|stranger|attacking"),
}
_BARE_CRY = re.compile(
    r"(?:(?:oh|please|quick(?:ly)?|hurry|(?:some|any)(?:body|one)|i|need|help|me|now|come"
    r"|ow|it|hurts|so|much|is|coming|still) ?)*"
)


def named(heard: str, companion: str = "") -> frozenset[str]:
    """Return the dangers in words that are known to be trouble. A bare cry names none."""
    words = without_name(heard, companion)
    found = [name for name, rule in _NAMED.items() if rule.search(words)]
    return frozenset(found or ([] if _BARE_CRY.fullmatch(words) else [OTHER]))
