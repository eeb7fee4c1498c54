"""The unit's own access point, which shares the station's radio, and the phones that join it."""

from virtual import clock
from virtual.host import parameters, world
from virtual.runtime import Any

OPEN = 0

_LEAST_KEY_BYTES = 8
_OPEN_FOR_US = 200_000  # it cannot be given a password until it is on, so a moment is unavoidable
_ALIASES = {"essid": "ssid", "password": "key", "authmode": "security"}

on = False
channel = 1
addresses = ("192.168.4.1", "255.255.255.0", "192.168.4.1", "0.0.0.0")
phones: "dict[str, str]" = {}  # the address of each that has joined, by its name in `world`

_config: "dict[str, Any]" = {
    "ssid": "ESP_" + parameters.unique_id[-6:].upper(),
    "key": "",
    "security": OPEN,
    "hidden": False,
    "max_clients": 4,
}
_changed_at = 0
_asking_since: "dict[str, int]" = {}
_told: object = None


def switch(wanted: bool) -> None:
    global on
    if on != wanted:
        on = wanted
        _start_afresh()


def configure(changes: "dict[str, Any]") -> None:
    config = dict(_config)
    for name, value in changes.items():
        name = _ALIASES.get(name, name)
        if name in ("channel", "mac", "txpower", "protocol", "pm", "hostname"):
            raise NotImplementedError("the virtual access point has no %s" % name)
        if name == "reconnects":
            raise OSError("STA required")
        if name not in config:
            raise ValueError("unknown config param")
        config[name] = value
    if not on:
        raise OSError("Wifi Invalid Mode")
    if config["security"] != OPEN and len(config["key"]) < _LEAST_KEY_BYTES:
        raise OSError("Wifi Invalid Password")
    _config.update(config)
    _start_afresh()


def setting(name: str) -> "Any":
    """Return one setting. The password cannot be read back."""
    name = _ALIASES.get(name, name)
    if name == "key" or name not in _config:
        raise ValueError("unknown config param")
    return _config[name]


def set_addresses(four: "tuple[str, str, str, str]") -> None:
    global addresses
    addresses = four
    _start_afresh()


def follow(stations_channel: int) -> None:
    """Move to the station's channel. Not every real phone follows, and here none does."""
    global channel
    if channel != stations_channel:
        channel = stations_channel
        _drop_phones()


def update(radio_is_away: bool) -> None:
    """Admit and drop phones. None can join while the station is on other channels."""
    if not on:  # switching it off dropped the phones, and told the host
        return
    if _config["security"] == OPEN and clock.now - _changed_at > _OPEN_FOR_US:
        clock.violation("the hotspot has no password")
    asking = world["phones"]
    for phone in list(phones) + list(_asking_since):
        if phone not in asking or not _admits(*asking[phone]):
            phones.pop(phone, None)
            _asking_since.pop(phone, None)
    for phone in sorted(asking):
        if phone in phones or not _admits(*asking[phone]):
            continue
        if radio_is_away or len(phones) >= _config["max_clients"]:
            _asking_since.pop(phone, None)
        elif (
            clock.now - _asking_since.setdefault(phone, clock.now) >= parameters.wifi_join_ms * 1e3
        ):
            leases = ["%s.%d" % (addresses[0].rsplit(".", 1)[0], i) for i in range(2, 12)]
            phones[phone] = next(lease for lease in leases if lease not in phones.values())
    _tell_host()


def _admits(ssid: str, key: str) -> bool:
    return bool(ssid == _config["ssid"] and (_config["security"] == OPEN or key == _config["key"]))


def _start_afresh() -> None:
    global _changed_at
    _changed_at = clock.now
    _drop_phones()


def _drop_phones() -> None:
    phones.clear()
    _asking_since.clear()
    _tell_host()


def _tell_host() -> None:
    """Report the hotspot's name, address and phones, if they have changed."""
    global _told
    news = [_config["ssid"], addresses[0], dict(phones)] if on else None
    if news != _told:
        _told = news
        clock.emit("hotspot", news)
