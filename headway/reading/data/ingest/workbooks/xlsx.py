"""Reads XLSX. Calamine gives the values, and the XML gives what Calamine leaves out."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lxml import etree

from headway.reading.data.ingest.workbooks.cell_text import (
    LOWERED,
    NOT_CALCULATED,
    RAISED,
    NumberFormat,
    formatted,
    number_format,
    text_of,
)
from headway.reading.data.ingest.workbooks.sheet import (
    DAMAGED,
    MAX_COLUMNS,
    Area,
    Sheet,
    check_density,
    check_size,
    column_name,
)
from headway.reading.table import Row
from headway.reading.unreadable import Unreadable

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_CELL = rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Z]{1,3})(\d{1,7})["']"""
_FILLED_CELL = _CELL + rb"[^<>]*(?<!/)>"
_HIDDEN = rb"""\bhidden=["'](?:1|true)["']"""
_UNCALCULATED = rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f [^<>]*/>)(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>"
_SUPERSCRIPT = (
    rb"""(val=["']superscript["'](?:[^<]*+<(?!/?(?:\w+:)?t\b)){1,30}+[^<]*<(?:\w+:)?t\b[^<>]*>)([^<]*)"""
)


def sheets(archive: zipfile.ZipFile, only: str) -> Iterator[Sheet]:
    import python_calamine as calamine

    formats, parts = _formats(archive), _sheet_parts(archive)
    wanted = {name: part for name, part in parts.items() if only in ("", name)}
    wanted_names = {part: name for name, part in wanted.items()}
    used: dict[str, tuple[list[int], list[int]]] = {}
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as prepared:
        for name in {name for name in archive.namelist() if name.endswith((".xml", ".rels"))}:
            if name in wanted_names:
                xml, used[name] = _without_gaps(wanted_names[name], archive.read(name))
                prepared.writestr(name, _with_raised_text_marked(xml))
            elif name not in parts.values():
                prepared.writestr(name, _with_raised_text_marked(archive.read(name)))
    try:
        copy.seek(0)
        book = calamine.load_workbook(copy)
        shown = {s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible}
        for name, part in wanted.items():
            if name not in shown:
                yield Sheet(name, hidden=True)
                continue
            rows, xml = _values(book, name, *used[part]), archive.read(part)
            _apply_formats(rows, xml, formats)
            yield Sheet(name, rows, False, _hidden_rows(xml), _hidden_columns(xml), _merges(xml))
    except calamine.CalamineError as error:
        raise Unreadable(DAMAGED) from error


def _parsed(archive: zipfile.ZipFile, part: str) -> etree._Element:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    links = _parsed(archive, "xl/_rels/workbook.xml.rels").iterfind("{*}Relationship")
    targets = {link.get("Id"): link.attrib["Target"] for link in links if "worksheet" in link.attrib["Type"]}
    return {
        sheet.attrib["name"]: posixpath.normpath(posixpath.join("/xl", targets[link]))[1:]
        for sheet in _parsed(archive, "xl/workbook.xml").iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and link in targets
    }


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _with_raised_text_marked(xml: bytes) -> bytes:
    """Calamine joins a cell's runs of text, which would turn 340 with the footnote 2 into 3402."""
    if b"superscript" not in xml:
        return xml
    return re.sub(_SUPERSCRIPT, rb"\1" + RAISED.encode() + rb"\2" + LOWERED.encode(), xml)


def _without_gaps(name: str, xml: bytes) -> tuple[bytes, tuple[list[int], list[int]]]:
    """A sparse sheet with its cells moved together, and the rows and columns that they came from.

    Calamine allocates a full grid, so one distant cell could exhaust memory. A dense sheet stays as it is.
    """
    numbers, letters, written = set(), set(), 0
    for cell in re.finditer(_FILLED_CELL, xml):
        written += 1
        letters.add(cell[1])
        numbers.add(cell[2])
    ys, xs = sorted({int(number) - 1 for number in numbers}), sorted(map(_column, letters))
    check_density(name, len(ys) * len(xs), written)
    if not ys or (ys[-1] + 1) * (xs[-1] + 1) < 2 * len(ys) * len(xs) + 100_000:
        return xml, (list(range(ys[-1] + 1)), list(range(xs[-1] + 1))) if ys else ([], [])
    new_row = {y + 1: b"%d" % index for index, y in enumerate(ys, 1)}
    new_column = {x: column_name(index).encode() for index, x in enumerate(xs)}

    def moved(cell: re.Match[bytes]) -> bytes:
        start, end = cell.start(1) - cell.start(), cell.end(2) - cell.start()
        return cell[0][:start] + new_column[_column(cell[1])] + new_row[int(cell[2])] + cell[0][end:]

    return re.sub(_FILLED_CELL, moved, xml), (ys, xs)


def _values(book: "CalamineWorkbook", name: str, ys: list[int], xs: list[int]) -> list[Row]:
    """The cells as text, each in its place. `ys` and `xs` say where Calamine's rows and columns belong."""
    from python_calamine import CellError

    check_size(name, len(ys) * len(xs))
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    found = [
        [text_of(cell.value if isinstance(cell, CellError) else cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    if not ys or (ys[-1] + 1, xs[-1] + 1) == (len(ys), len(xs)):
        return found
    spread = Sheet(name)
    for y, row in zip(ys, found, strict=False):
        spread.put(y, {x: cell for x, cell in zip(xs, row, strict=False) if cell})
    return spread.rows


def _formats(archive: zipfile.ZipFile) -> dict[bytes, NumberFormat]:
    """By style, the number formats that change what a cell says."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _parsed(archive, "xl/styles.xml")
    codes = _BUILT_IN_FORMATS | {
        custom.get("numFmtId", ""): custom.get("formatCode", "")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(index).encode(): found
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if any(found := number_format(codes.get(style.get("numFmtId", ""), "")))
    }


def _apply_formats(rows: list[Row], xml: bytes, formats: dict[bytes, NumberFormat]) -> None:
    """Applies those formats, and marks formulas that were saved with no result."""
    if not formats and not re.search(_UNCALCULATED, xml):
        return
    for tag in re.finditer(_FILLED_CELL, xml):
        y, x = int(tag[2]) - 1, _column(tag[1])
        if not (0 <= y < len(rows) and x < len(rows[y])):
            continue
        style = re.search(rb' s="(\d+)"', tag[0])
        if (
            not rows[y][x]
            and b't="str"' not in tag[0]
            and re.match(rb"<(?:\w+:)?f\b", xml[tag.end() : tag.end() + 20])
        ):
            rows[y][x] = NOT_CALCULATED
        elif style and style[1] in formats and not re.search(rb' t="[^n]', tag[0]):
            rows[y][x] = formatted(rows[y][x], formats[style[1]])


def _hidden(xml: bytes, tag: bytes) -> Iterator[dict[bytes, int]]:
    """The whole-number attributes of each hidden element with this tag."""
    for element in re.findall(rb"<(?:\w+:)?%b (?=[^<>]*%b)[^<>]*" % (tag, _HIDDEN), xml):
        yield {key: int(value) for key, value in re.findall(rb"""(\w+)=["'](\d+)["']""", element)}


def _hidden_rows(xml: bytes) -> set[int]:
    return {row[b"r"] - 1 for row in _hidden(xml, b"row") if b"r" in row}


def _hidden_columns(xml: bytes) -> set[int]:
    hidden: set[int] = set()
    end = 0
    for first, last in sorted((column[b"min"], column[b"max"]) for column in _hidden(xml, b"col")):
        hidden.update(range(max(first - 1, end), end := max(end, min(last, MAX_COLUMNS))))
    return hidden


def _merges(xml: bytes) -> list[Area]:
    found = re.findall(rb"""mergeCell ref=["']([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)""", xml)
    return [
        Area(int(top) - 1, int(bottom), _column(left), _column(right) + 1)
        for left, top, right, bottom in found
    ]
