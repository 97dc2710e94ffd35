"""A fact: one checkable part of a text, such as a number, a date, a name or a quotation."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "year", "date", "pair", "time", "name", "phrase", "address"]

Key = tuple[str | int, ...]
"""A date, score or time in a form that does not depend on how it was written."""


@dataclass(frozen=True)
class Fact:
    kind: Kind
    text: str
    start: int
    end: int

    # Numbers. Both hold one entry for each way to read the text: "1.250", "5m".
    values: tuple[float, ...] = ()
    ranges: tuple[tuple[float, float], ...] = ()  # the source values that it may be a rounding of

    # Dates, scores and times.
    keys: tuple[Key, ...] = ()  # a source that has any one of these supports the fact
    implies: tuple[Key, ...] = ()  # the keys that the fact supports when it is in a source

    spelling: str = ""  # of a name or phrase, as the source should have it
    country: str = ""
    spelled_out: bool = False  # a number in words

    # It may be an ordinary word. If it is found, it ties the claim to a row. If not, it is ignored.
    optional: bool = False

    @property
    def is_count(self) -> bool:
        """Whether it is a small whole number, which the writer could have got by counting."""
        return (
            self.kind == "number" and (self.spelled_out or self.text.isdigit()) and 0 <= self.values[0] <= 100
        )
