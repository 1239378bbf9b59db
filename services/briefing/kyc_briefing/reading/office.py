"""Reads Word documents and Excel workbooks."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lxml import etree

from kyc_briefing.reading.blocks import Block, Cell, Paragraph, Reading, Table, joined, tidy
from kyc_briefing.reading.number_formats import shown
from kyc_documents.errors import Unreadable

MAX_UNPACKED_BYTES = 400 * 2**20
LARGE_PICTURE = 9 * 914_400**2  # nine square inches, in Word's units
_WORD_TEXT = etree.XPath(
    ".//*[local-name()='r'][not(*/*[local-name()='vertAlign' and @*='superscript'])]"
    "[not(*/*[local-name()='vanish'])]/*[local-name()='t' or local-name()='tab' "
    "or local-name()='br' or local-name()='noBreakHyphen']"
)


def read_office(content: bytes) -> Reading:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Unreadable("file_too_complex")
            if "word/document.xml" in archive.namelist():
                return _word_document(archive)
            if "xl/workbook.xml" in archive.namelist():
                return Reading(_workbook(content, archive))
    except Unreadable, MemoryError:
        raise
    except Exception:  # zip, zlib, XML and the workbook reader each have their own
        raise Unreadable("file_damaged") from None
    raise Unreadable("file_type_unsupported")


def _part(archive: zipfile.ZipFile, name: str) -> Any:
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))


def _attribute(element: Any, name: str) -> str:
    """An attribute in whatever namespace, since Office has two sets of them."""
    pairs = () if element is None else element.items()
    return next((str(value) for key, value in pairs if key.rpartition("}")[2] == name), "")


def _word_document(archive: zipfile.ZipFile) -> Reading:
    """The body, and then its footnotes and endnotes."""
    reading = _word(_part(archive, "word/document.xml"))
    for kind in ("footnote", "endnote"):
        if (name := f"word/{kind}s.xml") not in archive.namelist():
            continue
        notes = _part(archive, name).iterfind(f"{{*}}{kind}")
        real = (note for note in notes if _attribute(note, "type") in ("", "normal"))
        for number, note in enumerate(map(_word, real), 1):
            reading.blocks += [replace(each, place=f"{kind} {number}") for each in note.blocks]
            reading.unread_pictures += [f"{kind} {number}"] * bool(note.unread_pictures)
    return reading


def _has_large_picture(element: Any) -> bool:
    """An embedded workbook is shown as a picture too. A text box is read with its paragraph."""
    return element.find(".//{*}OLEObject") is not None or any(
        int(extent.get("cx", 0)) * int(extent.get("cy", 0)) >= LARGE_PICTURE
        and extent.getparent().find(".//{*}blip") is not None
        for extent in element.iter("{*}extent")
    )


def _word(root: Any) -> Reading:
    def text(element: Any) -> str:
        def run(node: Any) -> str:
            return node.text or {"ab": " ", "br": " ", "en": "-"}.get(node.tag[-2:], "")

        found: list[Any] = [_WORD_TEXT(paragraph) for paragraph in element.iter("{*}p")]
        return tidy(" ".join("".join(map(run, nodes)) for nodes in found))

    blocks: list[Block] = []
    pictures, tables = list[str](), 0
    for element in root.iter("{*}p", "{*}tbl"):
        if next(element.iterancestors("{*}tbl", "{*}p"), None) is not None:
            continue
        if _has_large_picture(element):
            pictures.append(f"the end of {blocks[-1].place}" if blocks else "the start")
        if element.tag.endswith("}p"):
            if words := text(element):
                blocks.append(Paragraph(words, f"paragraph {len(blocks) - tables + 1}"))
            continue
        rows, spans = [], False
        for row in element.iter("{*}tr"):
            cells, column = [], int(_attribute(row.find("{*}trPr/{*}gridBefore"), "val") or 0)
            for cell in row.iterfind("{*}tc"):
                wide = int(_attribute(cell.find("{*}tcPr/{*}gridSpan"), "val") or 1)
                cells.append(Cell(text(cell), column, column + wide))
                column, spans = column + wide, spans or wide > 1
            if cells := joined(cells):
                rows.append(cells)
        if rows:
            tables += 1
            blocks.append(Table(rows, f"table {tables}", spans=spans))
    return Reading(blocks, unread_pictures=list(dict.fromkeys(pictures)))


def _workbook(content: bytes, archive: zipfile.ZipFile) -> list[Block]:
    from python_calamine import CalamineWorkbook
    from xlsxwriter.utility import xl_rowcol_to_cell

    blocks: list[Block] = []
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for name, formats in _formats(archive):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        top, left = sheet.start or (0, 0)
        merged = {start: end[1] for start, end in sheet.merged_cell_ranges or ()}
        rows = []
        for down, values in enumerate(sheet.to_python(), top):
            cells = []
            for across, value in enumerate(values, left):
                if value != "":
                    address = xl_rowcol_to_cell(down, across)
                    text, scale = shown(value, formats.get(address, ""))
                    right = merged.get((down, across), across) + 1
                    cells.append(Cell(text, across, right, None, f"{name}!{address}", scale))
            if cells := joined(cells):
                rows.append(cells)
        if rows:
            blocks += [Paragraph(name, f"sheet {name}"), Table(rows, f"sheet {name}")]
    return blocks


def _formats(archive: zipfile.ZipFile) -> Iterator[tuple[str, dict[str, str]]]:
    """Each sheet's number formats by cell: only they tell a percentage or a currency."""
    codes = {"5": "$0", "6": "$0", "7": "$0.00", "8": "$0.00", "9": "0%", "10": "0.00%"}
    codes |= {"2": "0.00", "3": "#,##0", "4": "#,##0.00"}
    by_style: list[str] = []
    if "xl/styles.xml" in archive.namelist():
        styles = _part(archive, "xl/styles.xml")
        codes |= {each.get("numFmtId"): each.get("formatCode") for each in styles.iter("{*}numFmt")}
        by_style = [codes.get(xf.get("numFmtId"), "") for xf in styles.iterfind("{*}cellXfs/*")]
    targets = {e.get("Id"): e.get("Target") for e in _part(archive, "xl/_rels/workbook.xml.rels")}
    for sheet in _part(archive, "xl/workbook.xml").iter("{*}sheet"):
        path = posixpath.join("/xl", targets[_attribute(sheet, "id")])[1:]
        if "chartsheets/" in path:
            continue
        formats = {}
        with archive.open(path) as part:
            for _, cell in etree.iterparse(part, tag="{*}c", resolve_entities=False):
                if by_style and (code := by_style[int(cell.get("s", 0))]):
                    formats[cell.get("r")] = code
                cell.clear()
        yield sheet.get("name"), formats
