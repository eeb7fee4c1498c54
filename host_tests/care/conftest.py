from host_tests.databases import *  # noqa: F403
from host_tests.inbox import inbox  # noqa: F401
from host_tests.mail import mail  # noqa: F401
