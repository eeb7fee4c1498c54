"""What every part of `M5` shares: the one thread that may use it, and the I2S ports."""

from virtual import clock
from virtual.host import parameters
from virtual.runtime import Any


class _Call:
    """Wraps each call into `M5`, to charge its time and check who makes it."""

    def __init__(self) -> None:
        self.begun = False
        self.owner: "clock.Thread | None" = None

    def __enter__(self) -> None:
        clock.inside.__enter__()
        if self.owner is not clock.current and not clock.frozen:
            if self.owner in clock.threads[1:]:
                clock.violation("M5 was used from two threads")
            self.owner = clock.current
        if not self.begun:
            clock.violation("M5 was used before M5.begin()")
        clock.spend(parameters.call_us)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        clock.inside.__exit__(kind, error, traceback)


call = _Call()
_i2s: "dict[int, object]" = {}


def claim_i2s(port: int, device: object) -> None:
    """Give an I2S port to a microphone or the speaker, or raise if another has it."""
    if port not in (0, 1):
        clock.crash("there is no I2S port %d" % port)
    if _i2s.setdefault(port, device) is not device:
        text = "the microphone and the speaker ran together on one I2S port"
        if type(_i2s[port]) is type(device):
            text = "a microphone that was never ended holds its I2S port until a hard reset"
        clock.violation(text)
        raise RuntimeError(text)


def release_i2s(port: int) -> None:
    _i2s.pop(port, None)


def configure(config: "dict[str, Any]", key: "str | None", changes: "dict[str, Any]") -> "Any":
    """Apply changes to a device's configuration, or return the value of `key`."""
    for name in [key] if key else changes:
        if name not in config:
            raise ValueError("unknown config param")
    config.update(changes)
    return config[key] if key else None
