"""Understanding an utterance in the light of her call, or of the step that was last heard."""

import re
from collections.abc import Sequence
from dataclasses import replace

from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.language import understanding
from companion_tools.language.en import help_answers, intents
from companion_tools.language.en.plan_wording import wants_to_stop
from companion_tools.language.understanding import Understanding
from companion_tools.plans.reading import chosen, is_closed


def understand(text: str, conversation: Conversation, contacts: Sequence[str]) -> Understanding:
    """Return what a transcript means here. It runs a model, so keep it off the event loop."""
    step, companion = conversation.last_step, conversation.companion
    choices = conversation.display.choices
    if conversation.audience:
        return understanding.understand_audience(text, choices, companion, step is not None)
    heard = understanding.understand(text, choices, companion, contacts)
    if in_a_call := _as_part_of_her_call(heard, conversation):
        return in_a_call
    if step and heard.concern == "none":
        is_answer = is_closed(step) and chosen(step, text)
        if step.wait and wants_to_stop(text) and not is_answer:
            return replace(heard, intent="goodbye")
        # The classifier takes "Soundly" for "Louder". A second clause may be a true request.
        may_ask = conversation.slot.question or re.search(r"[,.;!?] ", text)
        if is_answer and not (may_ask or intents.recognise(text)):
            heard = replace(heard, intent=None)
    question = question_about_the_past(conversation)
    return understanding.as_story(heard, question, [companion, *contacts]) if question else heard


def question_about_the_past(conversation: Conversation) -> str:
    """Return the question that she is answering, if its step is about the past."""
    step = conversation.last_step
    other_talk = conversation.slot.question or conversation.call.holds_agenda
    if not (step and step.about_the_past) or other_talk:
        return ""
    return step.fixed_question or step.instructions or step.question


def _as_part_of_her_call(heard: Understanding, conversation: Conversation) -> Understanding | None:
    """Return "Nobody is here" after an arrival, or "Much worse" before it, as a call for help."""
    call, news = conversation.call, conversation.call.news
    if not news or heard.concern == "alert" or heard.trouble == "suicide" or heard.suicidal:
        return None
    alone = help_answers.says_nobody_came(heard.text, conversation.companion)
    worse = call.is_alert and help_answers.is_worse(heard.text)
    if worse or (alone and news.word == "arrived"):
        return Understanding(heard.text, "help", (), "alert", "emergency")
    # While help is on its way, "Nobody has come" is no shortage of care.
    return Understanding(heard.text) if alone and heard.trouble == "shortage" else None
