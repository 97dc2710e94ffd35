"""Names of countries and cities in many languages, so that 브라질 and Brazilian both match "Brazil"."""

import re
from functools import cache

from headway.answers.check.dictionary import alike
from headway.answers.check.words import WORD, is_caseless, word_key
from headway.text.language import locales
from headway.text.patterns import any_of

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
def countries() -> dict[str, list[str]]:
    """Each country's code, to its names."""
    found: dict[str, list[str]] = {code: names.split(",") for code, names in _ALSO_CALLED.items()}
    for locale in locales():
        for code, name in locale.territories.items():
            if code.isalpha() and code not in ("ZZ", "XA", "XB", "QO") and name not in found.get(code, []):
                found.setdefault(code, []).append(name)
    return found


def is_informal(name: str) -> bool:
    """Whether this is an informal name or an adjective, which other places and things may also have."""
    return name.istitle() and any(name in names.split(",") for names in _ALSO_CALLED.values())


def country_of(name: str) -> str:
    """The country code for a name, an inflected name or an adjective, or "" if it is none."""
    key = _key(name)
    codes = _codes_by_start().get(key[:4], {})
    return codes.get(key) or next((code for known, code in codes.items() if alike(key, known)), "")


def _key(name: str) -> str:
    return " ".join(word_key(word) for word in WORD.findall(name)) or name


@cache
def _codes_by_start() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for code, names in countries().items():
        for key in map(_key, names):
            found.setdefault(key[:4], {})[key] = code
    return found


@cache
def caseless_countries() -> re.Pattern[str]:
    """Finds the names of countries in scripts that have no capitals."""
    names = [name for names in countries().values() for name in names if is_caseless(name)]
    return re.compile(any_of(names))


@cache
def cities() -> frozenset[str]:
    """The cities that give their names to time zones."""
    zones = [locale.time_zones for locale in locales() if locale.language in ("en", "de", "es", "fr", "ru")]
    own = {str(zone).rpartition("/")[2] for zone in zones[-1]}
    return frozenset(own | {city for each in zones for zone in each.values() if (city := zone.get("city"))})
