"""Every word that the unit itself says or shows, to a resident or to a helper with a phone.

The screen's fonts have only ASCII.
"""

# Notices. The screen shows these words while clips/NAME.ulaw plays, so after changing one, run
# `python -m lab.record_notices NAME`. The unit cannot know whether a lost turn asked for help.
_IN_CASE = "If you need help, use your phone or your alarm."
_CALL = "Please use your phone or your alarm to call for help."
NOTICES = {
    "offline": "I can't connect just now. " + _IN_CASE,
    "failed": "Sorry, something went wrong. Please try again. " + _IN_CASE,
    "unheard": "Sorry, I could not hear you. Tap me to try again.",
    "mic_off": "The microphone is off.",
    "mic_on": "The microphone is on.",
    "missed_touch": "Sorry, I missed that touch. Please try again.",
    "unplugged": "I have no mains power. Please plug me in.",
    "nearly_flat": "My battery is nearly flat. Please plug me in.",
    "talk_over": "Nobody is on the line now.",
    "help_offline": "I could not reach anyone. " + _CALL + " I will keep trying.",
    "help_unsure": "I cannot tell whether anyone has been told. " + _CALL,
    "help_told": (
        "I have told someone that you need help. "
        "If it cannot wait, call the emergency services as well."
    ),
}

# What stays on the screen, by the notice that was played or else the reason why the turn ended
_IN_CASE_SHOWN = "If you need help, use your phone or alarm."
_WENT_WRONG = "Something went wrong. " + _IN_CASE_SHOWN
AFTER_A_TURN = {
    "offline": "I can't connect. " + _IN_CASE_SHOWN,
    "failed": _WENT_WRONG,
    "fault": _WENT_WRONG,
    "timeout": _WENT_WRONG,
    "unheard": "I could not hear you",
    "no_reply": "Please say that again",
    "no_speech": "I stopped listening",
    "talk_over": "Nobody is on the line",
    "stop_talk": "Nobody is on the line",
    # The news of the call takes the place of these, which stay true when it is gone.
    "help_offline": _IN_CASE_SHOWN,
    "help_unsure": _IN_CASE_SHOWN,
    "help_told": _IN_CASE_SHOWN,
}

# News of a call for help, when the gateway has given none or is out of reach
CALLING_FOR_HELP = "Calling for help"
NOBODY_REACHED = "Nobody was reached. Use your phone or alarm."
HELP_UNSURE = "Help may not be coming. Use your phone or alarm."

# The screen's buttons
HELP, STOP, MUTE, UNMUTE = "Help", "Stop", "Mute", "Unmute"
TURN_MICROPHONE_ON = "Turn microphone on"
OK = "OK"  # the gateway's word too, for a note that asks nothing

# The screen, in each state
LISTENING, THINKING, SPEAKING = "Listening", "Thinking", "Speaking"
TAP_TO_TALK = "Tap to talk"
BEFORE_THE_NAME, AFTER_THE_NAME = "Say", "or tap to talk"
GO_AHEAD, ONE_MOMENT, THANK_YOU = "Go ahead", "One moment", "Thank you"
MUTED, NOT_CONNECTED = "Microphone is off", "Not connected"
ON_THE_LINE, SOMEBODY = "%s is on the line", "Somebody"
SLOW_STILL_LISTENING = "Slow connection. I am still listening."
TOUCH_AGAIN = "I missed that touch. Please try again."
SLOW_PLEASE_WAIT = "Slow connection. Please wait."

# The screen, when the power is at risk. The first sentence may have to stand alone, on one line.
UNPLUGGED = "Plug me in. I have no mains power, so my battery is running down."
NEARLY_FLAT = "Plug me in now. My battery is nearly flat, and I will soon switch off."
UNPLUGGED_IN_SAFE_MODE = "Plug me in. " + _IN_CASE_SHOWN
SWITCHING_OFF = "Switching off. Let go of the side button to keep me on."

# The screen, when the unit cannot converse. A pair is a heading and its detail.
SAFE_MODE, CANNOT_TALK = "Safe mode", "I cannot talk just now"
SAFE_MODE_ADVICE = CANNOT_TALK + ". For help, use your phone or alarm."
SAFE_MODE_ADVICE_WITH_BUTTON = (
    CANNOT_TALK + ". For help, touch the red button, or use your phone or alarm."
)
CRASHED = "Something went wrong", "Starting again in a moment"
STOPPED = "Companion stopped", "It starts again by itself within 30 minutes"
NEEDS_SETTING_UP = "Needs setting up"
RECORDING, RECORDING_FOR = "Recording", "An engineer is recording this room for %d s"
RECORDED = "Recording finished", "The microphone is off"

