"""Turns a text's dates, times, scores and numbers into facts, with the source values that back each."""

import re
from collections.abc import Iterator

from headway.answers.check.facts import Fact, Key
from headway.text.dates import Date, find_dates, find_weekdays
from headway.text.numbers import DIGITS_END, DIGITS_START, Number, find_numbers
from headway.text.patterns import blank_out
from headway.text.times import Time, find_times

_PAIR = re.compile(
    rf"{DIGITS_START}(?<!\d-)(\d{{1,3}})(?: ?[-대対比] ?|:| : )(\d{{1,3}}){DIGITS_END}(?!-\d| \d{{3}}\b)"
)
_UNIT_OF_RANGE = re.compile(r" ?(?:%|°|[万億亿만억]|(?:thousand|[mb]illion|percent|млн|млрд|тыс)\b)")
_SHORT_YEAR = re.compile(r"(?=\d)(?<=\b[12]\d{3}[-/])\d\d(?![\d-])")
_HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*|nearly|almost|some|over|under|than|least|close to|estimated"
    r"|rund|etwa|fast|knapp|über|als|circa|ca|unos|unas|casi|aproximadamente|(?:cerca|más|mais|menos|alrededor"
    r"|plus|près) de|environ|presque|quasi|oltre|около|почти|более|свыше|менее|примерно|порядка|약|거의)"
    r"|[~≈约約近]|超过|およそ|ประมาณ|กว่า|लगभग|حوالي|نحو)\.? ?(?:US)?[$€£¥]?$",
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(r"[多余여+]|.{0,3}?(?:以上|左右|近く|前後|ほど|超|이상|가량|정도|넘)")
_PERCENT = re.compile(
    r" ?(?:%|per ?cent|por ciento|prozent|pour cent|процент|퍼센트|パーセント)", re.IGNORECASE
)
_DECADE = re.compile(r"'?s\b| ?年代|년대|er\b|-?[хе]\b| के दशक")
_DECADE_BEFORE = re.compile(r"(?:años|années|anos|anni|década de|ยุค|ทศวรรษ(?:ที่)?) ?$")
_CENTURY = re.compile(r"(?:st|nd|rd|th)[ -]century| ?(?:世纪|世紀|세기)")


def figures(text: str, language: str) -> list[Fact]:
    """Every figure in normalised text. Each part of the text is read once, as the first kind that fits."""
    found = [_date(date) for date in find_dates(text)]
    if re.search(r"\d", text):
        found += [_time(text, time) for time in find_times(blank_out(text, found))]
        found += list(_pairs(blank_out(text, found)))
        found += list(_short_years(blank_out(text, found)))
    for start, end, day in find_weekdays(blank_out(text, found)):
        # A writer may work out the day from a date, so the source need not state it.
        keys = (("weekday", day),)
        found.append(Fact("date", text[start:end], start, end, keys=keys, implies=keys, optional=True))
    rest = blank_out(text, found)
    return found + [_number(rest, number) for number in find_numbers(rest, language)]


def _date(date: Date) -> Fact:
    keys: list[Key] = []
    implies: list[Key] = []
    if date.may_be_season:
        keys = implies = [("date", *date.readings[0])]
    else:
        for year, month, day in date.readings:
            # A source may give the year once and then only days, so a date without a year backs any year.
            keys += [("date", year, month, day), ("yearless", month, day)]
            implies += [("date", y, month, d) for y in (year, 0) for d in (day, 0)]
            implies += [] if year else [("yearless", month, day), ("yearless", month, 0)]
    span = date.start, date.end
    return Fact(
        "date", date.text, *span, keys=tuple(keys), implies=tuple(implies), optional=date.may_be_season
    )


