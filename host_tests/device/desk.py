"""An engineer's desk: a virtual unit on its serial port, a gateway, and a settings file."""

import functools
import json
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

from companion_tools import cli
from companion_tools.device import authorities, settings_file
from companion_tools.device.releases import keys
from companion_tools.device.tree import build
from companion_tools.errors import UserError
from companion_tools.sim.board import flash
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.serial_port import SerialPort
from companion_tools.sim.board.unit import VirtualUnit
from companion_tools.sim.local_gateway import LocalGateway
from companion_tools.speech.stages import Stages
from host_tests.device.certificates import Authority
from host_tests.firmware.update.workshop import put
from host_tests.gateway.rig import QUICK, Asr, Llm, Tts

UNIT = Parameters.unique_id
PASSWORD = 'pässword "it\'s" \\ 🌷'
WIFI = [{"ssid": "Workshop", "password": "not in range"}, {"ssid": "Café 🌷", "password": PASSWORD}]
REPLY = "Good morning, Ada. The roses in the garden should be opening about now, I think."

tree = functools.cache(build)


@functools.cache
def _release_key():
    """A private and a public key, which take up to a second to make."""
    with tempfile.TemporaryDirectory() as folder:
        keys.create(path := Path(folder, "key.pem"))
        return path.read_bytes(), keys.public_path(path).read_bytes()


def put_key(path):
    private, public = _release_key()
    path.write_bytes(private)
    keys.public_path(path).write_bytes(public)


def put_package(folder):
    """Give a factory flash the package, which spares a deploy the time to copy it."""
    put(folder, {path: data for path, data in tree().items() if path.startswith("companion/")})


class Desk:
    def __init__(self, stack, folder, database_url, capsys):
        self.folder, self.flash, self.file = folder, folder / "flash", folder / "unit.toml"
        self.ca = Authority()
        self.printed = ""  # by every command so far
        self._stack, self._database_url, self._capsys = stack, database_url, capsys
        self.flash.mkdir()
        put_key(keys.default_path())
        (folder / "ca.pem").write_bytes(self.ca.pem)

    def serve(self, issuer=None, **certificate):
        stages = Stages(Asr("Good morning."), Llm(REPLY), Tts(None), Llm('{"done": false}'))
        tls = (issuer or self.ca).issue(self.folder, **certificate)
        gateway = LocalGateway(stages, database_url=self._database_url, limits=QUICK, **tls)
        self.gateway = self._stack.enter_context(gateway)
        self.url = f"wss://gateway.test:{gateway.port}"
        self.write_file()

    def write_file(self, wifi=WIFI, **given):
        def rows(values):
            return [f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in values.items()]

        lines = rows({"gateway": self.url, "ca": "ca.pem", **given})
        lines += [row for network in wifi for row in ["[[wifi]]", *rows(network)]]
        self.file.write_text("\n".join(lines))

    def preinstall(self, compiled=False, **settings):
        """Leave the flash as a deploy would, without the time that takes."""
        if not compiled:
            flash.install_firmware(self.flash)
        put(self.flash, authorities.files(self.folder / "ca.pem") | (tree() if compiled else {}))
        flash.record_old_panel(self.flash)
        connection = {"gateway": self.url, "token": self.gateway.enrol(UNIT), "wifi": WIFI[1:]}
        (self.flash / "settings.json").write_bytes(settings_file.encode(connection | settings))

    def switch_on(self, speed=4, board="cores3", **parameters):
        quick = {"wifi_join_ms": 50, "wifi_scan_ms": 50, "flash_write_ms": 1, "flash_block_ms": 1}
        options = {"flash": self.flash, "parameters": quick | parameters, "speed": speed}
        serial = self._stack.enter_context(closing(SerialPort()))
        self.unit = VirtualUnit(board=board, **options)
        self.unit.networks({WIFI[1]["ssid"]: PASSWORD})
        serial.attach(self.unit)
        self.port = serial.url
        return self._stack.enter_context(self.unit)

    def run(self, *words):
        """A `companion unit` command, and what it printed."""
        arguments = ["unit", *map(str, words), "--port", self.port]
        try:
            cli.build("unit")(arguments, standalone_mode=False)
        finally:
            printed = self._capsys.readouterr()
            self.printed += printed.out + printed.err
        return printed.out

    def refused(self, *words):
        with pytest.raises(UserError) as refusal:
            self.run(*words)
        self.printed += str(refusal.value)
        return str(refusal.value)

    def deploy(self, *more):
        return self.run("deploy", "--settings", self.file, *more)

    def mpremote(self, *words):
        command = [sys.executable, "-m", "mpremote", "connect", self.port, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def meanwhile(self, action):
        thread = threading.Thread(target=action)
        thread.start()
        self._stack.callback(thread.join)

    def settings(self):
        return json.loads((self.flash / "settings.json").read_text())

    def files(self):
        found = (path for path in self.flash.rglob("*") if path.is_file())
        return {path.relative_to(self.flash).as_posix(): path.read_bytes() for path in found}

    def text(self, since=0):
        return " ".join(entry["text"] for entry in self.unit.report(since)["board"]["text"])

    def wait_for_text(self, words, since=0, timeout_ms=60_000):
        end = self.unit.now + timeout_ms
        while words not in self.text(since):
            assert self.unit.now < end, f"the screen showed only: {self.text(since)}"
            self.unit.run(200)
