"""Decides when "Set up Wi-Fi" is offered, and what the idle screen shows of it."""

import companion_boot
from companion.net.link import Link
from companion.settings import LiveSettings
from companion.ui import wifi_panel
from companion.wifi_setup.session import SetupSession


class SetupOffer:
    def __init__(self, link: Link, config: LiveSettings) -> None:
        self.panel: wifi_panel.Panel | None = None
        self.session: SetupSession | None = None
        self._link, self._config = link, config
        self._in_front, self._news = False, ""

    def stands(self) -> bool:
        """Return whether to offer set-up. Never in an update's trial, which may undo networks."""
        if self._link.online or companion_boot.state["trial"]:
            return False
        return self.session is not None or self._link.wifi.stuck()

    def touched(self, button: str, now: int) -> None:
        """Act on a touch of a set-up button. Nothing else opens the hotspot."""
        if button == "wifi_close":
            self.close()
        elif self.session and self._in_front:
            self.session.show_the_code()
        elif not self.session and self.stands():
            self.session = SetupSession(self._link, self._config, now)
        self._in_front = True

    def step_aside(self) -> None:
        """Give the screen to a call for help. The hotspot stays open: the call may depend on it."""
        self._in_front, self.panel = False, None

    def close(self) -> None:
        if self.session:
            self.session.close()  # first, so that it is tried again if the driver refuses
        self.session = self.panel = None

    def poll(self, now: int, news_of_help: str) -> None:
        """Serve the hotspot. It allocates and may write to the flash, so call it only when idle."""
        if news_of_help != self._news:
            self._news = news_of_help
            self.step_aside()
        session = self.session
        if not session:
            return
        session.poll(now)
        if session.over:
            self.close()
        elif self._in_front:
            self.panel = session.words, session.code, session.can_show_the_code()

    def poll_in_a_turn(self, now: int) -> None:
        """Tell the phone that it worked, though a check-in or a call began as the link returned.

        An open hotspot takes no form while the unit is online, so nothing here stalls.
        """
        session = self.session
        if session and session.code[0] and self._link.online and not session.over:
            session.poll(now)
