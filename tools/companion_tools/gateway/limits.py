"""A gateway's deadlines and quotas. Fixed sizes are beside the code that checks them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    # A unit gives up 20 s after commit, or after 10 s with nothing left to play.
    # Each wait leaves time to voice an apology before then.
    first_sentence_s: float = 14.0
    next_sentence_s: float = 5.0
    apology_s: float = 2.5
    help_s: float = 10.0
    message_s: float = 8.0  # for a contact's service to take a resident's message
    last_verdict_s: float = 7.0  # of silence, since only that verdict brings the goodbye
    stragglers_s: float = 1.0  # for the other contacts, once one is reached
    # A fallback is used once the ASR or TTS has failed or taken this long, and then for a while.
    fallback_after_s: float = 5.0
    fallback_voice_after_s: float = 3.0
    fallback_for_s: float = 30.0
    confirm_s: float = 5.0  # for a wake phrase to be scored
    # A reply waits no longer than this for the plan's position and the memories.
    recall_s: float = 2.0

    # A long story has many breaths, which must not use up the draft that its last pause needs.
    drafts: int = 7
    eager_drafts: int = 5
    late_draft_s: float = 0.7
    hint_ms: int = 400  # the shortest; any less, and a turn that is taken back repeats words
    hint_within_s: float = 30.0  # of an utterance, so that its parts cannot be joined without end

    # A conversation is capped, since a television would keep one going for ever.
    conversation_turns: int = 25
    conversation_speech_s: float = 8 * 60
    back_off_s: float = 30 * 60

    # A unit sends about 50 messages a second while the resident speaks.
    messages_a_second: float = 500
    message_burst: float = 10_000
    resume_s: float = 45.0  # a conversation waits so long for a unit whose link was lost
    switch_off_s: float = 15.0  # for a unit to show that its power key was let go, which takes 6 s
    hello_s: float = 10.0
    units: int = 5000
    hellos_at_once: int = 200
    lookup_s: float = 3.0

    # Between checks of a stage whose last call failed, and of one that keeps failing.
    recheck_s: float = 2.0
    recheck_failing_s: float = 30.0
    tell_again_s: float = 3600.0

    # Check-ins that wait for a reply. A whole scheme is due at 09:00, and would swamp an LLM.
    check_ins_at_once: int = 4
    poll_s: float = 2.0
    offer_s: float = 10.0
    retry_s: float = 2.0
    shutdown_s: float = 10.0
    heartbeat_s: float = 60.0
    heartbeat_answer_s: float = 10.0

    # A responder's talk with a resident
    talk_s: float = 600.0
    ring_s: float = 45.0  # for each step before they are connected
    announcement_s: float = 4.0  # for the TTS, after which a stored sentence serves
    page_silent_s: float = 8.0  # a page speaks up every 2 s, unless its phone was locked or lost
    talk_tick_s: float = 0.5

    # The first waits before a message about help goes again, which then double five times.
    help_retry_s: float = 30.0
    help_resend_s: float = 120.0
    help_hold_s: float = 30.0  # until another gateway takes over from one that has died
    how_are_you_s: float = 300.0  # since a resident who is waiting last heard of her call
    question_s: float = 180.0  # room for two answers of the greatest length
