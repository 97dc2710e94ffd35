"""Dates, times and scores, however they are written."""

import re
from collections.abc import Iterator
from functools import cache

from headway.answers.check.facts import Fact, Key, blank
from headway.answers.check.text import LETTER
from headway.answers.check.vocabulary import any_of, months, short_months, weekdays

_START = r"(?=\d)(?<![\d:])(?<!\d[.,])"
_END = r"(?![\d:]\d|\d|[.,]\d)"
_DIGIT = re.compile(r"\d")
_ISO = re.compile(rf"{_START}(?P<y>[12]\d{{3}})(?:-|/|\. ?)(?P<m>\d\d?)(?:-|/|\. ?)(?P<d>\d\d?)(?!\d)T?")
_ISO_MONTH = re.compile(rf"{_START}(?P<y>[12]\d{{3}})[-/](?P<m>0[1-9]|1[0-2]){_END}")
_SLASHED = re.compile(rf"{_START}(\d\d?)([-/.])(\d\d?)\2([12]\d{{3}}|(?<=/)\d\d)(?!\d)")
_EASTERN = re.compile(
    r"(?=\d)(?<!\d)(?:(?P<y>\d{4}) ?[年년] ?)?(?P<m>\d\d?) ?[月월](?: ?(?P<d>\d\d?) ?[日일号])?"
)
_CLOCK = re.compile(
    rf"{_START}(\d{{1,3}}):(\d\d)(?::(\d\d))?(?:[.,](\d{{1,3}}))?(?!\d)(?: ?([ap])\.?m\b)?", re.IGNORECASE
)
_HOUR = re.compile(rf"{_START}(\d\d?)()()() ?([ap])\.?m\b", re.IGNORECASE)
_AFTERNOON = re.compile(r"(?:午後|下午|晚上|오후) ?(\d\d?) ?[時点시](?: ?(\d\d?) ?[分분])?")
_AND = r"[ ,]{0,2}(?:(?:and|y|und|et|и) )?"
_DURATION = re.compile(
    rf"{_START}(?:(\d{{1,3}}) ?"
    rf"(?:時間|小时|小時|시간|時|时|点|시|h[a-z]{{0,5}}|stunden?|ч[а-я]{{0,4}})\.?{_AND})?"
    rf"(\d\d?) ?(?:分钟|分|분|min[a-z]{{0,4}}|m(?= ?\d\d?s)|мин[а-я]{{0,3}})\.?"
    rf"(?:{_AND}(\d\d?)(?:[.,](\d{{1,3}}))? ?(?:秒|초|se[cgk][a-z]{{0,5}}|s\b|с[а-я]{{0,6}}))?",
    re.IGNORECASE,
)
_PAIR = re.compile(rf"{_START}(?<!\d-)(\d{{1,3}})(?: ?[-대対比] ?|:| : )(\d{{1,3}}){_END}(?!-\d| \d{{3}}\b)")
_MEASURED = re.compile(r" ?(?:%|°|[万億亿만억]|(?:thousand|[mb]illion|percent|млн|млрд|тыс)\b)")
_YEAR_NEXT = re.compile(r"\.?,? ?(?:(?:de|del|of|ค\.ศ\.|ปี) ?)?([12]\d{3})(?!\d)")
_ORDINAL = r"(?:st|nd|rd|th|er|-?го|\.|o)?"
_DAY_BEFORE = re.compile(rf"{_START}(?:(\d\d?)\.? ?- ?)?(\d\d?){_ORDINAL}[ -]?(?:(?:de|of) )?$")
_DAY_NEXT = re.compile(rf"\.? (\d\d?)(?:st|nd|rd|th)?(?: ?- ?(\d\d?))?{_END}")
_ALSO_NAMES = frozenset(["may", "august", "april", "june", "mars", "mai", "julio", "marco", "mart", "ekim"])
_SHORT_MONTHS = frozenset(
    ["jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec"]
)
_NAME_BEFORE = re.compile(
    r"\b(?!(?:In|On|By|For|From|Since|Until|Only|Last|Every) )[A-Z]\w+[ -]$|\b(?:the|del?) $"
)
_NAME_NEXT = re.compile(r"[ -](?:del? |van )?[A-Z][a-z]")


def dates_and_times(text: str) -> list[Fact]:
    """Every date, time and score. The year of a date is left in the text, to be read as a number too."""
    found: list[Fact] = []
    if text.istitle() and (month := short_months().get(text.lower().rstrip("."))):
        return list(_date(text, 0, len(text), [(0, month, 0)]))
    finders = (_numeric_dates, _named_dates, _times, _pairs) if _DIGIT.search(text) else (_named_dates,)
    for finder in (*finders, _weekdays):
        new = list(finder(text))
        text = blank(text, new)
        found += new
    return found


def _date(text: str, start: int, end: int, readings: list[tuple[int, int, int]]) -> Iterator[Fact]:
    """A date from its readings as (year, month, day), with 0 for a part that is not given."""
    keys: list[Key] = []
    implies: list[Key] = []
    for year, month, day in readings:
        if 1 <= month <= 12 and day <= 31:
            # A source may give the year once and then only days, so a date without a year backs any year.
            keys += [("date", year, month, day), ("yearless", month, day)]
            implies += [("date", y, month, d) for y in (year, 0) for d in (day, 0)]
            implies += [] if year else [("yearless", month, day), ("yearless", month, 0)]
    if keys:
        yield Fact("date", text, start, end, keys=tuple(keys), implies=tuple(implies))


