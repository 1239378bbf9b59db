"""The applications API."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from kyc_documents.limits import MAX_FILE_BYTES
from kyc_intake.amendments import amend
from kyc_intake.statuses import ApplicationStatus, read_status
from kyc_intake.submissions import Submissions
from kyc_intake.uploads import read_upload
from kyc_shared.application import Application
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict
from kyc_shared.events.applications import PARTS, Inputs, Status
from kyc_shared.http import platform_of, require

router = APIRouter(prefix="/v1/applications", tags=["applications"])

Client = Annotated[Caller, Depends(require("client"))]

_FILE = {
    "type": "string",
    "format": "binary",
    "description": f"A JPEG, PNG, WebP, HEIC or PDF file of up to {MAX_FILE_BYTES // 2**20} MB.",
}
_REPEAT: dict[int | str, dict[str, Any]] = {
    200: {"model": ApplicationStatus, "description": "A repeat, which changed nothing."}
}


def _multipart(**rules: object) -> dict[str, Any]:
    """The description of a body that `read_upload` reads."""
    parts = {"application": {"$ref": "#/components/schemas/Application"}}
    schema = {
        "type": "object",
        "properties": parts | dict.fromkeys(PARTS, _FILE),
        "additionalProperties": False,
        **rules,
    }
    form = {"schema": schema, "encoding": {"application": {"contentType": "application/json"}}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": form}}}


class ApplicationDetails(BaseModel):
    id: str
    reference: str
    status: Status = Field(description="`checking` until the bank has returned an account number.")
    account_number: str | None
    application: Application = Field(description="As it was checked.")


@router.post(
    "",
    status_code=202,
    response_model=ApplicationStatus,
    openapi_extra=_multipart(required=["application"]),
    responses=_REPEAT,
)
async def submit_application(request: Request, caller: Client) -> Response:
    """Start onboarding. It is safe to send the same application any number of times.

    A person's application needs `identity_document`, `selfie` and `proof_of_address`.
    """
    submissions: Submissions = request.app.state.submissions
    status, new = await submissions.submit(caller, await read_upload(request))
    location = {"Location": f"{router.prefix}/{status.id}"}
    return Response(status.model_dump_json(), 202 if new else 200, location, "application/json")


@router.get("/{application_id}")
async def get_application(
    request: Request,
    application_id: str,
    caller: Annotated[Caller, Depends(require("client", "bank"))],
) -> ApplicationStatus:
    return await read_status(platform_of(request), caller.tenant, application_id)


@router.get("/{application_id}/details")
async def get_details(
    request: Request, application_id: str, caller: Annotated[Caller, Depends(require("bank"))]
) -> ApplicationDetails:
    """The customer's details, once their account is requested or approved. Each read is audited."""
    platform, tenant = platform_of(request), caller.tenant
    async with platform.transaction() as tx:
        row = await tx.db.fetchrow(
            "SELECT * FROM cleared_applications WHERE id = $1 AND tenant = $2",
            *(application_id, tenant),
        )
        if row is None:
            await read_status(platform, tenant, application_id, tx.db)
            raise Conflict("No account has been requested for this application.")
        details = Inputs(**row["inputs"]).details
        box = await platform.vault.open(tenant, application_id, details, db=tx.db)
        application = await box.record(details)
        tx.audit(tenant, box.owner, caller.person, "vault.read", key=caller.key_id, what="details")
    return ApplicationDetails(**row, application=application)


@router.post(
    "/{application_id}/documents",
    status_code=202,
    openapi_extra=_multipart(minProperties=1),
    responses=_REPEAT,
)
async def replace_documents(
    request: Request, response: Response, application_id: str, caller: Client
) -> ApplicationStatus:
    """Replace any of `replaceable_documents`, or correct the details. Their checks run again."""
    upload = await read_upload(request)
    status, changed = await amend(platform_of(request), caller, application_id, upload)
    response.status_code = 202 if changed else 200
    return status
