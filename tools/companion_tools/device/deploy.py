"""Installing the firmware, the settings and a token on a unit."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

from companion import VERSION, english, settings
from companion.audio.wake.wake_model import CHOSEN
from companion.update.release import KEY_FILE
from companion_tools.device import authorities, enrolment, settings_file, tree
from companion_tools.device.releases import keys
from companion_tools.device.settings_file import Settings
from companion_tools.device.usb import base_image, install
from companion_tools.device.usb.repl import Repl, connect, find_port, plugged_in
from companion_tools.device.wake import model_file
from companion_tools.errors import UserError
from companion_tools.store.database import opened

DEPLOYED = "deployed.json"  # on the unit: what the settings file last gave
ONLINE_S = 60
_RESTART_S = 120  # long enough for somebody to press the reset button
_NOT_CHECKED = (
    "Without Wi-Fi, the gateway's address, its certificate and the token were not checked"
)


def deploy(
    path: Path, port: str | None, image: Path | None, token_file: Path | None, forget_wifi: bool
) -> str | None:
    """Install on a unit over USB, and return the port at which to look for it now."""
    with ExitStack() as stack:
        # Every mistake that can be found without the unit is found before it is touched.
        given, named = settings_file.read(path)
        key = keys.for_unit(named["release_key"]) if "release_key" in named else None
        files = authorities.files(named.get("ca"))
        if "wake_model" in named:
            files[CHOSEN] = model_file.read(named["wake_model"]).encode()
        files |= tree.build()
        issued = enrolment.read_token_file(token_file) if token_file else None
        store = None if issued else stack.enter_context(opened())
        others: set[str] = set()
        if image:
            # The chip's loader and UIFlow2 are different USB devices, so the port may change.
            loader = find_port(port)
            others = plugged_in() - {loader, os.path.realpath(loader)}
            base_image.write(image, loader)
            print("Wrote the base image. If the unit's screen stays dark, press its reset button")

        wanted, retry_s = (None, _RESTART_S) if image else (port, 0)
        repl = stack.enter_context(connect(wanted, retry_s, let_it_start=False, others=others))
        base_image.check_version(repl)
        unit_id = repl.unit_id()
        if issued and issued[0] != unit_id:
            raise UserError(f"{token_file} is for another unit; this one is {unit_id}")
        print(f"Installing {VERSION} on unit {unit_id}", flush=True)
        install.take_over(repl)
        stored = (install.read_json(repl, name) for name in (settings.FILE, settings.PHRASES_FILE))
        on_unit = settings.joined(*stored)
        combined = _combine(given, install.read_json(repl, DEPLOYED), on_unit, forget_wifi)
        print(f"Copied {install.copy(repl, files)} of {len(files)} files, and verified them all")
        install.prepare_for_updates(repl, key or _usual_key(repl))

        token = issued[1] if issued else _token_of(on_unit)
        if store:
            same_gateway = on_unit.get("gateway") == given["gateway"]
            token = enrolment.keep_or_enrol(store, unit_id, token, same_gateway)
        _write_settings(repl, given, combined | {"token": token})
        repl.reset()
        print("Installed. The unit is restarting", flush=True)
        if not combined["wifi"]:
            print('It has no Wi-Fi. In the home, touch "Set up Wi-Fi" and use a phone', flush=True)
        return repl.port if port else None


def wait_online(port: str | None) -> None:
    """Wait until the gateway has welcomed the unit, and print why it has not yet."""
    deadline, told = time.monotonic() + ONLINE_S, ""
    with connect(port, ONLINE_S) as repl:
        repl.run("import companion")
        while True:
            status = repl.value("companion.status()")
            link = status.get("link") or {"state": "offline", "error": status["last_error"]}
            if link["state"] == "online":
                print(f"Unit {status['unit']} is online")
                return
            if link["error"] == english.NO_WIFI:
                print(f"Unit {status['unit']} has started. {_NOT_CHECKED}")
                return
            if time.monotonic() > deadline:
                raise UserError(f"the unit is installed, but not online: {link['error']}")
            if link["error"] != told:
                told = link["error"]
                print(f"Waiting: {told}", flush=True)
            time.sleep(0.25)


def _token_of(on_unit: Settings) -> str:
    token = on_unit.get("token")
    return token if isinstance(token, str) and settings.is_word(token) else ""


def _usual_key(repl: Repl) -> bytes | None:
    """Return this computer's release key if the unit has none. The first install makes it."""
    if install.read_json(repl, KEY_FILE):
        return None
    private = keys.default_path()
    if not (path := keys.public_path(private)).exists():
        keys.create(private)
        print(f"Made the release key {private}. Back it up: updates from afar need it")
    print(f"It will take updates that are signed for {path}")
    return keys.for_unit(path)


def _combine(given: Settings, before: Settings, on_unit: Settings, forget_wifi: bool) -> Settings:
    """Return the settings to write, and say which of the unit's own they keep."""
    combined = settings_file.combine(given, before, on_unit)
    for key in given:
        if combined[key] != given[key]:
            print(f"Kept its own {key} of {combined[key]}, where the file has {given[key]}")
    try:
        combined["wifi"] = settings_file.networks(given, before, {} if forget_wifi else on_unit)
    except settings.SettingsError as error:
        raise UserError(str(error)) from None
    if kept := sum(network not in given["wifi"] for network in combined["wifi"]):
        print(f"Kept {kept} of its own Wi-Fi networks; --forget-wifi leaves only the file's")
    return combined


def _write_settings(repl: Repl, given: Settings, combined: Settings) -> None:
    without_phrases, phrases = settings.split(settings.check(combined))
    install.put(repl, settings.FILE, settings_file.encode(without_phrases))
    install.put(repl, settings.PHRASES_FILE, settings_file.encode(phrases))
    install.put(repl, DEPLOYED, settings_file.encode(settings_file.remembered(given)))
