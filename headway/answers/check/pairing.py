"""Catches facts that are all in the sources, but not together."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from headway.answers.check import wording
from headway.answers.check.facts import Fact
from headway.answers.check.index import Line, Spot
from headway.answers.check.text import WORD, is_function_word


@dataclass(eq=False)
class Found:
    """A fact, and where it stands in the passages that count."""

    fact: Fact
    spots: set[Spot]

    @cached_property
    def lines(self) -> set[Line]:
        return {line for line, _ in self.spots}

    @cached_property
    def ids(self) -> set[str]:
        return {line.id for line in self.lines}

    @cached_property
    def columns(self) -> set[tuple[str, int]]:
        return {(line.source, column) for line, column in self.spots if line.role == "row"}

    @cached_property
    def above(self) -> set[str]:
        """The sources for all of whose lines it holds."""
        return {line.source for line in self.lines if line.role in ("context", "label")}


def mixed_in_claim(text: str, found: list[Found]) -> list[Found]:
    """Two facts of a sentence that it wrongly puts together, or none."""
    found = [item for item in found if not item.above and not _is_bound(text, item.fact)]
    for source in sorted({source for item in found for source, _ in item.columns}):
        in_table = [item for item in found if any(name == source for name, _ in item.columns)]
        if mixed := _mixed_rows(text, in_table):
            return mixed
    return _mixed_sentences(found)


def _is_bound(text: str, fact: Fact) -> bool:
    if fact.kind not in ("year", "number", "date"):
        return False
    before = text[max(0, fact.start - 24) : fact.start]
    return bool(
        wording.BOUND_BEFORE.search(before)
        or wording.BOUND_AFTER.match(text, fact.end)
        or re.search(r"(?:between|zwischen|entre|между) \S+ \w+ $", before, re.IGNORECASE)
    )


def _mixed_rows(text: str, found: list[Found]) -> list[Found]:
    if len(found) < 2 or set.intersection(*(item.lines for item in found)):
        return []
    runs = _runs(found)
    if len(runs) == len(found) and not any(
        _same_column(a, b) for a in found[:20] for b in found[:20] if a is not b
    ):
        return _odd_one_out(text, found)
    for number, run in enumerate(runs):
        near = [item for other in runs[max(0, number - 1) : number + 2] if other is not run for item in other]
        lines = set().union(*(item.lines for item in near))
        for item in run:
            if near and not item.lines & lines and not _is_aside(text, item, found):
                return [item, min(near, key=lambda other: abs(other.fact.start - item.fact.start))]
    return []


def _same_column(one: Found, other: Found) -> bool:
    return one.fact.kind == other.fact.kind and bool(one.columns & other.columns)


def _runs(found: list[Found]) -> list[list[Found]]:
    """The facts in order, with neighbours from one column together: [Brazil] [1994, 2002] [France] [1998]."""
    runs = [[found[0]]]
    for item in found[1:]:
        if _same_column(runs[-1][-1], item):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def _odd_one_out(text: str, found: list[Found]) -> list[Found]:
    """With no column used twice, the sentence is about one row."""
    best = _fullest_line(found)
    inside = [item for item in found if best in item.lines]
    outside = [item for item in found if best not in item.lines and not _is_aside(text, item, found)]
    return [outside[0], min(inside, key=lambda item: len(item.lines))] if outside else []


def _is_aside(text: str, item: Found, found: list[Found]) -> bool:
    """Whether a name stands apart from a statement that is whole without it: "..., ahead of Italy"."""
    at = found.index(item)
    if len(found) < 3 or item.fact.kind not in ("name", "year"):
        return False
    while at and _same_column(found[at - 1], item) and not _parted(text, found[at - 1], found[at]):
        at -= 1
    if at == 0:
        return _same_column(item, found[1]) and _parted(text, item, found[1])
    return _parted(text, found[at - 1], found[at]) and any(_same_column(item, other) for other in found[:at])


def _parted(text: str, first: Found, second: Found) -> bool:
    return bool(wording.ASIDE.search(text[first.fact.end : second.fact.start]))


def _mixed_sentences(found: list[Found]) -> list[Found]:
    """A year and a name from two like sentences of prose, each of which has its own year and name."""
    years = [item for item in found if item.fact.kind == "year"]
    names = [item for item in found if item.fact.kind == "name"]
    if len(years) != 1 or not names or any(years[0].lines & name.lines for name in names):
        return []
    year, name = years[0], names[0]
    if not all(line.role == "sentence" for line in year.lines | name.lines):
        return []
    if all(_has(line, "year") for line in name.lines) and all(_is_about_another(line) for line in year.lines):
        wordings = [set().union(*(_content_words(line) for line in item.lines)) for item in (year, name)]
        if 2 * len(wordings[0] & wordings[1]) >= max(1, min(map(len, wordings))):
            return [name, year]
    return []


def _content_words(line: Line) -> set[str]:
    return {word for word in WORD.findall(line.text) if word.islower() and not is_function_word(word)}


def _is_about_another(line: Line) -> bool:
    return _has(line, "name") and not wording.PRONOUN.search(line.text)


def _has(line: Line, kind: str) -> bool:
    if kind == "name":
        return any(word[0].isupper() and not is_function_word(word) for word in WORD.findall(line.text))
    return any(fact.kind == kind for fact in line.figures)


def _fullest_line(found: list[Found]) -> Line:
    """The line with most of the facts; of equals, one with the first fact, then the earliest."""
    counts = Counter(line for item in found for line in item.lines)
    return max(counts, key=lambda line: (counts[line], line in found[0].lines, -line.number))


def mixed_in_row(found: list[Found]) -> list[Found]:
    """A fact of a typed row that belongs to another row or sentence, with one that it was put beside."""
    if len(found) < 2:
        return []
    best = _fullest_line(found)
    rest = [item for item in found if best not in item.lines and best.source not in item.above]
    inside = [item for item in found if item not in rest]
    key = next(
        (item for item in found if item.fact.kind in ("name", "year", "date") and not item.above), found[0]
    )
    for item in rest:
        if not any(_joins(line, item, key, best, found) for line in item.lines):
            return [item, key if key in inside else inside[0]]
    return []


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
        beside = any(best in other.lines and _same_column(item, other) for other in found if other is not key)
        return beside and {line, best} <= key.lines and _fills_twice(item, found)
    if item is not key and any(other.source == line.source for other in key.lines):
        return line in key.lines and (best in key.lines or best.role != "row")
    shared = [
        other for other in found if other is not item and any(s == line.source for s, _ in other.columns)
    ]
    return all(line in other.lines for other in shared if best in other.lines)


def _fills_twice(item: Found, found: list[Found]) -> bool:
    return any(other.fact.text != item.fact.text and other.columns == item.columns for other in found)


def _continues(line: Line, keyed: Line, key: Found, found: list[Found]) -> bool:
    """Whether a sentence without the row's key goes on about it, rather than about a rival."""
    if key.fact.kind != "name":
        used = sum(line in item.lines and item.fact.kind == key.fact.kind for item in found)
        return sum(fact.kind == key.fact.kind for fact in line.figures) <= used
    if line.id != keyed.id and line.id not in key.ids:
        return False
    first = WORD.search(line.text)
    ours = {word for item in found for word in WORD.findall(item.fact.spelling)}
    if not first or first[0] in ours or wording.PRONOUN.match(first[0]):
        return True
    # A rival's sentence gives the same kinds of figure as the key's own, which the row has passed over.
    kinds = {item.fact.kind for item in found if line in item.lines and keyed not in item.lines}
    unused = Counter(fact.kind for fact in keyed.figures)
    unused.subtract(item.fact.kind for item in found if keyed in item.lines)
    return not (_has(line, "name") and any(unused[kind] > 0 for kind in kinds))
