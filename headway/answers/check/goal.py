"""Checks a sentence against the goal: it must use the row asked about, and not repeat a false premise."""

import re
from datetime import date

from headway.answers.check import counts, phrases
from headway.answers.check.facts import Fact
from headway.answers.check.findings import FalsePremise, Located, Mismatch
from headway.answers.check.lines import Line, Location
from headway.answers.check.lookup import Lookup
from headway.answers.check.words import HAS_UNSPACED
from headway.text.normalize import alphanumeric, normalize

_LONGEST_KEY = 3  # a cell that identifies a row has fewer than this many words beyond the goal's
_MAX_RATIO = 100  # figures further apart than this are taken to measure different things


class Goal:
    def __init__(self, lookup: Lookup, given: str) -> None:
        self._lookup = lookup
        text = normalize(given).replace(date.today().isoformat(), "")  # today is given, but not asked about
        facts = [fact for fact in lookup.facts(text, lookup.anywhere) if fact.kind != "phrase"]
        self._supposed = [fact for fact in facts if fact.kind != "name" and not _is_constraint(text, fact)]
        self._keys = [] if phrases.RELATION.search(text) else _keys(lookup, text, facts)

    def tables(self, found: list[Located]) -> list[str]:
        """The passages with all these facts and a row that the goal names, if possible by a whole cell."""
        ids = set.intersection(*(item.ids for item in found)) if found else set()
        cells = [(key, line, at) for key in self._keys for line, at in key.locations if line.id in ids]
        whole = {
            line.id for key, line, at in cells if alphanumeric(line.cells[at]) == alphanumeric(key.fact.text)
        }
        return sorted(whole or {line.id for _, line, _ in cells})

    def other_row(self, text: str, found: list[Located]) -> Mismatch | None:
        """Finds a fact from the wrong row. A sentence that names no row is taken to be about the goal's."""
        if not found or phrases.RELATION.search(text):
            return None
        if not all(line.role == "row" for item in found for line in item.lines):
            return None
        tables = set.intersection(*({line.source for line in item.lines} for item in found))
        named = set().union(*(item.columns for item in found))
        keys = [Located(key.fact, {s for s in key.locations if s[0].source in tables}) for key in self._keys]
        # If the sentence repeats a name from the goal, only the keys in that name's rows apply.
        stated = [item for item in found if item.fact.kind == "name" and self._lookup.is_given(item.fact)]
        keys = [key for key in keys if key.locations and not key.columns & named]
        keys = [key for key in keys if all(key.lines & other.lines for other in stated)]
        if any(item.lines & key.lines for item in found for key in keys):
            return None
        for key in keys:
            for item in found:
                is_row_count = item.fact.is_count and item.fact.values[0] <= len(key.lines) > 1
                if not is_row_count and any(_has_value_in_column(row, item) for row in key.lines):
                    return Mismatch(item, key)
        return None

    def false_premise(self, text: str, found: list[Located], lines: list[Line]) -> FalsePremise | None:
        """Finds a figure that only the goal has, stated as a fact although a source gives another."""
        clauses = phrases.Clauses(text)
        for item in found:
            fact, clause = item.fact, clauses.number(item.fact.start)
            if item.locations or not any(_is_same(fact, each) for each in self._supposed):
                continue
            if (
                clauses.is_negative(fact.start)
                or clauses.is_supposed(fact.start)
                or _is_constraint(text, fact)
            ):
                continue
            if fact.is_count and counts.is_own_count(text, fact, lines):
                continue
            near = [
                other for other in found if other.locations and clauses.number(other.fact.start) == clause
            ]
            if line := _conflicting_line(text, fact, found, _rows_named(fact, near), lines):
                return FalsePremise(fact, line)
        return None


def _keys(lookup: Lookup, text: str, facts: list[Fact]) -> list[Located]:
    """The parts of the goal that identify rows: names, dates, figures, and cells that it repeats."""
    keys = []
    for fact in facts:
        item = lookup.find(fact, lookup.anywhere)
        if not fact.is_count and not phrases.is_bound(text, fact):
            longest = fact.text.count(" ") + _LONGEST_KEY
            locations = {(line, at) for line, at in item.locations if line.cells[at].count(" ") < longest}
            keys.append(
                Located(
                    fact, {s for s in locations if s[0].role == "row" and s[0].source not in item.context_of}
                )
            )
    cells: dict[str, set[Location]] = {}
    lower = text.lower()
    for line in (line for id in lookup.valid for line in lookup.index.lines[id] if line.role == "row"):
        for at, cell in enumerate(line.cells):
            if len(cell) > 1 and cell[0].isalpha() and cell.lower() in lower:
                cells.setdefault(cell, set()).add((line, at))
    for cell, locations in cells.items():
        if HAS_UNSPACED.search(cell) or (
            len(cell) > 2 and re.search(rf"\b{re.escape(cell.lower())}\b", lower)
        ):
            keys.append(Located(Fact("name", cell, 0, len(cell), spelling=cell), locations))
    return keys


def _has_value_in_column(row: Line, item: Located) -> bool:
    """Whether the row has a value of the same kind in the fact's column."""
    cells = [row.cells[at] for source, at in item.columns if source == row.source and at < len(row.cells)]
    sort = str.isalpha if item.fact.kind == "name" else str.isdigit
    return any(sort(letter) for cell in cells for letter in alphanumeric(cell))


def _is_constraint(text: str, fact: Fact) -> bool:
    """Whether a figure is a limit or a size, rather than a statement of fact."""
    return fact.optional or phrases.is_bound(text, fact) or phrases.is_measure(text, fact)


def _is_same(one: Fact, other: Fact) -> bool:
    return one.kind == other.kind and bool({*one.values, *one.keys} & {*other.values, *other.keys})


def _rows_named(fact: Fact, near: list[Located]) -> set[Line]:
    """The rows of the name or date that the figure describes: the last one before it, or else the next."""
    named = [
        item for item in near if item.fact.kind in ("name", "date") and item.columns and not item.context_of
    ]
    before = [item for item in named if item.fact.start < fact.start]
    return next((item.lines for item in [*reversed(before), *named]), set())


def _conflicting_line(
    text: str, fact: Fact, found: list[Located], rows: set[Line], lines: list[Line]
) -> Line | None:
    """A source line with a comparable figure that the sentence does not mention."""
    figures = [item for item in found if item.locations and item.fact.kind == fact.kind]
    if fact.kind == "year":  # sources often leave out the year that they are about
        dated = rows and all(line.role == "row" and line.has("year") for line in rows)
        if figures or not (dated or phrases.YES.match(text)):
            return None
    elif fact.kind != "number" and not rows and not phrases.YES.match(text):
        return None
    if any(not rows or item.lines & rows or not item.columns for item in figures):
        return None  # it gives the source's figure too
    conflicting = (
        line for line in rows or lines if any(_is_comparable(fact, other) for other in line.figures)
    )
    return min(conflicting, key=lambda line: line.number, default=None)


def _is_comparable(fact: Fact, other: Fact) -> bool:
    if fact.kind != other.kind or other.optional:
        return False
    if fact.kind != "number":
        return True
    pairs = (sorted((abs(ours), abs(theirs))) for ours in fact.values for theirs in other.values)
    return any(large <= small * _MAX_RATIO for small, large in pairs)
