"""Lays out for the analyst what was read from a proof of address, and where."""

from collections.abc import Sequence

from kyc_checks.address.claims import address_fault
from kyc_documents.address.bill import Bill
from kyc_documents.address.dates import Basis
from kyc_documents.address.reader import Examined
from kyc_documents.address.verdict import Claim, Verdict
from kyc_documents.text import Box, Text
from kyc_shared.events.applications import Part
from kyc_shared.evidence import Crop, DocumentEvidence, Place, Preview, ReadField, Score
from kyc_shared.vault import Box as VaultBox

PART: Part = "proof_of_address"
DATE_NOTES = {
    Basis.ISSUE_LABEL: "It is labelled as the day of issue.",
    Basis.PLAIN_LABEL: "It is labelled only as a date.",
    Basis.PERIOD_END: "The page states no day of issue; this is the end of the period it covers.",
    Basis.UNLABELLED: "The page labels no day of issue; this date stands near its top.",
    Basis.PRINT_DATE: "The page states only when it was printed.",
}


async def evidence_of(examined: Examined, claim: Claim, box: VaultBox) -> DocumentEvidence:
    """Stores the page's preview and crop in the box as well."""
    bill, block = examined.bill, examined.verdict.block
    pictures = {"preview": examined.preview, "crop": examined.block_crop}
    files = await box.put_files({kind: jpeg for kind, jpeg in pictures.items() if jpeg})
    width, height = examined.preview_size
    evidence = DocumentEvidence(
        document_type=bill.document_type,
        issuer=bill.issuer,
        masked_parts=[PART] if examined.is_masked else [],
        cleared_parts=[PART] if examined.is_cleared else [],
        fields=fields_of(bill, examined.verdict, claim),
        previews=[
            Preview(part=PART, page=bill.page, file=files["preview"], width=width, height=height)
        ],
    )
    if fault := address_fault(claim):
        evidence.notes = [fault]
    if block:
        lines = (block.name, *block.address)
        evidence.crops = [Crop(name="address_block", file=files["crop"], place=_place(bill, lines))]
        if bill.by_ocr:
            lowest = min(line.confidence for line in lines)
            evidence.scores = [Score(name="ocr_confidence", value=lowest)]
    return evidence


def fields_of(bill: Bill, verdict: Verdict, claim: Claim) -> list[ReadField]:
    block, source = verdict.block, bill.source

    def field(name: str, lines: Sequence[Text], declared: object, agrees: bool | None) -> ReadField:
        return ReadField(
            name=name,
            read=", ".join(line.text.strip(" ,") for line in lines) or None,
            declared=str(declared) if declared else None,
            agrees=agrees,
            source=source,
            place=_place(bill, lines),
        )

    fields = [
        field("name", [block.name] if block else [], claim.name, verdict.name_agrees),
        field("address", block.address if block else [], claim.address, verdict.address_agrees),
        *(ReadField(**vars(each), source=source) for each in verdict.components),
    ]
    if block and block.supply_address:
        fields.append(field("supply_address", block.supply_address, None, None))
    issued = field("issued_on", [each.line for each in bill.dates[:1]], None, verdict.date_agrees)
    issued.read = " or ".join(map(str, bill.issued_on)) or None
    basis = f"{DATE_NOTES[bill.dates[0].basis]} " if bill.dates else ""
    issued.note = f"{basis}The policy accepts {claim.issued_since} to {claim.today}."
    return [*fields, issued]


def _place(bill: Bill, lines: Sequence[Text]) -> Place | None:
    if not lines:
        return None
    box = Box.around(line.box for line in lines).as_fractions(bill.width, bill.height)
    return Place(part=PART, page=bill.page, box=box)
