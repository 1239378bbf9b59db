import pytest

from kyc_orchestrator.handler import Handler
from tests.orchestrator.driver import Driver


@pytest.fixture
async def thread(platform):
    """A thread inside a transaction that is rolled back, so the stack's services never see it."""
    async with platform.pool.acquire() as db:
        transaction = db.transaction()
        await transaction.start()
        yield Driver(Handler(platform), db)
        await transaction.rollback()
