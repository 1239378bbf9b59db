"""What a file shows its reader is read as shown, or is reported as unread."""

import io
import zipfile

import pytest
import xlsxwriter
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from kyc_briefing.ledger.build import read_report
from kyc_briefing.writing.coverage import coverage_of
from kyc_briefing.writing.sources import Document, Sources

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def coverage(report):
    (found,) = coverage_of(Sources([Document("D1", "a", report)]), {})
    return found.status, found.reason


@pytest.mark.parametrize(
    ("charset", "encoding"),
    [("windows-1252", "cp1252"), ("ISO-8859-1", "cp1252"), ("windows-1252", "utf-8-sig")],
)
def test_a_page_is_read_in_the_charset_that_it_declares(charset, encoding):
    page = f'<meta charset="{charset}"><p>Sales were €5 million.</p>'.encode(encoding)
    assert read_report(page, "a.html").figures[0].printed == "€5 million"


@pytest.mark.parametrize(
    ("caption", "code", "value", "printed"),
    [
        ("(USD in thousands)", "#,##0,", 48_210_000, "$48,210 thousand"),
        ("($ in millions)", "$#,##0.0,,_);($#,##0.0,,)", -48_210_000, "-$48.2 million"),
        ("($ in millions)", "#,##0,", 48_210_000, "$48,210 million"),
        ("", "$#,###,", 48_210_000, "$48,210 thousand"),
        ("", '$0.0,,"M"', 48_210_000, "$48.2 million"),
        ("", '[>=1000000]$0.0,,"M";[>=1000]$0.0,"K";$0', 48_210, "$48.2 thousand"),
        ("", r"[$₹-4009]##\,##\,##0", 4_821_000, "₹4,821,000"),
    ],
)
def test_a_number_format_may_divide_by_thousands(caption, code, value, printed):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Income")
        sheet.write(0, 0, f"Statement of income {caption}")
        sheet.write_row(1, 1, ["2023", "2022"])
        sheet.write(2, 0, "Net sales")
        sheet.write_row(2, 1, [value, value], book.add_format({"num_format": code}))
    assert read_report(out.getvalue(), "a.xlsx").figures[0].printed == printed


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def word(**parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, body in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {WORD}>{body}</w:{name}>")
    return read_report(out.getvalue(), "a.docx")


def test_footnotes_and_endnotes_are_read():
    report = word(
        document=paragraph("Net sales were $5 million."),
        footnotes='<w:footnote w:type="separator"><w:p/></w:footnote>'
        f"<w:footnote>{paragraph('We owe a fine of $9 million.')}</w:footnote>",
        endnotes=f"<w:endnote>{paragraph('Debt was $2 million.')}</w:endnote>",
    )
    assert [(each.number, each.location) for each in report.figures] == [
        ("5", "paragraph 1"),
        ("9", "footnote 1"),
        ("2", "endnote 1"),
    ]
    assert coverage(report) == ("complete", None)


@pytest.mark.parametrize(("inches", "status"), [(1, "complete"), (5, "partial")])
def test_a_large_picture_in_word_is_reported(inches, status):
    side = inches * 914_400
    picture = f'<w:p><w:r><inline><extent cx="{side}" cy="{side}"/><blip/></inline></w:r></w:p>'
    assert coverage(word(document=paragraph("Our results:") + picture))[0] == status


@pytest.mark.parametrize("in_form", [False, True])
@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ((50, 100, 500, 400), ("partial", "large pictures were not read, at page 1")),
        ((50, 100, 90, 90), ("complete", None)),  # a logo
        ((0, 550, 612, 240), ("complete", None)),  # under the text
    ],
)
def test_a_large_picture_beside_a_pages_text_is_reported(place, expected, in_form):
    canvas, picture = (
        Canvas(out := io.BytesIO(), (612, 792)),
        ImageReader(Image.new("L", (900, 900))),
    )
    if in_form:
        canvas.beginForm("picture")
        canvas.drawImage(picture, 0, 0, 1, 1)
        canvas.endForm()
        canvas.saveState()
        canvas.transform(place[2], 0, 0, place[3], *place[:2])
        canvas.doForm("picture")
        canvas.restoreState()
    else:
        canvas.drawImage(picture, *place)
    for height in (740, 720, 700):
        canvas.drawString(50, height, "The statement of income for the year is set out below.")
    canvas.save()
    assert coverage(read_report(out.getvalue(), "a.pdf")) == expected


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", "NaN"])
def test_a_failed_formula_is_no_part_of_its_rows_label(cell):
    text = f"$m,2023,2022\nNet sales,{cell},450\nNet income,63,62\n"
    first = read_report(text.encode(), "a.csv").figures[0]
    assert (first.label, first.printed, first.period.end) == ("Net sales", "$450 million", "2022")
