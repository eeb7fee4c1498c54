"""What an utterance means for the current step."""

from companion_tools.language.en import choices, yes_no
from companion_tools.plans.format import Step


def chosen(step: Step, heard: str, confirmation: yes_no.Reading | None = None) -> str | None:
    """Return the choice that an answer clearly means."""
    offered = step.display.choices
    choice = choices.meant(heard, offered, step.question)
    if not yes_no.needs_confirmation(step.success or ""):
        return choice
    yes = choices.meant("yes", offered, "")
    if confirmation == "yes":
        return yes or choice
    return None if choice == yes else choice
