"""Ways to lay a bill out. Positions are in points from the top left of an A4 page."""

import io
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

LABELS = {
    "en": {
        "issued": "Bill date|Statement Date|Invoice date|Date of issue|Issue Date|Date|Issued on",
        "due": "Due date|Payment due|Pay by|Please pay by|Payment Due Date",
        "next": "Next bill date|Next meter reading|Next statement date",
        "period": "Billing period|Bill period|Service period",
        "account": "Account number|Account No.|Customer reference|Consumer No",
        "to": "Bill to|Billed To|Customer|Account holder|Invoice to|Customer details",
        "name": "Name|Customer Name|Consumer name|Account holder",
        "address": "Address|Billing Address|Mailing address",
        "supply": "Supply address|Service Address",
        "office": "Registered office|Head office|Write to us at",
        "total": "Amount due|Total to pay",
        "title": "Your electricity bill|Gas and electricity statement|Water bill|TAX INVOICE",
        "until": "to|-",
    },
    "de": {
        "issued": "Rechnungsdatum|Datum", "due": "Fällig am|Zahlbar bis",
        "next": "Nächste Ablesung",
        "period": "Abrechnungszeitraum", "account": "Kundennummer|Vertragskonto",
        "to": "Rechnungsempfänger|Kunde", "name": "Name|Kunde", "address": "Anschrift|Adresse",
        "supply": "Lieferstelle", "office": "Absender", "total": "Rechnungsbetrag",
        "title": "Ihre Stromrechnung", "until": "bis|-",
    },
    "fr": {
        "issued": "Date de facture|Date d'émission|Facture du",
        "due": "Date d'échéance|À payer avant le",
        "next": "Prochaine facture", "period": "Période", "account": "N° client|Référence client",
        "to": "Titulaire du contrat|Client", "name": "Nom|Titulaire", "address": "Adresse",
        "supply": "Lieu de consommation", "office": "Siège social", "total": "Montant TTC",
        "title": "Votre facture d'électricité", "until": "au",
    },
}  # fmt: skip
FONTS = [("Helvetica", "Helvetica-Bold")] * 3 + [
    ("Times-Roman", "Times-Bold"),
    ("Courier", "Courier-Bold"),
]


@dataclass(frozen=True)
class Content:
    name: str
    address: list[str]
    issuer: str
    issuer_address: list[str]
    contact: str  # a member of the issuer's staff
    issued: str | None
    due: str
    next_bill: str
    period: tuple[str, str] | None
    language: str


class Sheet:
    def __init__(self, chance: Random, content: Content) -> None:
        self.file = io.BytesIO()
        self.canvas = Canvas(self.file, A4, invariant=True)
        self.font, self.bold = chance.choice(FONTS)
        self.size = 9 if self.font == "Courier" else chance.choice([9, 10, 11])
        self.leading = chance.uniform(1.15, 1.55)
        self.words = {k: chance.choice(v.split("|")) for k, v in LABELS[content.language].items()}
        until = f" {self.words['until']} "
        facts = {
            "account": f"{chance.randint(1000, 9999)} {chance.randint(1000, 9999)}",
            "issued": content.issued,
            "due": content.due,
            "next": content.next_bill,
        }
        self.facts = [(self.words[key], value) for key, value in facts.items() if value]
        if chance.random() < 0.4:
            chance.shuffle(self.facts)
        self.period = content.period and f"{self.words['period']}: {until.join(content.period)}"

    def text(self, x, y, *lines, size=None, bold=False, align="left") -> float:
        """Write lines downwards, and return the height of the next."""
        size = size or self.size
        self.canvas.setFont(self.bold if bold else self.font, size)
        draw = {
            "left": self.canvas.drawString,
            "right": self.canvas.drawRightString,
            "centre": self.canvas.drawCentredString,
        }[align]
        for line in filter(None, lines):
            draw(x, A4[1] - y, line)
            y += size * self.leading
        return y

    def box(self, x, y, width, height, grey=None) -> None:
        self.canvas.setFillGray(grey or 0)
        self.canvas.rect(
            x, A4[1] - y - height, width, height, stroke=not grey, fill=grey is not None
        )
        self.canvas.setFillGray(0)

    def inline(self) -> list[str]:
        return [f"{label}: {value}" for label, value in self.facts]

    def pairs(self, x, value_x, y, pairs=None, align="left") -> float:
        for label, value in pairs or self.facts:
            self.text(x, y, label, bold=True)
            y = (
                self.text(value_x, y, *([value] if isinstance(value, str) else value), align=align)
                + 2
            )
        return y

    def charges(self, y) -> None:
        y = self.text(50, y, self.words["title"], size=14, bold=True)
        y = self.text(50, y, self.period) + 12
        for item, amount in (("212 kWh x 0.28", "59.36"), (self.words["total"], "75.87")):
            self.text(50, y, item)
            y = self.text(540, y, amount, align="right") + 8

    def footer(self, c: Content) -> None:
        line = f"{c.issuer}. {self.words['office']}: {', '.join(c.issuer_address)}"
        self.text(297, 805, *textwrap.wrap(line, 120), size=7, align="centre")


