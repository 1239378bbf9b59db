"""Fixtures that every part's tests share."""

import pytest
from hypothesis import settings

from kyc_shared.platform import open_platform
from tests.support.stack import Stack

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One stack with sandbox providers for the whole run. Leave its processes and policy alone."""
    with Stack(tmp_path_factory.mktemp("stack"), "--sandbox") as running:
        yield running


@pytest.fixture
async def platform(stack):
    """The shared stack's database, vault and Kafka, as a service sees them."""
    async with open_platform(stack.settings, "test") as opened:
        yield opened


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skipped test proves nothing, so it counts as failed."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report


pytest_make_collect_report = pytest_runtest_makereport
