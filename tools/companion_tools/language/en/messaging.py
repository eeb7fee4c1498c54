"""Whom a resident wants to send a message to, and its words."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from companion_tools.language.en.day_lines import sentence
from companion_tools.language.en.words import any_of, plain

_ALIKE = 0.8  # an ASR writes Sara for Sarah
_WHO = r"(?:(?:my|our|the) [\w-]+(?:,? (?-i:[A-Z]\w+),?)?|(?:(?:mrs?|dr)\.? )?[\w-]+)"
_ASKS = re.compile(
    rf"\b(?:(?P<verb>tell|ask|remind|text|email|thank|get|wish)|let(?= (?:\S+ ){{1,4}}know)"
    r"|(?:message|word|note|text|line)(?: on)? (?:to|for)"
    r"|(?:send|give|drop|leave)(?! an? | word| my | it )"
    r"|message(?! (?:on|saying)\b)|(?:say|pass (?:it |this )?on) to)"
    rf" (?!(?:me|us|an?|you|to|something)\b)(?P<who>{_WHO})",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"^(?:\W*\b(?:know|an? (?:\w+ )?(?:message|text|note|line|email)"
    r"|something|for me|from me|please|saying"
    r"|(?:and |to |just )*(?:say|tell (?:him|her|them)|let (?:him|her|them) know)"
    r"|that(?!'| (?:was|is)\b))\b)*\W*",
    re.IGNORECASE,
)
_TRAILING = re.compile(
    r"(?:[,.]? (?:please|(?:would|will|could|can) you|robin|(?<=, )thank you))*\W*$",
    re.IGNORECASE,
)
_GREETS = re.compile(
    r"\b(?:send|give|say) (?P<words>my (?:love|best wishes|regards)|hello) to (?P<who>.+)", re.I
)
_RINGS = re.compile(
    r"\b(?:(?:ring|(?:tele)?phone|call|dial)(?: up| to)?|(?:speak|talk|through) (?:to|with)"
    r"|(?:give|get)(?= \S+ (?:\S+ )?(?:a (?:ring|call|bell)|on the (?:phone|line))))"
    rf" (?!(?:call|me)\b)(?P<who>{_WHO})",
    re.IGNORECASE,
)
_STAFF = any_of(r"staff|warden|manager|carer|nurse|office|works here")
_OWN = any_of(
    r"own|family|friend|neighbou?r|(?:grand)?(?:daughter|son)|sister|brother|niece|nephew|cousin"
    r"|wife|husband"
)
_NOT_THIS_ONE = re.compile(r"\bnot\b.*?(?: but |$)")


class MessageRequest(NamedTuple):
    who: str  # as it was said; empty if it was not
    words: str


class Person(NamedTuple):
    """One contact, as a resident can speak of them."""

    id: int
    name: str
    staff: bool
    by: str  # "text" or "email", if that is known
    label: str = ""


def draft(heard: str, names: Sequence[str] = ()) -> MessageRequest:
    """Return the recipient and the words in a request such as "Tell Sue that I am home"."""
    if greets := _GREETS.search(heard):
        return MessageRequest(_TRAILING.sub("", greets["who"]), sentence(greets["words"]))
    if not (asks := _ASKS.search(heard)):
        return MessageRequest("", "")
    who, rest = asks["who"], heard[asks.end() :]
    for name in names:  # one of several words
        if whole := re.match(rf"(?:the )?{re.escape(name)}\b", heard[asks.start("who") :], re.I):
            who, rest = whole[0], heard[asks.start("who") + whole.end() :]
    words = _TRAILING.sub("", _LEAD_IN.sub("", rest.replace("’", "'")))
    words = re.sub(r"(?i)^(?:(?:and )?ask (?:him|her|them) )?(not )?to ", r"please \1", words)
    words = re.sub(r"^please not", "please do not", words)
    words = re.sub(r"(?i)^(?=if|whether)", "I wonder ", words)
    words = words or re.sub(r"[^,.;]*$", "", heard[: asks.start()]) * (asks.start() > 20)
    thanks = (asks["verb"] or "").lower() == "thank"
    words = f"thank you {words}" if thanks else words
    return MessageRequest(who.strip(" ,"), sentence(words.strip(" ,")))


def to_ring(heard: str, everybody: Sequence[Person]) -> list[Person]:
    """Return whom "Ring Sue" or "Phone my daughter" may mean, if it may be any of her contacts."""
    if not (rings := _RINGS.search(heard)):
        return []
    who = plain(rings["who"])
    by_role = [one for one in everybody if (_STAFF if one.staff else _OWN).search(who)]
    return meant(who, everybody) or by_role


def dictated(answer: str) -> str:
    """Return the message in an answer to "What would you like to say?"."""
    tell = r"say|tell (?:him|her|them)|let (?:him|her|them) know"
    lead_in = rf"^(?:just |please )?(?:{tell})\b(?: that\b(?!'))?\W*"
    return sentence(re.sub(lead_in, "", answer.strip(), flags=re.IGNORECASE))


def people(contacts: Sequence[Person]) -> list[Person]:
    """Give namesakes labels that tell them apart, as far as anything that is known of them does."""

    def labelled(one: Person) -> Person:
        namesakes = [other for other in contacts if plain(other.name) == plain(one.name)]
        label = one.name
        if any(other.staff != one.staff for other in namesakes):
            label = f"{label} on the staff" if one.staff else f"your own {label}"
        if one.by and any(other.by != one.by for other in namesakes if other.staff == one.staff):
            label += f" by {one.by}"
        return one._replace(label=label)

    return list(map(labelled, contacts))


def meant(who: str, everybody: Sequence[Person]) -> list[Person]:
    """Return those whom `who` may be: the names with most words in common, narrowed by role."""

    def likeness(person: Person) -> float:
        pairs = ((a, b) for a in plain(who).split() for b in plain(person.name).split())
        alike = (SequenceMatcher(None, a, b).ratio() for a, b in pairs if a not in ("the", "my"))
        return sum(ratio for ratio in alike if ratio >= _ALIKE)

    best = max(map(likeness, everybody), default=0)
    named = [person for person in everybody if best and likeness(person) == best]
    return described(who, named) or named


def described(words: str, namesakes: Sequence[Person]) -> list[Person]:
    """Return those whom words such as "the warden" or "my daughter, by text" pick out, if any."""
    said = _NOT_THIS_ONE.sub("", plain(re.sub(r"[,.;]", " but ", words)))
    staff, own = bool(_STAFF.search(said)), bool(_OWN.search(said))
    found = [one for one in namesakes if staff == own or one.staff == staff]
    found = [one for one in found if one.by and one.by in said.replace("e mail", "email")] or found
    return found if len(found) < len(namesakes) else []
