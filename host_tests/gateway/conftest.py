from contextlib import AsyncExitStack

import pytest

from host_tests.databases import *  # noqa: F403
from host_tests.gateway.clocks import wall_clock  # noqa: F401
from host_tests.gateway.rig import Rig
from host_tests.inbox import inbox  # noqa: F401
from host_tests.mail import mail  # noqa: F401


@pytest.fixture
async def rig(store, tmp_path):
    async with AsyncExitStack() as stack:
        yield Rig(stack, tmp_path)
