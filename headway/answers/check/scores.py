"""Scores and ranges that a source gives in another order or form."""

from collections.abc import Collection
from dataclasses import replace

from headway.answers.check import phrases
from headway.answers.check.evidence_index import Index
from headway.answers.check.facts import Fact
from headway.answers.check.findings import Found
from headway.answers.check.lines import Line, Spot
from headway.text.normalize import alphanumeric


def in_parts(index: Index, pair: Fact) -> set[Spot]:
    """Where both numbers stand in a line that has no score of its own: "3 to 5", or two columns of goals."""
    first, second = (index.between(value, value) for value in pair.values)
    lines = {line for line, _ in second if not line.has("pair")}
    return {(line, column) for line, column in first if line in lines}


def from_either_side(
    index: Index, found: list[Found], ids: Collection[str], sentence: str = ""
) -> list[Found]:
    """Also finds each score the other way round, where the text tells it from the other side.

    A sentence does so if it speaks of a loss, or puts the winner's goals first as custom allows.
    """
    lost = bool(phrases.LOSS.search(sentence))
    names = [item for item in found if item.fact.kind == "name"]

    def turned(pair: Fact) -> set[Spot]:
        first, second = map(int, pair.values)
        spots = index.find(replace(pair, keys=(("pair", second, first),)))
        freely = lost or (bool(sentence) and first > second)
        return {(line, at) for line, at in spots if line.id in ids and (freely or _are_swapped(names, line))}

    return [
        Found(item.fact, item.spots | turned(item.fact)) if item.fact.kind == "pair" else item
        for item in found
    ]


def _are_swapped(names: list[Found], line: Line) -> bool:
    """Whether the first two names come in the other order in the source."""
    places = []
    for name in [name for name in names if line in name.lines][:2]:
        column = min(at for other, at in name.spots if other is line)
        places.append((column, alphanumeric(line.cells[column]).find(alphanumeric(name.fact.spelling))))
    return places != sorted(places)
