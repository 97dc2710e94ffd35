"""Months, number words and cities in many languages, from Unicode's CLDR, loaded on first use."""

import re
from functools import cache
from typing import TYPE_CHECKING

from headway.answers.check.text import fold, plain

if TYPE_CHECKING:
    from babel import Locale

_LOCALES = "en de es fr it pt nl ru uk pl tr id ar hi th ja ko zh zh_Hant"
_SPELLED_OUT = frozenset(["en", "de", "es", "fr", "it", "pt", "nl", "ru", "ar", "hi"])


@cache
def locales() -> list["Locale"]:
    from babel import Locale

    return [Locale.parse(name) for name in _LOCALES.split()]


@cache
def months() -> dict[str, int]:
    """Lower-case month names and their abbreviations, without a final dot, to 1 to 12."""
    found = {"sept": 9, "январе": 1, "феврале": 2, "марте": 3, "апреле": 4, "мае": 5, "июне": 6, "июле": 7}
    found |= {"августе": 8, "сентябре": 9, "октябре": 10, "ноябре": 11, "декабре": 12}
    for locale in locales():
        widths = ["wide", "abbreviated"] if locale.language in ("en", "de", "fr", "ru", "th") else ["wide"]
        for context in ("format", "stand-alone"):
            for width in widths:
                for number, name in locale.months[context][width].items():
                    if locale.language not in ("ja", "ko", "zh"):
                        found.setdefault(plain(name).lower().rstrip("."), number)
    return found


@cache
def short_months() -> dict[str, int]:
    """The abbreviations of every language. Many are words too ("ago", "set"), unless they fill a cell."""
    names = (locale.months["format"]["abbreviated"] for locale in reversed(locales()))
    return {plain(name).lower().rstrip("."): number for each in names for number, name in each.items()}


@cache
def weekdays() -> dict[str, int]:
    """The days of the week as they are written in a sentence or open one, to 0 to 6."""
    names = [locale.days["format"]["wide"] for locale in locales()] + [
        locales()[0].days["format"]["abbreviated"]
    ]
    found = {form: day for each in names for day, name in each.items() for form in (name, name.capitalize())}
    return found | {"Tues": 1, "Thur": 3, "Thurs": 3}


@cache
def number_words(language: str) -> dict[str, int]:
    """Folded words for 0 to 99 and the hundreds, in every case and gender, and the first ordinals."""
    if language not in _SPELLED_OUT:
        return {}
    from unicode_rbnf import FormatPurpose, RbnfEngine

    engine = RbnfEngine.for_language(language)
    spellings = [(n, FormatPurpose.CARDINAL) for n in [*range(100), *range(100, 1000, 100)]]
    if language in ("en", "es", "ru"):
        spellings += [(n, FormatPurpose.ORDINAL) for n in range(1, 22)]
    found = {"twice": 2, "thrice": 3, "both": 2} if language == "en" else {}
    for number, purpose in spellings:
        for spelling in engine.format_number(number, purpose).text_by_ruleset.values():
            if " " not in spelling:
                found.setdefault(fold(plain(spelling)), number)
    return found


@cache
def cities() -> frozenset[str]:
    """The cities that give their names to time zones."""
    zones = [locale.time_zones for locale in locales() if locale.language in ("en", "de", "es", "fr", "ru")]
    own = {str(zone).rpartition("/")[2] for zone in zones[-1]}
    return frozenset(own | {city for each in zones for zone in each.values() if (city := zone.get("city"))})


def any_of(words: list[str]) -> str:
    """A pattern for the longest of the words, grouped by first letter so that a miss is quick."""
    groups: dict[str, list[str]] = {}
    for word in sorted(words, key=len, reverse=True):
        groups.setdefault(word[0], []).append(re.escape(word[1:]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rests)})" for first, rests in groups.items())
