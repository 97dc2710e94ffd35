"""Decides which cells of a column a workbook stores as numbers or dates, and how each is displayed."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headway.text.dates import DATE_FORMATS, months
from headway.text.locales import DECIMAL_COMMA_LANGUAGES

_EXACT_DIGITS = 15  # Excel rounds a number to this many digits
_FIRST_DAY = datetime(1900, 3, 1)  # Spreadsheets disagree about earlier days, or cannot store them.
_ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2})?")
_UNAMBIGUOUS_DATES = [DATE_FORMATS[name] for name in ("iso", "ymd", "cjk", "dotted", "day_name", "name_day")]
_DIGITS_AND_PUNCTUATION = re.compile(r"[\W_]*+(?:[0-9]++[\W_]*+)+")


class Typed(NamedTuple):
    value: float | datetime
    format: str  # Excel's number format
    decimals: str = ""  # as they were written


def typed_column(cells: Sequence[str], language: str) -> list[Typed | None]:
    """Each cell's value, or None if it stays text. A cell such as "not stated" stays text among numbers."""
    cells = [cell.strip() for cell in cells]
    read = {cell: _number(cell, ".") or _date(cell) for cell in set(cells)}
    with_point = [read[cell] for cell in cells]
    read |= {cell: _number(cell, ",") or _date(cell) for cell in read if "." in cell or "," in cell}
    with_comma = [read[cell] for cell in cells]
    lead = with_comma.count(None) - with_point.count(None)
    if not lead and with_point != with_comma and language in DECIMAL_COMMA_LANGUAGES:
        return [None] * len(cells)  # "1.234" may be in the answer's notation or in its source's.
    values = with_point if lead >= 0 else with_comma
    return [None] * len(cells) if _are_identifiers(cells, values) else values


def _are_identifiers(cells: Sequence[str], values: Sequence[Typed | None]) -> bool:
    """Whether what looks like numbers is part of a column of codes or versions, such as 007 or 3.10."""
    typed = [value for value in values if value]
    others = [cell for cell, value in zip(cells, values, strict=True) if not value and re.search(r"\d", cell)]
    places = {len(value.decimals) for value in typed}
    has_versions = 1 in places and any(re.fullmatch("[1-9]0", value.decimals) for value in typed)
    return has_versions or len(others) > len(typed) or any(map(_DIGITS_AND_PUNCTUATION.fullmatch, others))


def _number_pattern(decimal_mark: str) -> re.Pattern[str]:
    separator = "[, \u00a0\u202f]" if decimal_mark == "." else "[. \u00a0\u202f]"
    return re.compile(
        r"(?P<sign>[-+−]?)(?P<before>[$€£¥₩₹]?)"
        rf"(?P<whole>0|[1-9][0-9]{{0,2}}(?P<separator>{separator})[0-9]{{3}}(?:(?P=separator)[0-9]{{3}})*"
        rf"|[1-9][0-9]*)(?:[{decimal_mark}](?P<decimals>[0-9]+))?"
        r"(?P<exponent>e[-+][0-9]{1,2})?(?P<after>[ \u00a0\u202f]?[%$€£¥₩₹])?"
    )


_NUMBERS = {mark: _number_pattern(mark) for mark in ".,"}


def _number(cell: str, decimal_mark: str) -> Typed | None:
    if not (match := _NUMBERS[decimal_mark].fullmatch(cell)):
        return None
    part = match.groupdict("")
    whole, decimals, after = re.sub(r"\D", "", part["whole"]), part["decimals"], part["after"]
    is_telephone = part["sign"] == "+" and len(whole) > 6 and cell[1:].replace(" ", "") == whole
    if len(whole) > _EXACT_DIGITS or is_telephone:
        return None
    value = float(f"{part['sign'].replace('−', '-')}{whole}.{decimals}{part['exponent']}")
    shown = ("#,##0" if part["separator"] else "0") + ("." + "0" * len(decimals) if decimals else "")
    if part["exponent"] or len(whole + decimals) > _EXACT_DIGITS:
        shown = "0.0##E+00" if part["exponent"] else "#,##0.0#####"
    if after.endswith("%"):
        value, shown = float(f"{value / 100:.{_EXACT_DIGITS}g}"), f"{shown}%"
    elif after:
        shown += f'"{after}"'
    if part["before"]:
        shown = f'"{part["before"]}"{shown}'
    return Typed(value, f"+{shown};-{shown}" if part["sign"] == "+" else shown, decimals)


def _date(cell: str) -> Typed | None:
    try:
        if _ISO_TIME.fullmatch(cell):
            value, shown = datetime.fromisoformat(cell), "yyyy-mm-dd hh:mm:ss"[: len(cell)]
        else:
            value, shown = _day(cell), "yyyy-mm-dd"
    except ValueError:
        return None
    return Typed(value, shown) if value >= _FIRST_DAY else None


def _day(cell: str) -> datetime:
    for form in _UNAMBIGUOUS_DATES:
        if match := re.fullmatch(form.pattern, cell.lower()):
            parts = list(match.groups())
            if form.month_name is not None:
                parts[form.month_name] = str(months().get(parts[form.month_name], 0))
            return datetime.strptime(" ".join(parts), form.strptime)
    raise ValueError(cell)
