"""Reads a text's numbers, dates and times, each with the values in a source that would back it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from headway.text.dates import Date, find_dates, years_meant
from headway.text.numbers import Number, find_numbers, is_percentage
from headway.text.patterns import blank_out
from headway.text.times import Time, find_times

Key = tuple[str | int, ...]
"""A date or time in a form that does not depend on how it was written."""

Range = tuple[float, float]

_SHORT_YEAR = re.compile(r"(?=\d)(?<=[12]\d{3}[-/])(?<!\d{5}.)\d\d(?![\d-])")
_IDIOMS = {*range(20), *range(20, 101, 10)}  # in words, these seldom come from a source: "two reasons"


@dataclass(frozen=True)
class Figure:
    kind: Literal["number", "year", "date", "time"]
    text: str
    start: int
    end: int

    # What it backs when a source has it. Signs are left to the verifier.
    values: tuple[float, ...] = ()
    implies: tuple[Key, ...] = ()

    # What backs it when a claim has it.
    ranges: tuple[Range, ...] = ()  # the values that round to it
    keys: tuple[Key, ...] = ()
    near: tuple[Range, ...] = ()  # the values for which it is a fair bound, as in "over 200"

    optional: bool = False  # it may be an ordinary word, so it needs no source

    @property
    def count(self) -> int | None:
        """Its value, if it is a plain whole number."""
        is_whole = self.text.isdigit() or not any(map(str.isdigit, self.text))
        return int(self.values[0]) if self.kind == "number" and is_whole else None

    def scaled(self, scales: list[float]) -> "Figure":
        """The figure as it stands, or times any of the scales that a heading gives it."""
        if self.kind != "number":
            return self
        more = tuple((low * scale, high * scale) for low, high in self.ranges for scale in scales)
        return replace(self, ranges=self.ranges + more)


def figures_in(text: str, language: str) -> list[Figure]:
    """Every figure in normalised text. Each part of the text is read once, as the first kind that fits."""
    found = [_date(date) for date in find_dates(text) if not date.may_be_season]
    if re.search(r"\d", text):
        found += [_time(text, time) for time in find_times(blank_out(text, found))]
        found += [_short_year(text, match) for match in _SHORT_YEAR.finditer(blank_out(text, found))]
    rest = blank_out(text, found)
    found += [_number(rest, number) for number in find_numbers(rest, language)]
    return sorted(found, key=lambda figure: figure.start)


def _date(date: Date) -> Figure:
    keys: list[Key] = []
    implies: list[Key] = []
    for year, month, day in date.readings:
        # A source may give the year once and then only days, so a date without a year backs any year.
        keys += [("date", year, month, day), ("yearless", month, day)]
        implies += [("date", y, month, d) for y in (year, 0) for d in (day, 0)]
        implies += [] if year else [("yearless", month, day), ("yearless", month, 0)]
    years = tuple(year for year, _, _ in date.readings if year)
    is_word = date.text.isalpha()  # "May" and "Jan" may be names
    span = date.start, date.end
    return Figure("date", date.text, *span, years, tuple(implies), keys=tuple(keys), optional=is_word)


def _time(text: str, time: Time) -> Figure:
    start, end, parts, fraction, meridiem = time
    readings = [parts]
    if meridiem:
        readings.append([parts[0] % 12 + (12 if meridiem == "p" else 0), *parts[1:]])
    if len(parts) == 3 and parts[0] == 0:
        readings.append(parts[1:])
    if len(parts) == 3 and parts[2] == 0:
        readings.append(parts[:2])
    whole: list[Key] = [("time", *reading) for reading in readings]
    keys = [(*key, fraction.rstrip("0")) for key in whole] if fraction.strip("0") else whole
    implies = (*keys, *whole, *(key[:3] for key in whole), ("time", parts[0] % 12 or 12, parts[1]))
    hours = tuple((reading[0], reading[0]) for reading in readings if not any(reading[1:]))
    values = () if any(parts[1:]) else (parts[0], parts[0] % 12 or 12)
    return Figure("time", text[start:end], start, end, values, implies, keys=tuple(keys), near=hours)


def _short_year(text: str, match: re.Match[str]) -> Figure:
    """The second year of a span such as "1998-99". In "2010-11" it may be a month."""
    first, last = int(text[match.start() - 5 : match.start() - 1]), int(match[0])
    year = first + (last - first) % 100
    month: tuple[Key, ...] = (("date", first, last, 0), ("date", 0, last, 0)) if last <= 12 else ()
    shown = text[match.start() - 5 : match.end()]
    return Figure("year", shown, *match.span(), (year,), month, ((year, year),), month[:1])


def _number(text: str, number: Number) -> Figure:
    start, end = number.start + (text[number.start] == "-"), number.end
    written = text[start:end]
    readings = [(abs(float(value)), float(precision)) for value, precision in number.readings]
    values = [value for value, _ in readings]
    periods = years_meant(text, start, end)
    if re.fullmatch(r"1\d{3}|20\d\d|2100", written):
        near = [_bounded(values[0], 1)] if written.endswith("00") and values[0] < 1900 else []
        ranges = [(values[0] - 0.5, values[0] + 0.5), *periods]
        return Figure("year", written, start, end, tuple(values), ranges=tuple(ranges), near=tuple(near))
    ranges = [_rounded(*reading) for reading in readings]
    near = [_bounded(*reading) for reading in readings]
    if is_percentage(text, end):  # a share may be given as a fraction, but a "1" does not back 100%
        ranges += [(low / 100, high / 100) for low, high in ranges if not low <= 100 <= high]
        values += [value / 100 for value in values if value % 100]
    is_idiom = values[0] in _IDIOMS or len(written) < 3 or written.lower().startswith("a ")
    return Figure(
        "number",
        written,
        start,
        end,
        tuple(values),
        ranges=(*ranges, *periods),
        near=tuple(near),
        optional=number.spelled_out and is_idiom,
    )


def _step(value: float, precision: float) -> float:
    """What the last digit that is not a final zero is worth: 10 in 1,250."""
    while precision >= 1 and value and value % (precision * 10) == 0:
        precision *= 10
    return precision


def _rounded(value: float, precision: float) -> Range:
    slack = max(precision / 2, min(_step(value, precision) / 2, value * 0.05) if value >= 100 else 0)
    return value - slack * 1.000001, value + slack * 1.000001


def _bounded(value: float, precision: float) -> Range:
    slack = min(_step(value, precision) * 0.999, value * 0.15)
    return value - slack, value + slack
