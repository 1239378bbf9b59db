"""The service's desk: a brief's work in the vault, and summaries shared through the store."""

import base64
from typing import Any

import orjson
from langgraph.store.base import BaseStore

from kyc_briefing import reports
from kyc_briefing.briefs import Brief
from kyc_briefing.flow.desk import Loaded
from kyc_documents.decoders import Decoders
from kyc_shared.errors import NotFound
from kyc_shared.graphs.store import namespace
from kyc_shared.platform import Platform
from kyc_shared.vault import Erased

READ_AT_ONCE = 500

SPEND = """
INSERT INTO brief_tokens AS t VALUES ($1, $2, $3, 1, $4, $5) ON CONFLICT (brief_id, step)
DO UPDATE SET calls = t.calls + 1, input = t.input + $4, output = t.output + $5
"""

TAKE_TURN = """
INSERT INTO brief_model_turns AS t (model, free_at) VALUES ($1, now() + make_interval(secs => $2))
ON CONFLICT (model) DO UPDATE SET free_at = greatest(t.free_at, now()) + make_interval(secs => $2)
RETURNING extract(epoch FROM free_at - now())::float8 - $2
"""


class VaultDesk:
    def __init__(
        self, platform: Platform, brief: Brief, store: BaseStore, decoders: Decoders
    ) -> None:
        self._platform, self._brief, self._store, self._decoders = platform, brief, store, decoders
        self._hashes: dict[str, str] = {}

    async def load(self, report_id: str) -> Loaded:
        tenant, brief_id, person = self._brief.tenant, self._brief.id, self._brief.requested_by
        await self._platform.pool.execute(reports.GRANT, tenant, person, brief_id, report_id)
        loaded = await reports.load(self._platform, tenant, brief_id, report_id, self._decoders)
        self._hashes[report_id] = loaded.content_hash or ""
        return loaded

    async def get(self, names: list[str]) -> list[Any]:
        values = []
        for start in range(0, len(names), READ_AT_ONCE):
            some = names[start : start + READ_AT_ONCE]
            boxes = await self._platform.vault.open_many(
                [(self._brief.tenant, self._brief.id, name) for name in some]
            )
            for name, box in zip(some, boxes, strict=True):
                if box is None:
                    raise Erased("This brief has been erased.")
                try:
                    values.append(await box.record(name))
                except NotFound:
                    values.append(None)
        return values

    async def put(self, name: str, value: Any) -> None:
        """The first value saved under a name stands, so work that is repeated changes nothing."""
        box = await self._platform.vault.open(self._brief.tenant, self._brief.id)
        box.add("work", value, ref=name)
        async with self._platform.transaction() as tx:
            box.store(tx)

    def _namespace(self, report_id: str) -> tuple[str, ...]:
        return namespace("summaries", self._brief.tenant, self._hashes[report_id])

    async def cached(self, report_id: str, key: str) -> Any:
        item = await self._store.aget(self._namespace(report_id), key)
        if item is None:
            return None
        try:
            box = await self._platform.vault.open(self._brief.tenant, item.value["owner"])
        except Erased:
            return None
        return orjson.loads(box.unseal(key, base64.b64decode(item.value["sealed"])))

    async def cache(self, report_id: str, key: str, summary: Any) -> None:
        """Sealed with the report's key, so that erasing the report erases its summaries."""
        box = await self._platform.vault.open(self._brief.tenant, report_id)
        sealed = base64.b64encode(box.seal(key, orjson.dumps(summary))).decode()
        await self._store.aput(
            self._namespace(report_id), key, {"owner": report_id, "sealed": sealed}
        )

    async def spend(self, purpose: str, input_tokens: int, output_tokens: int) -> None:
        row = self._brief.id, purpose, self._brief.tenant, input_tokens, output_tokens
        await self._platform.pool.execute(SPEND, *row)

    async def turn(self, model: str, cost_s: float) -> float:
        return float(await self._platform.pool.fetchval(TAKE_TURN, model, cost_s))
