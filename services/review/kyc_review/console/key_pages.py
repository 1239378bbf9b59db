"""API keys."""

from typing import Literal

from fastapi import Request
from pydantic import BaseModel
from starlette.responses import Response

from kyc_review.console.shell import Admin, Form, pages, parse
from kyc_shared import auth, web
from kyc_shared.application import Filled
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict
from kyc_shared.http import platform_of

LIST = """
SELECT id, name, person, role, created_at, revoked_at FROM api_keys WHERE tenant = $1
ORDER BY revoked_at IS NOT NULL, created_at DESC
"""
IN_USE = "SELECT true FROM api_keys WHERE tenant = $1 AND name = $2 AND revoked_at IS NULL"

router = web.page_router("/keys")


class NewKey(BaseModel):
    name: Filled
    # An admin who could make a senior's key in another name could be both people of a
    # two-person rule. Keys that decide or administer come from the operator's `kyc keys`.
    role: Literal["client", "bank", "auditor"]


async def _show(request: Request, caller: Caller, secret: str | None = None) -> Response:
    found = await platform_of(request).pool.fetch(LIST, caller.tenant)
    return pages.render(request, "keys.html", keys=found, secret=secret)


@router.get("")
async def keys(request: Request, caller: Admin) -> Response:
    return await _show(request, caller)


@router.post("")
async def create(request: Request, caller: Admin, form: Form) -> Response:
    given = parse(NewKey, form)
    async with platform_of(request).transaction() as tx:
        # The secret is on the form's own answer, so reloading that page sends the form again.
        await tx.lock([f"keys/{caller.tenant}"])
        if await tx.db.fetchval(IN_USE, caller.tenant, given.name):
            raise Conflict("A key with this name is in use. Choose another name.")
        holder = Caller(caller.tenant, given.name, given.role, seen_by=(caller.person,))
        _, secret = await auth.create_key(tx, given.name, holder, caller.person)
    return await _show(request, caller, secret)


@router.post("/{key_id}/revoke")
async def revoke(request: Request, key_id: str, caller: Admin) -> Response:
    async with platform_of(request).transaction() as tx:
        await auth.revoke_key(tx, key_id, caller.person, caller.tenant)
    return web.redirect("/keys", "The key is revoked.")
