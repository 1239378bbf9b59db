"""Finds each name on a page that has an address attached, and tells addressee from sender."""

import re
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, get_args

from kyc_documents.address.dates import dates_in
from kyc_documents.address.layout import NEXT_LINE, Layout, aligned, gap
from kyc_documents.address.words import VOCABULARY, entries, folded, spaced, squeezed, terms
from kyc_documents.text import Box, Text

Label = Literal["addressee", "name", "address", "supply", "part", "sender", "other"]

MAX_ADDRESS_LINES = 8
MAX_LINE_CHARACTERS = 160
MAX_NAME_WORDS = 10
MAX_FIELDS_BETWEEN = 3  # such as an account number, between a name and its address
MAX_CELL_GAP = 22  # line heights between a label and the value to its right
MAX_ROWS_TO_LABEL = 12  # line heights between a name and a label that says "address"

_LABELS: dict[str, Label] = {
    term: label for label in get_args(Label) for term in terms("labels", label)
}
_OTHER = re.compile(
    rf"(?:{'|'.join(entries(VOCABULARY['labels']['other']))})\b(?! (street|road|aviv))"
)
_NOT_ADDRESS = re.compile(
    r"(?i)\b(statement|invoice)\b|@|www\.|\.com\b|[$£€₹]"
    r"|\d[.,]\d\d ?[a-z]{0,4}$|\d{10}|\d{4} \d{4} \d{4}|(?:\d{3,5}[-. )]+){2}\d{3,4}$"
)
_POSTCODE = re.compile(r"\b(\d{4,6}|\d{3} \d{2,3}|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]\w)\b")
_LINE_END = re.compile(
    r"[A-Z]{2,3}$|([A-Z]{2,3} )?(\d{4,6}(-\d{4})?|[A-Z]\w{1,3} ?\d\w\w)(,|$)"
    rf"|(?i:#|{'|'.join(terms('addresses', 'flats'))})\W*\d"
)
_GREETING = re.compile(r"(?i)^(dear|hello|hi) ")
_REMARK = re.compile(r"\s*\((.*)\)$")
# What may stand before a colon in an address itself: "Flat No: 4".
_NUMBERED = (terms("addresses", key) for key in ("flats", "numbered", "number_names"))
_INSIDE_ADDRESS = re.compile(rf"\d|\b({'|'.join(chain(*_NUMBERED))})\W*(no\W*)?$")
_CODE = re.compile(r"[A-Z]{0,3}[-/ ]?(\d[-/ ]?){7,}")  # an account's number, without a label
_ASIDE = re.compile(rf"(?:{'|'.join(entries(VOCABULARY['names']['asides']))})\b")


@dataclass(frozen=True)
class Block:
    """A name, and the address that the page gives for it."""

    name: Text
    address: tuple[Text, ...]
    label: Label | None  # the name's own
    supply_address: tuple[Text, ...] = ()  # where the page gives one besides
    is_attached: bool = True  # the address stands directly under the name
    is_letterhead: bool = False  # the name is printed far larger than the address

    @property
    def box(self) -> Box:
        return Box.around(line.box for line in (self.name, *self.address))

    @property
    def is_organisation(self) -> bool:
        return names_an_organisation(self.name.text)

    @property
    def has_title(self) -> bool:
        return spaced(self.name.text).partition(" ")[0] in terms("names", "titles")

    @property
    def has_postcode(self) -> bool:
        return any(_POSTCODE.search(folded(line.text)) for line in self.address)


def blocks_of(layout: Layout) -> list[Block]:
    """Every name with an address, the likeliest addressee first. Senders are left out."""
    layout = _rejoined(layout)
    page = _Page(layout)
    blocks = [block for line in layout.lines for block in page.blocks_at(line)]
    inner_lines = {line for block in blocks for line in block.address[1:]}
    return sorted(
        blocks,
        key=lambda block: (
            not any(map(_has_digit, block.address)),
            block.label not in ("addressee", "name"),
            not block.has_title,
            block.is_letterhead,
            not block.has_postcode,
            block.is_organisation or names_an_organisation(block.address[0].text),
            block.name in inner_lines,
            len(block.name.text.split()) not in range(2, 6),
            not any(map(_has_digit, block.address[:2])),
        ),
    )


