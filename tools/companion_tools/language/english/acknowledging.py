"""Fixed responses to an answer in a plan. Each is true whatever else was said."""

from collections.abc import Sequence

from companion_tools.language.english import grades
from companion_tools.language.english.words import listing


def hello(name: str) -> str:
    return f"Hello, {name}." if name else "Hello."


def of_choice(choice: str) -> str:
    """Return a response in the choice's mood. A yes has none: it may be to "Are you in pain?"."""
    grade = grades.of(choice)
    if grade == grades.GOOD:
        return "I am glad to hear that."
    return "I am sorry to hear that." if grade == grades.BAD else "Thank you for telling me."


def asking_again(question: str, choices: Sequence[str]) -> str:
    offered = f"{listing(choices, 'or')}?" if choices else ""
    return f"I want to be sure. {question} {'' if question.endswith(offered) else offered}".strip()
