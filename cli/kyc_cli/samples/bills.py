"""A specimen electricity bill, as a PDF file."""

import io
from datetime import UTC, datetime, timedelta

from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

from kyc_cli.samples.lettering import printable
from kyc_shared.application import Address

CHARGES = (
    ("Electricity used, 212 kWh", "59.36"),
    ("Standing charge, 30 days", "12.90"),
    ("Tax", "3.61"),
    ("Total to pay", "75.87"),
)


def bill(name: str, address: Address, *, days_old: int = 12) -> bytes:
    issued = datetime.now(UTC).date() - timedelta(days_old)
    file = io.BytesIO()
    page = Canvas(file, A4, invariant=True)
    page.setTitle("Specimen electricity bill")

    def write(x: int, y: int, *lines: str, size: int = 11, bold: bool = False) -> None:
        page.setFont("Helvetica-Bold" if bold else "Helvetica", size)
        for row, line in enumerate(lines):
            page.drawString(x, y - row * size * 1.4, printable(line))

    page.setFillColorRGB(0.75, 0.14, 0.17)
    write(410, 775, "SPECIMEN", size=24, bold=True)
    write(56, 60, "This bill is fictional. It proves nothing about anyone.", size=9)
    page.setFillColorRGB(0.14, 0.24, 0.43)
    write(56, 775, "Utopia Power Ltd", size=22, bold=True)
    write(56, 755, "Registered office: 1 Dynamo Way, Zenith 00100, Utopia", size=9)
    write(56, 520, "Your electricity bill", size=16, bold=True)
    page.setFillGray(0.1)
    town = " ".join(filter(None, (address.city, address.region, address.postal_code)))
    write(56, 690, name, *address.lines, town)
    write(380, 690, "Account number", "Bill date", "Payment due")
    write(475, 690, "4400 1827", f"{issued:%d %b %Y}", f"{issued + timedelta(21):%d %b %Y}")
    for row, (item, amount) in enumerate(CHARGES):
        y = 485 - row * 26
        write(56, y, item, bold=row == len(CHARGES) - 1)
        page.drawRightString(540, y, amount)
        page.setStrokeGray(0.8)
        page.line(56, y - 9, 540, y - 9)
    page.save()
    return file.getvalue()
