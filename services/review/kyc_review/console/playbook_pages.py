"""The playbook."""

from fastapi import Request
from pydantic import BaseModel
from starlette.responses import Response

from kyc_review.console.shell import Form, Staff, Supervisor, pages, parse
from kyc_review.playbook import NoteText
from kyc_shared import reasons, web

router = web.page_router("/playbook")


class Edit(BaseModel):
    text: NoteText = ""


@router.get("")
async def playbook(request: Request, caller: Staff) -> Response:
    known = {code: each for code, each in reasons.catalogue().items() if each.source != "decisions"}
    notes = await request.app.state.playbook.notes(caller.tenant, known)
    return pages.render(request, "playbook.html", reasons=known.values(), notes=notes)


@router.post("/{code}")
async def edit(request: Request, code: str, caller: Supervisor, form: Form) -> Response:
    await request.app.state.playbook.write(caller, code, parse(Edit, form).text)
    return web.redirect(f"/playbook#{code}", "The note is saved.")
