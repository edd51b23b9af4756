"""Real parts for every test: both databases, the service over HTTP, and the command."""

import os

import pytest

pytest_plugins = ["tests.support.databases", "tests.support.services"]

for variable in ("GOEXPLORE_DB", "GOEXPLORE_URL", "GOEXPLORE_TOKEN", "GOEXPLORE_TOKEN_FILE"):
    os.environ.pop(variable, None)
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI a missing server or browser is a failure, not a reason to skip."""
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"Only GPU tests may skip in CI: {report.longrepr}"
    return report
