"""Pages typed as text, in which three spaces part columns."""

import re
from dataclasses import replace
from datetime import date

from kyc_documents.address.bill import read_page
from kyc_documents.address.components import Address
from kyc_documents.address.names import Name
from kyc_documents.address.verdict import Claim, judge
from kyc_documents.text import Box, Text

CLAIM = Claim(
    Name("Ada", "Rao", "female"),
    Address(("12 MG Road",), "Bengaluru", None, "560001", "IN"),
    today=date(2026, 6, 20),
    issued_since=date(2026, 3, 20),
)


def typed(text):
    lines = [
        Text(cell[0], Box(cell.start() * 5, 40 + row * 13, cell.end() * 5, 50 + row * 13))
        for row, line in enumerate(text.splitlines())
        for cell in re.finditer(r"\S+(?: {1,2}\S+)*", line)
    ]
    return read_page(1, 595, 842, lines, by_ocr=False)


def reasons(text, **changes):
    return judge(typed(text), replace(CLAIM, **changes)).reason_codes
