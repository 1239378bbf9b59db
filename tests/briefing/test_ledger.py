import io
import zipfile
from decimal import Decimal

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from kyc_briefing.ledger.build import read_report
from kyc_briefing.reading.formats import read
from kyc_documents.errors import Unreadable
from tests.briefing import samples
from tests.briefing.samples import annual, figures_of

FORMATS = {
    "a.pdf": samples.as_pdf,
    "a.html": samples.as_html,
    "a.docx": samples.as_docx,
    "a.xlsx": samples.as_xlsx,
    "a.txt": samples.as_text,
    "scan.pdf": samples.as_scan,
}


def told(figures):
    return [(figure.label, figure.printed, figure.period.end) for figure in figures]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_figures(name):
    report = read_report(FORMATS[name](annual()), name)
    assert told(report.figures) == [
        ("Net sales", "$48,210 thousand", "2023-12-31"),
        ("Net sales", "$45,977 thousand", "2022-12-31"),
        ("Cost of sales", "$30,123 thousand", "2023-12-31"),
        ("Cost of sales", "$30,122 thousand", "2022-12-31"),
        ("Other expense, net", "-$423 thousand", "2023-12-31"),
        ("Other expense, net", "-$422 thousand", "2022-12-31"),
        ("Net income", "$6,323 thousand", "2023-12-31"),
        ("Net income", "$6,322 thousand", "2022-12-31"),
        ("Diluted earnings per share", "$1.23 per share", "2023-12-31"),
        ("Diluted earnings per share", "$1.22 per share", "2022-12-31"),
        ("Employees", "1,223 employees", "2023-12-31"),
    ]
    assert report.figures[0].value == Decimal(48_210_000) and report.entity == samples.COMPANY
    assert report.scanned_pages == ([1] if name == "scan.pdf" else [])


def test_a_figures_box_covers_it_on_the_page():
    left, top, right, bottom = read_report(samples.as_pdf(annual()), "a.pdf").figures[1].box
    assert 450 < left * 612 < 460 and right * 612 == pytest.approx(490, abs=1)
    assert top * 792 < 792 - 575 < bottom * 792 < top * 792 + 15


def test_an_opening_balance_belongs_to_the_day_before_its_period():
    rows = [
        ["$m", "Year ended June 30,"],
        ["", "2023", "2022"],
        ["Beginning balance", "710", "655"],
    ]
    rows += [["Pre-opening expenses", "12", "11"], ["Ending balance", "790", "710"]]
    ends = [figure.period.end for figure in figures_of([rows])]
    assert ends == ["2022-06-30", "2021-06-30", *["2023-06-30", "2022-06-30"] * 2]


def test_a_movement_belongs_to_the_balance_that_follows_it():
    rows = [["€’000", "Capital", "Reserves"], ["Balance at 1 January 2022", "100", "2,500"]]
    rows += [["Profit for the year", "–", "420"], ["Balance at 31 December 2022", "100", "2,920"]]
    assert told(figures_of([rows]))[1:3] == [
        ("Balance – Reserves", "€2,500 thousand", "2021-12-31"),
        ("Profit for the year – Reserves", "€420 thousand", "2022-12-31"),
    ]


def test_an_unknown_period_stays_unknown():
    rows = [["", "2023", "2022", "Change"], ["Fares", "$120", "$100", "20%"]]
    undated = ["Our fleet is modern. " * 9, [["Vessels", "$4,100"], ["Piers", "$950"]]]
    figures = figures_of([rows, *undated, "We owe $5 million on notes due in 2031."])
    assert [figure.period.end for figure in figures] == ["2023", "2022", None, None, None, None]


def test_shares_prices_and_rates_keep_their_own_scale():
    caption = (
        "(In millions, except number of shares, which are in thousands, and per share amounts)"
    )
    rows = [["", "2023", "2022"], ["Net income", "$910", "$880"]]
    rows += [["Weighted-average shares outstanding", "412,330", "415,020"]]
    rows += [["Repurchase of shares", "(150)", "(140)"], ["Dividends per share", "0.45", "0.40"]]
    rows += [["Effective tax rate", "21.5%", "20.9%"], ["Foreign tax rate differential", "7", "6"]]
    assert [figure.printed for figure in figures_of([caption, rows])[::2]] == [
        *("$910 million", "412,330 thousand shares", "-$150 million", "$0.45 per share"),
        *("21.5%", "$7 million"),
    ]


def test_a_date_centred_over_two_columns_on_paper_heads_both():
    canvas = Canvas(out := io.BytesIO(), (612, 792))
    canvas.setFont("Helvetica", 7)
    rights = [240, 310, 380, 450]
    for centre, text in (
        (212, "December 31, 2018"),
        (315, "September 30, 2018"),
        (422, "June 30, 2018"),
    ):
        canvas.drawCentredString(centre - 6 * (centre > 400), 700, text)
    for right, months, value in zip(
        rights, ("Three", "Three", "Nine", "Three"), "6543", strict=True
    ):
        canvas.drawCentredString(right - 28, 690, f"{months} Months")
        canvas.drawRightString(right, 680, f"${value},120")
    canvas.drawString(20, 680, "Net sales")
    canvas.save()
    assert [figure.period.name for figure in read_report(out.getvalue(), "a.pdf").figures] == [
        "quarter ended 31 December 2018",
        "quarter ended 30 September 2018",
        "nine months ended 30 September 2018",
        "quarter ended 30 June 2018",
    ]


