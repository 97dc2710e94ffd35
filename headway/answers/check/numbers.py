"""Numbers in digits or words, with what each may be a rounding of."""

import re
from collections.abc import Iterator
from functools import lru_cache

from headway.answers.check.facts import Fact, blank
from headway.answers.check.text import LETTER, fold
from headway.answers.check.vocabulary import number_words

_SCALES: list[tuple[str, tuple[float, ...]]] = [
    ("hundred", (1e2,)),
    ("dozen", (12,)),
    (
        "mil millones|mil milh[oõ]es|milliard[a-z]{0,2}|miliard[oi]|miljard|bilh[a-zõã]{2,3}|mrd|bln|bn",
        (1e9,),
    ),
    ("млрд|миллиард[а-я]{0,3}|مليارا?ت?|अरब|बिलियन|พันล้าน", (1e9,)),
    ("thousands?|tausend|mil|mille|mila|duizend|тыс|тысяч[а-я]{0,3}|ألف|آلاف|हज़ार|हजार|พัน", (1e3,)),
    ("lakhs?|लाख|แสน", (1e5,)),
    ("million[a-z]{0,2}|mill[oó]n|millones|milion[ei]|milh[a-zõã]{2,3}|miljoen|mio|mln|mn", (1e6,)),
    ("млн|миллион[а-я]{0,3}|مليون|ملايين|मिलियन|ล้าน", (1e6,)),
    ("crores?|करोड़", (1e7,)),
    ("billions?", (1e9,)),
    ("trillions?|billionen|bill[oó]n|billones|tn|трлн|триллион[а-я]{0,3}|تريليون", (1e12,)),
    ("k", (1e3, 1)),
    ("m", (1e6, 1)),
    ("b", (1e9, 1)),
]
_SCALE = re.compile(
    "[ -]?(?:" + "|".join(f"({words})" for words, _ in _SCALES) + f")(?!{LETTER})", re.IGNORECASE
)
_DIGITS = re.compile(
    r"(?=[\d.])(?<![\d_])(?<!\d\.)(?:(?<![A-Za-z])|(?<=Rs)|(?<=USD|EUR|GBP|RMB)|(?<=\dx))"
    r"(?:[1-9]\d{0,2}(?:(?:,\d\d){0,3}(?:,\d{3}){1,6}(?!\d)(?:\.\d{1,30})?"
    r"|(?:\.\d{3}){1,6}(?!\d)(?:,\d{1,30})?|(?:[ ']\d{3}){1,6}(?!\d)(?:[.,]\d{1,30})?)"
    r"|\d{1,30}(?:\.\d{1,3}){2,3}|\d{1,30}(?:\.\d{1,30}|(?<!,\d)(?<!,\d\d),\d{1,3}(?![\d,]\d|\d))?|(?<![\w.])\.\d{1,30})"
    r"(?:[eE][-+]?\d\d?(?!\d))?"
)
_HAN_DIGITS = {**{char: n for n, char in enumerate("零一二三四五六七八九")}, "〇": 0, "两": 2, "兩": 2}
_UNITS = {"十": 10, "百": 100, "千": 1000, "십": 10, "백": 100, "천": 1000}
_MYRIADS = {"万": 1e4, "萬": 1e4, "만": 1e4, "亿": 1e8, "億": 1e8, "억": 1e8, "兆": 1e12, "조": 1e12}
_PLACES = "".join([*_UNITS, *_MYRIADS])
_AMOUNT = r"\d[\d,]{0,12}(?:\.\d{1,6})?"
_EASTERN = re.compile(
    rf"(?<![\d.,제])(?:{_AMOUNT} ?[多余]?(?!千[米克瓦]|百分|만에|만큼|조각)[{_PLACES}]{{1,3}}"
    rf"(?: (?=\d[\d,]*[{_PLACES}명원개]))?){{1,6}}"
    r"(?:(?<![\d ])\d{1,4}(?![\d年년])|(?<= )\d[\d,]{0,4})?"
    rf"|[{''.join(_HAN_DIGITS)}十][{''.join(_HAN_DIGITS)}十百千万萬亿億]{{0,15}}"
)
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
_RANGE_TO = re.compile(rf" ?(?:-|~|to|and|a|y|bis|до|至|到) ?[$€£]?{_AMOUNT}")
_SHORT_YEAR = re.compile(r"(?=\d)(?<=\b[12]\d{3}[-/])\d\d(?![\d-])")
_TOKEN = re.compile(rf"{LETTER}+(?:-{LETTER}+){{0,4}}")
_POINT_DECIMAL = frozenset(["en", "zh", "ja", "ko", "th", "hi"])