def licence_blocks(layout: Layout) -> list[Block]:
    """A driving licence numbers its fields: 1 and 2 are the name, and 8 is the address."""
    fields: dict[str, tuple[Text, str]] = {}
    for line in layout.lines:
        if found := re.fullmatch(r"([12])[. ]*([^\W\d][^\d]+)|(8)[. ]*(.{8,})", line.text):
            fields.setdefault(found[1] or found[3], (line, found[2] or found[4]))
    if fields.keys() != {"1", "2", "8"}:
        return []
    (family, _), (given, _), (street, first) = (fields[number] for number in "128")
    name = Text(f"{fields['1'][1]} {fields['2'][1]}", Box.around((family.box, given.box)))
    town = layout.below(street)
    return [Block(name, (replace(street, text=first), *([town] if town else [])), "addressee")]


def names_an_organisation(text: str) -> bool:
    words = spaced(text).split()
    is_street = bool(words) and words[-1] in terms("addresses", "street_types")  # Bank Street
    return not is_street and not terms("names", "organisations").isdisjoint(words)


def is_aside(text: str) -> bool:
    """Whether the text names a relative or a landmark: `S/O Ravi Rao`, `Near the lake`."""
    return bool(_ASIDE.match(spaced(text))) and not re.match(r"\W*nr\W*\d", folded(text))


