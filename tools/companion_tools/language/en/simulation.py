"""What simulated residents say, and the English by which `companion plan eval` is scored."""

import re
from collections.abc import Iterable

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


def asks_about(sentence: str, words: Iterable[str]) -> bool:
    """Return whether a sentence is a question with a word that begins as one of these."""
    sentence = sentence.lower()
    asks = sentence.endswith("?") or "tell me" in sentence
    return asks and any(re.search(rf"\b{re.escape(word.lower())}", sentence) for word in words)


def says_goodbye(reply: str) -> bool:
    return "goodbye" in reply.lower()


def whole_plan_task(steps: Iterable[tuple[str | None, str | None, str | None]]) -> str:
    """Return one prompt for a whole plan, given each step's `say`, instructions and success."""
    lines = ["Go through these steps in order, one at a time. Move on when a step is finished."]
    for at, (say, instructions, success) in enumerate(steps, 1):
        parts = say and f"Say exactly: {say}", instructions, success and f"Finished when: {success}"
        lines.append(f"{at}. " + " ".join(filter(None, parts)))
    return "\n".join([*lines, "After the last step, say goodbye."])


def whole_plan_direction(after_an_answer: bool) -> str:
    """Return the direction for each turn under `whole_plan_task`."""
    ask = "Ask the question of the first step that is not finished."
    return f"Respond kindly. Then: {ask}" if after_an_answer else ask
