"""`pytest -p no_skips` fails a test that would skip because a server or a tool is not installed. CI runs with it."""

import pytest


def _unskipped(report):
    """Outside data is no part of the repository, so a test of it may still skip."""
    if report.skipped and not hasattr(report, "wasxfail") and "DOWNWIND_CORPUS" not in report.longrepr[-1]:
        report.outcome, report.longrepr = "failed", f"No test may skip here. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _unskipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _unskipped((yield))
