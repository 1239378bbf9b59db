"""Replaces documents or corrects details, while an application is waiting for that."""

from kyc_intake.signals import signals_of
from kyc_intake.submissions import ApplicationStatus, content_hash, read_status
from kyc_intake.uploads import Upload
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict, Invalid
from kyc_shared.events.applications import ApplicationAmended, Inputs
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform


async def amend(
    platform: Platform, caller: Caller, application_id: str, upload: Upload
) -> tuple[ApplicationStatus, bool]:
    """The application's status, and whether this changed it. A repeat changes nothing."""
    if not upload.documents and not upload.application:
        raise Invalid("Send at least one document, or a corrected application.")
    tenant = caller.tenant
    await read_status(platform.pool, tenant, application_id)
    box = await platform.vault.open(tenant, application_id)
    documents = await box.put_files(upload.documents)
    content = content_hash(platform.keyring, upload)
    try:
        async with platform.transaction() as tx:
            before = await _admit(platform, tx, caller, application_id, upload, content)
            if before:
                kept = dict(before.documents)
                if "identity_document" in documents:
                    kept.pop("identity_document_back", None)  # it was the back of the old one
                changes = {"revision": before.revision + 1, "documents": kept | documents}
                signals = {}
                if upload.application:
                    changes["details"] = box.add("details", upload.application)
                    signals = signals_of(platform.keyring, tenant, upload.application)
                inputs = before.model_copy(update=changes)
                await tx.db.execute(
                    "UPDATE applications SET inputs = $2, amendment_hash = $3 WHERE id = $1",
                    *(application_id, inputs.model_dump(), content),
                )
                box.store(tx)
                tx.emit(tenant, application_id, ApplicationAmended(inputs=inputs, signals=signals))
                detail = {"key": caller.key_id, "inputs": inputs.model_dump()}
                tx.audit(tenant, application_id, caller.person, "application.amended", **detail)
            status = await read_status(tx.db, tenant, application_id)
    except (Conflict, Invalid):
        await box.delete_files(documents.values())
        raise
    if before is None:
        await box.delete_files(documents.values())
    return status, before is not None


async def _admit(
    platform: Platform, tx: Transaction, caller: Caller, id_: str, upload: Upload, content: str
) -> Inputs | None:
    """Lock the application and return its inputs, or None if this repeats the last amendment."""
    row = await tx.db.fetchrow(
        "SELECT inputs, amendment_hash FROM applications WHERE id = $1 FOR UPDATE", id_
    )
    assert row is not None
    inputs, status = Inputs(**row["inputs"]), await read_status(tx.db, caller.tenant, id_)
    # When the same file is asked for again, sending it again is an answer, not a repeat.
    if row["amendment_hash"] == content and status.status != "action_needed":
        return None
    if not status.replaceable_documents:
        raise Conflict("This application is not waiting for new documents or details.")
    if unwanted := upload.documents.keys() - set(status.replaceable_documents):
        wanted = ", ".join(status.replaceable_documents)
        raise Conflict(f"{min(unwanted)}: cannot be replaced now. These can: {wanted}.")
    policy = await platform.policies.in_force(caller.tenant, tx.db)
    if inputs.revision > policy.onboarding.max_replacements:
        raise Conflict("This application has been changed as often as is allowed.")
    if corrected := upload.application:
        kind = "person" if corrected.applicant else "company"
        if corrected.reference != status.reference or kind != inputs.kind:
            raise Invalid(
                "application: a correction keeps the reference and the kind of applicant."
            )
    return inputs
