"""What every page of the console uses."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends

from kyc_shared import web
from kyc_shared.auth import Caller

STATIC = Path(__file__).parent / "static"

pages = web.Pages(Path(__file__).parent / "templates")

Staff = Annotated[Caller, Depends(web.signed_in(*web.STAFF))]
Analyst = Annotated[Caller, Depends(web.signed_in("analyst", "senior"))]
Supervisor = Annotated[Caller, Depends(web.signed_in("senior", "admin"))]
Auditor = Annotated[Caller, Depends(web.signed_in("auditor", "admin"))]
Admin = Annotated[Caller, Depends(web.signed_in("admin"))]
