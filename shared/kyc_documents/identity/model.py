"""What is read from an identity document. Importing this loads no image library."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

DocumentType = Literal[
    "passport",
    "identity_card",
    "residence_permit",
    "driving_licence",
    "visa",
    "aadhaar",
    "voter_id",
    "nrega_job_card",
    "npr_letter",
    "pan_card",
]
Source = Literal["mrz", "barcode", "signed_qr", "unsigned_qr", "ocr", "vendor"]


@dataclass(frozen=True)
class NameField:
    text: str
    truncated: bool


@dataclass(frozen=True)
class Identity:
    """What a document says of itself and its holder. An Aadhaar number is only ever masked."""

    source: Source
    document_type: DocumentType | None = None
    issuer: str | None = None  # as the document writes it
    family_name: str = ""  # or the whole name, where the document does not divide it
    given_names: str = ""
    name_truncated: bool = False  # the name fills its field, and may have been shortened to fit
    # Family, first and middle, if the document flags any of them as shortened.
    name_fields: tuple[NameField, ...] = ()
    date_of_birth: date | None = None
    year_of_birth: int | None = None  # where the document gives no more
    sex: str | None = None
    nationality: str | None = None
    document_number: str | None = None
    expires_on: date | None = None
    never_expires: bool = False
    doubts: tuple[str, ...] = ()  # reason codes for why this cannot be relied on

    @property
    def name(self) -> str:
        return f"{self.given_names} {self.family_name}".strip()


@dataclass(frozen=True)
class Facts:
    """All that the rules need to know about a document and a selfie, whatever the policy."""

    identity: Identity | None = None
    printed_name_confirms: bool = False  # the zone's name was not the declared one, but print is
    face_similarity: float | None = None
    doubts: tuple[str, ...] = ()  # reason codes
    unreadable: dict[str, str] = field(default_factory=dict)  # a reason code, by upload part
