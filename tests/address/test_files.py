"""Whole files, through the reader and the command."""

import io
import json
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pypdfium2
import pytest
from PIL import Image, ImageFilter
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from bench.bills.cases import photograph
from kyc_cli.samples import bill
from kyc_documents.address.reader import examine
from kyc_documents.ocr import Scan
from kyc_documents.pages import Document
from kyc_shared.application import Address
from tests.address.pages import CLAIM
from tests.identity.specimens import AADHAAR, barcode
from tests.support.stack import KYC, application

TODAY = datetime.now(UTC).date()
NOW = replace(CLAIM, today=TODAY, issued_since=TODAY - timedelta(92))
HOME = Address(lines=["12 M.G. Rd"], city="Bangalore", postal_code="560 001", country="IN")
BILL = bill("Ada Rao", HOME)


def saved(image, kind):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def picture(pdf):
    return pypdfium2.PdfDocument(pdf)[0].render(2).to_pil()


def bound(*pdfs):
    whole = pypdfium2.PdfDocument.new()
    for pdf in pdfs:
        whole.import_pages(pypdfium2.PdfDocument(pdf))
    file = io.BytesIO()
    whole.save(file)
    return file.getvalue()


@pytest.mark.parametrize("make", [lambda: photograph(BILL, 1), lambda: saved(picture(BILL), "PDF")])
def test_a_photo_or_scan_is_read_by_ocr(make):
    examined = examine(make(), NOW)
    assert (examined.verdict.status, examined.bill.source) == ("pass", "ocr")
    crop = Image.open(io.BytesIO(examined.block_crop))
    assert crop.height < crop.width < examined.preview_size[0] / 2


def test_a_blurred_photo_says_so():
    examined = examine(saved(picture(BILL).filter(ImageFilter.GaussianBlur(6)), "JPEG"), NOW)
    assert examined.verdict.status != "pass" and examined.fault == "image_blurred"


def test_an_aadhaar_number_is_in_no_preview_or_field():
    card = HOME.model_copy(update={"lines": ["12 MG Road", "Aadhaar", "2341 2341 2346"]})
    examined = examine(bill("Ada Rao", card), NOW)
    shown = " ".join(line.text for line in Scan(Document(examined.preview).image()).read())
    assert examined.is_masked and "Ada Rao" in shown
    assert "2341" not in shown + repr(examined.verdict)
    assert not examine(BILL, NOW).is_masked


def page(footer, code=None):
    """A bill with something at its foot."""
    file = io.BytesIO()
    canvas = Canvas(file)
    head = ["Ada Rao", "12 MG Road", "Bengaluru 560001", "", "", f"Bill date: {TODAY:%d %B %Y}"]
    for row, line in enumerate([*head, *[""] * 30, *footer]):
        canvas.drawString(60, 760 - 15 * row, line)
    if code:
        canvas.drawImage(ImageReader(barcode(code, "QRCode", 4)), 350, 60, 160, 160)
    canvas.save()
    return file.getvalue()


MENTION = ["Link your Aadhaar at any branch", "Consumer no 100020003001"]


@pytest.mark.parametrize(
    ("make", "masked", "cleared"),
    [
        (lambda: BILL, False, True),
        (lambda: page(MENTION, "upi://pay?pa=power@example"), False, True),
        (lambda: saved(picture(page(MENTION)), "PNG"), False, True),
        (lambda: page(MENTION, '<PrintLetterBarcodeData uid="999941057058"/>'), True, False),
        (lambda: bound(*[BILL] * 5, page(["Aadhaar", AADHAAR])), True, False),
        (lambda: bound(BILL, saved(picture(page(["Aadhaar", AADHAAR])), "PDF")), False, False),
    ],
)
def test_a_file_is_cleared_only_if_all_of_it_was_searched_for_an_aadhaar(make, masked, cleared):
    examined = examine(make(), NOW)
    assert examined.verdict.status == "pass"
    assert (examined.is_masked, examined.is_cleared) == (masked, cleared)


def test_an_aadhaar_at_the_foot_of_a_photo_is_painted_out():
    examined = examine(saved(picture(page(["Government of India", AADHAAR])), "PNG"), NOW)
    shown = " ".join(line.text for line in Scan(Document(examined.preview).image()).read())
    assert examined.is_masked and "Ada Rao" in shown and "4105" not in shown


def test_name_address_and_date_must_be_on_one_page():
    theirs, old = bill("Ravi Rao", HOME), bill("Ada Rao", HOME, days_old=200)
    assert examine(bound(theirs, old), NOW).verdict.reason_codes == ["proof_of_address_too_old"]
    examined = examine(bound(theirs, BILL), NOW)
    assert (examined.verdict.status, examined.bill.page) == ("pass", 2)


def test_the_command_reads_every_file_and_names_the_bad_one(tmp_path):
    (tmp_path / "bill.pdf").write_bytes(BILL)
    (tmp_path / "notes.pdf").write_text("not a PDF")
    command = [*KYC, "read-bill", "notes.pdf", "bill.pdf", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    bad, good = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1 and done.stderr.startswith("kyc: notes.pdf: The file is not")
    assert bad["reason_codes"] == ["file_type_unsupported"]
    assert (good["name"], good["address"]) == ("Ada Rao", ["12 M.G. Rd", "Bangalore 560 001"])
    assert good["issued_on"] == [str(TODAY - timedelta(12))]


def test_the_command_checks_against_an_application(tmp_path):
    (tmp_path / "bill.pdf").write_bytes(BILL)
    declared = application("Rao", address={**HOME.model_dump(), "lines": ["14 MG Road"]})
    (tmp_path / "a.json").write_text(json.dumps(declared))
    command = [*KYC, "read-bill", "bill.pdf", "--application", "a.json", "--json"]
    row = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (row["status"], row["reason_codes"]) == ("fail", ["address_mismatch"])
    assert [each["name"] for each in row["components"] if not each["agrees"]] == ["house_and_flat"]
