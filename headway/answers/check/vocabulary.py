"""Months, number words and countries in many languages, from Unicode's CLDR, loaded on first use."""

import re
from functools import cache
from typing import TYPE_CHECKING

from headway.answers.check.text import WORD, fold, is_caseless, plain

if TYPE_CHECKING:
    from babel import Locale

_LOCALES = "en de es fr it pt nl ru uk pl tr id ar hi th ja ko zh zh_Hant"
_SPELLED_OUT = frozenset(["en", "de", "es", "fr", "it", "pt", "nl", "ru", "ar", "hi"])

# CLDR gives one formal name to each country, and no adjectives.
_ALSO_CALLED = {
    "US": "US,USA,America,American,EE UU,США,Америка,アメリカ,米国",
    "GB": "UK,Britain,Great Britain,British,England,English,Inglaterra,Англия,英国",
    "KR": "Korea,Korean,한국,韓国",
    "NL": "Dutch,Holland",
    "CZ": "Czech,Czech Republic",
    "TR": "Turkey,Turkish",
    "RU": "USSR,Soviet,Soviet Union",
    "CI": "Ivory Coast,Ivorian",
    "AE": "UAE,Emirati",
    "AU": "호주",
    "ZA": "남아공,南アフリカ",
    "HK": "Hong Kong,香港,홍콩",
    "MM": "Myanmar,Burma,Burmese",
    "EU": "EU,UE,ЕС,Евросоюз",
    "UN": "UN,ONU,ООН",
    "FR": "French",
    "ES": "Spanish,Spaniard",
    "CH": "Swiss",
    "DK": "Danish,Dane",
    "GR": "Greek",
    "PL": "Polish",
    "FI": "Finnish",
    "IE": "Irish",
    "NO": "Norwegian",
    "PT": "Portuguese",
    "SE": "Swedish",
    "BE": "Belgian",
    "DE": "German",
    "TH": "Thai",
    "PH": "Filipino",
    "PE": "Peruvian",
}


@cache
def _locales() -> list["Locale"]:
    from babel import Locale

    return [Locale.parse(name) for name in _LOCALES.split()]


@cache
def months() -> dict[str, int]:
    """Lower-case month names and their abbreviations, without a final dot, to 1 to 12."""
    found = {"sept": 9, "январе": 1, "феврале": 2, "марте": 3, "апреле": 4, "мае": 5, "июне": 6, "июле": 7}
    found |= {"августе": 8, "сентябре": 9, "октябре": 10, "ноябре": 11, "декабре": 12}
    for locale in _locales():
        widths = ["wide", "abbreviated"] if locale.language in ("en", "de", "fr", "ru", "th") else ["wide"]
        for context in ("format", "stand-alone"):
            for width in widths:
                for number, name in locale.months[context][width].items():
                    if locale.language not in ("ja", "ko", "zh"):
                        found.setdefault(plain(name).lower().rstrip("."), number)
    return found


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
def countries() -> dict[str, list[str]]:
    """Each country's code, to its names."""
    found: dict[str, list[str]] = {code: names.split(",") for code, names in _ALSO_CALLED.items()}
    for locale in _locales():
        for code, name in locale.territories.items():
            if code.isalpha() and code not in ("ZZ", "XA", "XB", "QO") and name not in found.get(code, []):
                found.setdefault(code, []).append(name)
    return found


def name_key(name: str) -> str:
    return " ".join(fold(word) for word in WORD.findall(name)) or name


@cache
def country_codes() -> dict[str, str]:
    """The `name_key` of each name of a country, to its code."""
    return {name_key(name): code for code, names in countries().items() for name in names}


@cache
def caseless_countries() -> re.Pattern[str]:
    """Finds the names of countries in scripts that have no capitals."""
    names = [name for names in countries().values() for name in names if is_caseless(name)]
    return re.compile(any_of(names))


def any_of(words: list[str]) -> str:
    """A pattern for the longest of the words, grouped by first letter so that a miss is quick."""
    groups: dict[str, list[str]] = {}
    for word in sorted(words, key=len, reverse=True):
        groups.setdefault(word[0], []).append(re.escape(word[1:]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rests)})" for first, rests in groups.items())
