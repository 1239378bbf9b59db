"""The address service."""

from kyc_checks.address import graph
from kyc_checks.documents import DocumentReport
from kyc_checks.providers import Providers
from kyc_checks.worker import CheckWorker
from kyc_shared.platform import Platform


async def run(platform: Platform) -> None:
    providers = Providers[DocumentReport](platform, "address")
    await CheckWorker(platform, "address", graph.build(providers)).run()
