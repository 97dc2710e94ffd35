"""Patterns for a whole cell: a number, duration or date as `headway.text` defines it, and what surrounds it.

Python matches them to infer a column's type, and DuckDB matches them to convert its cells. So they keep to
the syntax that `re` and RE2 share. They apply to lower-case text, after `ASCII_EQUIVALENTS`.
"""

from headway.text import times
from headway.text.dates import DATE_FORMATS
from headway.text.numbers import SCALE_WORDS, digits_pattern, places_pattern

PLACEHOLDER = r"[-?.…*]*|n/?a|n\.a\.|n/d|nan|null|none|nil|tba|tbd|unknown|#n/a"

# Footnote marks and remarks, as in "1,204[3]", "88†" and "100 m (330 ft)".
_REMARKS = r"(?: ?(?:\[[^\]]*\]|\([^)]*\)|[*†‡]))*"

PLAIN = r"-?[0-9]+(?:\.[0-9]+)?"
YEAR = rf"(?:1[89]|20)[0-9]{{2}}(?: ?[a-zA-Z])?{_REMARKS}"
CURRENCY = r"(?:[a-z]{0,2}[$€£¥₩₹₽₺₪₫฿₱]|usd|eur|gbp|jpy|cny|chf|krw|inr|rs\.?)"
_SYMBOL = r"[%‰$€£¥₩₹₽₺₪₫฿₱円元원人명年년]"
_UNIT = rf"(?:{_SYMBOL}|°[cf]?|[a-zµà-öø-žа-я]{{1,8}}(?:/[a-z]{{1,3}})?[²³]?\.?)"
ORDINALS = ("st", "nd", "rd", "th")
NUMBER_PARTS = ("sign", "currency", "inner_sign", "digits", "exponent", "scale", "scaled_unit", "unit", "end")


def number_pattern(decimal_mark: str, *, scale_words: bool = True) -> str:
    """A pattern with a group for each of `NUMBER_PARTS`. It is far shorter without scale words and places."""
    digits, scaled = digits_pattern(decimal_mark), "()()"
    if scale_words:
        digits += f"|{places_pattern(decimal_mark)}"
        # A unit in letters must stand apart from a scale word, or "5 Milan" would be 5,000 of "n".
        scaled = rf"({'|'.join(SCALE_WORDS)})\.?( {_UNIT}|{_SYMBOL}|)"
    return (
        rf"^([-+(]?)({CURRENCY}?) ?([-(]?)({digits})((?:e[-+]?[0-9]{{1,3}})?)"
        rf" ?(?:{scaled}|({_UNIT}?))([-).]?){_REMARKS}$"
    )


DURATION = rf"^\+?{times.DURATION}{_REMARKS}$"
# A time of day in a column that has am or pm. Its groups are the hours, minutes, seconds, and "a" or "p".
CLOCK = rf"^([0-9]{{1,2}})(?:[:.]([0-5][0-9]))?(?::([0-5][0-9]))?(?: ?([ap])\.? ?m\.?)?{_REMARKS}$"

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
# By the name of its format, a pattern with a date's three groups and a fourth for the time of day.
DATES = {
    name: f"^{_WEEKDAY}{date_format.pattern}(?:(?:t|,? )({times.TIME_OF_DAY})|){_REMARKS}$"
    for name, date_format in DATE_FORMATS.items()
}
