"""How people write numbers, durations and dates.

Python matches these patterns to decide a column's type, and DuckDB matches them to convert its cells,
so they keep to the syntax that `re` and RE2 share. They apply to lower-case text, after `FOLD`.
"""

from typing import NamedTuple

FOLD = {
    **dict(zip("０１２３４５６７８９，．％：／（）＋￥", "0123456789,.%:/()+¥", strict=True)),
    **dict.fromkeys("−–－", "-"),
    **dict.fromkeys("\u00a0\u2009\u202f", " "),
    "’": "'",
}

PLACEHOLDER = r"[-—―‐?.…*]*|n/?a|n\.a\.|n/d|nan|null|none|nil|tba|tbd|unknown|#n/a"

# Footnote marks and asides, as in "1,204[3]", "88†" and "100 m (330 ft)".
ASIDES = r"(?: ?(?:\[[^\]]*\]|\([^)]*\)|[*†‡]))*"

PLAIN = r"-?[0-9]+(?:\.[0-9]+)?"
CURRENCY = r"(?:[a-z]{0,2}[$€£¥₩₹₽₺₪₫฿₱]|usd|eur|gbp|jpy|cny|chf|krw|inr|rs\.?)"
UNIT = r"(?:[%‰$€£¥₩₹₽₺₪₫฿₱円元원人명年년]|°[cf]?|[a-zµа-я]{1,8}(?:/[a-z]{1,3})?[²³]?\.?)"
ORDINALS = ("st", "nd", "rd", "th")
POWERS = {"thousand": 3, "millions": 6, "million": 6, "billions": 9, "billion": 9, "bn": 9, "trillion": 12}
POWERS |= {"mio": 6, "mrd": 9, "млн": 6, "млрд": 9, "lakhs": 5, "lakh": 5, "crores": 7, "crore": 7}
POWERS |= {"万": 4, "萬": 4, "만": 4, "億": 8, "亿": 8, "억": 8}
# These count after a currency sign, where "m" cannot be metres, and in a column that is `scaled`.
LETTER_POWERS = {"k": 3, "m": 6, "b": 9}
NUMBER_PARTS = ("sign", "currency", "inner_sign", "digits", "exponent", "power", "unit", "end")


def number_pattern(decimal_mark: str) -> str:
    """A pattern with a group for each of `NUMBER_PARTS`."""
    point, comma = (r"\.", ",") if decimal_mark == "." else (",", r"\.")
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{comma} '][0-9]{{3}})+"
    indian = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}|" if decimal_mark == "." else ""
    digits = rf"(?:{grouped}|{indian}[0-9]+)(?:{point}[0-9]+)?|{point}[0-9]+"
    return (
        rf"^([-+(]?)({CURRENCY}?) ?([-(]?)({digits})((?:e[-+]?[0-9]{{1,3}})?)"
        rf" ?({'|'.join(POWERS)}|) ?({UNIT}?)([-).]?){ASIDES}$"
    )


DURATION = rf"^\+?(?:([0-9]{{1,4}}):)?([0-9]{{1,4}}):([0-5][0-9](?:\.[0-9]{{1,6}})?){ASIDES}$"

MONTH = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th|\.)?"
_TIME = (
    r"(?:(?:t|,? )([0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[ap]m)?"
    r"(?: ?(?:z|utc|[-+][0-9]{2}(?::?[0-9]{2})?))?)|)"
)


class DateSpelling(NamedTuple):
    date: str  # a pattern with three groups
    format: str  # strptime's format for those groups, joined by spaces

    @property
    def pattern(self) -> str:
        """The fourth group is the time of day."""
        return f"^{_WEEKDAY}{self.date}{_TIME}{ASIDES}$"


_SLASHED = r"([0-9]{1,2})[-/]([0-9]{1,2})[-/]"
DATES = {
    "iso": DateSpelling(r"([0-9]{4})-([0-9]{2})-([0-9]{2})", "%Y %m %d"),
    "ymd": DateSpelling(r"([0-9]{4})[-/.年년] ?([0-9]{1,2})[-/.月월] ?([0-9]{1,2})[.日일]?", "%Y %m %d"),
    "dotted": DateSpelling(r"([0-9]{1,2})\. ?([0-9]{1,2})\. ?([0-9]{4})", "%d %m %Y"),
    "dotted_short": DateSpelling(r"([0-9]{2})\.([0-9]{2})\.([0-9]{2})", "%d %m %y"),
    "dmy": DateSpelling(_SLASHED + "([0-9]{4})", "%d %m %Y"),
    "mdy": DateSpelling(_SLASHED + "([0-9]{4})", "%m %d %Y"),
    "dmy_short": DateSpelling(_SLASHED + "([0-9]{2})", "%d %m %y"),
    "mdy_short": DateSpelling(_SLASHED + "([0-9]{2})", "%m %d %y"),
    "day_name": DateSpelling(rf"{_DAY}[- ]{MONTH},?[- ]([0-9]{{4}})", "%d %b %Y"),
    "day_name_short": DateSpelling(rf"{_DAY}-{MONTH}-([0-9]{{2}})", "%d %b %y"),
    "name_day": DateSpelling(rf"{MONTH} {_DAY},? ([0-9]{{4}})", "%b %d %Y"),
    "month": DateSpelling(rf"{MONTH},?[- ]([0-9]{{4}})()", "%b %Y"),
}
