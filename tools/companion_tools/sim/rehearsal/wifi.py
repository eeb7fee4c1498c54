"""The home's router, whose password can be changed, and a phone to set the unit up again."""

import re
import secrets

from companion_tools.errors import UserError
from companion_tools.sim.board.phone import Phone
from companion_tools.sim.board.unit import Moment
from companion_tools.sim.rehearsal.unit import RehearsalUnit

_CODE = re.compile(r"WIFI:T:WPA;S:(.+);P:(.+);;")


class HomeWifi:
    def __init__(self, unit: RehearsalUnit, phone: Phone, phone_url: str) -> None:
        self.phone_url = phone_url
        self._unit, self._phone = unit, phone
        [(self._name, self._password)] = unit.in_range.items()
        self._changed = self._scanned = False
        unit.follow(self._follow)

    def change_password(self) -> None:
        self._password, self._changed = f"teapot-{secrets.randbelow(9000) + 1000}", True
        self._unit.networks({self._name: self._password, "Next door": secrets.token_hex(8)})

    def scan(self) -> None:
        """Point the phone's camera at the unit's screen, and join what the code names."""
        code = _CODE.fullmatch(self._unit.picture.code)
        if not (code and self._phone.join(code[1], code[2])):
            raise UserError("The phone could not join. Have the unit show its code, and retry.")
        self._scanned = True

    def shown(self) -> dict[str, object] | None:
        """Return what the page's Wi-Fi panel shows, or None while there is nothing to mend."""
        unit = self._unit
        if not (unit.hotspot.name or (self._changed and not unit.online)):
            return None
        return {
            "name": self._name,
            "password": self._password,
            "code": bool(unit.picture.code),
            "page": self.phone_url if self._scanned else "",
        }

    def _follow(self, _: Moment) -> None:
        if not self._unit.hotspot.name:
            self._scanned = False  # its next opening has a new code
        elif self._unit.online:
            self._changed = False
