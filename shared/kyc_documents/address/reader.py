"""Reads a file as a proof of address. These functions run in a decoder process."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from kyc_documents import images
from kyc_documents.address.bill import Bill, read_page
from kyc_documents.address.dates import Basis
from kyc_documents.address.masking import search
from kyc_documents.address.verdict import Claim, Verdict, judge
from kyc_documents.images import Pixels
from kyc_documents.ocr import Scan
from kyc_documents.pages import Document
from kyc_documents.quality import fault_of
from kyc_documents.text import Box

MAX_PAGES_READ = 3
PREVIEW_SIDE = 1400
HEAD = 0.42  # of a page's height: most pages say all that is needed above this

Picture = Callable[[], Pixels]


@dataclass(frozen=True)
class Examined:
    """The page that comes nearest to proving the claim."""

    bill: Bill
    verdict: Verdict
    preview: bytes  # JPEG
    preview_size: tuple[int, int]
    block_crop: bytes | None
    fault: str | None  # what is wrong with the photo, if something could not be read
    is_masked: bool  # the original shows a number that the preview hides
    is_cleared: bool  # all of it was searched, and it shows no such number


@dataclass(frozen=True)
class Reading:
    bill: Bill
    fault: str | None = None


def read_bill(content: bytes) -> Reading:
    """The first page with an addressee and a date, or else the nearest to it."""
    read: dict[int, tuple[int, Bill, Picture]] = {}
    for bill, picture in _readings(Document(content), {}):
        found = bool(bill.blocks and bill.blocks[0].has_postcode) + bool(bill.dates)
        if found == 2 and bill.dates[0].basis == Basis.ISSUE_LABEL:
            return Reading(bill)
        read[bill.page] = found, bill, picture
    found, bill, picture = max(read.values(), key=lambda each: each[0])
    return Reading(bill, fault_of(picture()) if found < 2 and bill.by_ocr else None)


def examine(content: bytes, claim: Claim) -> Examined:
    judged: dict[int, tuple[Bill, Verdict, Picture]] = {}
    scans: dict[int, Scan] = {}
    document = Document(content)
    for bill, picture in _readings(document, scans):
        verdict = judge(bill, claim)
        judged[bill.page] = bill, verdict, picture
        if verdict.status == "pass" and bill.dates[0].basis == Basis.ISSUE_LABEL:
            break
    bill, verdict, picture = min(judged.values(), key=lambda each: _distance(*each[:2]))
    # A later page's loose date does not outweigh the day of issue that another page states.
    for other, its_verdict, its_picture in judged.values():
        overrules = other.dates and bill.dates and other.dates[0].basis > bill.dates[0].basis
        if verdict.status == "pass" and overrules and not its_verdict.date_agrees:
            bill, verdict, picture = other, its_verdict, its_picture
    # Reading the rest of a photo is costly, and only in India does an Aadhaar prove an address.
    aadhaar = search(document, scans, bill.page, read_on=claim.address.country == "IN")
    image = picture() if aadhaar.masked is None else aadhaar.masked
    preview = images.shrink(image, PREVIEW_SIDE)
    crop = None
    if verdict.block:
        scale = image.shape[0] / bill.height
        box = Box(*(edge * scale for edge in verdict.block.box))
        crop = images.jpeg(images.crop(image, box, margin=image.shape[0] / 100))
    fault = fault_of(picture()) if bill.by_ocr and verdict.status != "pass" else None
    size = preview.shape[1], preview.shape[0]
    is_cleared = aadhaar.is_complete and not aadhaar.found
    return Examined(
        bill, verdict, images.jpeg(preview), size, crop, fault, aadhaar.found, is_cleared
    )


def _distance(bill: Bill, verdict: Verdict) -> tuple[bool, ...]:
    return (
        verdict.status != "pass",
        not verdict.name_agrees,
        not verdict.address_agrees,
        "address_not_found" in verdict.reason_codes,
        not bill.dates,
    )


def _readings(document: Document, scans: dict[int, Scan]) -> Iterator[tuple[Bill, Picture]]:
    """Readings of the first pages, the cheapest first. A page's later reading is the fuller.

    Each scan that is made is left in `scans`, by its page.
    """
    numbers = document.page_numbers[:MAX_PAGES_READ]
    to_scan = []
    for number in numbers:
        page = document.words(number)
        if page and page.is_typeset:
            bill = read_page(number, page.width, page.height, page.lines, by_ocr=False)
            yield bill, partial(document.image, number, PREVIEW_SIDE)
            # The first page's text may be in a font with no character map, or a form's blanks.
            if number > 1 or bill.dates or any(block.has_postcode for block in bill.blocks):
                continue
        to_scan.append(number)
    for number in to_scan:
        scan = scans[number] = Scan(document.image(number))
        head = [box for box in scan.boxes if box.top < scan.height * HEAD]
        for boxes in (head, scan.boxes):
            bill = read_page(number, scan.width, scan.height, scan.read(boxes), by_ocr=True)
            yield bill, partial(getattr, scan, "image")
