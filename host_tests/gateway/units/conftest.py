from host_tests.releases.conftest import workshop  # noqa: F401
