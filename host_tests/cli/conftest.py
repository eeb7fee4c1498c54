from host_tests.databases import *  # noqa: F403
from host_tests.device.conftest import desk  # noqa: F401
from host_tests.firmware.update.conftest import workshop  # noqa: F401
from host_tests.gateway.conftest import rig  # noqa: F401
from host_tests.inbox import inbox  # noqa: F401
