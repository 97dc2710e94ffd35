"""Holds a sentence to the goal: the row that it asks about, and the figures that it only supposes."""

import re
from datetime import date

from headway.answers.check import counts, phrases
from headway.answers.check.facts import Fact
from headway.answers.check.findings import Borrowed, Found, Mixup
from headway.answers.check.lines import Line, Spot
from headway.answers.check.lookup import Lookup
from headway.answers.check.words import HAS_UNSPACED
from headway.text.normalize import alphanumeric, normalize

_LONGEST_KEY = 3  # words of a cell, beyond the goal's own
_FARTHEST_RIVAL = 100  # times larger or smaller


class Goal:
    def __init__(self, lookup: Lookup, given: str) -> None:
        self._lookup = lookup
        text = normalize(given).replace(date.today().isoformat(), "")  # today is given, but not asked about
        facts = [fact for fact in lookup.facts(text, lookup.anywhere) if fact.kind != "phrase"]
        self._supposed = [fact for fact in facts if fact.kind != "name" and not _is_a_term(text, fact)]
        self._keys = [] if phrases.RELATION.search(text) else _keys(lookup, text, facts)

    def tables(self, found: list[Found]) -> list[str]:
        """The passages with all these facts and a row that the goal names, if possible by a whole cell."""
        ids = set.intersection(*(item.ids for item in found)) if found else set()
        cells = [(key, line, at) for key in self._keys for line, at in key.spots if line.id in ids]
        whole = {
            line.id for key, line, at in cells if alphanumeric(line.cells[at]) == alphanumeric(key.fact.text)
        }
        return sorted(whole or {line.id for _, line, _ in cells})

    def other_row(self, text: str, found: list[Found]) -> Mixup | None:
        """A sentence that names no row is about the goal's, and must take something from it."""
        if not found or phrases.RELATION.search(text):
            return None
        if not all(line.role == "row" for item in found for line in item.lines):
            return None
        tables = set.intersection(*({line.source for line in item.lines} for item in found))
        named = set().union(*(item.columns for item in found))
        keys = [Found(key.fact, {s for s in key.spots if s[0].source in tables}) for key in self._keys]
        # Where it names the goal's row itself, the goal's other terms can only narrow that down.
        stated = [item for item in found if item.fact.kind == "name" and self._lookup.is_given(item.fact)]
        keys = [key for key in keys if key.spots and not key.columns & named]
        keys = [key for key in keys if all(key.lines & other.lines for other in stated)]
        if any(item.lines & key.lines for item in found for key in keys):
            return None
        for key in keys:
            for item in found:
                tally = item.fact.is_count and item.fact.values[0] <= len(key.lines) > 1
                if not tally and any(_has_its_own(row, item) for row in key.lines):
                    return Mixup(item, key)
        return None

    def false_premise(self, text: str, found: list[Found], lines: list[Line]) -> Borrowed | None:
        """A figure that only the goal has, stated as a fact where the source gives another."""
        clauses = phrases.Clauses(text)
        for item in found:
            fact, clause = item.fact, clauses.number(item.fact.start)
            if item.spots or not any(_is_same(fact, each) for each in self._supposed):
                continue
            if clauses.is_negative(fact.start) or clauses.is_supposed(fact.start) or _is_a_term(text, fact):
                continue
            if fact.is_count and counts.is_own_count(text, fact, lines):
                continue
            near = [other for other in found if other.spots and clauses.number(other.fact.start) == clause]
            if line := _rival(text, fact, found, _rows_named(fact, near), lines):
                return Borrowed(fact, line)
        return None


def _keys(lookup: Lookup, text: str, facts: list[Fact]) -> list[Found]:
    """What in the goal picks out rows: its names, dates and figures, and the cells that it repeats."""
    keys = []
    for fact in facts:
        item = lookup.find(fact, lookup.anywhere)
        if not fact.is_count and not phrases.is_bound(text, fact):
            longest = fact.text.count(" ") + _LONGEST_KEY
            spots = {(line, at) for line, at in item.spots if line.cells[at].count(" ") < longest}
            keys.append(
                Found(fact, {s for s in spots if s[0].role == "row" and s[0].source not in item.above})
            )
    cells: dict[str, set[Spot]] = {}
    lower = text.lower()
    for line in (line for id in lookup.sound for line in lookup.index.lines[id] if line.role == "row"):
        for at, cell in enumerate(line.cells):
            if len(cell) > 1 and cell[0].isalpha() and cell.lower() in lower:
                cells.setdefault(cell, set()).add((line, at))
    for cell, spots in cells.items():
        if HAS_UNSPACED.search(cell) or (
            len(cell) > 2 and re.search(rf"\b{re.escape(cell.lower())}\b", lower)
        ):
            keys.append(Found(Fact("name", cell, 0, len(cell), spelling=cell), spots))
    return keys


def _has_its_own(row: Line, item: Found) -> bool:
    """Whether the row has a value of the fact's sort in the fact's column."""
    cells = [row.cells[at] for source, at in item.columns if source == row.source and at < len(row.cells)]
    sort = str.isalpha if item.fact.kind == "name" else str.isdigit
    return any(sort(letter) for cell in cells for letter in alphanumeric(cell))


def _is_a_term(text: str, fact: Fact) -> bool:
    """Whether a figure sets the terms of a question or an answer, as a limit or a size does."""
    return fact.doubtful or phrases.is_bound(text, fact) or phrases.is_measure(text, fact)


def _is_same(one: Fact, other: Fact) -> bool:
    return one.kind == other.kind and bool({*one.values, *one.keys} & {*other.values, *other.keys})


def _rows_named(fact: Fact, near: list[Found]) -> set[Line]:
    """The rows of the name or date that the figure is said of: the last before it, or else the next."""
    named = [item for item in near if item.fact.kind in ("name", "date") and item.columns and not item.above]
    before = [item for item in named if item.fact.start < fact.start]
    return next((item.lines for item in [*reversed(before), *named]), set())


def _rival(text: str, fact: Fact, found: list[Found], rows: set[Line], lines: list[Line]) -> Line | None:
    """A line with a figure of the same sort, which the sentence has passed over."""
    figures = [item for item in found if item.spots and item.fact.kind == fact.kind]
    if fact.kind == "year":  # sources often leave out the year that they are about
        dated = rows and all(line.role == "row" and line.has("year") for line in rows)
        if figures or not (dated or phrases.YES.match(text)):
            return None
    elif fact.kind != "number" and not rows and not phrases.YES.match(text):
        return None
    if any(not rows or item.lines & rows or not item.columns for item in figures):
        return None  # it gives the source's figure too
    rivals = (line for line in rows or lines if any(_could_be(fact, other) for other in line.figures))
    return min(rivals, key=lambda line: line.number, default=None)


def _could_be(fact: Fact, other: Fact) -> bool:
    if fact.kind != other.kind or other.doubtful:
        return False
    if fact.kind != "number":
        return True
    pairs = (sorted((abs(ours), abs(theirs))) for ours in fact.values for theirs in other.values)
    return any(large <= small * _FARTHEST_RIVAL for small, large in pairs)
