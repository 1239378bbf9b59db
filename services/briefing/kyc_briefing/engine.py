"""The graph on Postgres. Its libraries are slow to import, so they wait for the first brief."""

import time

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.store.postgres.aio import AsyncPostgresStore

from kyc_briefing.briefs import Brief
from kyc_briefing.flow import graph
from kyc_briefing.flow.asking import Models
from kyc_briefing.flow.run import Run
from kyc_briefing.vault_desk import VaultDesk
from kyc_documents.decoders import Decoders
from kyc_shared.graphs.saver import STRICT
from kyc_shared.graphs.store import outages, store_pool
from kyc_shared.platform import Platform

PROGRESS_EVERY_S = 0.25


class Engine:
    def __init__(self, platform: Platform, models: Models, decoders: Decoders) -> None:
        self._platform, self._models, self._decoders = platform, models, decoders
        self.pool = store_pool(platform.settings, "briefing", size=3)
        self._store = AsyncPostgresStore(self.pool)
        self._graph = graph.build_graph(AsyncPostgresSaver(self.pool, serde=STRICT))

    async def draft(self, brief: Brief, refocus: bool) -> None:
        run = Run(
            self._models,
            VaultDesk(self._platform, brief, self._store, self._decoders),
            brief.reports,
        )
        stage, saved_at = "", 0.0
        with outages():
            async for progress in graph.advance(
                self._graph, brief.id, run, brief.run, refocus=refocus
            ):
                if progress["stage"] != stage or time.monotonic() - saved_at > PROGRESS_EVERY_S:
                    stage, saved_at = progress["stage"], time.monotonic()
                    await self._platform.pool.execute(
                        "UPDATE briefs SET progress = $3 WHERE id = $1 AND run = $2",
                        *(brief.id, brief.run, progress),
                    )

    async def approve(self, brief_id: str, version: int) -> None:
        with outages():
            await graph.approve(self._graph, brief_id, version)
