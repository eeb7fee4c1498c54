"""The systemd unit is read by systemd's own checker. No test starts it."""

import configparser
import subprocess
import sys
from pathlib import Path

import pytest

from host_tests.installed import need
from host_tests.operations.proxies import SHIPPED, substituted

pytestmark = pytest.mark.slow

INSTALLED = {"/opt/companion/bin": str(Path(sys.executable).parent)}


@pytest.mark.servers
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    need("systemd-analyze")
    unit = tmp_path / "companion.service"
    unit.write_text(substituted((SHIPPED / unit.name).read_text(), INSTALLED))
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    # A misspelt key is only a warning, and the machine's other units may have theirs.
    assert checked.returncode == 0 and unit.name not in checked.stderr, checked.stderr


def test_the_unit_is_restarted_for_ever_and_does_not_stop_with_its_database():
    unit = configparser.ConfigParser()
    unit.read(SHIPPED / "companion.service")
    assert (unit["Service"]["Restart"], unit["Unit"]["StartLimitIntervalSec"]) == ("always", "0")
    assert not {"requires", "requisite", "bindsto", "partof"} & set(unit["Unit"])


def test_a_command_uses_the_services_database(tmp_path):
    database, settings = tmp_path / "R&D $1.db", tmp_path / "companion.env"
    example = "#COMPANION_DATABASE_URL='postgresql://companion:PASSWORD@db.example.org/companion'"
    ours = {example: f"COMPANION_DATABASE_URL='sqlite:///{database}'"}
    settings.write_text(substituted((SHIPPED / settings.name).read_text(), ours))
    paths = INSTALLED | {"/etc/companion.env": str(settings)}
    script = substituted((SHIPPED / "companion").read_text(), paths)
    subprocess.run(["sh", "-c", script, "companion", "migrate"], check=True)
    assert database.exists()
