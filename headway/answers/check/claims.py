"""Reads one sentence against its passages."""

from headway.answers.check import counts, scores, wording
from headway.answers.check.facts import Fact
from headway.answers.check.found import Findings, Found, Mixup, narrowed
from headway.answers.check.lines import Line, Spot
from headway.answers.check.lookup import Lookup, Scope
from headway.answers.check.pairing import mixup_in_clause
from headway.answers.check.text import is_caseless


def read_claim(lookup: Lookup, text: str, scope: Scope) -> Findings:
    clauses = wording.Clauses(text)
    facts = [fact for fact in lookup.facts(text, scope) if not clauses.reports_a_gap(fact.start)]
    found = [lookup.find(fact, scope) for fact in facts]
    found = scores.from_either_side(lookup.index, found, scope.ids, sentence=text)
    found, ids = narrowed(found, scope.cited)
    lines = [line for id in ids for line in lookup.index.lines[id]]
    found = sorted(found + _cells_named(text, found, lines), key=lambda item: item.fact.start)

    # A small number that the writer may have counted needs no source, and singles out no row.
    counted = counts.own_counts(text, found, lines)
    by_clause: dict[int, list[Found]] = {}
    for item in found:
        if item.spots and item not in counted and not clauses.is_negative(item.fact.start):
            by_clause.setdefault(clauses.number(item.fact.start), []).append(item)
    mixup = next(filter(None, (mixup_in_clause(text, items) for items in by_clause.values())), None)
    mixup = mixup or _false_premise(text, found, clauses)
    return Findings([item for item in found if item.spots or item not in counted], ids, mixup)


def _false_premise(text: str, found: list[Found], clauses: wording.Clauses) -> Mixup | None:
    """A year that only the goal has, said of a name whose every row has another year."""
    years = [item for item in found if item.fact.kind == "year" and not wording.is_bound(text, item.fact)]
    if len(years) != 1 or years[0].spots or clauses.is_negative(years[0].fact.start):
        return None
    clause = clauses.number(years[0].fact.start)
    for item in found:
        in_dated_rows = item.lines and all(line.role == "row" and line.has("year") for line in item.lines)
        if in_dated_rows and item.fact.kind == "name" and clauses.number(item.fact.start) == clause:
            return Mixup(years[0], item)
    return None


def _cells_named(text: str, found: list[Found], lines: list[Line]) -> list[Found]:
    """The cited tables' cells that a text without capitals repeats: they are its names."""
    cells: dict[str, set[Spot]] = {}
    for line in lines if not text.isascii() else ():
        for column, cell in enumerate(line.cells if line.role == "row" else ()):
            if len(cell) > 1 and is_caseless(cell) and cell[0].isalpha() and cell in text:
                cells.setdefault(cell, set()).add((line, column))
    spans = {cell: (text.index(cell), text.index(cell) + len(cell)) for cell in cells}
    return [
        Found(Fact("name", cell, start, end, spelling=cell), cells[cell])
        for cell, (start, end) in spans.items()
        if not any(item.fact.start < end and start < item.fact.end for item in found)
        and not any(cell in other and cell != other for other in cells)
    ]
