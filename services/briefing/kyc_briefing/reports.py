"""Reports in the vault: uploading them, who may read one, and its ledger."""

import asyncio
import hashlib
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

import orjson
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartParser
from starlette.requests import Request

from kyc_briefing.flow.desk import Loaded, read_safely
from kyc_briefing.ledger.figure import Report
from kyc_briefing.reading.formats import MAX_BYTES
from kyc_briefing.settings import MAX_DOCUMENTS
from kyc_documents.decoders import Decoders
from kyc_shared.auth import Caller
from kyc_shared.errors import Invalid, NotFound, TooLarge
from kyc_shared.ids import new_id
from kyc_shared.platform import Platform
from kyc_shared.vault import Box

MAX_REQUEST_BYTES = 200 * 2**20
# Past this size Starlette would put an upload in a temporary file, unencrypted.
MultiPartParser.spool_max_size = MAX_REQUEST_BYTES

# A person may use their own uploads, and those that a brief of their team was allowed to use.
GRANT = """
UPDATE briefs SET granted = granted || $4::text
WHERE id = $3 AND NOT granted @> ARRAY[$4::text] AND EXISTS (
    SELECT FROM brief_reports WHERE id = $4 AND tenant = $1 AND (uploaded_by = $2 OR EXISTS (
        SELECT FROM briefs WHERE granted @> ARRAY[$4::text] AND tenant = $1 AND $2 = ANY(team))))
"""

GRANTED = """
SELECT about_ref, ledger_ref FROM brief_reports
WHERE id = $3 AND tenant = $1
  AND EXISTS (SELECT FROM briefs WHERE id = $2 AND granted @> ARRAY[$3::text])
"""


@dataclass(frozen=True)
class Stored:
    box: Box
    about: dict[str, Any]
    ledger_ref: str | None


async def files_in(request: Request) -> list[tuple[str, bytes]]:
    """The name and content of each part called `files`."""
    form = await request.form(max_files=MAX_DOCUMENTS, max_fields=20)
    files = [
        each for each in form.getlist("files") if isinstance(each, UploadFile) and each.filename
    ]
    if not files:
        raise Invalid("Choose at least one file. Send each as a multipart part named `files`.")
    if large := next((each for each in files if (each.size or 0) > MAX_BYTES), None):
        raise TooLarge(f"{large.filename}: a file may be at most {MAX_BYTES // 2**20} MB.")
    return [(PureWindowsPath(each.filename or "").name[-200:], await each.read()) for each in files]


async def upload(platform: Platform, caller: Caller, files: list[tuple[str, bytes]]) -> list[str]:
    """Keep files as they came. One that is corrupt is found when a brief reads it."""
    boxes = [platform.vault.create(caller.tenant, new_id("rpt")) for _ in files]
    refs = []
    for box, (name, content) in zip(boxes, files, strict=True):
        sha256 = await asyncio.to_thread(hashlib.sha256, content)
        about = {
            "name": name,
            "file": (await box.put_files({"report": content}))["report"],
            "hash": platform.keyring.hash("report", caller.tenant, sha256.hexdigest()),
        }
        refs.append(box.add("about", about))
    async with platform.transaction() as tx:
        for box, ref in zip(boxes, refs, strict=True):
            box.store(tx)
            await tx.db.execute(
                "INSERT INTO brief_reports VALUES ($1, $2, $3, $4)",
                *(box.owner, caller.tenant, caller.person, ref),
            )
            tx.audit(caller.tenant, box.owner, caller.person, "report.uploaded", key=caller.key_id)
    return [box.owner for box in boxes]


async def stored(platform: Platform, tenant: str, brief_id: str, report_id: str) -> Stored | None:
    """A report that this brief was allowed to read. Raises `Erased`."""
    row = await platform.pool.fetchrow(GRANTED, tenant, brief_id, report_id)
    if row is None:
        return None
    box = await platform.vault.open(tenant, report_id, row["about_ref"])
    return Stored(box, await box.record(row["about_ref"]), row["ledger_ref"])


async def load(
    platform: Platform, tenant: str, brief_id: str, report_id: str, decoders: Decoders | None = None
) -> Loaded:
    """A report's ledger. Without `decoders`, one that has not been read stays unread."""
    try:
        found = await stored(platform, tenant, brief_id, report_id)
        if found is None:
            return Loaded(report_id, problem="report_refused")
        name, content_hash = found.about["name"], found.about["hash"]
        if found.ledger_ref:
            ledger = await found.box.file(found.ledger_ref)
            read = await asyncio.to_thread(lambda: Report.from_json(orjson.loads(ledger)))
            return Loaded(name, content_hash, read)
        if decoders is None:
            return Loaded(name, content_hash, problem="reader_failed")
        content = await found.box.file(found.about["file"])
    except NotFound:
        return Loaded(report_id, problem="report_erased")
    report, problem = await read_safely(decoders, content, name)
    if report:
        refs = await found.box.put_files({"ledger": orjson.dumps(report)})
        await platform.pool.execute(
            "UPDATE brief_reports SET ledger_ref = coalesce(ledger_ref, $2) WHERE id = $1",
            *(report_id, refs["ledger"]),
        )
    return Loaded(name, content_hash, report, problem)
