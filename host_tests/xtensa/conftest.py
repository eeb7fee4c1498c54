from host_tests.released.conftest import released_source  # noqa: F401
