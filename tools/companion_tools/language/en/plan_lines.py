"""What code says in a plan, in place of the LLM. Each line is true whatever else was said."""

from collections.abc import Sequence

from companion_tools.language.en import grades, intents, lines, yes_no
from companion_tools.language.en.words import listing, plain


def hello(name: str) -> str:
    return f"Hello, {name}." if name else "Hello."


def of_small_talk(heard: str, name: str) -> str:
    """Return what is said outside a plan, where there is no LLM."""
    words = plain(heard)
    if "thank" in words and yes_no.is_noted(heard):
        return lines.WELCOME
    greets = not heard or intents.GREETS.match(words)
    return f"{hello(name)} {lines.NO_CHAT}" if greets else lines.NO_CHAT


def of_choice(choice: str) -> str:
    """Return a response in the choice's mood. A yes has none: it may be to "Are you in pain?"."""
    grade = grades.of(choice)
    if grade == grades.GOOD:
        return "I am glad to hear that."
    return "I am sorry to hear that." if grade == grades.BAD else "Thank you for telling me."


def read_out(title: str, choices: Sequence[str]) -> str:
    """Return a screen as a question: "Lunch: Yes or No?"."""
    return title if title.endswith("?") else f"{title.rstrip('.:!')}: {listing(choices, 'or')}?"


def asking_again(question: str, choices: Sequence[str]) -> str:
    offered = f"{listing(choices, 'or')}?" if choices else ""
    return f"I want to be sure. {question} {'' if question.endswith(offered) else offered}".strip()
