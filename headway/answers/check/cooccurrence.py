"""Catches a sentence whose facts are all in its sources, but not together."""

from dataclasses import replace
from itertools import combinations

from headway.answers.check import phrases
from headway.answers.check.findings import Found, Mixup, fullest_line
from headway.answers.check.lines import Line
from headway.answers.check.words import WORD, is_function_word

_LONGEST_ROW = 20  # more facts than this are a list, whatever their columns


def mixup_in_clause(text: str, found: list[Found]) -> Mixup | None:
    found = _by_cell(found)
    for table in sorted({source for item in found for source, _ in item.columns}):
        in_table = [item for item in found if table in dict(item.columns) and table not in item.above]
        if mixup := _mixed_rows(text, in_table):
            return mixup
    return _mixed_sentences(
        [item for item in found if not item.above and not phrases.is_bound(text, item.fact)]
    )


def _by_cell(found: list[Found]) -> list[Found]:
    """Neighbours that come from one cell, such as a date and its year, say nothing about each other's row."""
    merged: list[Found] = []
    for item in found:
        close = merged and item.fact.start - merged[-1].fact.end <= 4
        if (
            shared := {spot for spot in item.spots & merged[-1].spots if spot[0].role == "row"}
            if close
            else None
        ):
            merged[-1] = Found(replace(merged[-1].fact, end=item.fact.end), shared)
        else:
            merged.append(item)
    return merged


def _mixed_rows(text: str, found: list[Found]) -> Mixup | None:
    # The end of a span ("since 1994") can be another fact's partner, but needs none itself.
    bounds = {item for item in found if phrases.is_bound(text, item.fact)}
    firm = [item for item in found if item not in bounds]
    if not firm or set.intersection(*(item.lines for item in firm)):
        return None
    if len(found) <= _LONGEST_ROW and not any(_are_rivals(*pair) for pair in combinations(found, 2)):
        # With no column used twice, the clause is about one row.
        best = fullest_line(firm)
        stray = next(item for item in firm if best not in item.lines)
        return Mixup(
            stray, min((item for item in firm if best in item.lines), key=lambda item: len(item.lines))
        )
    # It tells of several rows, so each fact needs a partner in its own row just before or after it.
    runs = _runs(found)
    for number, run in enumerate(runs):
        near = [item for other in runs[max(0, number - 1) : number + 2] if other is not run for item in other]
        lines = set().union(*(item.lines for item in near))
        anchor = next((item for item in near if item not in bounds), None)
        for item in run:
            if anchor and item not in bounds and not item.lines & lines and not _is_aside(text, item, found):
                return Mixup(item, anchor)
    return None


def _are_rivals(one: Found, other: Found) -> bool:
    """Whether two facts fill one column. In a table of numbers, many share some column by chance."""
    if one.fact.kind == "number" and not (one.columns <= other.columns or other.columns <= one.columns):
        return False
    return one.is_like(other)


def _runs(found: list[Found]) -> list[list[Found]]:
    """The facts in order, with neighbours from one column together: [Brazil] [1994, 2002] [France] [1998]."""
    runs = [[found[0]]]
    for item in found[1:]:
        if runs[-1][-1].is_like(item):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def _is_aside(text: str, item: Found, found: list[Found]) -> bool:
    """Whether a fact stands apart from a statement that is whole without it: "..., ahead of Italy"."""

    def parted(at: int) -> bool:
        return bool(phrases.ASIDE.search(text[found[at - 1].fact.end : found[at].fact.start]))

    at = found.index(item)
    while at and found[at - 1].is_like(item) and not parted(at):
        at -= 1
    if at == 0:
        return item.is_like(found[1]) and parted(1)
    return parted(at) and any(item.is_like(other) for other in found[:at])


def _mixed_sentences(found: list[Found]) -> Mixup | None:
    """A year and a name from two like sentences of prose, each of which has its own year and name."""
    years = [item for item in found if item.fact.kind == "year"]
    names = [item for item in found if item.fact.kind == "name"]
    if len(years) != 1 or not names or any(years[0].lines & name.lines for name in names):
        return None
    year, name = years[0], names[0]
    if (
        all(
            line.role == "sentence" and line.has("year") and line.has("name")
            for line in year.lines | name.lines
        )
        and not any(phrases.PRONOUN.search(line.text) for line in year.lines)
        and any(_are_alike(one, other) for one in year.lines for other in name.lines)
    ):
        return Mixup(name, year)
    return None


def _are_alike(one: Line, other: Line) -> bool:
    first, second = (
        {word for word in WORD.findall(line.text) if word.islower() and not is_function_word(word)}
        for line in (one, other)
    )
    return 2 * len(first & second) >= max(1, min(len(first), len(second)))
