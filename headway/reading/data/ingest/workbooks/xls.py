"""Reads XLS, the format of Excel up to 2003, with xlrd."""

import io
import struct
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from headway.reading.data.ingest.workbooks.cell_text import LOWERED, RAISED, formatted, number_format, text_of
from headway.reading.data.ingest.workbooks.sheet import DAMAGED, Area, Sheet
from headway.reading.unreadable import Unreadable

_SUPERSCRIPT = 1  # a font's escapement
_LAST_DAY = 2_957_000  # a later date would be after the year 9999


def sheets(data: bytes, only: str) -> Iterator[Sheet]:
    import xlrd
    from xlrd.compdoc import CompDocError

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
        for name in book.sheet_names():
            if only in ("", name):
                yield _sheet(book, book.sheet_by_name(name))
                book.unload_sheet(name)
    # xlrd does not check its input, so damage raises whichever error it happens to cause.
    except (
        xlrd.XLRDError,
        CompDocError,
        struct.error,
        ArithmeticError,
        AssertionError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise Unreadable(DAMAGED) from error


def _sheet(book: Any, source: Any) -> Sheet:
    if source.visibility:
        return Sheet(source.name, hidden=True)
    sheet = Sheet(
        source.name,
        hidden_rows={y for y, row in source.rowinfo_map.items() if row.hidden},
        hidden_columns={x for x, column in source.colinfo_map.items() if column.hidden},
        merges=[Area(*merge) for merge in source.merged_cells],
    )
    for y, row in enumerate(source.get_rows()):
        runs = source.rich_text_runlist_map
        cells = {x: _text(book, cell, runs.get((y, x), [])) for x, cell in enumerate(row) if cell.value != ""}
        sheet.put(y, cells)
    return sheet


def _text(book: Any, cell: Any, runs: list[tuple[int, int]]) -> str:
    """`runs` has the offset and font of each part of a text that has its own font."""
    import xlrd

    if cell.ctype == xlrd.XL_CELL_TEXT:
        text, end = cell.value, len(cell.value)
        for start, font in reversed(runs):
            if book.font_list[font].escapement == _SUPERSCRIPT:
                text = text[:start] + RAISED + text[start:end] + LOWERED + text[end:]
            end = start
        return text_of(text)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return text_of(bool(cell.value))
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code[cell.value])
    style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    code = (style and style.format_str) or ""
    if cell.ctype == xlrd.XL_CELL_DATE and abs(cell.value) < _LAST_DAY:
        if cell.value < 1 or "[h" in code.lower():
            return text_of(timedelta(milliseconds=round(cell.value * 86_400_000)))
        return text_of(xlrd.xldate_as_datetime(cell.value, book.datemode))
    return formatted(text_of(float(cell.value)), number_format(code))
