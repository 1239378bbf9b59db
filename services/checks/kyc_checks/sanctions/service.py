"""The sanctions service."""

from kyc_checks.providers import Providers
from kyc_checks.sanctions import graph
from kyc_checks.sanctions.report import ScreeningReport
from kyc_checks.worker import CheckWorker
from kyc_shared.platform import Platform


async def run(platform: Platform) -> None:
    providers = Providers[ScreeningReport](platform, "sanctions")
    await CheckWorker(platform, "sanctions", graph.build(providers)).run()