@pytest.mark.parametrize(
    ("label", "end"), [("fiscal 2022", "2023-01-28"), ("fiscal 2023", "2023-01-28")]
)
def test_a_year_that_ends_in_january_is_named_as_its_report_names_it(label, end):
    blocks = [
        "Results for the year ended January 28, 2023.",
        f"Net sales were $9.1 billion in {label}.",
    ]
    assert figures_of(blocks)[0].period.end == end


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "Revenue was $12.4 million in 2023, compared to $9.8 million in 2022.",
            [("Revenue", "$12.4 million", "2023"), ("Revenue", "$9.8 million", "2022")],
        ),
        (
            "As of June 30, 2023 and 2022, debt was £3.1bn and £2.9bn, respectively.",
            [("Debt", "£3.1 billion", "2023-06-30"), ("Debt", "£2.9 billion", "2022-06-30")],
        ),
        (
            "In 2023, net sales fell 4% to Rs. 1,250 crore.",
            [("Net sales – decrease", "4%", "2023"), ("Net sales", "₹1,250 crore", "2023")],
        ),
        ("Revenue for 2023 was EUR 1.234,5 million.", [("Revenue", "€1,234.5 million", "2023")]),
        ("See Note 12 on page 45 of Form 10-K.", []),
    ],
)
def test_sentences(sentence, expected):
    assert told(figures_of([sentence])) == expected


@pytest.mark.parametrize(
    "text",
    [
        'Results\n\n$m,2023,2022\n,,\nRevenue,"1,250.5","1,100.0"\n',
        "Results;;\r\n$m;2023;2022\r\nRevenue;1.250,5;1.100,0\r\n",
        "$m;2023;2022\nRevenue;1 250,5;1 100,0\n",
        "Exported on,3 May 2024\n\n$m,2023,2022\nRevenue,1.2505e+03,１１００．０\n",
        "Year,Revenue ($m)\n2023,1250.5\n2022,1100.0\n",
        "Item,Year,$m\nRevenue,2023,1250.5\nRevenue,2022,1100.0\n",
        "$m\t2023\t2022\nRevenue\t1250.5\t1100.0\n",
    ],
)
def test_tables_as_spreadsheets_save_them(text):
    assert told(read_report(text.encode("utf-8-sig"), "a.csv").figures) == [
        ("Revenue", "$1,250.5 million", "2023"),
        ("Revenue", "$1,100.0 million", "2022"),
    ]


def test_hidden_text_and_note_marks_are_not_figures():
    page = '<p style="display:none">Revenue was $9 billion.</p><table><tr><td></td><td>2023</td>'
    page += "</tr><tr><td>Fee</td><td>$</td><td>(1.96<sup>2</sup></td><td>)</td></tr></table>"
    assert [figure.printed for figure in read_report(page.encode(), "a.html").figures] == ["-$1.96"]


def test_no_section_outgrows_a_model_and_every_figure_is_in_one():
    rows = [["", "2023"], *([f"Pier p{n}x", f"${n},100"] for n in range(1, 900))]
    report = read_report(samples.as_html(["Fares were $5 million. " * 2000, rows]), "a.html")
    spans = [range(*section.figures) for section in report.sections]
    assert [number for span in spans for number in span] == list(range(2899))
    assert max(map(len, spans)) < 140


def locked_pdf():
    canvas = Canvas(out := io.BytesIO(), encrypt=StandardEncryption("secret"))
    canvas.drawString(50, 50, "Sales")
    canvas.save()
    return out.getvalue()


def zip_of(name, content):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.txt", b"", "report_empty"),
        ("a.pdf", samples.as_pdf(annual())[:300], "file_damaged"),
        ("a.pdf", b"<html>Not found</html>", "file_damaged"),
        ("a.pdf", locked_pdf(), "file_password_protected"),
        ("a.docx", zip_of("word/document.xml", "<broken"), "file_damaged"),
        ("a.zip", zip_of("a.txt", "x"), "file_type_unsupported"),
        ("a.bin", bytes(range(256)), "file_type_unsupported"),
        ("a.txt", "Sales were ₹5 crore.".encode() + b"\x92", "report_not_utf8"),
        ("a.csv", "Sales,€5".encode("utf-16"), "report_not_utf8"),
        ("a.html", b"<p>Sales were \x805.", "report_not_utf8"),
        ("a.html", b"<meta charset=utf-8><p>Sales were \x805.", "report_not_utf8"),
        ("a.html", b"<div>" * 1500 + b"$5", "file_too_complex"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_say_what_is_wrong(name, content, code):
    with pytest.raises(Unreadable, match=code):
        read(content, name)
