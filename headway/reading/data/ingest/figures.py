"""Reduces a table's rows to their figures and labels, and compares one row with the sum of others."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from headway.reading.data.ingest.cells import form_of, is_year
from headway.reading.data.ingest.type_inference import ColumnType, value_in
from headway.reading.table import Row
from headway.text.dates import months

MOST_COLUMNS = 24  # of figures; more add time and no certainty


class Line(NamedTuple):
    """A row as the search for totals sees it."""

    number: int
    figures: list[float | None]
    labels: list[str]  # "" where the row lacks a label that suits the column
    lacks: int  # a bit for each label that it lacks

    @property
    def has_figures(self) -> bool:
        return self.figures.count(None) < len(self.figures)


class Columns:
    """Tells the columns that hold amounts from those that label rows: text, dates, years, codes and ranks."""

    def __init__(self, types: Sequence[ColumnType], sample: Sequence[Row]) -> None:
        self._types = types
        self.labels: list[int] = []
        self.figures: list[int] = []
        self.steps: list[float] = []  # for each column of figures, the unit to which they seem to be rounded
        has_text = any(column.kind == "text" for column in types)
        for index, column in enumerate(types):
            cells = [row[index] for row in sample]
            # A table of numbers alone has its "Total" in the first column.
            is_first = index == 0 and (column.kind == "code" or (column.misfits > 0 and not has_text))
            is_key = column.time_of_day or (column.kind == "code" and not column.decimals)
            numbers = [cell for cell in cells if form_of(cell).kind == "number"]
            if column.kind in ("text", "date") or is_first or is_key or _is_numbering(numbers, index):
                self.labels.append(index)
            elif len(self.figures) < MOST_COLUMNS:
                self.figures.append(index)
                self.steps.append(_step(_value(cell, column) or 0 for cell in cells))
        # To lack a label means nothing in a column that is mostly empty.
        self._usual = [2 * sum(bool(row[index]) for row in sample) >= len(sample) for index in self.labels]

    def lines(self, rows: Iterable[Row]) -> Iterator[Line]:
        for number, row in enumerate(rows):
            figures = [_value(row[index], self._types[index]) for index in self.figures]
            labels = [self._label(row, index) for index in self.labels]
            yield Line(
                number,
                figures,
                labels,
                sum(1 << bit for bit, label in enumerate(labels) if self._usual[bit] and not label),
            )

    def _label(self, row: Row, index: int) -> str:
        if self._types[index].kind != "text":
            return row[index] if form_of(row[index]).kind != "text" else ""
        return "" if index and len(set(row[: index + 1])) == 1 else row[index]  # the first cell spans it


def _value(cell: str, column: ColumnType) -> float | None:
    value = value_in(cell, column) if cell else None
    return None if value is None or value.adjusted() > 30 else float(value)


def _is_numbering(cells: list[str], index: int) -> bool:
    """Whether a column has years, or counts its rows. Ranks may be tied, and then skip a number."""
    if len(cells) > 1 and all(map(is_year, cells)):
        return True
    numbers = [int(cell.rstrip(".")) for cell in cells if re.fullmatch(r"[0-9]+\.?", cell)]
    steps = [after - before for before, after in pairwise(numbers)]
    if index == 0:
        return bool(steps) and min(steps) >= 0 and 2 * steps.count(1) > len(steps) - steps.count(0)
    return len(steps) > 3 and set(steps) == {1}


def _step(values: Iterable[float]) -> float:
    return (math.gcd(*(round(value * 1e6) for value in values)) or 1) / 1e6


def _roundness(figure: float) -> int:
    """1000 for 23,000. Its zeros are no evidence, since round numbers add up to one another by chance."""
    digits = f"{figure:.0f}"
    return (
        int("1" + "0" * (len(digits) - len(digits.rstrip("0"))))
        if figure >= 10 and figure.is_integer()
        else 0
    )


def series_of(label: str) -> str:
    """What a label has in common with others of a series, such as dates, Q1, or A. It is "" for a name."""
    if (kind := form_of(label).kind) not in ("text", "blank"):
        return kind
    if label.lower().rstrip(".") in months():
        return "month"
    if re.search("[0-9]", label):
        return re.sub("[0-9]+", "0", label)
    return re.sub("[A-Za-z]$", "a", label) if re.fullmatch(r"(?:\w+ )?[A-Za-z]", label) else ""


class Match(NamedTuple):
    """How well a row agrees with the sum of other rows."""

    # The number of digits that agree. Chance gives each one about one time in ten.
    evidence: float
    columns: int  # that agree
    complete: bool  # no column disagrees
    slight: bool = False  # most columns disagree, so that it is too little for a row inside a table


class Run:
    """The running sums of some rows."""

    def __init__(self, width: int, lines: Iterable[Line] = ()) -> None:
        self.sums = [0.0] * width
        self.terms = [0] * width  # that are not zero
        self.largest = [0.0] * width
        self.rows = 0
        self.lacks = 0  # a bit for each label that any of the rows lacks
        self.first: Line | None = None
        self.last: Line | None = None
        for line in lines:
            self.add(line)

    def add(self, line: Line) -> None:
        for index, figure in enumerate(line.figures):
            if figure:
                self.sums[index] += figure
                self.terms[index] += 1
                if abs(figure) > self.largest[index]:
                    self.largest[index] = abs(figure)
        self.rows += 1
        self.lacks |= line.lacks
        self.first, self.last = self.first or line, line

    def match(self, line: Line, steps: Sequence[float]) -> Match | None:
        """None unless the row has these sums. Some of its columns may not, since rates do not add up."""
        digits: dict[float, float] = {}  # a figure that two columns share is evidence only once
        agree = differ = 0
        columns = zip(line.figures, self.sums, self.terms, self.largest, steps, strict=True)
        for figure, total, terms, largest, step in columns:
            if figure is None or not (figure or total):
                continue
            miss, size = abs(figure - total), abs(figure)
            rounding = min(step * terms / 2, size / 100) if terms > 1 else 0
            # A copy of one large figure is close to its sum with small ones, and is no total.
            is_copy = size == largest and miss > 0
            if is_copy or miss > max(rounding, size / 1000 * (terms > 4), size / 1e9):
                differ += 1
                continue
            agree += 1
            if terms > 1 or self.rows == 1:
                digits[figure] = max(math.log10(size / (max(step, _roundness(size)) + 2 * miss)), 0.1)
            if terms > 9 and figure > largest > 0:  # no ordinary row is so much larger than all the others
                digits[figure] += math.log10(figure / largest)
        if not digits:  # the other rows are zeros, so only several columns make a match
            return Match(0.1, agree, complete=True) if agree > 2 and not differ else None
        evidence = sum(digits.values())
        if differ:  # each column is another chance to agree, and two terms often do
            evidence -= math.log10(agree + differ) + (1 if self.rows < 3 else 0.3)
        if differ and (self.rows == 1 or evidence < 0):
            return None
        return Match(evidence, len(digits), not differ, slight=2 * agree < differ and evidence < 6)
