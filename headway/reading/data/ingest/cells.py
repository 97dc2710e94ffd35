"""Classifies and reads single cells, and counts the forms that the cells of a column have."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from headway.reading.data.ingest import cell_patterns
from headway.text import numbers
from headway.text.dates import DATE_FORMATS, months
from headway.text.locales import CURRENCY_CODES
from headway.text.normalize import ASCII_EQUIVALENTS

LONGEST_VALUE = 100
_TO_ASCII = str.maketrans(ASCII_EQUIVALENTS)
EXAMPLES = 3
MAX_FORMS = 2_000  # a column with more is text, such as numbers followed by many different words

# The form of a number does not depend on which of 1 to 9 a digit is. Masking them leaves a few shapes
# to examine where there were thousands of cells. Only in the tens of minutes do 6 to 9 matter.
_MASK = bytes.maketrans(b"23456789", b"11111111")
_MASK_CLOCK = bytes.maketrans(b"2345789", b"1111666")
_MINUTES_AND_SECONDS = re.compile(r":[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?")


class Form(NamedTuple):
    """How a cell is written, apart from its value. Many cells of a column have the same form."""

    kind: Literal["blank", "text", "number", "duration", "date"]
    # The ways in which it can be read: decimal marks for a number, keys of `DATE_FORMATS` for a date.
    readings: tuple[str, ...] = ()
    ambiguous: bool = False  # the readings give different values, as with 1.234 and 01/02/2024
    plain: bool = False  # a SQL cast reads it as it is
    unit: str = ""
    digits: int = 0  # an upper bound, before the decimal mark
    decimals: int = 0
    scale_word: bool = False  # has a word such as "million", or a place such as 万
    padded: bool = False  # has a leading zero
    zero_ended: bool = False  # has a point, and a zero as its last digit
    meridiem: bool = False  # has am or pm
    timed: bool = False
    zoned: bool = False


class Number(NamedTuple):
    value: Decimal
    unit: str
    written: str  # its digits and marks
    has_exponent: bool
    has_scale_word: bool


BLANK, TEXT = Form("blank"), Form("text")


def form_of(cell: str) -> Form:
    if len(cell) > LONGEST_VALUE:
        return TEXT
    text = _normalized(cell)
    if not re.search("[0-9]", text):
        return BLANK if re.fullmatch(cell_patterns.PLACEHOLDER, text) else TEXT
    form = _form_with_digits(text)
    return form._replace(plain=False) if form.plain and text != cell else form


def is_value(cell: str) -> bool:
    return form_of(cell).kind not in ("text", "blank")


def is_year(cell: str) -> bool:
    """Whether the cell is a year, perhaps with a mark or remark: 2015, 2015 *, 2024p or 2024 (est.)."""
    return re.fullmatch(cell_patterns.YEAR, cell) is not None


def is_currency(unit: str) -> bool:
    """Whether a unit in lower case is the sign or code of a currency."""
    return bool(re.fullmatch(f"{cell_patterns.CURRENCY}|[円元원]", unit)) or unit.upper() in CURRENCY_CODES


def number_in(cell: str, decimal_mark: str) -> Number | None:
    match = _number_pattern(decimal_mark).match(_normalized(cell)) if len(cell) <= LONGEST_VALUE else None
    if not match:
        return None
    sign, currency, inner_sign, written, exponent, scale, scaled_unit, unit, end = match.groups("")
    if ("(" in sign + inner_sign) != (end == ")") or (len(unit) > 2 and unit.rstrip(".") in months()):
        return None
    unit = scaled_unit.strip() or unit
    power = numbers.scale_power(scale) if scale else 0
    if currency and not scale and unit in numbers.SCALE_ABBREVIATIONS:  # after "$", "m" cannot be metres
        power, unit = numbers.SCALE_ABBREVIATIONS[unit], ""
    power += int(exponent[1:] or 0)
    if written.isascii():
        value = numbers.read_digits(written, decimal_mark, power).value
    else:
        value = numbers.read_places(written, decimal_mark).value.scaleb(power)
    if re.search("[-(]", sign + inner_sign + end):
        value = value.copy_negate()
    unit = currency + ("" if unit in cell_patterns.ORDINALS else unit)
    return Number(value, unit, written, bool(exponent), has_scale_word=bool(scale) or not written.isascii())


def seconds_in(cell: str, *, time_of_day: bool = False) -> Decimal | None:
    if time_of_day:
        if not (clock := re.match(cell_patterns.CLOCK, _normalized(cell[:LONGEST_VALUE]))):
            return None
        hours = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
        return Decimal((hours * 60 + int(clock[2] or 0)) * 60 + int(clock[3] or 0))
    if re.fullmatch(cell_patterns.PLAIN, cell):
        return Decimal(cell)
    match = re.match(cell_patterns.DURATION, _normalized(cell)) if len(cell) <= LONGEST_VALUE else None
    return (int(match[1] or 0) * 60 + int(match[2])) * 60 + Decimal(match[3]) if match else None


def _normalized(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(_TO_ASCII)).strip().lower()


@cache
def _number_pattern(decimal_mark: str) -> re.Pattern[str]:
    return re.compile(cell_patterns.number_pattern(decimal_mark))


@cache
def _date_patterns() -> dict[str, re.Pattern[str]]:
    return {name: re.compile(pattern) for name, pattern in cell_patterns.DATES.items()}


@cache
def _any_date() -> re.Pattern[str]:
    return re.compile("|".join(cell_patterns.DATES.values()))


def _date_matches(text: str) -> Iterator[tuple[str, str, str]]:
    """For each date format that the text fits: its name, the date as `strptime` takes it, and the time."""
    for name, pattern in _date_patterns().items() if _any_date().match(text) else ():
        if match := pattern.match(text):
            *parts, time = match.groups("")
            if (at := DATE_FORMATS[name].month_name) is not None:
                if parts[at] not in months():
                    continue
                parts[at] = str(months()[parts[at]])
            yield name, " ".join(parts).strip(), time


def looks_like_date(cell: str) -> bool:
    """Whether the cell has the shape of a date, valid or not: 11/11/1111 and 00/00/0000 both do."""
    return len(cell) <= LONGEST_VALUE and any(_date_matches(_normalized(cell)))


@lru_cache(maxsize=50_000)
def _form_with_digits(text: str) -> Form:
    if duration := re.match(cell_patterns.DURATION, text):
        return Form("duration", decimals=len(duration[3].partition(".")[2]), timed=bool(duration[1]))
    if (clock := re.match(cell_patterns.CLOCK, text)) and clock[4]:
        return Form("duration", timed=True, meridiem=True)
    return _number_form(text) or _date_form(text) or TEXT


def _number_form(text: str) -> Form | None:
    by_mark = {mark: number for mark in ".," if (number := number_in(text, mark))}
    if not by_mark:
        return None
    values = [number.value for number in by_mark.values()]
    first = next(iter(by_mark.values()))
    return Form(
        "number",
        tuple(by_mark),
        ambiguous=len(set(values)) > 1,
        plain=bool(re.fullmatch(cell_patterns.PLAIN, text)),
        unit=first.unit,
        digits=max(max(value.adjusted() + 1, 1) for value in values),
        # This many decimals make the column floating-point, which an exponent needs.
        decimals=LONGEST_VALUE if first.has_exponent else max(_decimals(value) for value in values),
        scale_word=first.has_scale_word,
        zero_ended=bool(re.search(r"\.[0-9]+0$", first.written)),
        padded=bool(re.fullmatch("0[0-9]+", text)),
    )


def _decimals(value: Decimal) -> int:
    return max(-int(value.as_tuple().exponent), 0)


def _date_form(text: str) -> Form | None:
    days: dict[str, datetime] = {}
    time = ""
    for name, date, time_of_day in _date_matches(text):
        if day := _day(date, name):
            days[name], time = day, time_of_day
            if name == "iso":
                break
    if not days:
        return None
    zoned = bool(re.search("[-+zu]", time))
    return Form("date", tuple(days), len(set(days.values())) > 1, timed=bool(time), zoned=zoned)


@lru_cache(maxsize=50_000)
def _day(date: str, format_name: str) -> datetime | None:
    try:
        return datetime.strptime(date, DATE_FORMATS[format_name].strptime)
    except ValueError:
        return None


class FormCounts:
    """Counts the forms of a column's cells in bounded memory, and keeps a few examples of each."""

    def __init__(self) -> None:
        self.counts: Counter[Form] = Counter()
        self.examples: dict[Form, list[str]] = {}

    def add(self, cells: Sequence[str]) -> None:
        shapes = _shapes(cells)
        for shape, count in Counter(shapes).items():
            form = form_of(shape)
            if form not in self.counts and len(self.counts) >= MAX_FORMS:
                form = TEXT
            self.counts[form] += count
            examples = self.examples.setdefault(form, [])
            if len(examples) < EXAMPLES and (cell := cells[shapes.index(shape)][:200]) not in examples:
                examples.append(cell)

    def remove(self, cells: Sequence[str]) -> None:
        for cell, shape in zip(cells, _shapes(cells), strict=True):
            form = form_of(shape)
            self.counts -= Counter([form])
            if others := [example for example in self.examples.get(form, []) if example != cell]:
                self.examples[form] = others


def _shapes(cells: Sequence[str]) -> Sequence[str]:
    """The cells with their digits masked, so that there are far fewer distinct ones to classify."""
    joined = "\0".join(cells)
    if joined.count("\0") != len(cells) - 1:
        return cells
    mask = _MASK_CLOCK if ":" in joined else _MASK
    shapes = joined.encode(errors="replace").translate(mask).decode().split("\0")
    if any(map(looks_like_date, set(shapes))):  # every digit of a date matters, but not those of its time
        return _MINUTES_AND_SECONDS.sub(":00", joined).split("\0")
    return shapes
