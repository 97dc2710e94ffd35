"""Reads ODS a row at a time, so that rows and cells which are only repeated take no memory."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TypeAlias

from lxml import etree

from headway.reading.data.ingest.workbooks.cell_text import (
    LOWERED,
    RAISED,
    NumberFormat,
    formatted,
    number_format,
    text_of,
)
from headway.reading.data.ingest.workbooks.sheet import DAMAGED, MAX_COLUMNS, Area, Sheet
from headway.reading.unreadable import Unreadable

_OFFICE, _TABLE, _TEXT, _STYLE, _NUMBER = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "datastyle")
)
Element: TypeAlias = etree._Element


class _Styles:
    """What the styles of cells, sheets and runs of text say about their content."""

    def __init__(self) -> None:
        self.hidden: set[str] = set()
        self.raised: set[str] = set()
        self._number_styles: dict[str, str] = {}
        self._formats: dict[str, NumberFormat] = {}

    def add(self, styles: Element) -> None:
        for style in styles.iterfind(f".//*[@{_STYLE}name]"):
            name = style.get(f"{_STYLE}name")
            self._number_styles[name] = style.get(f"{_STYLE}data-style-name", "")
            for part in style:
                if part.get(f"{_TABLE}display") == "false":
                    self.hidden.add(name)
                if re.match("super|[1-9]", part.get(f"{_STYLE}text-position", "")):
                    self.raised.add(name)
                if part.tag == f"{_NUMBER}number":
                    digits = min(int(part.get(f"{_NUMBER}min-integer-digits", 0)), 30)
                    symbol = style.findtext(f"{_NUMBER}currency-symbol", "").strip()
                    written = "".join(text.text or "" for text in style.iterfind(f"{_NUMBER}text"))
                    currency = symbol or number_format(f'"{written}"').currency
                    self._formats[name] = NumberFormat(
                        style.tag == f"{_NUMBER}percentage-style", digits, currency
                    )
            # A format of several parts names the one for positive numbers first.
            if (part := style.find(f"{_STYLE}map")) is not None and part.get(
                f"{_STYLE}apply-style-name"
            ) in self._formats:
                self._formats[name] = self._formats[part.get(f"{_STYLE}apply-style-name")]

    def format(self, cell_style: str) -> NumberFormat:
        return self._formats.get(self._number_styles.get(cell_style, ""), NumberFormat())


def sheets(archive: zipfile.ZipFile, only: str) -> Iterator[Sheet]:
    styles = _Styles()
    if "styles.xml" in archive.namelist():
        styles.add(etree.fromstring(archive.read("styles.xml"), etree.XMLParser(resolve_entities=False)))
    tags = [f"{_OFFICE}automatic-styles", *(f"{_TABLE}table{end}" for end in ("", "-column", "-row"))]
    sheet, y, column_styles = Sheet(""), 0, list[str]()
    with archive.open("content.xml") as content:
        for event, element in etree.iterparse(content, ("start", "end"), tag=tags, resolve_entities=False):
            match event, etree.QName(element).localname:
                case "start", "table":
                    if element.getparent().tag != f"{_OFFICE}spreadsheet" and not sheet.name:
                        raise Unreadable(DAMAGED)
                    hidden = element.get(f"{_TABLE}style-name") in styles.hidden
                    sheet, y, column_styles = Sheet(element.get(f"{_TABLE}name", ""), hidden=hidden), 0, []
                case "end", "automatic-styles":
                    styles.add(element)
                case "end", "table-column":
                    x = len(column_styles)
                    repeats = min(_count(element, "columns-repeated"), MAX_COLUMNS - x)
                    column_styles += [element.get(f"{_TABLE}default-cell-style-name", "")] * repeats
                    sheet.hidden_columns.update(range(x, x + repeats) if _is_hidden(element) else ())
                case "end", "table-row":
                    if only in ("", sheet.name) and not sheet.hidden:
                        _add_row(sheet, y, element, styles, column_styles)
                    y += _count(element, "rows-repeated")
                    element.clear()
                case "end", "table" if only in ("", sheet.name):
                    if element.getparent().tag == f"{_OFFICE}spreadsheet":
                        yield sheet


def _count(element: Element, what: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)


def _is_hidden(row_or_column: Element) -> bool:
    return row_or_column.get(f"{_TABLE}visibility") in ("collapse", "filter")


def _add_row(sheet: Sheet, y: int, row: Element, styles: _Styles, column_styles: list[str]) -> None:
    cells: dict[int, str] = {}
    x = 0
    for cell in row:
        repeats = _count(cell, "columns-repeated")
        if cell.tag == f"{_TABLE}table-cell" and (len(cell) or cell.get(f"{_OFFICE}value-type")):
            style = cell.get(f"{_TABLE}style-name") or "".join(column_styles[x : x + 1])
            if text := _text(cell, styles.format(style), styles.raised):
                cells |= dict.fromkeys(range(x, min(x + repeats, max(x, MAX_COLUMNS) + 1)), text)
            height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if height * width > 1:
                sheet.merges.append(Area(y, y + height, x, x + width))
        x += repeats
    repeats = _count(row, "rows-repeated")
    sheet.put(y, cells, repeats)
    if cells and _is_hidden(row):
        sheet.hidden_rows.update(range(y, y + repeats))


def _text(cell: Element, style: NumberFormat, raised: set[str]) -> str:
    kind, value = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_OFFICE}value")
    shown = "\n".join(_runs(paragraph, raised) for paragraph in cell.iterfind(f"{_TEXT}p"))
    if value and kind in ("float", "percentage", "currency") and not re.fullmatch(r"#[A-Z].*|Err:\d+", shown):
        currency = style.currency or cell.get(f"{_OFFICE}currency", "")
        return formatted(
            text_of(float(value)), NumberFormat(style.percent or kind == "percentage", style.digits, currency)
        )
    if kind == "date":
        return text_of(datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"]))
    if clock := re.fullmatch(r"(-?)PT(\d+)H(\d+)M([\d.]+)S", cell.get(f"{_OFFICE}time-value", "")):
        hours, minutes, seconds = map(float, clock.groups()[1:])
        return clock[1] + text_of(timedelta(hours=hours, minutes=minutes, seconds=seconds))
    if kind == "boolean":
        return text_of(cell.get(f"{_OFFICE}boolean-value") == "true")
    return text_of(shown or cell.get(f"{_OFFICE}string-value", ""))


def _runs(element: Element, raised: set[str]) -> str:
    spaces = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
    parts = ((spaces.get(child.tag) or _runs(child, raised)) + (child.tail or "") for child in element)
    text: str = (element.text or "") + "".join(parts)
    return RAISED + text + LOWERED if element.get(f"{_TEXT}style-name") in raised else text
