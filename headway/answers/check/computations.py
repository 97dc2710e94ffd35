"""Which of the literals that a model types into a computation are only the means of computing."""

import re

from headway.evidence import Passage

_CALENDAR = {7, 12, 24, 30, 52, 60, 365, 365.25, 1440, 3600, 86400}
_CONVERSIONS = {32, 1.8, 273.15, 1024, 3.6, 2.54, 0.3048, 3.281, 1.609, 1.60934, 0.621371, 2.20462, 0.4536}
_CONSTANTS = {0, 0.25, 0.5, 0.75, 1, 2, 3, 4, 5, 9, *_CALENDAR, *_CONVERSIONS} | {
    10.0**n for n in range(-3, 13)
}


def is_constant(literal: str, passage: Passage) -> bool:
    """Whether a literal is an everyday constant that is computed with, rather than output as it stands."""
    try:
        value = abs(float(literal))
    except ValueError:
        return False
    as_it_stands = rf"(?:\bselect|,)\s*'?{re.escape(literal)}'?\s*(?:as\b|from\b|,|$)"
    return value in _CONSTANTS and not re.search(
        as_it_stands, _outside_calls(passage.computation), re.IGNORECASE
    )


def _outside_calls(code: str) -> str:
    """The code without the arguments of its innermost calls, such as substr(day, 1, 7)."""
    return re.sub(r"(?<=\w)\([^()]*\)", "()", code)


def as_text(literal: str) -> str:
    """What a literal says, without a date format's codes. A lone word gets the capital that a name has."""
    text = re.sub(r"%-?\w|\{[^{}]*\}", " ", literal.strip("'\"")).replace("_", " ").strip()
    return text.capitalize() if text.islower() else text
