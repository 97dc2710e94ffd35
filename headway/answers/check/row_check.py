"""Reads one typed table row against its passages."""

from collections.abc import Sequence
from dataclasses import replace

from headway.answers.check import counts, phrases, scores
from headway.answers.check.facts import Fact
from headway.answers.check.findings import Findings, Found, narrowed
from headway.answers.check.lines import Spot
from headway.answers.check.lookup import Lookup, Scope
from headway.answers.check.row_cooccurrence import mixup_in_row
from headway.text.normalize import alphanumeric, normalize


def read_row(lookup: Lookup, cells: Sequence[str], header: Sequence[str], scope: Scope) -> Findings:
    found: list[Found] = []
    for at, cell in enumerate(normalize(cell).strip() for cell in cells):
        heading = header[at] if at < len(header) else None
        numbering = at == 0 and cell.isdigit() and heading is not None and alphanumeric(heading) in ("", "no")
        if alphanumeric(cell) and not numbering and not phrases.NOT_FOUND.search(cell):
            column = {spot for spot in lookup.index.column(heading or "") if spot[0].id in scope.ids}
            found += _read_cell(lookup, cell, column, scope)
    found, ids = narrowed(scores.from_either_side(lookup.index, found, scope.ids), scope.cited)
    if header and len(found) == 2 and not lookup.index.column(header[-1]):
        name, figure = found  # "Brazil | 2" may count the rows that hold Brazil
        if figure.fact.is_count and figure.fact.values[0] in counts.rows_holding(name):
            found = [name]
    return Findings(found, ids, mixup_in_row([item for item in found if item.spots]))


def _read_cell(lookup: Lookup, cell: str, column: set[Spot], scope: Scope) -> list[Found]:
    """A cell's facts, taken if possible from a source's column of the same heading."""
    facts = lookup.facts(cell, scope)
    whole = facts[0] if len(facts) == 1 else Fact("phrase", cell, 0, len(cell), spelling=cell)
    if copies := {(line, at) for line, at in column if line.cells[at].casefold() == cell.casefold()}:
        return [Found(whole, copies)]
    if facts or phrases.PLACEHOLDER.fullmatch(cell):
        found = [lookup.find(fact, scope) for fact in facts]
        return [Found(item.fact, item.spots & column or item.spots) for item in found]
    # Ordinary words may be the model's own description, unless they stand where the source has its values.
    if column and len(cell) < 30 and cell.count(" ") < 2 and not cell.islower():
        return [lookup.find(replace(whole, kind="name"), scope)]
    words = lookup.find(replace(whole, doubtful=True), scope)
    return [Found(words.fact, {spot for spot in words.spots if _fills(cell, spot)})]


def _fills(cell: str, spot: Spot) -> bool:
    line, column = spot
    return alphanumeric(line.cells[column]) == alphanumeric(cell) or (
        line.role == "sentence" and not cell.isascii()
    )
