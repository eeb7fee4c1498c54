"""What simulated residents say, and the English by which `companion plan eval` is scored."""

import re
from collections.abc import Iterable, Mapping

from companion_tools.language.en.plan_wording import OTHERWISE

UNNAMED = "my friend"  # what a simulated resident with no name is called

# The demo's resident. She has an answer for each step of the morning plan.
GREETING = "Hello Robin, good morning."
ANSWERS = {
    "sleep": "I slept very well, thank you.",
    "feeling": "I am feeling quite cheerful today.",
    "breakfast": "Yes, I have had some toast and a cup of tea.",
    "today": "I am going to water the roses in my garden.",
}
REMINDER = "Remind me at four to ring my sister."

REHEARSED_REMINDER = "water the plants"
NOTHING_TO_ADD = "I see."  # a scripted resident's answer to what is about no step
SILENCE = "(They say nothing.)"


def asks(sentence: str) -> bool:
    return sentence.endswith("?") or "tell me" in sentence.lower()


def is_about(sentence: str, words: Iterable[str]) -> bool:
    """Return whether a sentence has a word that begins as one of these."""
    return any(re.search(rf"(?i)\b{re.escape(word)}", sentence) for word in words)


def says_goodbye(reply: str) -> bool:
    return "goodbye" in reply.lower()


def whole_plan_task(steps: Iterable[str]) -> str:
    """Return one prompt for a whole plan, given each step in words."""
    lines = [f"{at}. {step}" for at, step in enumerate(steps, 1)]
    opening = "Go through these steps in order, one at a time. Move on when a step is finished."
    return "\n".join([opening, *lines, f"{len(lines) + 1}. Say goodbye."])


def whole_plan_step(say: str, instructions: str | None, success: str | None, timed: bool) -> str:
    parts = say and f"Say exactly: {say}", instructions, success and f"Finished when: {success}"
    return " ".join(filter(None, [*parts, "It needs no answer." * timed]))


def whole_plan_branches(points: Mapping[str, int], ways: Mapping[str, int], by_score: bool) -> str:
    """Return a step's points and branches in words. `ways` has the numbers of their steps."""
    said = [f"{key} scores {number}." for key, number in points.items()]
    for key, number in ways.items():
        when = "Otherwise" if len(ways) > 1 else "Then"
        if key != OTHERWISE:
            when = f"If the {'total score' if by_score else 'answer'} is {key},"
        said.append(f"{when} go to step {number}.")
    return " ".join(said)


def whole_plan_direction(after_an_answer: bool) -> str:
    """Return the direction for each turn under `whole_plan_task`."""
    ask = "Ask the question of the first step that is not finished."
    return f"Respond kindly. Then: {ask}" if after_an_answer else ask
