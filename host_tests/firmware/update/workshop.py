"""Releases to test with, and a virtual unit whose scripted gateway gives it orders."""

import contextlib
import json
import shutil

from companion import VERSION, protocol
from companion.update.release import KEY_FILE
from companion_tools import paths
from companion_tools.device import tree
from companion_tools.device.releases import bundle, keys
from companion_tools.sim.board import flash
from companion_tools.sim.board.parameters import Parameters
from companion_tools.sim.board.unit import VirtualUnit
from host_tests.firmware.scripted_gateway import Room, ScriptedGateway

OLD, NEW = VERSION, "9.0.0"
QUICK_BOARD = {
    "step_ms": 50,
    "boot_ms": 10,
    "wifi_scan_ms": 50,
    "wifi_join_ms": 10,
    "ticks_wrap_after_ms": 3850,  # sooner by as much as the scan is shorter
}
# The waits are shortened, except where a test says that it keeps them.
SHORT_WAITS = {
    "companion_boot.py": [("TRIAL_S = 300", "TRIAL_S = 8")],
    "companion/update/updater.py": [
        ("PROOF_MS = 30_000", "PROOF_MS = 300"),
        ("IDLE_FIRST_MS = 5000", "IDLE_FIRST_MS = 100"),
        ("yield 1000", "yield 100"),
    ],
}


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def put(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


class Workshop:
    def __init__(self, folder):
        self.folder, self.source = folder, folder / "firmware"
        self.key_path = folder / "key.pem"
        keys.create(self.key_path)
        self.key = keys.load_private(self.key_path)
        self.key_file = {KEY_FILE: keys.for_unit(keys.public_path(self.key_path))}
        shutil.copytree(paths.FIRMWARE, self.source, ignore=shutil.ignore_patterns("__pycache__"))
        for path, changes in SHORT_WAITS.items():
            for old, new in changes:
                replace(self.source / path, old, new)
        self.installed = tree.build(self.source)
        self.package = {p: data for p, data in self.installed.items() if p.startswith("companion/")}
        self.variants = folder / "variants"

    def files(self, version=NEW, **appended):
        """The compiled package, with these lines at the end of these modules."""
        files = dict(self.package)
        appended["__init__"] = f"VERSION = {version!r}\n" + appended.get("__init__", "")
        variant = self.variants / str(len(list(self.variants.glob("*"))))
        for module, lines in appended.items():
            name = f"companion/{module}.py"
            put(variant, {name: (self.source / name).read_bytes() + lines.encode()})
            files[f"companion/{module}.mpy"] = tree.compile_module(variant, name)
        return files

    def release(self, version=NEW, **appended):
        return bundle.pack(version, self.files(version, **appended), self.key)

    def signed(self, changes, forget_wifi=False, unit=Parameters.unique_id):
        """The fields of a signed order for this change of settings."""
        terms = {"settings": changes, "forget_wifi": forget_wifi}
        return terms | keys.sign_order(self.key, unit, terms)

    @contextlib.contextmanager
    def home(self, folder, *, warm=True, files=None, settings=None, parameters=None):
        """With `warm`, the slots hold the old version, so only what differs is downloaded."""
        put(folder, self.installed | self.key_file | (files or {}))
        flash.record_old_panel(folder)
        for slot in "ab" if warm else "":
            put(folder / "slots" / slot, self.package)
        with contextlib.closing(OrderingGateway()) as gateway:
            given = {"gateway": gateway.url, "token": "t0ken", "patience_ms": 600, "muted": True}
            with VirtualUnit(
                runtime="micropython",
                flash=folder,
                settings=given | (settings or {}),
                parameters=QUICK_BOARD | (parameters or {}),
                speed=None,
            ) as unit:
                unit.sources[:] = [self.source, self.variants]
                unit.follow(gateway.pump)
                yield Home(unit, gateway)


class OrderingGateway(ScriptedGateway):
    """As the real one, it repeats its order on each connection until the order is over."""

    def __init__(self):
        super().__init__()
        self.order, self.release, self._read = None, b"", 0

    def give(self, number, release=None, **fields):
        if release:
            self.release, fields = release, fields | {"release_bytes": len(release)}
        self.order = {"id": number, **fields}
        self.send("order", **self.order)

    def pump(self, moment):
        super().pump(moment)
        unread, self._read = self.messages[self._read :], len(self.messages)
        for message in unread:
            if message["type"] == "hello" and self.order:
                self.send("order", **self.order)
            elif message["type"] == "fetch":
                piece = self.release[message["offset"] :][: message["count"]]
                self.send_raw(protocol.header(protocol.PIECE, message["request"]) + piece)
            elif message.get("state") in ("done", "failed") and self.order:
                self.order = None if message["id"] == self.order["id"] else self.order


class Home(Room):
    def outcome(self, number, timeout_ms=120_000):
        def news():
            told = self.gateway.got("order_status")
            return [m for m in told if m["id"] == number and m["state"] in ("done", "failed")]

        self.unit.wait_until(news, timeout_ms, f"the outcome of order {number}")
        return news()[0]["state"], news()[0]["detail"]

    def versions(self):
        return [hello["version"] for hello in self.gateway.got("hello")]

    def stored(self, name):
        return json.loads((self.unit.flash / name).read_text())

    def statuses(self):
        return [message["status"] for message in self.gateway.got("status")]
