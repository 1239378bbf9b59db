"""One live install, with pretend vendors and a pretend bank, for all of this package's tests."""

import asyncio
import re
import uuid
from contextlib import ExitStack
from functools import cache
from types import ModuleType, SimpleNamespace

import pytest

from kyc_cli import samples
from kyc_shared.application import Applicant
from kyc_shared.platform import open_platform
from kyc_shared.policy import Policy
from kyc_shared.policy.store import put_in_force
from tests.support.bank import Bank
from tests.support.install import Install
from tests.support.onfido import Onfido
from tests.support.programs import ROOT
from tests.support.stack import application
from tests.support.watchman import Watchman

SERVICES = (
    *("intake", "orchestrator", "identity", "address", "sanctions"),
    *("shadow", "review", "accounts"),
)
VENDORS = {"identity": "onfido", "address": "onfido", "sanctions": "watchman"}


@pytest.fixture(scope="package")
def servers():
    with ExitStack() as running:
        made = {"onfido": Onfido(), "watchman": Watchman(), "bank": Bank()}
        yield SimpleNamespace(**{name: running.enter_context(each) for name, each in made.items()})


@pytest.fixture(scope="package")
def install(request, servers, tmp_path_factory):
    """Its objects are in S3 whenever the test that needs S3 is among those being run."""
    s3 = any("s3" in item.fixturenames for item in request.session.items)
    settings = {"KYC_ONFIDO_POLL_S": "3600"}  # so that only a webhook can wake a check
    for server in vars(servers).values():
        settings |= server.environment()
    policy = "".join(f'{check}.provider = "{name}"\n' for check, name in VENDORS.items())
    data = tmp_path_factory.mktemp("install")
    with Install(data, SERVICES, settings, policy=policy, s3=s3) as running:
        servers.onfido.webhook_url = f"{running.info['intake_url']}/v1/vendors/onfido/webhook"
        yield running


@pytest.fixture
def s3(install):
    return install.s3_url


@pytest.fixture
async def platform(install, monkeypatch):
    for name, value in install.env.items():
        if name.startswith(("KYC_", "AWS_")):
            monkeypatch.setenv(name, value)
    async with open_platform(install.settings, "test") as opened:
        yield opened


@pytest.fixture
def onfido(servers):
    yield from _used(servers.onfido, "finish_after_s", "sandbox", "edit")


@pytest.fixture
def watchman(servers):
    yield from _used(servers.watchman, "lists", "refreshed_at")


@pytest.fixture
def bank(servers):
    yield from _used(servers.bank)


def _used(server, *switches):
    before = {name: getattr(server, name) for name in switches}
    server.calls.clear()
    yield server
    server.heal()
    vars(server).update(before)
    broken, server.violations = server.violations, []
    assert broken == []


@cache
def documents():
    return samples.documents(Applicant.model_validate(application()["applicant"]))


def example(page):
    """The Python on a page of the docs, as a module."""
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    module = ModuleType("example")
    exec(source, vars(module))
    return module


def new_tenant(install, **sections):
    """A tenant whose policy is the install's, with these changes."""
    tenant = f"t{uuid.uuid4().hex[:10]}"
    vendors = {
        check: {"provider": name} | sections.get(check, {}) for check, name in VENDORS.items()
    }

    async def set_policy():
        async with open_platform(install.settings, "test") as opened, opened.transaction() as tx:
            await put_in_force(tx, tenant, Policy.over_default(sections | vendors), "test")

    asyncio.run(set_policy())
    return tenant