def numbers(text: str, language: str) -> list[Fact]:
    found = [] if text.isascii() else [_eastern(match) for match in _EASTERN.finditer(text)]
    found += _short_years(text)
    text = blank(text, found)
    in_digits = [_in_digits(match, language) for match in _DIGITS.finditer(text)]
    return found + in_digits + list(_in_words(blank(text, in_digits), language))


@lru_cache(maxsize=1024)
def scales_in(heading: str) -> list[float]:
    """The scales that a heading such as "Sales (millions)" gives to the figures below it."""
    found = [1e3] if re.search(r"(?<![\d,])000s?\b", heading) else []
    for word in re.finditer(rf"(?<=[$€£(]){LETTER}\b|{LETTER}{{2,}}", heading):
        found += _scale(word[0], 0)[0][:1]
    return found + [_eastern_value(unit)[0] for unit in re.findall(f"[{_PLACES}]{{1,2}}(?=.?\\))", heading)]


def _scale(text: str, at: int) -> tuple[tuple[float, ...], int]:
    """What the scale word at this position may multiply by, and where it ends."""
    match = _SCALE.match(text, at)
    return (_SCALES[match.lastindex - 1][1], match.end()) if match and match.lastindex else ((), at)


def _readings(digits: str, language: str) -> list[tuple[float, float]]:
    """Each value that the digits may stand for, with the worth of its last digit."""
    if digits.isdigit():
        return [(float(digits), 1)]
    digits, _, exponent = digits.lower().partition("e")
    power = 10.0 ** int(exponent or 0)
    found = []
    for point, comma in (".,", ",."):
        whole, _, fraction = digits.partition(point)
        if re.fullmatch(rf"\d*|[1-9]\d{{0,2}}(?:[{comma} ']\d\d\d?)*[{comma} ']\d{{3}}", whole) and (
            fraction.isdigit() or not fraction
        ):
            value = float(f"0{re.sub(r'[^0-9]', '', whole)}.{fraction}")
            found.append((value * power, 10.0 ** -len(fraction) * power))
    if not found:  # a version such as 3.11.2, which only its own digits match
        return [(float("".join(part.zfill(3) for part in re.findall(r"\d+", digits))), 0)]
    return found[:1] if language in _POINT_DECIMAL else list(dict.fromkeys(found))


def _in_digits(match: re.Match[str], language: str) -> Fact:
    text, (start, end) = match.string, match.span()
    scales, end = _scale(text, end)
    if not scales and (upper := _RANGE_TO.match(text, end)):  # "3 to 5 million"
        scales = (1, *_scale(text, upper.end())[0], _MYRIADS.get(text[upper.end() : upper.end() + 1], 1))
    if len(match[0]) == 4 and end == match.end() and match[0].isdigit() and 1000 <= int(match[0]) <= 2100:
        return _year(match)
    readings = [
        (value * scale, step * scale)
        for value, step in _readings(match[0], language)
        for scale in dict.fromkeys(scales or (1,))
    ]
    if re.search(
        r"(?:^|[ (|:=,、ぁ-ゖ为是温約约은는])-[$€£]?$|minus $|零下|영하 ?$|氷点下",
        text[max(0, start - 6) : start],
    ):
        readings = [(-value, step) for value, step in readings]
        start -= text[start - 1] == "-"
    return _number(text, start, end, readings)


def _year(match: re.Match[str]) -> Fact:
    year = int(match[0])
    ranges = [(year - 0.5, year + 0.5)]
    if year % 10 == 0 and _is_decade(match.string, *match.span()):
        ranges.append((year, year + (99 if year % 100 == 0 else 9)))
    elif year % 100 == 0 and _is_hedged(match.string, *match.span()):
        ranges.append((year - 99, year + 99))
    return Fact("year", match[0], *match.span(), values=(year,), ranges=tuple(ranges))


def _short_years(text: str) -> Iterator[Fact]:
    """The second year of "1998-99"."""
    for match in _SHORT_YEAR.finditer(text):
        first = int(text[match.start() - 5 : match.start() - 1])
        year = first + (int(match[0]) - first) % 100
        shown = text[match.start() - 5 : match.end()]
        yield Fact("year", shown, *match.span(), values=(year,), ranges=((year, year),))


