"""The checkable parts of a text."""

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
    keys: tuple[Key, ...] = ()  # any one of these in a source backs it
    implies: tuple[Key, ...] = ()  # what else it backs when it stands in a source

    spelling: str = ""  # of a name or phrase, as the source should have it
    country: str = ""
    spelled_out: bool = False  # a number in words

    # It may be an ordinary word. It ties the claim to a row if it is found, and is no fault if not.
    doubtful: bool = False

    @property
    def is_count(self) -> bool:
        """Whether it could be a tally that the writer made of the things shown."""
        return (
            self.kind == "number" and (self.spelled_out or self.text.isdigit()) and 0 <= self.values[0] <= 100
        )
