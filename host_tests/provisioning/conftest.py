from host_tests.unit.conftest import desk  # noqa: F401
