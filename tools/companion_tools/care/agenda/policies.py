"""How each kind of agenda item is delivered. An item stores its own copy of its policy."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from companion_tools.plans.format import Plan

MINUTE_S, DAY_S = 60, 86400
TRIES, MAX_TRIES = 3, 6
DOSE_WINDOW_S = 30 * MINUTE_S  # from its time. After that it is only asked about


class Policy(NamedTuple):
    tries: int = 1
    gap_s: int = 10 * MINUTE_S  # between them
    window_s: int = 30 * MINUTE_S  # for which a try waits for a unit that is offline, muted or busy
    # A repeat has the same words, or says that it is one, or is only the question.
    again: Literal["same", "again", "question"] = "again"
    asks: str = "ok"  # or one of QUESTIONS. A check-in's plan does its own asking
    quiet: Literal["sound", "wait", "skip"] = "sound"  # in quiet hours
    away: Literal["sound", "skip"] = "sound"
    in_call: Literal["sound", "wait", "withhold"] = "wait"  # while an urgent call holds the agenda
    dose: str = ""  # what is to be taken, such as "your tablets"
    welfare: bool = False  # silence uses up a try even if it was never spoken, and tells people

    def of_dose(self, dose: str) -> "Policy":
        """Return this policy with the rules for a medicine, if there is one."""
        if not dose:
            return self
        window_s = min(self.window_s, DOSE_WINDOW_S)
        return self._replace(
            dose=dose, again="question", quiet="sound", in_call="withhold", window_s=window_s
        )

    def about_welfare(self, tries: int = TRIES) -> "Policy":
        return self._replace(welfare=True, tries=tries, window_s=self.gap_s)


POLICIES = {
    "check_in": Policy(again="same", asks="nothing", quiet="skip", away="skip"),
    "care_reminder": Policy(asks="nothing", away="skip"),
    "reminder": Policy(tries=3, gap_s=5 * MINUTE_S),
    "timer": Policy(tries=3, gap_s=MINUTE_S),
    "message": Policy(window_s=DAY_S, quiet="wait"),
}
# What a carer's reminder may ask after its words
QUESTIONS = {  # for staff
    "tablets": "if they took their tablets",
    "done": "if they have done it",
    "nothing": "nothing",
}


def of_plan(plan: "Plan", tries: int) -> Policy:
    """Return a check-in's policy. Its `tries` count only while its plan is about welfare."""
    policy = POLICIES["check_in"]._replace(tries=tries)
    return (policy.about_welfare(tries) if plan.welfare else policy).of_dose(plan.dose)
