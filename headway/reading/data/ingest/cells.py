"""What one cell looks like, before its column has a say."""

import re
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from headway.reading.data.ingest import spellings

LONGEST_VALUE = 100
_FOLD = str.maketrans(spellings.FOLD)


class Form(NamedTuple):
    kind: Literal["blank", "text", "number", "duration", "date"]
    # The ways in which it can be read: decimal marks for a number, keys of `DATES` for a date.
    readings: tuple[str, ...] = ()
    doubtful: bool = False  # the readings give different values, as with 1.234 and 01/02/2024
    plain: bool = False  # SQL's own cast reads it
    unit: str = ""
    digits: int = 0  # an upper bound, before the decimal mark
    decimals: int = 0
    padded: bool = False  # has a leading zero
    timed: bool = False
    zoned: bool = False


class Number(NamedTuple):
    value: Decimal
    unit: str
    written: str  # its digits and marks
    has_exponent: bool


BLANK, TEXT = Form("blank"), Form("text")


def form_of(cell: str) -> Form:
    if len(cell) > LONGEST_VALUE:
        return TEXT
    text = _folded(cell)
    if not re.search("[0-9]", text):
        return BLANK if re.fullmatch(spellings.PLACEHOLDER, text) else TEXT
    form = _form_with_digits(text)
    return form._replace(plain=False) if form.plain and text != cell else form


def is_value(cell: str) -> bool:
    return form_of(cell).kind not in ("text", "blank")


def number_in(cell: str, decimal_mark: str) -> Number | None:
    match = _number_pattern(decimal_mark).match(_folded(cell)) if len(cell) <= LONGEST_VALUE else None
    if not match:
        return None
    sign, currency, inner_sign, written, exponent, power, unit, end = match.groups()
    if ("(" in sign + inner_sign) != (end == ")") or re.fullmatch(spellings.MONTH, unit):
        return None
    shift = spellings.POWERS.get(power, 0)
    if currency and unit in spellings.LETTER_POWERS:
        shift, unit = spellings.LETTER_POWERS[unit], ""
    digits = re.sub(f"[^0-9{decimal_mark}]", "", written).replace(",", ".")
    minus = "-" if re.search("[-(]", sign + inner_sign + end) else ""
    value = Decimal(f"{minus}{digits}e{int(exponent[1:] or 0) + shift}")
    return Number(value, currency + ("" if unit in spellings.ORDINALS else unit), written, bool(exponent))


def seconds_in(cell: str) -> Decimal | None:
    if re.fullmatch(spellings.PLAIN, cell):
        return Decimal(cell)
    match = re.match(spellings.DURATION, _folded(cell)) if len(cell) <= LONGEST_VALUE else None
    return (int(match[1] or 0) * 60 + int(match[2])) * 60 + Decimal(match[3]) if match else None


def _folded(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(_FOLD)).strip().lower()


@cache
def _number_pattern(decimal_mark: str) -> re.Pattern[str]:
    return re.compile(spellings.number_pattern(decimal_mark))


@cache
def _date_patterns() -> dict[str, re.Pattern[str]]:
    return {name: re.compile(spelling.pattern) for name, spelling in spellings.DATES.items()}


@cache
def _any_date() -> re.Pattern[str]:
    return re.compile("|".join(spelling.pattern for spelling in spellings.DATES.values()))


def looks_like_date(cell: str) -> bool:
    """Whatever its digits are: 11/11/1111 and 00/00/0000 both do."""
    return len(cell) <= LONGEST_VALUE and bool(_any_date().match(_folded(cell)))


@lru_cache(maxsize=50_000)
def _form_with_digits(text: str) -> Form:
    if duration := re.match(spellings.DURATION, text):
        return Form("duration", decimals=len(duration[3].partition(".")[2]), timed=bool(duration[1]))
    return _number_form(text) or _date_form(text) or TEXT


def _number_form(text: str) -> Form | None:
    numbers = {mark: number for mark in ".," if (number := number_in(text, mark))}
    if not numbers:
        return None
    values = [number.value for number in numbers.values()]
    first = next(iter(numbers.values()))
    return Form(
        "number",
        tuple(numbers),
        doubtful=len(set(values)) > 1,
        plain=bool(re.fullmatch(spellings.PLAIN, text)),
        unit=first.unit,
        digits=max(max(value.adjusted() + 1, 1) for value in values),
        # An exponent calls for floating point, just as very many decimals do.
        decimals=LONGEST_VALUE if first.has_exponent else max(_decimals(value) for value in values),
        padded=bool(re.fullmatch("0[0-9]+", text)),
    )


def _decimals(value: Decimal) -> int:
    return max(-int(value.as_tuple().exponent), 0)


def _date_form(text: str) -> Form | None:
    if not _any_date().match(text):
        return None
    days: dict[str, datetime] = {}
    time = ""
    for name, pattern in _date_patterns().items():
        if (match := pattern.match(text)) and (day := _day(" ".join(match.group(1, 2, 3)), name)):
            days[name], time = day, match[4] or ""
            if name == "iso":
                break
    if not days:
        return None
    zoned = bool(re.search("[-+zu]", time))
    return Form("date", tuple(days), len(set(days.values())) > 1, timed=bool(time), zoned=zoned)


@lru_cache(maxsize=50_000)
def _day(parts: str, spelling: str) -> datetime | None:
    try:
        return datetime.strptime(parts.strip(), spellings.DATES[spelling].format)
    except ValueError:
        return None