class _Page:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._fields = {line: _split(line) for line in layout.lines}
        self._unknown_labels = {line for line in layout.lines if self._is_between_labels(line)}
        self._fields |= {line: ("other", replace(line, text="")) for line in self._unknown_labels}
        self._labelled = {
            kind: [
                (line, address)
                for line, (label, _) in self._fields.items()
                if label == kind and (address := self._address_for(line))
            ]
            for kind in ("address", "supply")
        }

    def blocks_at(self, line: Text) -> list[Block]:
        own, value = self._fields[line]
        if own not in (None, "addressee", "name", "address", "supply") or not value.text:
            return []
        if self._layout.left_of(line) in self._unknown_labels:
            return []
        value = replace(value, text=_bare_name(value.text))
        # A whole block may be run together on one line: "Ada Rao, 12 MG Road, Pune 411001".
        head, _, tail = re.sub(r" *[|·•]", ",", value.text).partition(",")
        runs_on = " " in head.strip() and any(map(str.isdigit, tail))
        name = replace(value, text=head) if runs_on else value
        if len(name.text) < 3 or len(name.text.split()) > MAX_NAME_WORDS:
            return []
        if _has_digit(name) and (name.text[0].isdigit() or not names_an_organisation(name.text)):
            return []
        label = own or self._label_of(line)
        if label in ("sender", "part") or is_aside(name.text):
            return []
        start = [replace(value, text=tail.strip())] if runs_on else []
        start = [each for each in start if _split(each)[0] != "other"]
        attached = self._run(line, start, may_skip=True)
        if not any(map(_has_digit, attached)):
            attached = ()
        supply = self._nearest("supply", line, anywhere=True)
        # A line under a name may be an account number, which is no address.
        if len(spaced(" ".join(each.text for each in attached)).split()) < 3:
            attached = ()
        may_be_apart = label is not None or _stands_as_a_name(name.text)
        address = attached or (may_be_apart and (self._nearest("address", line) or supply))
        if not address:
            return []
        large = name.box.height > 1.35 * max(each.box.height for each in address)
        role = label if label in ("addressee", "name", "supply") else None
        return [
            Block(name, address, role, supply if supply != address else (), bool(attached), large)
        ]

    def _is_between_labels(self, line: Text) -> bool:
        """In a form, whatever stands in the column of labels is one, known to us or not."""
        if self._fields[line][0] or _has_digit(line):
            return False
        above, under = self._layout.above(line), self._layout.below(line)
        if not (above and under and self._bare_label(above) and self._bare_label(under)):
            return False
        cell, over = self._layout.right_of(line), self._layout.right_of(above)
        return bool(cell and over and not self._fields[over][0] and aligned(cell.box, over.box))

    def _label_of(self, line: Text) -> Label | None:
        """The label that stands alone to the left of a line, or else above it."""
        left, above = self._layout.left_of(line), self._layout.above(line, 3)
        if left and gap(left, line) < MAX_CELL_GAP and (label := self._bare_label(left)):
            # A label with a block of its own beneath it says nothing of the next column.
            under = self._layout.below(left)
            if not (under and self._fields[under][0] is None and gap(left, line) > 8):
                return label if label != "other" else None
        label = self._bare_label(above) if above else None
        return label if label != "other" else None

    def _bare_label(self, line: Text) -> Label | None:
        label, value = self._fields[line]
        return None if value.text else label

    def _nearest(self, kind: str, name: Text, anywhere: bool = False) -> tuple[Text, ...]:
        """The address under the label of this kind that is nearest to a name."""

        def distance(label: Text) -> float:
            down = (label.box.middle - name.box.middle) / name.box.height
            across = abs(label.box.left - name.box.left) / name.box.height
            return abs(down) * (1 if down > -0.5 else 3) + across / 8

        near = [
            (distance(label), address)
            for label, address in self._labelled[kind]
            if (anywhere or distance(label) < MAX_ROWS_TO_LABEL) and not self._is_senders(label)
        ]
        return min(near, key=lambda each: each[0])[1] if near else ()

    def _is_senders(self, label: Text) -> bool:
        """Whether "Address" follows "Branch" or a company's name, with no customer in between."""
        line: Text | None = label
        for _ in range(MAX_FIELDS_BETWEEN):
            line = line and self._layout.above(line)
            if line is None or self._fields[line][0] in ("addressee", "name"):
                return False
            kind = self._fields[line][0]
            is_issuer = kind is None and names_an_organisation(line.text)
            if kind == "sender" or is_issuer or "branch" in squeezed(line.text):
                return self._fields[label][0] == "address"
        return False

    def _address_for(self, label: Text) -> tuple[Text, ...]:
        """The address that a label announces: on its own line, to its right, or beneath it."""
        value = self._fields[label][1]
        if value.text:
            return self._run(label, [value], indented=True)
        right, under = self._layout.right_of(label), self._layout.below(label)
        beneath = self._run(label, [])
        if right and gap(label, right) < MAX_CELL_GAP and self._is_address(right):
            is_heading = under and beneath and _has_digit(under) and gap(label, right) > 8
            if not is_heading:
                return self._run(right, [self._fields[right][1]])
        return beneath

    def _run(
        self, line: Text, start: list[Text], *, may_skip: bool = False, indented: bool = False
    ) -> tuple[Text, ...]:
        """The lines of an address, going down from `line` until something else begins."""
        address, skipped, reach = list(start), 0, NEXT_LINE + 0.7
        while len(address) < MAX_ADDRESS_LINES:
            under = self._layout.below(line, reach)
            if under is None:
                break
            label, value = self._fields[under]
            hangs = (indented or self._fields[line][0]) and under.box.left > line.box.left
            if not (hangs or aligned(line.box, under.box)):
                break
            if not address and _CODE.fullmatch(value.text):
                label = "other"
            # To the right of "Supply address", a line is not the address of the name above it.
            is_claimed = may_skip and not address and self._label_of(under) in ("supply", "sender")
            if label == "part" and not value.text and (cell := self._layout.right_of(under)):
                address.append(cell)
            elif label != "other" and self._is_address(under) and not is_claimed:
                if self._ends_before(address, line, under):
                    break
                address.append(value)
            elif may_skip and not address and skipped < MAX_FIELDS_BETWEEN and label == "other":
                is_heading = not value.text and not self._layout.right_of(under)
                if is_heading or re.search(r"(?i)address|office|\bat:", under.text):
                    break  # it claims what follows it
                skipped += 1
            else:
                break
            # Lines are as far apart as the first two were, which may be double spacing.
            reach = max(NEXT_LINE, 1.15 * (under.box.middle - line.box.middle) / under.box.height)
            line = under
        return tuple(address)

    def _ends_before(self, address: list[Text], last: Text, line: Text) -> bool:
        """After the postcode only a place's name may follow, and only at the same spacing."""
        if not address or not _POSTCODE.search(
            re.sub(r"^\d+ \w+ \w+", "", folded(address[-1].text))
        ):
            return False
        if len(address) == 1 and "," not in address[0].text:
            return False  # a long house number
        close = self._layout.below(last, 1.8) is line or self._fields[line][0] == "part"
        return not close or len(line.text.split()) > 4 or names_an_organisation(line.text)

    def _is_address(self, line: Text) -> bool:
        label, value = self._fields[line]
        if label not in (None, "part") or not value.text or dates_in(folded(line.text)):
            return False
        left = self._layout.left_of(line)
        if left and gap(left, line) < 12 and self._bare_label(left) == "other":
            under = self._layout.below(left)
            if not under or not dates_in(folded(under.text)):
                return False
        return not _NOT_ADDRESS.search(line.text)


