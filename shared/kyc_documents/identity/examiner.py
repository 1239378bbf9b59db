"""Examines an applicant's document and selfie. These functions run in a decoder process."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import cv2
import numpy as np
from PIL import Image

from kyc_documents import images
from kyc_documents.errors import Unreadable
from kyc_documents.identity import names, portraits
from kyc_documents.identity.faces import FaceModels, upright
from kyc_documents.identity.model import Facts
from kyc_documents.identity.portraits import Subject
from kyc_documents.identity.reader import Reading, read, sheets_of
from kyc_documents.identity.sheets import Sheet
from kyc_documents.images import Pixels
from kyc_documents.mrz.layouts import TD1
from kyc_documents.mrz.repair import Zone
from kyc_documents.pages import Document
from kyc_documents.quality import fault_of
from kyc_documents.text import Box

FRONT, SELFIE = "identity_document", "selfie"
CROP_SIDE = 320


@dataclass(frozen=True)
class Spot:
    part: str
    page: int
    box: Box  # as fractions of the page's preview


@dataclass(frozen=True)
class Preview:
    part: str
    page: int
    jpeg: bytes
    width: int
    height: int


@dataclass
class Examination:
    facts: Facts = field(default_factory=Facts)
    zone: Zone | None = None
    spots: dict[str, Spot] = field(default_factory=dict)  # by field or crop
    crops: dict[str, bytes] = field(default_factory=dict)
    previews: list[Preview] = field(default_factory=list)
    masked_parts: set[str] = field(default_factory=set)
    cleared_parts: set[str] = field(default_factory=set)  # searched throughout, and need no mask
    portrait: Subject | None = None

    def with_selfie(self, selfie: Examination) -> Examination:
        facts = replace(
            self.facts,
            face_similarity=selfie.facts.face_similarity,
            doubts=self.facts.doubts + selfie.facts.doubts,
            unreadable=self.facts.unreadable | selfie.facts.unreadable,
        )
        return Examination(
            facts,
            self.zone,
            self.spots | selfie.spots,
            self.crops | selfie.crops,
            self.previews + selfie.previews,
            self.masked_parts | selfie.masked_parts,
            self.cleared_parts | selfie.cleared_parts,
        )


def examine_document(
    files: Mapping[str, bytes],
    declared: tuple[str, str] | None,
    models: FaceModels,
    trusted_keys: Sequence[bytes],
    today: date,
) -> Examination:
    """`files` holds the sides by upload part; `declared`, the given names and the family name."""
    result = Examination()
    unreadable: dict[str, str] = {}
    sheets: list[Sheet] = []
    for part, content in files.items():
        try:
            sheets += sheets_of(part, content)
        except Unreadable as fault:
            unreadable[part] = fault.reason_code
    result.facts = Facts(unreadable=unreadable)
    if not sheets:
        return result
    reading, faults = read(sheets, trusted_keys, today)
    unreadable |= faults
    result.portrait, front = _portrait(sheets, reading, models, result)
    _add_pages(sheets, reading, result)
    if reading is None:
        return result
    doubts, confirmed = result.portrait.doubts if result.portrait else (), False
    if not faults:
        if result.portrait is None:
            unreadable.setdefault(FRONT, fault_of(front.flat) or "portrait_not_found")
        elif not _belong_together(reading, front, result.portrait, models):
            doubts += ("document_sides_differ",)
        confirmed = _print_confirms(declared, reading, front)
    result.facts = Facts(reading.identity, confirmed, None, doubts, unreadable)
    return result


def examine_selfie(content: bytes, portrait: Subject | None, models: FaceModels) -> Examination:
    result = Examination()
    try:
        selfie = _selfie(content, models, result)
    except Unreadable as fault:
        result.facts = Facts(unreadable={SELFIE: fault.reason_code})
        return result
    similarity, doubts = portraits.compare(portrait, selfie) if portrait else (None, selfie.doubts)
    result.facts = Facts(face_similarity=similarity, doubts=doubts)
    return result


def _portrait(
    sheets: list[Sheet], reading: Reading | None, models: FaceModels, result: Examination
) -> tuple[Subject | None, Sheet]:
    """The portrait, and the page that shows it. A passport's must be on the page of its zone."""
    if reading and reading.zone and reading.identity.document_type in ("passport", "visa"):
        sheets = [reading.sheet]
    for sheet in sheets:
        if portrait := portraits.portrait_in(sheet.shown, models):
            _add_face("portrait", portrait, sheet.shown, sheet.part, sheet.number, result)
            return portrait, sheet
    return None, sheets[0]


