"""What the unit can say by itself. The screen shows these words while clips/NAME.ulaw plays.

After changing one, run `python -m lab.record_notices NAME`.
"""

# The unit cannot know what a lost turn held.
_IN_CASE = "If you need help, use your phone or your alarm."
_CALL = "Please use your phone or your alarm to call for help."

NOTICES = {
    "offline": "I can't connect just now. " + _IN_CASE,
    "failed": "Sorry, something went wrong. Please try again. " + _IN_CASE,
    "unheard": "Sorry, I could not hear you. Tap me to try again.",
    "mic_off": "The microphone is off.",
    "mic_on": "The microphone is on.",
    "help_offline": "I could not reach anyone. " + _CALL + " I will keep trying.",
    "help_unsure": "I cannot tell whether anyone has been told. " + _CALL,
    "help_told": (
        "I have told someone that you need help. "
        "If it cannot wait, call the emergency services as well."
    ),
}
