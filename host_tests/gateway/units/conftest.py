from host_tests.firmware.update.conftest import workshop  # noqa: F401