# Why the unit is offline: the Wi-Fi
LOOKING_FOR_WIFI = "Looking for Wi-Fi"
NO_WIFI = "No Wi-Fi is set up"
WIFI_ABSENT = "The Wi-Fi is off or out of range"
WRONG_PASSWORD = "The Wi-Fi password is wrong"
WRONG_SECURITY = "The Wi-Fi's security does not match"
NO_ADDRESS = "The Wi-Fi router gave no address"
WIFI_REFUSED = "The Wi-Fi does not let me join"

# Why the unit is offline: the way to the gateway
WIFI_IS_JOINED = "The Wi-Fi is joined. "
CONNECTING, LINK_LOST, LINK_CLOSED = "Connecting", "The connection was lost", "Stopped"
NO_CLOCK = "The clock is not set, and no time server answers"
GATEWAY_NOT_FOUND = "The gateway's name was not found"
GATEWAY_SILENT = "The gateway does not answer"
GATEWAY_BUSY = "The gateway is busy"
GATEWAY_BLOCKED = "The gateway's address is wrong or blocked (HTTP %d)"
GATEWAY_UNREADABLE = "The gateway sent something unreadable"
TOKEN_REFUSED = "The gateway refused this unit's token"
NO_CA = "This unit's CA certificates are missing or damaged"
CERTIFICATE_OF_ANOTHER_HOST = "The gateway's certificate is for another host name"
CERTIFICATE_OF_UNKNOWN_CA = "The gateway's certificate is from an unknown CA"
CERTIFICATE_REFUSED = "The gateway's certificate was refused"
CERTIFICATE_EXPIRED = "The gateway's certificate has expired, or the clock is wrong"
CERTIFICATE_NOT_YET_VALID = "The gateway's certificate is not valid yet, or the clock is wrong"

# Setting up Wi-Fi: the unit's screen
SET_UP_WIFI, SHOW_THE_CODE, CLOSE, PASSWORD = "Set up Wi-Fi", "Show the code", "Close", "Password"
SCAN_OR_JOIN = ["Scan this,", "or join"]
OPENING_HOTSPOT = "Opening a hotspot"
HOTSPOT_FAILED = "The hotspot did not open. Please try again."
USE_THE_PHONE = "Now use the phone. If no page opens, go to %s"

# Setting up Wi-Fi: progress, for both screens. In a pair, the advice is only for the phone.
SCANNING = "Looking for networks."
TRYING = 'Trying "%s".'
JOINED = 'Joined "%s". Calling the service.'
CONNECTED = 'Connected to "%s".'
NOT_SAVED, NOTHING_CHANGED = " The network could not be saved.", " Nothing was changed."
SETUP_FAILED = "The unit could not do that.", "Please try again."
JOINED_BUT_OFFLINE = (
    'Joined "%s", but not online. %s.',
    "If that network has a sign-in page or no internet, choose another.",
)
NOT_JOINED = {
    WRONG_PASSWORD: ('The password for "%s" is wrong.', "Capital letters matter."),
    WIFI_ABSENT: ('"%s" was not found.', "Check its name, and move the unit nearer the router."),
    WRONG_SECURITY: (
        'The security of "%s" does not match.',
        "Give a password only if it has one. The unit can use WPA2 and WPA3, but no user name.",
    ),
    NO_ADDRESS: ('"%s" gave the unit no address.', "Switch the router off and on again."),
    WIFI_REFUSED: ('"%s" did not let the unit join.', "Move the unit nearer the router."),
}

# Setting up Wi-Fi: mistakes in the form
NO_NAME_GIVEN = "Choose a network, or type its name."
IMPOSSIBLE_NAME = "That cannot be a network's name. Check it against the router's label."
IMPOSSIBLE_PASSWORD = "Type this network's password. It has from 8 to 63 characters."
PAGE_OUT_OF_DATE = "That page was out of date. Please choose again."

# Setting up Wi-Fi: the page on the phone. These go into its HTML unescaped.
LANGUAGE, PAGE_TITLE = "en", "Companion: set up Wi-Fi"
CHOOSE_A_NETWORK, WIFI_PASSWORD, JOIN = "Choose the home's network", "Wi-Fi password", "Join"
STRONG_SIGNAL, FAIR_SIGNAL, WEAK_SIGNAL = "Strong signal", "Fair signal", "Weak signal"
OPEN_NETWORK, UNUSABLE_NETWORK = ", no password", ", but the unit cannot use its kind of security"
NO_NETWORK_SEEN = "The unit sees no network. Is the router switched on?"
NOT_LISTED, LOOK_AGAIN = "The network is not in the list", "Look for networks again"
WHY_NOT_LISTED = "The unit sees only 2.4&nbsp;GHz networks. If one hides its name, type it here."
NETWORK_NAME, PASSWORD_IF_ANY = "Network name", "Its password, if any"
NO_ROOM = "The unit keeps %d networks. For a new one it forgets another, out of range if it can."
WHILE_WAITING = (
    "This can take a minute, and this phone may be disconnected. "
    "The unit's screen shows how it went."
)
ONLINE, WHEN_ONLINE = "The unit is online", "You can close this page. The hotspot closes by itself."
