"""Small numbers that a writer gets by counting what is shown, and that no source need state."""

from collections import Counter

from headway.answers.check.facts import Fact
from headway.answers.check.index import Line
from headway.answers.check.pairing import Found
from headway.answers.check.text import WORD, fold

_LARGEST_LOOSE_WORD = 12


def tallies(found: list[Found], lines: list[Line]) -> set[float]:
    """The rows shown, the rows that hold each name, the things listed, and the gaps between years or goals."""
    rows = Counter(line.source for line in set(lines) if line.role == "row")
    others = [item for item in found if not item.fact.is_count]
    counts: set[float] = {*rows.values(), *Counter(item.fact.kind for item in others).values()}
    counts |= set(Counter(column for item in others for column in item.columns).values())
    for item in others:
        if item.fact.kind == "name":
            cells = [(line.source, column) for line, column in item.spots if line.role == "row"]
            counts |= {*Counter(cells).values(), len(cells)}
        elif item.fact.kind == "pair":
            counts |= {sum(item.fact.values), abs(item.fact.values[0] - item.fact.values[1])}
    years = sorted(item.fact.values[0] for item in others if item.fact.kind == "year")[:20]
    counts |= {late - early + ends for early in years for late in years if late > early for ends in (0, 1)}
    if rows and not any(item.columns and item.fact.kind == "name" for item in others):
        # With no name, and no row singled out, it may count the rows that meet any condition.
        singled_out = sum(bool(item.columns) for item in others) == 1
        counts |= set() if singled_out else set(range(min(100, max(rows.values()))))
    return counts - {0}


def is_loose_word(fact: Fact, text: str, lines: list[Line]) -> bool:
    """Whether a small number in words is a manner of speaking ("two reasons") that no source contradicts."""
    if not fact.spelled_out or fact.values[0] > _LARGEST_LOOSE_WORD:
        return False
    counted = _next_word(text, fact.end)
    if not counted or len(counted) < 3 or counted in ("and", "the"):
        return True
    for line in lines:
        if line.role == "row":
            if any(counted in map(fold, WORD.findall(heading)) for heading in line.header):
                return False
        elif any(
            other.kind == "number" and _next_word(line.text, other.end) == counted for other in line.figures
        ):
            return False
    return True


def _next_word(text: str, at: int) -> str:
    word = WORD.match(text, at + 1)
    return fold(word[0]) if word else ""
