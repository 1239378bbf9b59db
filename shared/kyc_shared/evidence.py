"""What the identity and address checks keep in the vault for the analyst.

A finding's `evidence["identity"]` or `evidence["address"]` names a vault record that holds a
`DocumentEvidence`. Every `file` in it is a JPEG in the same box, read with `Box.file`.
"""

from pydantic import BaseModel

from kyc_shared.events.applications import Part


class Place(BaseModel):
    """Where something stands on a page's preview."""

    part: Part
    page: int = 1
    box: tuple[float, float, float, float]  # left, top, right and bottom, from 0 to 1


class ReadField(BaseModel):
    """One thing that the document says, beside what the applicant declared."""

    name: str  # such as `name`, `date_of_birth`, `expires_on` or `postal_code`
    read: str | None  # None if it was looked for and not found; dates are YYYY-MM-DD
    declared: str | None = None
    agrees: bool | None = None  # with what was declared, or with the policy; None if not judged
    source: str | None = None  # `mrz`, `barcode`, `signed_qr`, `pdf_text` or `ocr`
    note: str | None = None  # a sentence for the analyst
    place: Place | None = None


class Preview(BaseModel):
    """An uploaded page, straightened, in a form that a browser can show."""

    part: Part
    page: int = 1
    file: str
    width: int
    height: int


class Crop(BaseModel):
    name: str  # such as `portrait`, `selfie_face`, `mrz` or `address_block`
    file: str
    place: Place | None = None


class Score(BaseModel):
    name: str  # such as `face_similarity`
    value: float
    passes_at: float | None = None
    fails_below: float | None = None


class DocumentEvidence(BaseModel):
    document_type: str | None = None  # such as `passport`, `aadhaar` or `utility_bill`
    issuer: str | None = None  # a country's code, or the name of a bill's sender
    fields: list[ReadField] = []
    previews: list[Preview] = []
    crops: list[Crop] = []
    scores: list[Score] = []
    notes: list[str] = []  # sentences for the analyst
    # Uploads that show a number which must stay masked: show their previews, not the originals.
    masked_parts: list[Part] = []
    # Uploads searched on every page that show no such number. Of any other, nothing is known.
    cleared_parts: list[Part] = []

    @property
    def files(self) -> set[str]:
        return {each.file for each in self.previews} | {each.file for each in self.crops}
