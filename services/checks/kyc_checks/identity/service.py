"""The identity service."""

from kyc_checks.documents import DocumentReport
from kyc_checks.identity import graph
from kyc_checks.providers import Providers
from kyc_checks.worker import CheckWorker
from kyc_shared.platform import Platform


async def run(platform: Platform) -> None:
    providers = Providers[DocumentReport](platform, "identity")
    await CheckWorker(platform, "identity", graph.build(providers)).run()
