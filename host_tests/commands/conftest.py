from host_tests.databases import *  # noqa: F403
from host_tests.inbox import inbox  # noqa: F401
