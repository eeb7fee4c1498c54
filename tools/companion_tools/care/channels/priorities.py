"""The options that make each of Apprise's services treat a message as urgent, or as normal."""

from apprise import NotifyBase

from companion_tools.care.channels.contact_urls import Fields, kind

# An option, its normal value and its highest: the services that have those.
_SERVICES: dict[tuple[str, object, object], list[str]] = {
    ("action", "warning", "critical"): ["Splunk"],
    ("critical", False, True): ["Signalgrid"],
    ("level", "active", "critical"): ["Bark", "Opush", "PushWard"],
    # What Apprise calls "emergency" is P5 for these two, the lowest.
    ("priority", "3", "1"): ["Jira", "Opsgenie"],
    ("priority", "3", "5"): ["SimplePush"],
    ("priority", "P3", "P1"): ["Amonit", "Squadcast"],
    ("priority", "default", "max"): ["Ntfy"],
    ("priority", "info", "critical"): ["Lametric"],
    ("priority", "low", "high"): ["ILert"],
    ("priority", "medium", "high"): ["FireHydrant"],
    ("priority", "medium", "now"): ["Vikunja"],
    ("priority", "normal", "critical"): ["YouLMK"],
    ("priority", "normal", "emergency"): [
        *("Dapnet", "Gotify", "Growl", "Join", "Lauther"),
        *("Nowlark", "Prowl", "Pushover", "PushSafer", "WirePusher"),
    ],
    ("priority", "normal", "high"): ["Anypush", "Beepo", "Exotel", "Gorush", "SMSEagle"],
    ("priority", "normal", "max"): ["FCM"],
    ("priority", "normal", "urgent"): ["GatewayAPI", "Pinglet"],
    ("severity", "warning", "critical"): ["OpsiMate", "PagerDuty"],
    ("urgency", "medium", "critical"): ["PagerTree"],
    ("urgency", "normal", "high"): ["DBus", "GLib", "Gnome"],
    ("urgency", "standard", "time_sensitive"): ["Trigv"],
    ("urgent", False, True): ["Hook2Push", "NotifyApp"],
}
LEVELS = {name: levels for levels, names in _SERVICES.items() for name in names}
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