def window_envelope(s: Sheet, c: Content) -> None:
    s.text(
        545,
        s.text(545, 55, c.issuer, size=16, bold=True, align="right"),
        *c.issuer_address,
        size=8,
        align="right",
    )
    s.text(60, 170, c.name, *c.address)
    s.pairs(320, 445, 180)
    s.charges(340)


def two_columns(s: Sheet, c: Content) -> None:
    s.text(50, 60, s.words["title"], size=18, bold=True)
    s.text(50, 90, *s.inline())
    s.text(50, s.text(50, 180, "From", bold=True), c.issuer, *c.issuer_address)
    s.text(310, s.text(310, 180, s.words["to"], bold=True), c.name, *c.address)
    s.charges(380)


def ruled_form(s: Sheet, c: Content) -> None:
    s.text(
        297,
        s.text(297, 50, c.issuer, size=15, bold=True, align="centre"),
        ", ".join(c.issuer_address),
        size=8,
        align="centre",
    )
    rows = [(s.words["name"], c.name), s.facts[0], (s.words["address"], c.address), *s.facts[1:]]
    end = s.pairs(56, 200, 120, rows)
    s.box(50, 104, 495, end - 104)
    s.charges(end + 50)


def inline_fields(s: Sheet, c: Content) -> None:
    s.text(50, s.text(50, 55, c.issuer, size=15, bold=True), *c.issuer_address, size=8)
    address = textwrap.wrap(f"{s.words['address']}: {', '.join(c.address)}", 80)
    s.charges(s.text(50, 180, f"{s.words['name']}: {c.name}", *address, *s.inline()) + 40)


def summary_strip(s: Sheet, c: Content) -> None:
    s.text(50, 60, c.issuer, size=20, bold=True)
    s.box(45, 85, 505, 42, grey=0.9)
    for column, (label, value) in enumerate(s.facts):
        s.text(52 + column * 126, 101, label, size=8)
        s.text(52 + column * 126, 117, value, bold=True)
    s.text(50, 175, c.name.upper(), *map(str.upper, c.address))
    s.charges(340)
    s.footer(c)


def letter(s: Sheet, c: Content) -> None:
    s.text(330, 60, c.issuer, *c.issuer_address)
    y = s.text(60, s.text(60, 190, c.name, *c.address) + 22, c.issued) + 22
    y = s.text(60, y, f"Dear {c.name},") + 10
    y = s.text(60, y, f"Your balance is 75.87. Please make sure that we have it by {c.due}.")
    s.text(60, y + 30, "Yours sincerely,", c.contact, c.issuer, *c.issuer_address)


def remittance_slip(s: Sheet, c: Content) -> None:
    s.text(40, 50, c.issuer, size=16, bold=True)
    s.text(560, 45, *s.inline(), align="right")
    s.text(
        40,
        s.text(40, 130, f"{s.words['supply']}:", bold=True),
        c.name.upper(),
        *map(str.upper, c.address),
    )
    s.charges(300)
    s.text(
        40,
        620,
        "Please return this portion with your payment",
        f"{s.words['due']}: {c.due}",
        size=8,
    )
    s.text(50, 700, c.name.upper(), *map(str.upper, c.address), size=9)
    s.text(330, 690, "Remit to:", c.issuer.upper(), *map(str.upper, c.issuer_address), size=9)


def bank_statement(s: Sheet, c: Content) -> None:
    s.text(40, 55, "Meridian Savings Bank", size=17, bold=True)
    s.text(40, 120, c.name, *c.address)
    branch = [("Branch", "Market Square"), ("Address", c.issuer_address), ("Manager", c.contact)]
    y = s.pairs(290, 370, 100, branch)
    y = max(s.text(290, y + 14, f"{s.words['issued']}: {c.issued}" if c.issued else ""), 260) + 30
    for row in [
        ("Date", "Details", "Amount"),
        *[(day, f"Transfer to {c.contact}", "20.00") for day in (c.period or ())],
    ]:
        for x, cell in zip((40, 180, 480), row, strict=True):
            s.text(x, y, cell)
        y += 16
    s.text(40, y + 30, f"Your next statement is due on {c.next_bill}.")


