"""The grammar of numbers, in digits or words, for running text and for table cells.

DuckDB converts cells with the same patterns that Python reads them with. So the patterns for cells keep to
the syntax that `re` and RE2 share, and apply to lower-case text.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from headway.text.language import language_of
from headway.text.normalize import fold_word, normalize
from headway.text.patterns import LETTER, blank_out, compiled

# A pattern for the words that multiply a number, to their power of ten. Longer words come first.
SCALE_WORDS = {
    "trillions?|billionen|bill[oó]n|billones|трлн|триллион[а-я]{0,3}|تريليون": 12,
    "billions?|mil millones|mil milh[oõ]es|milliard[a-z]{0,2}|miliard[oi]|miljard|bilh[a-zõã]{2,3}|mrd|bln|bn"
    "|млрд|миллиард[а-я]{0,3}|مليارا?ت?|अरब|बिलियन|พันล้าน": 9,
    "crores?|करोड़": 7,
    "million[a-z]{0,2}|mill[oó]n|millones|milion[ei]|milh[a-zõã]{2,3}|miljoen|mio|mln"
    "|млн|миллион[а-я]{0,3}|مليون|ملايين|मिलियन|ล้าน": 6,
    "lakhs?|लाख|แสน": 5,
    "thousands?|tausend|mille|mila|duizend|тысяч[а-я]{0,3}|тыс|ألف|آلاف|हज़ार|हजार|พัน": 3,
    "hundred": 2,
}
# Each of these may also be a unit: "5m" is five million or five metres.
SCALE_ABBREVIATIONS = {"k": 3, "m": 6, "mn": 6, "b": 9, "tn": 12}
# The Chinese, Japanese and Korean characters for place values, by their power of ten.
PLACES_BY_POWER = {1: "十십", 2: "百백", 3: "千천", 4: "万萬만", 8: "亿億억", 12: "兆조"}
_PLACES = {place: power for power, places in PLACES_BY_POWER.items() for place in places}
PLACE = f"[{''.join(_PLACES)}]"
_AMOUNT = r"[0-9][0-9,]{0,12}(?:\.[0-9]{1,6})?"
_HAN_DIGITS = {**{char: n for n, char in enumerate("零一二三四五六七八九")}, "〇": 0, "两": 2, "兩": 2}

# Every multiplier of running text. "mil" is not read in cells, where English uses it for a million.
_MULTIPLIERS: list[tuple[str, tuple[int, ...]]] = [
    *((words, (10**power,)) for words, power in SCALE_WORDS.items()),
    ("mil", (1000,)),
    ("dozen", (12,)),
    *((letters, (10**power, 1)) for letters, power in SCALE_ABBREVIATIONS.items()),
]
_MULTIPLIER = "[ -]?(?i:" + "|".join(f"({words})" for words, _ in _MULTIPLIERS) + f")(?!{LETTER})"

DIGITS_START = r"(?=\d)(?<![\d:])(?<!\d[.,])"
DIGITS_END = r"(?![\d:]\d|\d|[.,]\d)"
"""Assertions for running text, that digits are not part of a longer number or of a time."""

# These find where a number begins and ends in running text.
_IN_DIGITS = (
    r"(?=[\d.])(?<![\d_])(?<!\d\.)(?:(?<![A-Za-z])|(?<=Rs)|(?<=USD|EUR|GBP|RMB)|(?<=\dx))"
    r"(?:[1-9]\d{0,2}(?:(?:,\d\d){0,3}(?:,\d{3}){1,6}(?!\d)(?:\.\d{1,30})?"
    r"|(?:\.\d{3}){1,6}(?!\d)(?:,\d{1,30})?|(?:[ ']\d{3}){1,6}(?!\d)(?:[.,]\d{1,30})?)"
    r"|\d{1,30}(?:\.\d{1,3}){2,3}|\d{1,30}(?:\.\d{1,30}|(?<!,\d)(?<!,\d\d),\d{1,3}(?![\d,]\d|\d))?"
    r"|(?<![\w.])\.\d{1,30})(?:[eE][-+]?\d\d?(?!\d))?"
)
_WITH_PLACES = (
    rf"(?<![\d.,제])(?:{_AMOUNT} ?[多余]?(?!千[米克瓦]|百分|만에|만큼|조각){PLACE}{{1,3}}"
    rf"(?: (?=\d[\d,]*(?:{PLACE}|[명원개])))?){{1,6}}"
    r"(?:(?<![\d ])\d{1,4}(?![\d年년])|(?<= )\d[\d,]{0,4})?"
    rf"|[{''.join(_HAN_DIGITS)}十][{''.join(_HAN_DIGITS)}十百千万萬亿億兆]{{0,15}}"
)
_WORD = rf"{LETTER}+(?:-{LETTER}+){{0,4}}"
_RANGE_END = rf" ?(?:-|~|to|and|a|y|bis|до|至|到) ?[$€£]?{_AMOUNT}"
_MINUS = r"(?:^|[ (|:=,、ぁ-ゖ为是温約约은는])-[$€£]?$|minus $|零下|영하 ?$|氷点下"
_PERCENT = r"(?i) ?(?:%|per ?cent|por ciento|prozent|pour cent|процент|퍼센트|パーセント)"
_DECIMAL_POINT_LANGUAGES = frozenset(["en", "zh", "ja", "ko", "th", "hi"])
_SPELLED_OUT_LANGUAGES = frozenset(["en", "de", "es", "fr", "it", "pt", "nl", "ru", "uk", "pl", "ar", "hi"])


class Reading(NamedTuple):
    """One value that a written number may stand for."""

    value: Decimal
    precision: Decimal  # what its last digit is worth: 100,000 in "1.2 million"


class Number(NamedTuple):
    """A number in running text. "1.250" and "5m" have two readings, and the likelier comes first."""

    start: int
    end: int
    readings: list[Reading]
    spelled_out: bool = False


def numbers_in(text: str, language: str = "") -> list[Decimal]:
    """Every number that the text states in digits or words, in order.

    A number that can be read in two ways gives both values. The language is detected if it is not given.
    """
    found = find_numbers(normalize(text), language or language_of(text))
    return [reading.value for number in sorted(found) for reading in number.readings]


def find_numbers(text: str, language: str) -> list[Number]:
    """The numbers in normalised text. With no language, words are English and either decimal mark counts."""
    found = [
        Number(*match.span(), [read_places(match[0])], spelled_out=not match[0][0].isdigit())
        for match in (() if text.isascii() else compiled(_WITH_PLACES).finditer(text))
    ]
    matches = compiled(_IN_DIGITS).finditer(blank_out(text, found))
    found += [_in_digits(text, match, language) for match in matches]
    return [*found, *_in_words(blank_out(text, found), language or "en")]


def digits_pattern(decimal_mark: str) -> str:
    """A pattern for digits that have this decimal mark, and may have separators between thousands."""
    point, separator = (r"\.", ",") if decimal_mark == "." else (",", r"\.")
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{separator} '][0-9]{{3}})+"
    indian = r"[1-9][0-9]{0,2}(?:,[0-9]{2})+(?:,[0-9]{3})+|" if decimal_mark == "." else ""
    return rf"(?:{grouped}|{indian}[0-9]+)(?:{point}[0-9]+)?|{point}[0-9]+"


def places_pattern(decimal_mark: str) -> str:
    """A pattern for digits with East Asian place values, as in "3兆" and "1億2千万"."""
    classes = [f"[{places}]" for places in PLACES_BY_POWER.values()]
    rising = "|".join("?".join(classes[:count]) for count in range(len(classes), 0, -1))
    digits = f"(?:{digits_pattern(decimal_mark)})"
    return f"(?:{digits} ?(?:{rising}) ?)+{digits}?"


def read_digits(digits: str, decimal_mark: str, power: int = 0) -> Reading:
    """The value of digits that match `digits_pattern`, times a power of ten."""
    whole, _, fraction = re.sub(f"[^0-9{decimal_mark}]", "", digits).partition(decimal_mark)
    return Reading(Decimal(f"{whole}.{fraction}e{power}"), Decimal(f"1e{power - len(fraction)}"))


def read_places(text: str, decimal_mark: str = ".") -> Reading:
    """The value of a number with East Asian place values: "1억 2000만", "3.5万" or "二十五".

    It is the sum of its amounts. A place multiplies every amount before it, back to an equal or larger place.
    """
    terms: list[tuple[str, list[int]]] = []  # each amount, with the powers that multiply it
    for token in re.findall(r"[0-9][0-9,.' ]*|.", text):
        if power := _PLACES.get(token):
            if not terms or max(terms[-1][1], default=0) >= power:  # 十 alone is one ten
                terms.append(("1", []))
            for _, powers in terms:
                if power > max(powers, default=0):
                    powers.append(power)
        elif token in _HAN_DIGITS:
            before = terms.pop()[0] if terms and not terms[-1][1] else ""
            terms.append((f"{before}{_HAN_DIGITS[token]}", []))
        elif token[0].isdigit():
            terms.append((token, []))
    readings = [read_digits(amount, decimal_mark, sum(powers)) for amount, powers in terms]
    return Reading(sum((reading.value for reading in readings), Decimal(0)), readings[-1].precision)


def scale_power(word: str) -> int:
    """The power of ten for one of `SCALE_WORDS`, or 0 for any other word."""
    return next((power for words, power in SCALE_WORDS.items() if compiled(words).fullmatch(word)), 0)


def is_percentage(text: str, end: int) -> bool:
    """Whether the number that ends at this position is a percentage."""
    return bool(compiled(_PERCENT).match(text, end))


def scales_in(heading: str) -> list[int]:
    """The multipliers that a heading such as "Sales (millions)" gives to the figures below it."""
    found = [1000] if re.search(r"(?<![\d,])000s?\b", heading) else []
    for word in compiled(rf"(?<=[$€£(]){LETTER}\b|{LETTER}{{2,}}").findall(heading):
        found += _scale_of(word)
    return found + [int(read_places(unit).value) for unit in re.findall(rf"{PLACE}{{1,2}}(?=.?\))", heading)]


@lru_cache(maxsize=1 << 16)
def _scale_of(word: str) -> tuple[int, ...]:
    return _multipliers(word, 0)[0][:1]


def _multipliers(text: str, at: int) -> tuple[tuple[int, ...], int]:
    """What the word at this position may multiply a number by, and where the word ends."""
    match = compiled(_MULTIPLIER).match(text, at)
    return (_MULTIPLIERS[match.lastindex - 1][1], match.end()) if match and match.lastindex else ((), at)


def _in_digits(text: str, match: re.Match[str], language: str) -> Number:
    start = match.start()
    multipliers, end = _multipliers(text, match.end())
    if not multipliers and (upper := compiled(_RANGE_END).match(text, end)):  # "3 to 5 million"
        places = compiled(f"{PLACE}+").match(text, upper.end())  # "3-5万"
        multipliers = (
            1,
            *_multipliers(text, upper.end())[0],
            int(read_places(places[0]).value) if places else 1,
        )
    sign = -1 if compiled(_MINUS).search(text[max(0, start - 6) : start]) else 1
    readings = [
        Reading(sign * value * multiplier, precision * multiplier)
        for value, precision in _readings(match[0], language)
        for multiplier in dict.fromkeys(multipliers or (1,))
    ]
    return Number(start - (sign < 0 and text[start - 1] == "-"), end, readings)


def _readings(written: str, language: str) -> list[Reading]:
    if written.isdigit():
        return [Reading(Decimal(written), Decimal(1))]
    digits, _, exponent = written.lower().partition("e")
    marks = [mark for mark in ".," if compiled(digits_pattern(mark)).fullmatch(digits)]
    if not marks:  # a version such as 3.11.2, which gets a value that only the same version has
        return [Reading(Decimal("".join(part.zfill(3) for part in re.findall(r"\d+", digits))), Decimal(0))]
    found = [read_digits(digits, mark, int(exponent or 0)) for mark in marks]
    return found[:1] if language in _DECIMAL_POINT_LANGUAGES else list(dict.fromkeys(found))


def _in_words(text: str, language: str) -> Iterator[Number]:
    words = _number_words(language)
    end = 0
    for token in compiled(_WORD).finditer(text) if words else ():
        if token.start() < end:
            continue
        value, length = _leading_number(token[0], words)
        if not length and token[0].lower() == "a" and _multipliers(text, token.end())[0]:
            value, length = 1, 1
        if length:
            reading, end = _continued(text, token.start() + length, value, words)
            if text.endswith("half ", 0, token.start()):
                reading = Reading(reading.value / 2, reading.precision / 10)
            yield Number(token.start(), end, [reading], spelled_out=True)


def _leading_number(word: str, words: dict[str, int]) -> tuple[int, int]:
    """The value and length of the number that begins a hyphenated word such as "twenty-five-page"."""
    while word and (key := fold_word(word)) not in words:
        word = word.rpartition("-")[0]
    return (words[key], len(word)) if word else (0, 0)


def _continued(text: str, end: int, group: int, words: dict[str, int]) -> tuple[Reading, int]:
    """Reads on from "two" through "hundred and five thousand". Returns the number and where it ends."""
    total, precision = 0, 1
    for _ in range(12):
        multipliers, after = _multipliers(text, end)
        following = compiled(rf" (?:(?:and|y|e|et) )?({_WORD})").match(text, end, end + 40)
        value, length = _leading_number(following[1], words) if following else (0, 0)
        if len(multipliers) == 1 and group:
            precision, end = multipliers[0], after
            total, group = (total, group * precision) if precision <= 100 else (total + group * precision, 0)
        elif following and value and total + group >= 20 and group % 10 ** len(str(value)) == 0:
            group, precision, end = group + value, 1, following.start(1) + length
        else:
            break
    return Reading(Decimal(total + group), Decimal(precision)), end


@cache
def _number_words(language: str) -> dict[str, int]:
    """The numbers that are one word, folded, in every case and gender. They come from Unicode's CLDR."""
    if language not in _SPELLED_OUT_LANGUAGES:
        return {}
    from unicode_rbnf import FormatPurpose, RbnfEngine

    engine = RbnfEngine.for_language(language)
    cardinals = [*range(100), *range(100, 1000, 100), *range(1000, 10_001, 500)]
    wanted = [(number, FormatPurpose.CARDINAL) for number in cardinals]
    if language in ("en", "es", "ru"):
        wanted += [(number, FormatPurpose.ORDINAL) for number in range(1, 22)]
    found = {"twice": 2, "thrice": 3, "both": 2} if language == "en" else {}
    for number, purpose in wanted:
        for spelling in engine.format_number(number, purpose).text_by_ruleset.values():
            if " " not in spelling:
                found.setdefault(fold_word(normalize(spelling)), number)
    return found
