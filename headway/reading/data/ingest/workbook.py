"""Reads the sheets of an XLSX workbook, with each cell as the text that a person would have typed."""

import posixpath
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import BinaryIO
from xml.etree import ElementTree

from headway.reading.data.ingest.totals import Row
from headway.reading.unreadable import Unreadable

MAX_UNPACKED_BYTES = 500_000_000  # a workbook is read into memory whole
MAX_CELLS = 30_000_000
NOT_CALCULATED = "#NOT CALCULATED"
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_CELL = rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,7})"'
_UNCALCULATED = rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f [^<>]*/>)(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>"


def sheets(open_bytes: Callable[[], BinaryIO], only: str = "") -> Iterator[tuple[str, list[Row]]]:
    import python_calamine as calamine

    try:
        with open_bytes() as file, zipfile.ZipFile(file) as archive, open_bytes() as second:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Unreadable("It unpacks to over 500 MB. Save its sheets as CSV.")
            book, formats = calamine.load_workbook(second), _formats(archive)
            for name, part in _sheet_parts(archive).items():
                if only in ("", name):
                    xml = archive.read(part)
                    _check_extent(name, xml)
                    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
                    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                    rows = [
                        [_text(cell.value if isinstance(cell, calamine.CellError) else cell) for cell in row]
                        for row in values
                    ]
                    _apply_formats(rows, xml, formats)
                    _fill_merged(rows, sheet.merged_cell_ranges)
                    yield name, rows
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        KeyError,
    ) as error:
        raise Unreadable(
            "It is damaged, locked with a password or not an XLSX workbook. Save it again as XLSX or CSV.",
        ) from error


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links if "worksheet" in link.attrib["Type"]}
    return {
        sheet.attrib["name"]: posixpath.normpath(posixpath.join("/xl", targets[link]))[1:]
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and link in targets
    }


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _check_extent(name: str, xml: bytes) -> None:
    """Refuses a huge sheet. The reader allocates a full grid, so one distant cell could exhaust memory."""
    height, columns = 0, set()
    for cell in re.finditer(_CELL + rb"[^<>]*(?<!/)>", xml):
        height = max(height, int(cell[2]))
        columns.add(cell[1])
    if height * (max(map(_column, columns), default=0) + 1) > MAX_CELLS:
        raise Unreadable(f"Sheet {name} spans over {MAX_CELLS:,} cells. Save it as CSV.")


def _text(value: object) -> str:
    match value:
        case str():
            return unicodedata.normalize("NFC", value).replace("\u00a0", " ").replace("\0", "").strip()
        case bool():
            return str(value).upper()
        case float():
            return f"{Decimal(f'{value:.15g}'):f}"  # the 15 digits that a spreadsheet shows
        case datetime() if value.time() == time():
            return str(value.date())
        case timedelta():
            minutes, seconds = divmod(abs(value), timedelta(minutes=1))
            clock = f"{minutes // 60}:{minutes % 60:02}:{seconds.total_seconds():06.3f}".removesuffix(".000")
            return "-" * (value < timedelta()) + clock
        case time():
            return _text(datetime.combine(datetime.min, value) - datetime.min)
    return str(value)


def _formats(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """By style, the number formats that change what a cell says: percentages and leading zeros."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = _BUILT_IN_FORMATS | {
        custom.get("numFmtId", ""): re.sub(r'"[^"]*"|\\.', "_", custom.get("formatCode", ""))
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(index).encode(): code
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if re.fullmatch("00+|.*%.*", code := codes.get(style.get("numFmtId", ""), ""))
    }


def _apply_formats(rows: list[Row], xml: bytes, formats: dict[bytes, str]) -> None:
    """Add what the reader leaves out: those formats, and a mark on formulas saved with no result."""
    if not formats and not re.search(_UNCALCULATED, xml):
        return
    for tag in re.finditer(rb"<(?:\w+:)?c [^<>]*(?<!/)>", xml):
        if not (cell := re.match(_CELL, tag[0])):
            continue
        y, x = int(cell[2]) - 1, _column(cell[1])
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
            rows[y][x] = _formatted(rows[y][x], formats[style[1]])


def _formatted(text: str, code: str) -> str:
    if "%" in code and re.fullmatch(r"-?[\d.]+", text):
        return f"{(Decimal(text) * 100).normalize():f}%"
    return text.zfill(len(code)) if text.isdigit() else text


def _fill_merged(rows: list[Row], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Repeats a merged label in every cell that it spans. A merged amount is kept once."""
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and left < len(rows[top]):
            text = rows[top][left]
            if re.fullmatch(r"(?!(?:19|20)\d\d$)-?[\d.]+", text) and left > 0:
                continue
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [text] * len(row[left : right + 1])
