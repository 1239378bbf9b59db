"""A language model's draft of a case brief. It is shown to the analyst, and read by nothing else.

The model sees reason codes, compact results and playbook notes: no name, document or ID. A draft
is made once for each state of the evidence, when someone first looks, and no page waits for it.
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

import orjson
import structlog

from kyc_review.cases import Case
from kyc_review.playbook import Note, Playbook
from kyc_shared import reasons
from kyc_shared.ids import digest
from kyc_shared.llm import Model
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

MAX_POINTS = 8
MAX_TOKENS = 600
MAX_TRIES = 3
AT_ONCE = 4
TIME_LIMIT = timedelta(minutes=3)
RETRY_AFTER = timedelta(seconds=30)
POLL_S = 0.2

INSTRUCTIONS = f"""\
You brief a compliance analyst on one KYC case. The data holds pieces of evidence by key.
Write at most {MAX_POINTS} lines of plain text, one short sentence each: first what happened, then
what the analyst should examine. End each line with the keys that it rests on, each in square
brackets, such as [identity]. State nothing that the data does not say. Never advise approving or
rejecting."""
PROMPT_VERSION = digest(INSTRUCTIONS)[:12]

CITATION = re.compile(r"\s*\[([^\[\]]*)\]")

# Whoever gets a row back makes the draft. One that failed, or died with its service, is tried anew.
BEGIN = f"""
INSERT INTO case_briefs AS b
    (case_id, evidence_digest, tenant, status, model, prompt_version, retry_at)
VALUES ($1, $2, $3, 'drafting', $4, $5, now() + $6::interval)
ON CONFLICT (case_id, evidence_digest) DO UPDATE
SET status = 'drafting', tries = b.tries + 1, model = $4, prompt_version = $5, points = '{{}}',
    retry_at = excluded.retry_at
WHERE b.status <> 'done' AND b.retry_at < now() AND b.tries < {MAX_TRIES}
RETURNING true
"""
THIS = "case_id = $1 AND evidence_digest = $2"
READ = f"""
SELECT CASE WHEN status = 'drafting' AND retry_at < now() THEN 'failed' ELSE status END AS status,
       model, prompt_version, points
FROM case_briefs WHERE {THIS}
"""

log = structlog.get_logger()


@dataclass(frozen=True)
class Point:
    text: str
    cites: list[str]


def material(case: Case, notes: dict[str, Note]) -> dict[str, Any]:
    """All that the model is told, by the key with which it must cite it."""
    checks: dict[str, Any] = {
        result.check: {
            "status": result.status,
            "reason_codes": result.reason_codes,
            "attempt": result.attempt,
            "hits": [hit.kind for hit in result.hits],
            "unreadable": result.unreadable,
            "linked_applications": len(result.linked),
        }
        for result in case.snapshot.checks
    }
    codes = {
        code: {"meaning": reasons.meaning(code)}
        | ({"playbook": notes[code].text} if code in notes else {})
        for code in case.snapshot.reason_codes
    }
    return {**codes, **checks}


def cited(line: str, keys: set[str]) -> Point | None:
    """The line as a point, unless it cites nothing, or something that the case does not have."""
    cites = [key.strip() for group in CITATION.findall(line) for key in group.split(",")]
    text = CITATION.sub("", line).strip().lstrip("-*• ")
    return Point(text, list(dict.fromkeys(cites))) if text and cites and keys >= {*cites} else None


class Drafter:
    def __init__(self, platform: Platform, playbook: Playbook, model: Model) -> None:
        self._platform, self._playbook, self._model = platform, playbook, model
        self._tasks: set[asyncio.Task[None]] = set()
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def follow(self, case: Case) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        """Start the draft if nobody has; yield each `point` as it is kept, and then the `end`."""
        platform, key = self._platform, _key(case)
        versions = (str(self._model), PROMPT_VERSION)
        if case.decidable and await platform.pool.fetchval(
            BEGIN, *key, case.tenant, *versions, TIME_LIMIT + RETRY_AFTER
        ):
            # Not part of this request, so that the draft is finished even if the analyst leaves.
            task = asyncio.create_task(self._draft(case))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        box, sent = await platform.vault.open(case.tenant, case.snapshot.owner), 0
        while (row := await platform.pool.fetchrow(READ, *key)) and not platform.stopping.is_set():
            for ref in row["points"][sent:]:
                sent += 1
                yield "point", await box.record(ref)
            if row["status"] != "drafting":
                yield "end", {name: row[name] for name in ("status", "model", "prompt_version")}
                return
            await platform.pause(POLL_S)
        yield "end", {"status": "none"}

    async def _draft(self, case: Case) -> None:
        started, kept, dropped = time.monotonic(), 0, 0
        try:
            async with asyncio.timeout(TIME_LIMIT.total_seconds()), self._turns:
                notes = await self._playbook.notes(case.tenant, case.snapshot.reason_codes)
                evidence = material(case, notes)
                async for line in self._lines(orjson.dumps(evidence).decode()):
                    if kept < MAX_POINTS and (point := cited(line, set(evidence))):
                        await self._keep(case, point)
                        kept += 1
                    elif line.strip():
                        dropped += 1
            status = "done" if kept else "failed"
        except Exception as error:
            log.warning("case_brief_failed", case=case.id, **describe(error))
            status = "failed"
        detail = {
            "case": case.id,
            "status": status,
            "model": str(self._model),
            "prompt_version": PROMPT_VERSION,
            "points": kept,
            "dropped": dropped,
            "seconds": round(time.monotonic() - started, 1),
        }
        log.info("case_brief", **detail)
        async with self._platform.transaction() as tx:
            await tx.db.execute(
                f"UPDATE case_briefs SET status = $3, retry_at = $4 WHERE {THIS}",
                *(*_key(case), status, tx.now + RETRY_AFTER),
            )
            tx.audit(case.tenant, case.subject, "review", "case.brief_drafted", **detail)

    async def _lines(self, data: str) -> AsyncIterator[str]:
        rest = ""
        async for piece in self._model.stream(INSTRUCTIONS, data, MAX_TOKENS):
            *lines, rest = (rest + piece).split("\n")
            for line in lines:
                yield line
        yield rest

    async def _keep(self, case: Case, point: Point) -> None:
        async with self._platform.transaction() as tx:
            box = await self._platform.vault.open(case.tenant, case.snapshot.owner, db=tx.db)
            await tx.db.execute(
                f"UPDATE case_briefs SET points = points || $3::text WHERE {THIS}",
                *(*_key(case), box.add("point", asdict(point))),
            )
            box.store(tx)


def _key(case: Case) -> tuple[str, str]:
    return case.id, case.snapshot.evidence_digest