def return_line(s: Sheet, c: Content) -> None:
    s.text(545, 60, c.issuer, size=15, bold=True, align="right")
    s.text(57, 140, " · ".join([c.issuer, *c.issuer_address]), size=6)
    s.text(57, 158, c.name, *c.address)
    y = 165
    for label, value in s.facts:
        y = s.text(420, s.text(420, y, label, size=7) + 2, value) + 6
    s.charges(380)
    s.footer(c)


def address_on_right(s: Sheet, c: Content) -> None:
    y = s.text(40, s.text(40, 55, c.issuer, size=14, bold=True), *c.issuer_address, size=8)
    s.text(40, y + 30, *s.inline(), f"Contact: {c.contact}")
    s.text(555, 150, c.name, *c.address, align="right")
    s.charges(360)


def one_line(s: Sheet, c: Content) -> None:
    s.box(0, 0, 600, 80, grey=0.85)
    s.text(40, 50, c.issuer, size=20, bold=True)
    y = s.text(40, 115, c.name, size=12, bold=True)
    y = s.text(40, y, *textwrap.wrap(", ".join(c.address), 90)) + 25
    s.charges(s.text(40, y, *("   |   ".join(s.inline()[n : n + 2]) for n in (0, 2))) + 40)
    s.footer(c)


def both_addresses(s: Sheet, c: Content) -> None:
    s.text(40, 55, c.issuer, size=18, bold=True)
    s.pairs(310, 555, 80, align="right")
    s.text(40, s.text(40, 190, f"{s.words['to']}:", bold=True), c.name, *c.address)
    s.text(310, s.text(310, 190, f"{s.words['supply']}:", bold=True), *c.address)
    s.charges(380)
    s.footer(c)


def till_receipt(s: Sheet, c: Content) -> None:
    y = s.text(297, 60, c.issuer.upper(), *c.issuer_address, "-" * 44, align="centre")
    y = s.text(297, y, *s.inline(), "-" * 44, align="centre")
    s.charges(s.text(297, y, c.name, *c.address, "-" * 44, align="centre") + 40)


def side_panel(s: Sheet, c: Content) -> None:
    s.box(0, 0, 215, 842, grey=0.92)
    y = (
        s.text(
            14,
            s.text(14, 50, *textwrap.wrap(c.issuer, 20), size=13, bold=True),
            *c.issuer_address,
            size=7,
        )
        + 30
    )
    for label, value in s.facts:
        y = s.text(14, s.text(14, y, label.upper(), size=8, bold=True), value) + 12
    s.text(240, 60, s.words["title"], size=16, bold=True)
    y = s.text(240, s.text(240, 120, s.words["name"].upper(), size=8, bold=True), c.name) + 12
    s.text(240, s.text(240, y, s.words["address"].upper(), size=8, bold=True), *c.address)


def colon_grid(s: Sheet, c: Content) -> None:
    s.text(
        297,
        s.text(297, 45, c.issuer.upper(), size=14, bold=True, align="centre"),
        f"{s.words['office']}: {', '.join(c.issuer_address)}",
        size=7,
        align="centre",
    )
    wrapped = textwrap.wrap(", ".join(c.address).upper(), 30)
    rows = [
        (s.words["name"], f": {c.name.upper()}"),
        (s.words["address"], [f": {wrapped[0]}", *(f"  {w}" for w in wrapped[1:])]),
        ("Tariff", ": LT-2 Domestic"),
    ]
    s.size = 8
    s.pairs(25, 115, 110, rows)
    s.pairs(335, 455, 110, [(label, f": {value}") for label, value in s.facts])
    s.charges(280)


def cover_page(s: Sheet, c: Content) -> None:
    s.text(50, 70, c.issuer, size=22, bold=True)
    s.charges(130)
    s.box(45, 440, 505, 190)
    s.text(55, s.text(55, 465, c.name, bold=True), f"{s.facts[0][0]}: {s.facts[0][1]}", *c.address)
    s.text(320, 465, *s.inline()[1:])
    s.footer(c)


Layout = Callable[[Sheet, Content], None]
TUNED: list[Layout] = [
    window_envelope, two_columns, ruled_form, inline_fields, summary_strip, letter,
    remittance_slip, bank_statement, return_line, address_on_right, one_line, both_addresses,
]  # fmt: skip
# Kept apart, to show how the rules fare on layouts that they were not written for.
HELD_OUT: list[Layout] = [till_receipt, side_panel, colon_grid, cover_page]


def draw(layout: Layout, chance: Random, content: Content) -> bytes:
    sheet = Sheet(chance, content)
    layout(sheet, content)
    sheet.canvas.save()
    return sheet.file.getvalue()
