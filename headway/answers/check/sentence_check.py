"""Reads one sentence against its passages."""

from headway.answers.check import counts, phrases, scores
from headway.answers.check.cooccurrence import mixup_in_clause
from headway.answers.check.facts import Fact
from headway.answers.check.findings import Findings, Found, narrowed
from headway.answers.check.goal import Goal
from headway.answers.check.lines import Line, Spot
from headway.answers.check.lookup import Lookup, Scope
from headway.answers.check.words import is_caseless


def read_claim(lookup: Lookup, goal: Goal, text: str, scope: Scope, opening: bool) -> Findings:
    clauses = phrases.Clauses(text)
    facts = [fact for fact in lookup.facts(text, scope) if not clauses.reports_a_gap(fact.start)]
    found = [lookup.find(fact, scope) for fact in facts]
    found = scores.from_either_side(lookup.index, found, scope.ids, sentence=text)
    found, ids = narrowed(found, scope.cited)
    lines = [line for id in ids for line in lookup.index.lines[id]]
    found = sorted(found + _cells_named(text, found, lines), key=lambda item: item.fact.start)

    # A small number that the writer may have counted needs no source, and singles out no row.
    counted = counts.own_counts(text, found, lines)
    kept = [item for item in found if item.spots or item not in counted]
    placed = [item for item in kept if item.spots and item not in counted and not lookup.results(item.fact)]
    placed = [item for item in placed if not clauses.is_negative(item.fact.start)]
    by_clause: dict[int, list[Found]] = {}
    for item in placed:
        by_clause.setdefault(clauses.number(item.fact.start), []).append(item)
    mixup = next(filter(None, (mixup_in_clause(text, items) for items in by_clause.values())), None)
    mixup = mixup or (goal.other_row(text, placed) if opening else None)
    # What cites nothing further on, such as a heading, may well repeat the goal's figures.
    suspects = [item for item in kept if scope.cited or opening or item.fact.kind == "year"]
    return Findings(kept, ids, mixup or goal.false_premise(text, suspects, lines))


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
