"""Matches the facts of one sentence or table row with the passages that it cites."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from headway.answers.check import counts, phrases
from headway.answers.check.cooccurrence import mismatch_in_clause, mismatch_in_row
from headway.answers.check.evidence_index import EvidenceIndex
from headway.answers.check.facts import Fact
from headway.answers.check.findings import Findings, Located, narrowed
from headway.answers.check.goal import Goal
from headway.answers.check.lines import Line, Location
from headway.answers.check.lookup import Lookup, Scope
from headway.answers.check.words import is_caseless
from headway.text.normalize import alphanumeric, normalize


def match_sentence(lookup: Lookup, goal: Goal, text: str, scope: Scope, opening: bool) -> Findings:
    """Locates a sentence's facts. An `opening` sentence must also be about the row that the goal names."""
    clauses = phrases.Clauses(text)
    facts = [fact for fact in lookup.facts(text, scope) if not clauses.reports_a_gap(fact.start)]
    found = [lookup.find(fact, scope) for fact in facts]
    found = _with_reversed_scores(lookup.index, found, scope.ids, sentence=text)
    found, ids = narrowed(found, scope.cited)
    lines = [line for id in ids for line in lookup.index.lines[id]]
    found = sorted(found + _cells_named(text, found, lines), key=lambda item: item.fact.start)

    # A small number that the writer may have counted needs no source, and identifies no row.
    counted = counts.own_counts(text, found, lines)
    kept = [item for item in found if item.locations or item not in counted]
    placed = [
        item for item in kept if item.locations and item not in counted and not lookup.results(item.fact)
    ]
    placed = [item for item in placed if not clauses.is_negative(item.fact.start)]
    by_clause: dict[int, list[Located]] = {}
    for item in placed:
        by_clause.setdefault(clauses.number(item.fact.start), []).append(item)
    mismatch = next(filter(None, (mismatch_in_clause(text, items) for items in by_clause.values())), None)
    mismatch = mismatch or (goal.other_row(text, placed) if opening else None)
    # Later text without a citation, such as a heading, is allowed to repeat the goal's figures.
    suspects = [item for item in kept if scope.cited or opening or item.fact.kind == "year"]
    return Findings(kept, ids, mismatch or goal.false_premise(text, suspects, lines))


def _cells_named(text: str, found: list[Located], lines: list[Line]) -> list[Located]:
    """The cells of cited tables that the text repeats. They serve as names in scripts without capitals."""
    cells: dict[str, set[Location]] = {}
    for line in lines if not text.isascii() else ():
        for column, cell in enumerate(line.cells if line.role == "row" else ()):
            if len(cell) > 1 and is_caseless(cell) and cell[0].isalpha() and cell in text:
                cells.setdefault(cell, set()).add((line, column))
    spans = {cell: (text.index(cell), text.index(cell) + len(cell)) for cell in cells}
    return [
        Located(Fact("name", cell, start, end, spelling=cell), cells[cell])
        for cell, (start, end) in spans.items()
        if not any(item.fact.start < end and start < item.fact.end for item in found)
        and not any(cell in other and cell != other for other in cells)
    ]


def match_row(lookup: Lookup, cells: Sequence[str], header: Sequence[str], scope: Scope) -> Findings:
    """Locates the facts of a row that the model typed."""
    found: list[Located] = []
    for at, cell in enumerate(normalize(cell).strip() for cell in cells):
        heading = header[at] if at < len(header) else None
        numbering = at == 0 and cell.isdigit() and heading is not None and alphanumeric(heading) in ("", "no")
        if alphanumeric(cell) and not numbering and not phrases.NOT_FOUND.search(cell):
            column = {
                location for location in lookup.index.column(heading or "") if location[0].id in scope.ids
            }
            found += _match_cell(lookup, cell, column, scope)
    found, ids = narrowed(_with_reversed_scores(lookup.index, found, scope.ids), scope.cited)
    if header and len(found) == 2 and not lookup.index.column(header[-1]):
        name, figure = found  # "Brazil | 2" may count the rows that hold Brazil
        if figure.fact.is_count and figure.fact.values[0] in counts.row_counts(name):
            found = [name]
    return Findings(found, ids, mismatch_in_row([item for item in found if item.locations]))


def _match_cell(lookup: Lookup, cell: str, column: set[Location], scope: Scope) -> list[Located]:
    """A cell's facts, taken if possible from a source's column of the same heading."""
    facts = lookup.facts(cell, scope)
    whole = facts[0] if len(facts) == 1 else Fact("phrase", cell, 0, len(cell), spelling=cell)
    if copies := {(line, at) for line, at in column if line.cells[at].casefold() == cell.casefold()}:
        return [Located(whole, copies)]
    if facts or phrases.PLACEHOLDER.fullmatch(cell):
        found = [lookup.find(fact, scope) for fact in facts]
        return [Located(item.fact, item.locations & column or item.locations) for item in found]
    # Ordinary words may be the model's own description, unless the source has a column of that heading.
    if column and len(cell) < 30 and cell.count(" ") < 2 and not cell.islower():
        return [lookup.find(replace(whole, kind="name"), scope)]
    words = lookup.find(replace(whole, optional=True), scope)
    return [Located(words.fact, {location for location in words.locations if _fills(cell, location)})]


def _fills(cell: str, location: Location) -> bool:
    line, column = location
    return alphanumeric(line.cells[column]) == alphanumeric(cell) or (
        line.role == "sentence" and not cell.isascii()
    )


def _with_reversed_scores(
    index: EvidenceIndex, found: list[Located], ids: Collection[str], sentence: str = ""
) -> list[Located]:
    """Also matches each score in reverse, where the text reports it from the other team's side.

    A text does so if it swaps the teams. A sentence also does if it mentions a loss, or if it gives the
    winner's goals first.
    """
    lost = bool(phrases.LOSS.search(sentence))
    names = [item for item in found if item.fact.kind == "name"]

    def reversed_locations(pair: Fact) -> set[Location]:
        first, second = map(int, pair.values)
        locations = index.find(replace(pair, keys=(("pair", second, first),)))
        any_order = lost or (bool(sentence) and first > second)
        return {
            (line, at)
            for line, at in locations
            if line.id in ids and (any_order or _are_swapped(names, line))
        }

    return [
        Located(item.fact, item.locations | reversed_locations(item.fact))
        if item.fact.kind == "pair"
        else item
        for item in found
    ]


def _are_swapped(names: list[Located], line: Line) -> bool:
    """Whether the first two names come in the other order in the source."""
    places = []
    for name in [name for name in names if line in name.lines][:2]:
        column = min(at for other, at in name.locations if other is line)
        places.append((column, alphanumeric(line.cells[column]).find(alphanumeric(name.fact.spelling))))
    return places != sorted(places)
