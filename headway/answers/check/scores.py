"""Scores and ranges that a source gives in another order or form."""

from headway.answers.check.facts import Fact
from headway.answers.check.index import Index, Line, Spot
from headway.answers.check.pairing import Found
from headway.answers.check.text import squeeze


def in_parts(index: Index, pair: Fact) -> set[Spot]:
    """Where both numbers stand in a line that has no score of its own: "3 to 5", or two columns of goals."""
    first, second = (index.between(value, value) for value in pair.values)
    lines = {line for line, _ in second if not any(fact.kind == "pair" for fact in line.figures)}
    return {(line, column) for line, column in first if line in lines}


def reversed_in(index: Index, pair: Fact) -> set[Spot]:
    first, second = map(int, pair.values)
    return index.find(Fact("pair", pair.text, 0, 0, keys=(("pair", second, first),)))


def sides_are_swapped(line: Line, found: list[Found]) -> bool:
    """Whether the first two names come in the other order in the source, so that the score should too."""
    places = []
    for item in found:
        columns = [column for other, column in item.spots if other is line]
        if item.fact.kind == "name" and columns:
            places.append((min(columns), squeeze(line.cells[min(columns)]).find(squeeze(item.fact.spelling))))
    return len(places) > 1 and places[0] > places[1]