def _is_decade(text: str, start: int, end: int) -> bool:
    return bool(_DECADE.match(text, end) or _DECADE_BEFORE.search(text, max(0, start - 12), start))


def _is_hedged(text: str, start: int, end: int) -> bool:
    return bool(_HEDGE.search(text, max(0, start - 24), start) or _HEDGE_AFTER.match(text, end))


def _number(
    text: str, start: int, end: int, readings: list[tuple[float, float]], words: bool = False
) -> Fact:
    hedged = _is_hedged(text, start, end)
    ranges = [_rounded_from(value, step, hedged) for value, step in readings]
    if _PERCENT.match(text, end):  # a share may be given as a fraction, but 100% is not any "1"
        ranges += [(low / 100, high / 100) for low, high in ranges if not low <= 100 <= high]
        ranges += [(-high, -low) for low, high in ranges if high < 0]  # "-5%" from "fell by 5%"
    elif readings[0][0] in range(10, 100, 10) and _is_decade(text, start, end):
        ranges += [(century + readings[0][0], century + readings[0][0] + 9) for century in (1800, 1900, 2000)]
    elif readings[0][0] > 10 and _CENTURY.match(text, end):
        ranges.append((readings[0][0] * 100 - 100, readings[0][0] * 100))
    values = tuple(value for value, _ in readings)
    return Fact("number", text[start:end], start, end, values, tuple(ranges), spelled_out=words)


def _rounded_from(value: float, step: float, hedged: bool) -> tuple[float, float]:
    """The last digit shown may be rounded. Final zeros may be too: far if the writer says "about"."""
    size, coarse = abs(value), step
    while step >= 1 and size and size % (coarse * 10) == 0:
        coarse *= 10
    if hedged:
        slack = max(step / 2, min(coarse, size * 0.1), min(coarse / 2, size * 0.2))
    else:
        slack = max(step / 2, min(coarse / 2, size * 0.05) if size >= 1000 else 0)
    slack *= 1.000001
    return value - slack, value + slack


def _eastern(match: re.Match[str]) -> Fact:
    words = not match[0][0].isdigit()
    return _number(match.string, *match.span(), [_eastern_value(match[0])], words)


def _eastern_value(text: str) -> tuple[float, float]:
    """The value of "1억 2000만", "3.5万" or "二十五", with the worth of its last digit."""
    total = group = amount = 0.0
    step = 1.0
    for token in re.findall(rf"{_AMOUNT}|.", text):
        if token in _UNITS:
            group, amount, step = group + (amount or 1) * _UNITS[token], 0, step * _UNITS[token]
        elif token in _MYRIADS:
            scale = _MYRIADS[token]
            total = (
                (total + group + amount or 1) * scale if total < scale else total + (group + amount) * scale
            )
            group, amount, step = 0, 0, step * scale
        elif token in _HAN_DIGITS:
            amount, step = amount * 10 + _HAN_DIGITS[token], 1
        elif token[0].isdigit():
            amount, step = float(token.replace(",", "")), 10.0 ** -len(token.partition(".")[2])
    return total + group + amount, step


def _in_words(text: str, language: str) -> Iterator[Fact]:
    words = number_words(language or "en")
    end = 0
    for token in _TOKEN.finditer(text) if words else ():
        word = fold(token[0])
        first = word if word in words else word.partition("-")[0]
        if token.start() >= end and (first in words or (word == "a" and _scale(text, token.end())[0][:1])):
            value, step, end = _read_on(text, token.start() + len(first), words.get(first, 1), words)
            if text.endswith("half ", 0, token.start()):
                value, step = value / 2, step / 10
            yield _number(text, token.start(), end, [(value, step)], words=True)


def _read_on(text: str, end: int, group: float, words: dict[str, int]) -> tuple[float, float, int]:
    """Follows "two" through "hundred and five thousand". Gives the value, its last digit's worth, the end."""
    total, step = 0.0, 1.0
    for _ in range(12):
        scales, after = _scale(text, end)
        following = re.match(rf" (?:(?:and|y|e|et) )?({_TOKEN.pattern})", text[end : end + 40])
        value = words.get(fold(following[1]), 0) if following else 0
        if len(scales) == 1 and group:
            total, group = (total, group * scales[0]) if scales[0] <= 100 else (total + group * scales[0], 0)
            step, end = scales[0], after
        elif following and value and total + group >= 20 and group % 10 ** len(str(value)) == 0:
            group, step, end = group + value, 1, end + following.end()
        else:
            break
    return total + group, step, end