def _time(text: str, time: Time) -> Fact:
    start, end, parts, fraction, meridiem = time
    readings = [parts]
    if meridiem:
        readings.append([parts[0] % 12 + (12 if meridiem == "p" else 0), *parts[1:]])
    if len(parts) == 3 and parts[0] == 0:
        readings.append(parts[1:])
    if len(parts) == 3 and parts[2] == 0:
        readings.append(parts[:2])
    # A time of two parts has the same key as a score, since "21:15" may be either.
    whole: list[Key] = [("pair", *reading) for reading in readings]
    keys = [(*key, fraction.rstrip("0")) for key in whole] if fraction.strip("0") else whole
    implies = whole + [key[:3] for key in whole]
    hours = tuple(float(reading[0]) for reading in readings if not any(reading[1:]))
    return Fact("time", text[start:end], start, end, values=hours, keys=tuple(keys), implies=tuple(implies))


def _pairs(text: str) -> Iterator[Fact]:
    """Scores, and ranges of small whole numbers, which look the same."""
    for match in _PAIR.finditer(text):
        if not _UNIT_OF_RANGE.match(text, match.end()):
            values = int(match[1]), int(match[2])
            yield Fact("pair", match[0], *match.span(), values=values, keys=(("pair", *values),))


def _short_years(text: str) -> Iterator[Fact]:
    """The second year of each span such as "1998-99"."""
    for match in _SHORT_YEAR.finditer(text):
        first = int(text[match.start() - 5 : match.start() - 1])
        year = first + (int(match[0]) - first) % 100
        shown = text[match.start() - 5 : match.end()]
        yield Fact("year", shown, *match.span(), values=(year,), ranges=((year, year),))


def _number(text: str, number: Number) -> Fact:
    start, end = number.start, number.end
    if re.fullmatch(r"-?(?:1\d{3}|20\d\d|2100)", text[start:end]):
        return _year(text, end - 4, end)
    values = tuple(float(reading.value) for reading in number.readings)
    hedged = _is_hedged(text, start, end)
    ranges = [_rounded_from(float(value), float(precision), hedged) for value, precision in number.readings]
    if _PERCENT.match(text, end):  # the source may give a share as a fraction, but a "1" does not back 100%
        ranges += [(low / 100, high / 100) for low, high in ranges if not low <= 100 <= high]
        ranges += [(-high, -low) for low, high in ranges if high < 0]  # "fell by 5%" backs "-5%"
    elif values[0] in range(10, 100, 10) and _is_decade(text, start, end):
        ranges += [(century + values[0], century + values[0] + 9) for century in (1800, 1900, 2000)]
    elif values[0] > 10 and _CENTURY.match(text, end):
        ranges.append((values[0] * 100 - 100, values[0] * 100))
    return Fact("number", text[start:end], start, end, values, tuple(ranges), spelled_out=number.spelled_out)


def _year(text: str, start: int, end: int) -> Fact:
    year = int(text[start:end])
    ranges = [(year - 0.5, year + 0.5)]
    if year % 10 == 0 and _is_decade(text, start, end):
        ranges.append((year, year + (99 if year % 100 == 0 else 9)))
    elif year % 100 == 0 and _is_hedged(text, start, end):
        ranges.append((year - 99, year + 99))
    return Fact("year", text[start:end], start, end, values=(year,), ranges=tuple(ranges))


def _is_decade(text: str, start: int, end: int) -> bool:
    return bool(_DECADE.match(text, end) or _DECADE_BEFORE.search(text, max(0, start - 12), start))


def _is_hedged(text: str, start: int, end: int) -> bool:
    return bool(_HEDGE.search(text, max(0, start - 24), start) or _HEDGE_AFTER.match(text, end))


def _rounded_from(value: float, precision: float, hedged: bool) -> tuple[float, float]:
    """The range of values that round to this one. Final zeros widen it, and more so after "about"."""
    size, coarse = abs(value), precision
    while precision >= 1 and size and size % (coarse * 10) == 0:
        coarse *= 10
    if hedged:
        slack = max(precision / 2, min(coarse, size * 0.1), min(coarse / 2, size * 0.2))
    else:
        slack = max(precision / 2, min(coarse / 2, size * 0.05) if size >= 1000 else 0)
    slack *= 1.000001
    return value - slack, value + slack
