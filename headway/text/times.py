"""The grammar of times of day and durations, for running text and for table cells.

DuckDB converts cells with the public patterns. So those keep to the syntax that `re` and RE2 share, and
apply to lower-case text.
"""

import re
from typing import NamedTuple

from headway.text.numbers import DIGITS_START
from headway.text.patterns import blank_out, compiled

DURATION = r"(?:([0-9]{1,4}):)?([0-9]{1,4}):([0-5][0-9](?:\.[0-9]{1,6})?)"
"""A pattern for "2:06:51" or "59:30", with groups for the hours, minutes and seconds."""

TIME_OF_DAY = (
    r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+][0-9]{2}(?::?[0-9]{2})?))?"
)
"""A pattern for the time that follows a date, with its zone."""

_CLOCK = rf"(?i){DIGITS_START}(\d{{1,3}}):(\d\d)(?::(\d\d))?(?:[.,](\d{{1,3}}))?(?!\d)(?: ?([ap])\.?m\b)?"
_HOUR = rf"(?i){DIGITS_START}(\d\d?) ?([ap])\.?m\b"
_CJK_AFTERNOON = r"(?:午後|下午|晚上|오후) ?(\d\d?) ?[時点시](?: ?(\d\d?) ?[分분])?"
_AND = r"[ ,]{0,2}(?:(?:and|y|und|et|и) )?"
_WITH_UNITS = (
    rf"(?i){DIGITS_START}(?:(\d{{1,3}}) ?"
    rf"(?:時間|小时|小時|시간|時|时|点|시|h[a-z]{{0,5}}|stunden?|ч[а-я]{{0,4}})\.?{_AND})?"
    rf"(\d\d?) ?(?:分钟|分|분|min[a-z]{{0,4}}|m(?= ?\d\d?s)|мин[а-я]{{0,3}})\.?"
    rf"(?:{_AND}(\d\d?)(?:[.,](\d{{1,3}}))? ?(?:秒|초|se[cgk][a-z]{{0,5}}|s\b|с[а-я]{{0,6}}))?"
)


class Time(NamedTuple):
    """A time of day or a duration in running text."""

    start: int
    end: int
    parts: list[int]  # two or three of hours, minutes and seconds
    fraction: str = ""  # the digits after the decimal mark
    meridiem: str = ""  # "a" for am and "p" for pm


def find_times(text: str) -> list[Time]:
    """The times in normalised text: "2:06:51", "3 pm", "午後3時" or "2 hours and 6 minutes"."""
    found = [
        Time(*match.span(), _parts(match), match[4] or "", (match[5] or "").lower())
        for match in compiled(_CLOCK).finditer(text)
    ]
    for match in compiled(_HOUR).finditer(text):
        found.append(Time(*match.span(), [int(match[1]), 0], meridiem=match[2].lower()))
    for match in compiled(_CJK_AFTERNOON).finditer(text):
        found.append(Time(*match.span(), [int(match[1]), int(match[2] or 0)], meridiem="p"))
    return found + [
        Time(*match.span(), _parts(match), match[4] or "")
        for match in compiled(_WITH_UNITS).finditer(blank_out(text, found))
        if match[1] or match[3]  # minutes alone are an ordinary number
    ]


def _parts(match: re.Match[str]) -> list[int]:
    return [int(part) for part in match.groups()[:3] if part]