def _rejoined(layout: Layout) -> Layout:
    """Mend lines that a wide space has broken, as it often does before a flat or a postcode."""
    mended: dict[Text, Text] = {}  # by its last piece
    for piece in sorted(layout.lines, key=lambda each: each.box.left):
        line, left = piece, layout.left_of(piece)
        if left in mended and (space := gap(left, piece)) < 2.2 and _split(mended[left])[1].text:
            continues = left.text.endswith(",") or _LINE_END.match(piece.text) or space < 0.4
            if continues and _split(piece)[0] is None:
                start = mended.pop(left)
                box = Box.around((start.box, piece.box))
                line = replace(start, text=f"{start.text} {piece.text}", box=box)
        mended[piece] = line
    return Layout(mended.values(), layout.height)


def _split(line: Text) -> tuple[Label | None, Text]:
    """A line's label, if it starts with one, and the rest of it."""
    text = line.text.strip().lstrip(":").strip()
    if len(text) > MAX_LINE_CHARACTERS:
        return "other", line
    head, colon, rest = text.replace("：", ":").partition(":")
    # A label may be in two languages, with a stroke between them.
    label = _LABELS.get(squeezed(head)) or _LABELS.get(squeezed(head.rpartition("/")[2]))
    if label and (colon or label != "part" or squeezed(head) != "district"):
        return label, replace(line, text=rest.strip(" -"))
    if re.fullmatch(r"(\w+ )?names?\w* [a-z ]*address", spaced(head)):
        return "addressee", replace(line, text=rest.strip())
    if colon and not _INSIDE_ADDRESS.search(folded(head)):
        return "other", replace(line, text=rest.strip())
    words = text.split()
    for count in (4, 3, 2, 1):
        label = _LABELS.get(squeezed("".join(words[:count])))
        if label and label != "part" and len(words) > count and words[count][0].isalnum():
            if label == "other" or words[count][0].islower() or _OTHER.match(spaced(text)):
                break
            if count > 1 or label in ("addressee", "name") or squeezed(words[0]) == "address":
                # Without its colon, a single word may only happen to start the line.
                is_weak = label == "addressee" and count == 1
                return "name" if is_weak else label, replace(line, text=" ".join(words[count:]))
    if _OTHER.match(spaced(text)):
        return "other", replace(line, text=text if any(map(str.isdigit, text)) else "")
    return None, replace(line, text=text)


def _bare_name(text: str) -> str:
    """Without a greeting, or a remark in brackets that leaves the name the holder's."""
    text = _GREETING.sub("", text)
    remark = _REMARK.search(text)
    if remark is None:
        return text
    words = spaced(remark[1])
    is_reference = not re.search("[a-z]{3}", words) or (
        re.search(r"\d", words) and _OTHER.match(words)
    )
    holders = terms("labels", "addressee") | terms("names", "titles") | terms("names", "capacities")
    return text[: remark.start()] if is_reference or squeezed(words) in holders else text


def _has_digit(line: Text) -> bool:
    return any(map(str.isdigit, line.text))


def _stands_as_a_name(text: str) -> bool:
    return 1 < len(text.split()) < 7 and all(
        each[0].isupper() or len(each) < 4 for each in text.split()
    )
