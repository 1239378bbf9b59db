"""What every page of the console uses."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel
from starlette.datastructures import ImmutableMultiDict

from kyc_review.console import marks, wording
from kyc_shared import web
from kyc_shared.auth import Caller
from kyc_shared.http import as_request_fault

STATIC = Path(__file__).parent / "static"

pages = web.Pages(Path(__file__).parent / "templates")
pages.env.globals.update(marks=marks, wording=wording)

Staff = Annotated[Caller, Depends(web.signed_in(*web.STAFF))]
Analyst = Annotated[Caller, Depends(web.signed_in("analyst", "senior"))]
Supervisor = Annotated[Caller, Depends(web.signed_in("senior", "admin"))]
Auditor = Annotated[Caller, Depends(web.signed_in("auditor", "admin"))]
Admin = Annotated[Caller, Depends(web.signed_in("admin"))]


def warm_up() -> None:
    """Do now what would otherwise slow each page's first showing."""
    wording.country("IN")
    for name in pages.env.list_templates():
        pages.env.get_template(name)


def filled(fields: Mapping[str, Any]) -> dict[str, str]:
    """A form's or query's fields. A browser sends the empty ones too, and they mean nothing."""
    texts = {name: value.strip() for name, value in fields.items() if isinstance(value, str)}
    return {name: text for name, text in texts.items() if text and name != "csrf"}


def parse[Shape: BaseModel](shape: type[Shape], fields: Mapping[str, Any], **more: object) -> Shape:
    with as_request_fault():
        return shape.model_validate(filled(fields) | more)


async def _form(request: Request) -> ImmutableMultiDict[str, Any]:
    return await request.form()


Form = Annotated[ImmutableMultiDict[str, Any], Depends(_form)]
