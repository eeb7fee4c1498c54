"""What code says in a plan, in place of the LLM. Each line is true whatever else was said."""

import re
from collections.abc import Sequence

from companion_tools.language.en import grades, intents, lines, yes_no
from companion_tools.language.en.words import listing, plain

SAY_MORE = "Could you tell me a little more?"
STILL_WAITING, ALL_RIGHT = "Take your time.", "All right."  # in a timed step
GLAD, SORRY, NOTED = (
    "I am glad to hear that.",
    "I am sorry to hear that.",
    "Thank you for telling me.",
)
GOOD = "That is good."
THAT = "that"  # in a question, in place of an earlier answer that is missing


def hello(name: str) -> str:
    return f"Hello, {name}." if name else "Hello."


def of_small_talk(heard: str, name: str) -> str:
    """Return what is said outside a plan, where there is no LLM."""
    words = plain(heard)
    if "thank" in words and yes_no.is_noted(heard):
        return lines.WELCOME
    greets = not heard or intents.GREETS.match(words)
    return f"{hello(name)} {lines.NO_CHAT}" if greets else lines.NO_CHAT


def of_choice(choice: str, reassures: bool = False) -> str:
    """Return a response in the choice's mood. A yes has none unless it is known to reassure."""
    grade = grades.of(choice)
    if grade == grades.GOOD:
        return GLAD
    return GOOD if reassures else SORRY if grade == grades.BAD else NOTED


def responses(choices: Sequence[str]) -> list[str]:
    """Return the response to whichever choice may be good news."""
    good = (one for one in choices if grades.of(one) == grades.GOOD or yes_no.is_go_ahead(one))
    return [of_choice(choice, reassures=True) for choice in good]


def read_out(title: str, choices: Sequence[str]) -> str:
    """Return a screen as a question: "Lunch: Yes or No?"."""
    if title.endswith("?"):
        return title
    return f"{title.rstrip('.:!')}: {offer(choices)}" if title else offer(choices)


def offer(choices: Sequence[str], numbers: object = None) -> str:
    """Return the answers that may be given, as a question."""
    return f"From {choices[0]} to {choices[-1]}?" if numbers else f"{listing(choices, 'or')}?"


def asking_again(question: str, offered: str) -> str:
    has_it = question.lower().endswith(offered.lower())
    return f"I want to be sure. {question} {'' if has_it else offered}".strip()


def said_back(answer: str, most_words: int) -> str:
    """Return an answer as part of a sentence, which it can neither end nor make a question."""
    words = re.sub(r"[.!?…]+(?=\W|$)|\?", ",", re.sub("[{}]", "", answer)).split()[:most_words]
    return " ".join(words).strip(" ,")


def without_address(sentence: str, name: str) -> str:
    """Return a sentence without the name that addresses its listener. `name` is a pattern."""
    rest = re.sub(rf"^{name}[,:]? *|,? *{name}(?:,(?= ))?(?!['’])", "", sentence)
    return rest[:1].upper() + rest[1:] if any(map(str.isalnum, rest)) else ""
