"""The applications API."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from kyc_intake.amendments import amend
from kyc_intake.submissions import ApplicationStatus, Submissions, read_status
from kyc_intake.uploads import read_upload
from kyc_shared.auth import Caller
from kyc_shared.events.applications import PARTS
from kyc_shared.http import platform_of, require

router = APIRouter(prefix="/v1/applications", tags=["applications"])

Client = Annotated[Caller, Depends(require("client"))]

_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {
        "application": {"type": "string", "contentMediaType": "application/json"},
        **{part: {"type": "string", "format": "binary"} for part in PARTS},
    },
}
_MULTIPART = {
    "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}
}
_REPEAT: dict[int | str, dict[str, Any]] = {
    200: {"model": ApplicationStatus, "description": "A repeat, which changed nothing."}
}


@router.post("", status_code=202, openapi_extra=_MULTIPART, responses=_REPEAT)
async def submit_application(
    request: Request, response: Response, caller: Client
) -> ApplicationStatus:
    """Start onboarding. It is safe to send the same application any number of times."""
    submissions: Submissions = request.app.state.submissions
    status, new = await submissions.submit(caller, await read_upload(request))
    response.status_code = 202 if new else 200
    response.headers["Location"] = f"{router.prefix}/{status.id}"
    return status


@router.get("/{application_id}")
async def get_application(
    request: Request,
    application_id: str,
    caller: Annotated[Caller, Depends(require("client", "bank"))],
) -> ApplicationStatus:
    return await read_status(platform_of(request).pool, caller.tenant, application_id)


@router.post(
    "/{application_id}/documents", status_code=202, openapi_extra=_MULTIPART, responses=_REPEAT
)
async def replace_documents(
    request: Request, response: Response, application_id: str, caller: Client
) -> ApplicationStatus:
    """Replace any of `replaceable_documents`, or correct the details. Their checks run again."""
    upload = await read_upload(request)
    status, changed = await amend(platform_of(request), caller, application_id, upload)
    response.status_code = 202 if changed else 200
    return status
