"""Fixtures that every part's tests share."""

import os

import pytest
from hypothesis import settings

from kyc_shared.platform import open_platform
from tests.support.programs import PROGRAMS, find
from tests.support.stack import Stack

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One stack with sandbox providers for each worker. Leave its processes and policy alone."""
    with Stack(tmp_path_factory.mktemp("stack"), "--sandbox") as running:
        yield running


@pytest.fixture
async def platform(stack):
    """The shared stack's database, vault and Kafka, as a service sees them."""
    async with open_platform(stack.settings, "test") as opened:
        yield opened


def missing_programs():
    return [] if os.environ.get("CI") else [name for name in PROGRAMS if not find(name)]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    # A folder's tests share a stack, and so a worker. The longest folders start first.
    items.sort(key=lambda item: item.path.parent.name not in ("chaos", "whole"))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))
    if missing_programs():
        left_out = [item for item in items if item.get_closest_marker("programs")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


def pytest_report_header():
    missing = ", ".join(missing_programs())
    return f"Leaving out the tests marked `programs`. Missing: {missing}" if missing else []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skipped test proves nothing, so it counts as failed."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report


pytest_make_collect_report = pytest_runtest_makereport
