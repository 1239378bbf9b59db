"""Reads an identity document: by its zone or its code where it has one, and else by its print."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from kyc_documents.errors import Unreadable
from kyc_documents.identity import aadhaar, licence, zone
from kyc_documents.identity.barcodes import Barcode, find_barcodes
from kyc_documents.identity.model import Identity
from kyc_documents.identity.printed import read_print
from kyc_documents.identity.sheets import Sheet
from kyc_documents.images import Pixels
from kyc_documents.mrz.reader import Found, find_zone
from kyc_documents.mrz.repair import Zone
from kyc_documents.pages import WORKING_SIDE, Document
from kyc_documents.quality import fault_of
from kyc_documents.text import Box

MAX_PAGES_READ = 4  # of each file
QUICK_DETECT_SIDE = 384
FINE_SIDE = 4000  # for a dense code that is small on its page
MIN_LINES_OF_A_DOCUMENT = 3


@dataclass
class Reading:
    identity: Identity
    sheet: Sheet
    places: dict[str, Box] = field(default_factory=dict)  # by field, as fractions of the page
    zone: Zone | None = None
    signed_photo: bytes | None = None


@dataclass(frozen=True)
class Summary:
    """What `kyc read-document` shows."""

    identity: Identity | None = None
    zone: Zone | None = None
    unreadable: str | None = None


def summarise(content: bytes, trusted_keys: Sequence[bytes], today: date) -> Summary:
    reading, faults = read(sheets_of("identity_document", content), trusted_keys, today)
    fault = next(iter(faults.values()), None)
    return Summary(reading.identity, reading.zone, fault) if reading else Summary(unreadable=fault)


def sheets_of(part: str, content: bytes) -> list[Sheet]:
    document = Document(content)
    if not document.page_numbers:
        raise Unreadable("file_damaged")
    return [Sheet(part, document, number) for number in document.page_numbers[:MAX_PAGES_READ]]


def read(
    sheets: list[Sheet], trusted_keys: Sequence[bytes], today: date
) -> tuple[Reading | None, Mapping[str, str]]:
    """The best reading, and for each part that should be sent again, the reason."""
    doubted: list[Reading] = []
    faults: dict[str, str] = {}
    for reading in _attempts(sheets, trusted_keys, today, faults):
        # A passport's scan often includes its visas.
        if not reading.identity.doubts and reading.identity.document_type != "visa":
            return reading, {}
        doubted.append(reading)
    best = min(reversed(doubted), key=_doubt, default=None)
    if best and (best.zone is None or not best.zone.failed_checks):
        return best, {}
    for sheet in [best.sheet] if best else sheets:
        # A later page may be blank for good reason.
        if sheet.number == 1 and (fault := fault_of(sheet.flat)):
            faults.setdefault(sheet.part, fault)
    best = best or _by_print(sheets)
    if best is None and not faults:
        faults[sheets[0].part] = "document_not_found"
    elif best and not faults and best.zone is None and best.identity.document_type == "passport":
        faults[best.sheet.part] = "mrz_not_found"
    return best, faults


def _attempts(
    sheets: list[Sheet],
    trusted_keys: Sequence[bytes],
    today: date,
    faults: dict[str, str],
) -> Iterator[Reading]:
    """Readings by zone and by code, the cheapest ways first."""
    unread = list(sheets)
    for thorough in (False, True):
        for sheet in list(unread):
            # The second try uses the whole photo, in case the outline was wrong.
            view = sheet.level if thorough else sheet.flat
            search = find_zone(view, sheet.detect_side if thorough else QUICK_DETECT_SIDE)
            if search.found:
                # One or two wrong check digits, after several looks, are the document's own.
                if len(search.found.zone.failed_checks) <= 2:
                    unread.remove(sheet)
                yield _by_zone(sheet, view, search.found, today)
                continue
            if search.cut_off and (thorough or view is sheet.photo):
                faults[sheet.part] = "document_cropped"
            for code in _codes(sheet, thorough):
                if reading := _by_code(sheet, code.content, trusted_keys):
                    unread.remove(sheet)
                    yield reading
                    break


def _doubt(reading: Reading) -> tuple[int, int]:
    return len(reading.identity.doubts), len(reading.zone.failed_checks) if reading.zone else 0


def _by_zone(sheet: Sheet, view: Pixels, found: Found, today: date) -> Reading:
    spans = {name: found.zone.layout.spans[own] for name, own in zone.FIELDS.items()}
    spans["mrz"] = range(len(found.zone.text))
    matrix = sheet.show(view, found.degrees, found.outline(spans["mrz"]))
    places = {name: sheet.place(found.outline(span), matrix) for name, span in spans.items()}
    return Reading(zone.identity_in(found.zone, today), sheet, places, found.zone)


def _codes(sheet: Sheet, thorough: bool) -> Iterator[Barcode]:
    yield from find_barcodes(sheet.flat, try_harder=thorough)
    if thorough:
        fine = sheet.document.image(sheet.number, FINE_SIDE)
        if max(fine.shape) > WORKING_SIDE or sheet.flat is not sheet.photo:
            yield from find_barcodes(fine)
            yield from find_barcodes(fine, try_harder=True)


def _by_code(sheet: Sheet, content: bytes, trusted_keys: Sequence[bytes]) -> Reading | None:
    if identity := licence.identity_in(content):
        return Reading(identity, sheet)
    code = aadhaar.read_code(content, trusted_keys)
    return Reading(code.identity, sheet, signed_photo=code.photo) if code else None


def _by_print(sheets: list[Sheet]) -> Reading | None:
    """The page that yields most fields."""
    pages = [(read_print(sheet.lines, sheet.scan.height), sheet) for sheet in sheets]
    printed, sheet = max(pages, key=lambda each: (len(each[0].boxes), len(each[1].lines)))
    if len(sheet.lines) < MIN_LINES_OF_A_DOCUMENT:
        return None
    places = {name: sheet.fractions(box) for name, box in printed.boxes.items()}
    return Reading(printed.identity, sheet, places)
