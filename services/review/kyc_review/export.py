"""A case as one HTML file for an examiner: it needs no network, script or sign-in to read."""

import base64
import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime

import filetype
from fastapi import Request
from starlette.responses import Response

from kyc_review.cases import read_case
from kyc_review.console.shell import STATIC, pages
from kyc_review.dossier import audit_reading, read_all_rounds, read_related
from kyc_review.history import read_history
from kyc_review.summary import summarise
from kyc_shared.auth import Caller
from kyc_shared.errors import NotFound
from kyc_shared.http import platform_of
from kyc_shared.web.pages import STATIC as SHELL

STYLESHEETS = (SHELL / "base.css", SHELL / "components.css", STATIC / "console.css")
CSS = "\n".join(path.read_text("utf-8") for path in STYLESHEETS)

# What a browser may show in place. Anything else is only ever a download.
SHOWN = {"image/jpeg", "image/png", "image/webp"}


@dataclass(frozen=True)
class File:
    content: bytes

    @property
    def media_type(self) -> str:
        guessed = filetype.guess_mime(self.content)
        return str(guessed) if guessed in SHOWN else "application/octet-stream"

    @property
    def extension(self) -> str:
        return str(filetype.guess_extension(self.content) or "bin")

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.content).decode()}"

    def response(self, name: str) -> Response:
        manner = "inline" if self.media_type in SHOWN else "attachment"
        headers = {"Content-Disposition": f'{manner}; filename="{name}.{self.extension}"'}
        return Response(self.content, media_type=self.media_type, headers=headers)


async def export_case(request: Request, caller: Caller, case_id: str) -> Response:
    platform = platform_of(request)
    case = await read_case(platform.pool, caller.tenant, case_id)
    await audit_reading(platform, caller, case, "export")
    rounds, refs = await read_all_rounds(platform, case)
    files: dict[str, File] = {}
    for ref in refs:
        try:
            box = await platform.vault.open(case.tenant, case.snapshot.owner)
            files[ref] = File(await box.file(ref))
        except NotFound:
            continue  # past its retention; the file says so in its place
    html = pages.env.get_template("export.html").render(
        case=case,
        summary=summarise(case),
        rounds=rounds,
        related=await read_related(platform, case),
        history=await read_history(platform, case, with_reads=True),
        files=files,
        css=CSS,
        exported_by=caller.person,
        exported_at=datetime.now(UTC),
        environment=platform.settings.environment,
    )
    headers = {"Content-Disposition": f'attachment; filename="{case.id}.html"'}
    return Response(html, media_type="text/html", headers=headers)
