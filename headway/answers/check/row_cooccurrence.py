"""Catches a typed row whose cells are all in its sources, but belong to different things."""

from collections import Counter

from headway.answers.check import phrases
from headway.answers.check.findings import Found, Mixup, fullest_line
from headway.answers.check.lines import Line
from headway.answers.check.words import WORD


def mixup_in_row(found: list[Found]) -> Mixup | None:
    """Starts from the line with most of the row's facts. Each other fact must join it by the row's key."""
    if len(found) < 2:
        return None
    best = fullest_line(found)
    keys = [item for item in found if item.fact.kind in ("name", "year", "date") and not item.above]
    key = (keys or found)[0]
    for item in found:
        held = best in item.lines or best.source in item.above
        if not held and not any(_joins(line, item, key, best, found) for line in item.lines):
            return Mixup(item, next(other for other in [key, *found] if best in other.lines))
    return None


def _joins(line: Line, item: Found, key: Found, best: Line, found: list[Found]) -> bool:
    """Whether the line that holds `item` is about the same thing as the row's best line."""
    if line.role in ("context", "label") or line.source in key.above:
        return line.source != best.source or line.role != "row"
    if line.role == "sentence":
        if item is key:
            return best.role != "sentence" or _continues(best, line, key, found)
        return line in key.lines or _continues(line, best, key, found)
    if line.source == best.source:
        # A wide row may hold several rows of a long table, such as a year's two winners.
        twice = any(
            best in other.lines and other.columns == item.columns for other in found if other is not key
        )
        return twice and {line, best} <= key.lines
    if item is not key and any(other.source == line.source for other in key.lines):
        return line in key.lines and (best in key.lines or best.role != "row")
    in_both = [other for other in found if best in other.lines and line.source in dict(other.columns)]
    return all(line in other.lines for other in in_both)


def _continues(line: Line, keyed: Line, key: Found, found: list[Found]) -> bool:
    """Whether a sentence without the row's key goes on about it, rather than about a rival."""
    if key.fact.kind != "name":
        used = sum(line in item.lines and item.fact.kind == key.fact.kind for item in found)
        return sum(fact.kind == key.fact.kind for fact in line.figures) <= used
    if line.id != keyed.id and line.id not in key.ids:
        return False
    first = WORD.search(line.text)
    ours = {word for item in found for word in WORD.findall(item.fact.spelling)}
    if not first or first[0] in ours or phrases.PRONOUN.match(first[0]):
        return True
    # A rival's sentence gives the same kinds of figure as the key's own, which the row has passed over.
    kinds = {item.fact.kind for item in found if line in item.lines and keyed not in item.lines}
    unused = Counter(fact.kind for fact in keyed.figures)
    unused.subtract(item.fact.kind for item in found if keyed in item.lines)
    return not (line.has("name") and any(unused[kind] > 0 for kind in kinds))
