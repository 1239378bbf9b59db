"""Fictional reports, in every format that is read."""

import io
import re
import zipfile
from html import escape

import pypdfium2
import xlsxwriter
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from kyc_briefing.ledger.build import read_report
from kyc_briefing.writing.sources import Document, Sources

COMPANY = "Harbourlight Ferries Ltd"


def annual(year=2023, sales=("48,210", "45,977"), company=COMPANY):
    """A report as a list of paragraphs and tables. A table is a list of rows."""
    now, before = str(year)[2:], str(year - 1)[2:]
    return [
        f"{company} annual report",
        f"{company} is the largest operator of ferries on the Quillon coast.",
        "We received a subpoena from the harbour authority about our fuel contracts.",
        "Consolidated Statements of Income",
        "(In thousands, except per share amounts)",
        [
            ["", "Years ended December 31,"],
            ["", str(year), str(year - 1)],
            ["Net sales", f"${sales[0]}", f"${sales[1]}"],
            ["Cost of sales", f"30,1{now}", f"30,1{before}"],
            ["Other expense, net", f"(4{now})", f"(4{before})"],
            ["Net income", f"6,3{now}", f"6,3{before}"],
            ["Diluted earnings per share", f"$1.{now}", f"$1.{before}"],
        ],
        f"As of December 31, {year}, the company had 1,2{now} employees.",
    ]


def restated():
    """The next year's report, which gives 2023's sales another value."""
    return annual(2024, ("51,402", "47,655"))


def as_html(blocks):
    def table(rows):
        width = max(map(len, rows))
        lines = (
            "".join(f"<td>{escape(cell)}</td>" for cell in row[:-1])
            + f'<td colspan="{width - len(row) + 1}">{escape(row[-1])}</td>'
            for row in rows
        )
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"

    parts = (f"<p>{escape(b)}</p>" if isinstance(b, str) else table(b) for b in blocks)
    return f"<html><body>{''.join(parts)}</body></html>".encode()


def as_text(blocks):
    def table(rows):
        return "\n".join(row[0].ljust(36) + "".join(c.rjust(14) for c in row[1:]) for row in rows)

    return "\n\n".join(b if isinstance(b, str) else table(b) for b in blocks).encode()


def as_docx(blocks):
    def paragraph(text):
        return f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>"

    def table(rows):
        cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
        return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"

    body = "".join(paragraph(b) if isinstance(b, str) else table(b) for b in blocks)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    return out.getvalue()


def as_xlsx(blocks):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Accounts")
        rows = [row for b in blocks for row in ([[b]] if isinstance(b, str) else b)]
        for down, row in enumerate(rows):
            for across, text in enumerate(row):
                if re.fullmatch(r"[$(]?[\d,.]+\)?", text):
                    number = float(re.sub(r"[$,)]", "", text).replace("(", "-"))
                    code = "$" * ("$" in text) + ("0.00" if "." in text else "#,##0")
                    style = book.add_format({"num_format": "0" if text.isdigit() else code})
                    sheet.write_number(down, across, number, style)
                elif text:
                    sheet.write_string(down, across, text)
    return out.getvalue()


def as_pdf(blocks):
    """Each row is drawn from the right, so that the file's own order swaps the columns."""
    canvas, y = Canvas(out := io.BytesIO(), (612, 792)), 740
    for block in blocks:
        for row in [[block]] if isinstance(block, str) else block:
            if y < 60:
                canvas.showPage()
                y = 740
            canvas.setFont("Helvetica", 10)
            if len(row) == 2 and not row[0]:
                canvas.drawCentredString(425, y, row[1])
            else:
                for index in reversed(range(1, len(row))):
                    canvas.drawRightString(330 + 80 * index, y, row[index])
                canvas.drawString(50, y, row[0])
            y -= 15
        y -= 12
    canvas.save()
    return out.getvalue()


def as_scan(blocks):
    picture = pypdfium2.PdfDocument(as_pdf(blocks))[0].render(scale=2.5).to_pil()
    canvas = Canvas(out := io.BytesIO(), (612, 792))
    canvas.drawImage(ImageReader(picture.convert("L").rotate(0.7, fillcolor=255)), 0, 0, 612, 792)
    canvas.save()
    return out.getvalue()


def long_report(sections, company=COMPANY):
    """Text that divides into this many sections, each with a figure and a name of its own."""
    filler = "The ferries sailed to their timetable, and the crews kept the decks in order. " * 50
    paragraphs = (
        f"Route r{n}x of {company} had fares of ${n + 11},500 in 2023. {filler}"
        for n in range(sections)
    )
    return "\n\n".join(paragraphs).encode()


def figures_of(blocks):
    return read_report(as_html(blocks), "report.html").figures


def sources_of(*reports):
    return Sources(
        [
            Document(f"D{n}", f"report{n}.html", read_report(as_html(blocks), "report.html"))
            for n, blocks in enumerate(reports, 1)
        ]
    )


def sensible(asked):
    """What a model that follows its instructions answers."""
    figures = re.findall(r"\{((?:D\d+-)?F\d+) = ([^,]*)", asked.data)
    texts = [f"{label} came to {{{name}}}." for name, label in figures[:3]]
    if asked.model == "map":
        return {"points": texts}
    return {"points": [{"text": text, "notes": ["N1"]} for text in texts]}
