"""The options that make each of Apprise's services treat a message as urgent, or as normal."""

from apprise import NotifyBase

from companion_tools.care.channels.contact_urls import Fields, kind

# Service: its option, the normal value, and the highest.
LEVELS: dict[str, tuple[str, object, object]] = {
    "Amonit": ("priority", "P3", "P1"),
    "Anypush": ("priority", "normal", "high"),
    "Bark": ("level", "active", "critical"),
    "Beepo": ("priority", "normal", "high"),
    "Dapnet": ("priority", "normal", "emergency"),
    "Exotel": ("priority", "normal", "high"),
    "FCM": ("priority", "normal", "max"),
    "FireHydrant": ("priority", "medium", "high"),
    "GatewayAPI": ("priority", "normal", "urgent"),
    "Gorush": ("priority", "normal", "high"),
    "Gotify": ("priority", "normal", "emergency"),
    "Growl": ("priority", "normal", "emergency"),
    "Hook2Push": ("urgent", False, True),
    "ILert": ("priority", "low", "high"),
    "Jira": ("priority", "3", "1"),  # as Opsgenie
    "Join": ("priority", "normal", "emergency"),
    "Lametric": ("priority", "info", "critical"),
    "Lauther": ("priority", "normal", "emergency"),
    "NotifyApp": ("urgent", False, True),
    "Nowlark": ("priority", "normal", "emergency"),
    "Ntfy": ("priority", "default", "max"),
    "Opsgenie": ("priority", "3", "1"),  # what Apprise calls "emergency" is P5, the lowest
    "OpsiMate": ("severity", "warning", "critical"),
    "Opush": ("level", "active", "critical"),
    "PagerDuty": ("severity", "warning", "critical"),
    "PagerTree": ("urgency", "medium", "critical"),
    "Pinglet": ("priority", "normal", "urgent"),
    "Prowl": ("priority", "normal", "emergency"),
    "Pushover": ("priority", "normal", "emergency"),
    "PushSafer": ("priority", "normal", "emergency"),
    "PushWard": ("level", "active", "critical"),
    "Signalgrid": ("critical", False, True),
    "SimplePush": ("priority", "3", "5"),
    "SMSEagle": ("priority", "normal", "high"),
    "Splunk": ("action", "warning", "critical"),
    "Squadcast": ("priority", "P3", "P1"),
    "Trigv": ("urgency", "standard", "time_sensitive"),
    "Vikunja": ("priority", "medium", "now"),
    "WirePusher": ("priority", "normal", "emergency"),
    "YouLMK": ("priority", "normal", "critical"),
    **dict.fromkeys(("DBus", "GLib", "Gnome"), ("urgency", "normal", "high")),
}
_MAIL = {"Email", "Mailgun", "SMTP2Go", "SparkPost"}  # those that take headers
_URGENT_MAIL = {"X-Priority": "1", "Importance": "high"}
# Any other action on an incident wakes nobody, and may succeed without a request being sent.
_OPENING = {"new", "trigger", "create"}


def with_priority(fields: Fields, service: NotifyBase, urgent: bool) -> Fields:
    """Return the fields with the message's priority, in place of any that the URL has."""
    fields, name = dict(fields), kind(service)
    if name in LEVELS:
        option, normal, highest = LEVELS[name]
        fields[option] = highest if urgent else normal
    if urgent and name in _MAIL:
        fields["headers"] = {**(fields.get("headers") or {}), **_URGENT_MAIL}
    options: Fields = service.template_args
    for action in options.get("action", {}).get("values", ()):
        if action in _OPENING:
            fields["action"] = action
    return fields