def _numeric_dates(text: str) -> Iterator[Fact]:
    full = [*_ISO.finditer(text), *_EASTERN.finditer(text)]
    starts = {match.start() for match in full}
    for match in full + [match for match in _ISO_MONTH.finditer(text) if match.start() not in starts]:
        year, month, day = (int(match.groupdict().get(part) or 0) for part in "ymd")
        start = match.end("y") if year else match.start()
        if match.re is _ISO_MONTH and (year + 1) % 100 == month:  # "2010-11" may be a season
            key = ("date", year, month, 0)
            yield Fact("date", match[0], start, start, keys=(key,), implies=(key,), doubtful=True)
        else:
            yield from _date(match[0].rstrip("T"), start, match.end(), [(year, month, day)])
    for match in _SLASHED.finditer(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        years, end = ([year], match.start(4)) if year > 99 else ([1900 + year, 2000 + year], match.end())
        orders = [(second, first)] if match[2] == "." else [(first, second), (second, first)]
        yield from _date(match[0], match.start(), end, [(y, m, d) for y in years for m, d in orders])


@cache
def _month_name() -> re.Pattern[str]:
    return re.compile(rf"(?<![a-zà-ÿа-я])(?:{any_of(list(months()))})(?!{LETTER})")


def _named_dates(text: str) -> Iterator[Fact]:
    lower = text.replace("İ", "i").lower()
    for match in _month_name().finditer(lower):
        start, end = match.span()
        before = _DAY_BEFORE.search(lower, max(0, start - 16), start)
        after = _DAY_NEXT.match(lower, end) if text[start].isupper() else None
        if match[0] == "may" and text[start].islower():
            continue
        # In "won 2-1 March 5" the day follows the month.
        days = after if after and not (before and int(after[1]) > 31) else before
        if days:
            start, end = min(start, days.start()), max(end, days.end())
        year = _YEAR_NEXT.match(lower, end)
        short = match[0] in _SHORT_MONTHS and text[start].isupper() and not _in_a_name(text, start, end)
        if days or year or short or _is_month_alone(match[0], lower[max(0, start - 8) : start]):
            shown = text[start : year.end() if year else end]
            for day in [int(day) for day in days.groups() if day] if days else [0]:
                yield from _date(shown, start, end, [(int(year[1]) if year else 0, months()[match[0]], day)])


def _is_month_alone(word: str, before: str) -> bool:
    if word in _ALSO_NAMES:
        return bool(re.search(r"^$|\b(?:in|of|by|to|and|from|since|until|was|is|en|im|de) $|[,(] ?$", before))
    return len(word) > 4 or word in ("july", "juni", "juli", "mayo", "juin", "июль", "июле", "июнь", "июне")


def _in_a_name(text: str, start: int, end: int) -> bool:
    """Whether a word is part of a name: "Jan Novak", "Santo Domingo"."""
    beside = _NAME_BEFORE.search(text, max(0, start - 20), start) or _NAME_NEXT.match(text, end)
    return bool(beside) and text[start].isupper()


@cache
def _weekday_name() -> re.Pattern[str]:
    return re.compile(rf"(?<!{LETTER})(?:{any_of(list(weekdays()))})(?!{LETTER})")


def _weekdays(text: str) -> Iterator[Fact]:
    """A writer may work out the day from a date, so it is no fault if the source lacks it."""
    for match in _weekday_name().finditer(text):
        if not _in_a_name(text, *match.span()):
            keys = (("weekday", weekdays()[match[0]]),)
            yield Fact("date", match[0], *match.span(), keys=keys, implies=keys, doubtful=True)


def _times(text: str) -> Iterator[Fact]:
    for match in [*_CLOCK.finditer(text), *_HOUR.finditer(text)]:
        parts = [int(part) for part in match.groups()[:3] if part]
        yield _time(match, parts if len(parts) > 1 else [*parts, 0], match[4], (match[5] or "").lower())
    for match in _AFTERNOON.finditer(text):
        yield _time(match, [int(match[1]), int(match[2] or 0)], None, "p")
    text = _AFTERNOON.sub(lambda match: " " * len(match[0]), text)
    for match in _DURATION.finditer(text):
        if match[1] or match[3]:
            yield _time(match, [int(part) for part in match.groups()[:3] if part], match[4], "")


def _time(match: re.Match[str], parts: list[int], fraction: str | None, half: str) -> Fact:
    readings = [parts]
    if half:
        readings.append([parts[0] % 12 + (12 if half == "p" else 0), *parts[1:]])
    if len(parts) == 3 and parts[0] == 0:
        readings.append(parts[1:])
    if len(parts) == 3 and parts[2] == 0:
        readings.append(parts[:2])
    # Two parts share their key with scores, since "21:15" may be either.
    whole: list[Key] = [("pair", *reading) for reading in readings]
    keys = [(*key, fraction.rstrip("0")) for key in whole] if fraction and int(fraction) else whole
    implies = whole + [key[:3] for key in whole]
    hours = tuple(float(reading[0]) for reading in readings if not any(reading[1:]))
    return Fact("time", match[0], *match.span(), values=hours, keys=tuple(keys), implies=tuple(implies))


def _pairs(text: str) -> Iterator[Fact]:
    """Scores, and ranges of small whole numbers, which look the same."""
    for match in _PAIR.finditer(text):
        if not _MEASURED.match(text, match.end()):
            first, second = int(match[1]), int(match[2])
            yield Fact(
                "pair", match[0], *match.span(), values=(first, second), keys=(("pair", first, second),)
            )
