import os
from contextlib import ExitStack

import pytest

from host_tests.device.desk import Desk, tree


@pytest.fixture
def desk(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("companion_tools.device.tree.build", tree)
    with ExitStack() as stack:
        desk = Desk(stack, tmp_path, os.environ["COMPANION_DATABASE_URL"], capsys)
        yield desk
        if hasattr(desk, "unit"):
            desk.unit.run(1)  # which raises whatever has stopped its clock
            assert desk.unit.violations == []
