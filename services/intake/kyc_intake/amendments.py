"""Replaces documents or corrects details, while an application is waiting for that."""

from kyc_intake.signals import signals_of
from kyc_intake.statuses import ApplicationStatus, read_status
from kyc_intake.submissions import content_hash, customer_to_renew
from kyc_intake.uploads import Upload
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict, Invalid
from kyc_shared.events.applications import PARTS, ApplicationAmended, Inputs
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

AMEND = """
UPDATE applications SET inputs = $2, amendment_hash = $3,
    supplied_by = ARRAY(SELECT DISTINCT unnest(supplied_by || $4::text[]))
WHERE id = $1
"""


async def amend(
    platform: Platform, caller: Caller, application_id: str, upload: Upload
) -> tuple[ApplicationStatus, bool]:
    """The application's status, and whether this changed it. A repeat changes nothing."""
    if not upload.documents and not upload.application:
        raise Invalid("Send at least one document, or a corrected application.")
    tenant = caller.tenant
    await read_status(platform, tenant, application_id)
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
                    changes["earlier_details"] = [*before.earlier_details, before.details]
                    signals = signals_of(platform.keyring, tenant, upload.application)
                inputs = before.model_copy(update=changes)
                await tx.db.execute(
                    "INSERT INTO superseded_inputs (application_id, revision, tenant, inputs) "
                    "VALUES ($1, $2, $3, $4)",
                    *(application_id, before.revision, tenant, before.model_dump()),
                )
                await tx.db.execute(
                    AMEND, application_id, inputs.model_dump(), content, caller.people
                )
                box.store(tx)
                tx.emit(tenant, application_id, ApplicationAmended(inputs=inputs, signals=signals))
                detail = {"key": caller.key_id, "inputs": inputs.model_dump()}
                tx.audit(tenant, application_id, caller.person, "application.amended", **detail)
            status = await read_status(platform, tenant, application_id, tx.db)
    except Conflict, Invalid:
        await box.delete_files(documents.values())
        raise
    if before is None:
        await box.delete_files(documents.values())
    return status, before is not None


async def _admit(
    platform: Platform, tx: Transaction, caller: Caller, id_: str, upload: Upload, content: str
) -> Inputs | None:
    """Lock the application and return its inputs, or None if this repeats the last amendment."""
    # The thread's own lock: either it sees this amendment, or we see the decision that it took.
    await tx.lock([f"orchestrator/{id_}"])
    row = await tx.db.fetchrow(
        "SELECT inputs, amendment_hash FROM applications WHERE id = $1 FOR UPDATE", id_
    )
    assert row is not None
    inputs, status = Inputs(**row["inputs"]), await read_status(platform, caller.tenant, id_, tx.db)
    # When the same file is asked for again, sending it again is an answer, not a repeat.
    answers = status.status == "action_needed" and upload.documents
    if row["amendment_hash"] == content and not answers:
        return None
    if status.replacements_left == 0:
        raise Conflict("This application has been changed as often as is allowed.")
    if not status.replaceable_documents:
        raise Conflict("This application is not waiting for new documents or details.")
    if not upload.documents and not status.correctable:
        raise Conflict("One change is left. Send the correction with the requested document.")
    allowed = set(status.replaceable_documents)
    if "identity_document" in upload.documents:
        allowed.add("identity_document_back")  # a new document brings its own back
    if unwanted := sorted(upload.documents.keys() - allowed, key=PARTS.index):
        wanted = ", ".join(status.replaceable_documents)
        raise Conflict(f"{unwanted[0]}: cannot be replaced now. These can: {wanted}.")
    if new := upload.application:
        renews = new.renews and await customer_to_renew(tx.db, caller.tenant, new.renews, new.kind)
        if (new.reference, new.kind, renews) != (status.reference, inputs.kind, inputs.renews):
            raise Invalid(
                "application: a correction keeps the reference, the kind of applicant and `renews`."
            )
    return inputs