def _belong_together(reading: Reading, front: Sheet, portrait: Subject, models: FaceModels) -> bool:
    """Whether the portrait is of the document whose zone or code was read.

    Otherwise anybody's code would pass beside a photo of the applicant's own face.
    """
    signed = _signed_face(reading.signed_photo, models) if reading.signed_photo else None
    if signed and signed.face.similarity(portrait.face) < portraits.ANOTHER_PERSON:
        return False
    # A TD1 zone is on a card's back, even when both sides come in one picture.
    is_beside = reading.zone and reading.zone.layout != TD1 and front is reading.sheet
    if is_beside or reading.identity.source == "ocr":
        return True
    return names.is_named_in(reading.identity, _print_of(front))


def _print_of(sheet: Sheet) -> list[str]:
    """Without the lines of any further zone on the page."""
    return [line.text for line in sheet.lines if "<" not in line.text]


def _signed_face(photo: bytes, models: FaceModels) -> Subject | None:
    """The face in an Aadhaar's code. At 60 pixels it can only tell a plain stranger."""
    try:
        small = np.asarray(Image.open(io.BytesIO(photo), formats=["JPEG2000"]).convert("RGB"))
    except OSError:
        return None
    large = cv2.resize(small[:, :, ::-1], (240, 240), interpolation=cv2.INTER_CUBIC)
    return portraits.portrait_in(large, models)


def _print_confirms(declared: tuple[str, str] | None, reading: Reading, front: Sheet) -> bool:
    if declared is None or reading.zone is None:
        return False
    if names.compare_names(*declared, reading.identity) in ("same", "partial"):
        return False
    return names.print_confirms(*declared, reading.identity, _print_of(front))


def _add_pages(sheets: list[Sheet], reading: Reading | None, result: Examination) -> None:
    is_aadhaar = reading is not None and reading.identity.document_type == "aadhaar"
    if reading:
        sheet, result.zone = reading.sheet, reading.zone
        result.spots |= {k: Spot(sheet.part, sheet.number, v) for k, v in reading.places.items()}
        if sheet.zone_box:
            result.crops["mrz"] = images.jpeg(images.crop(sheet.shown, sheet.zone_box, 8), 1200)
    # Searching around a zone doubles the check's cost, so it is done for Indian documents only.
    is_indian = reading and "IND" in (reading.identity.issuer, reading.identity.nationality)
    unsearched = set()
    for sheet in sheets:
        if sheet.zone_box is None or (is_indian and sheet.has_room_beside_zone):
            _add_searched(sheet, is_aadhaar, result)
            continue
        _add_preview(sheet.shown, sheet.part, sheet.number, result)
        if sheet.has_room_beside_zone:
            unsearched.add(sheet.part)
    whole = {sheet.part for sheet in sheets if sheet.number == len(sheet.document.page_numbers)}
    result.cleared_parts = whole - result.masked_parts - unsearched


def _add_searched(sheet: Sheet, is_aadhaar: bool, result: Examination) -> None:
    masked = sheet.masked(is_aadhaar)
    if masked is not None:
        result.masked_parts.add(sheet.part)
        if sheet.zone_box:  # the masked page is straightened by its print, so places may have moved
            page = sheet.part, sheet.number
            result.spots = {k: v for k, v in result.spots.items() if (v.part, v.page) != page}
    _add_preview(sheet.shown if masked is None else masked, sheet.part, sheet.number, result)


def _selfie(content: bytes, models: FaceModels, result: Examination) -> Subject:
    document = Document(content)
    image, selfie = document.image(longest=portraits.SELFIE_SIDE), None
    try:
        selfie = portraits.selfie_in(image, models)
        _add_face("selfie_face", selfie, image, SELFIE, 1, result)
        return selfie
    finally:
        # People send their document as their selfie, or hold it up beside their face.
        masked = Sheet(SELFIE, document, 1).masked(False) if not selfie or selfie.doubts else None
        if masked is not None:
            result.masked_parts.add(SELFIE)
            result.spots.pop("selfie_face", None)
        elif len(document.page_numbers) == 1:
            result.cleared_parts.add(SELFIE)
        _add_preview(image if masked is None else masked, SELFIE, 1, result)


def _add_face(
    name: str, subject: Subject, image: Pixels, part: str, page: int, result: Examination
) -> None:
    box = images.bounds(subject.sighting.outline).as_fractions(*image.shape[1::-1])
    result.spots[name] = Spot(part, page, box)
    result.crops[name] = images.jpeg(upright(image, subject.sighting, CROP_SIDE, margin=1.7)[0])


def _add_preview(image: Pixels, part: str, page: int, result: Examination) -> None:
    small = images.shrink(image, images.PREVIEW_SIDE)
    result.previews.append(Preview(part, page, images.jpeg(small), *small.shape[1::-1]))
