"""Catches a sentence or table row whose facts are all in its sources, but do not belong together there."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

from headway.answers.check import phrases
from headway.answers.check.findings import Located, Mismatch, best_line
from headway.answers.check.lines import Line
from headway.answers.check.words import WORD, is_function_word

_LONGEST_ROW = 20  # a clause with more facts than this is taken as a list of several rows


def mismatch_in_clause(text: str, found: list[Located]) -> Mismatch | None:
    """Finds two facts that a clause puts together and the sources keep in different rows or sentences."""
    found = _by_cell(found)
    for table in sorted({source for item in found for source, _ in item.columns}):
        in_table = [item for item in found if table in dict(item.columns) and table not in item.context_of]
        if mismatch := _mixed_rows(text, in_table):
            return mismatch
    return _mixed_sentences(
        [item for item in found if not item.context_of and not phrases.is_bound(text, item.fact)]
    )


def _by_cell(found: list[Located]) -> list[Located]:
    """Merges neighbouring facts that come from one cell, such as a date and its year."""
    merged: list[Located] = []
    for item in found:
        close = merged and item.fact.start - merged[-1].fact.end <= 4
        if (
            shared := {
                location for location in item.locations & merged[-1].locations if location[0].role == "row"
            }
            if close
            else None
        ):
            merged[-1] = Located(replace(merged[-1].fact, end=item.fact.end), shared)
        else:
            merged.append(item)
    return merged


def _mixed_rows(text: str, found: list[Located]) -> Mismatch | None:
    # A bound ("since 1994") may tie another fact to a row, but need not share a row with any.
    bounds = {item for item in found if phrases.is_bound(text, item.fact)}
    exact = [item for item in found if item not in bounds]
    if not exact or set.intersection(*(item.lines for item in exact)):
        return None
    if len(found) <= _LONGEST_ROW and not any(_same_column(*pair) for pair in combinations(found, 2)):
        # With no column used twice, the clause is about one row.
        best = best_line(exact)
        misplaced = next(item for item in exact if best not in item.lines)
        return Mismatch(
            misplaced, min((item for item in exact if best in item.lines), key=lambda item: len(item.lines))
        )
    # The clause is about several rows, so each fact must share a row with a fact next to it.
    runs = _runs(found)
    for number, run in enumerate(runs):
        near = [item for other in runs[max(0, number - 1) : number + 2] if other is not run for item in other]
        lines = set().union(*(item.lines for item in near))
        anchor = next((item for item in near if item not in bounds), None)
        for item in run:
            if anchor and item not in bounds and not item.lines & lines and not _is_aside(text, item, found):
                return Mismatch(item, anchor)
    return None


def _same_column(one: Located, other: Located) -> bool:
    """Whether two facts come from one column. For numbers, sharing just one of several may be chance."""
    if one.fact.kind == "number" and not (one.columns <= other.columns or other.columns <= one.columns):
        return False
    return one.shares_column(other)


def _runs(found: list[Located]) -> list[list[Located]]:
    """Groups neighbouring facts from one column: [Brazil] [1994, 2002] [France] [1998]."""
    runs = [[found[0]]]
    for item in found[1:]:
        if runs[-1][-1].shares_column(item):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def _is_aside(text: str, item: Located, found: list[Located]) -> bool:
    """Whether a fact is in a remark that the sentence is complete without: "..., ahead of Italy"."""

    def separated(at: int) -> bool:
        return bool(phrases.ASIDE.search(text[found[at - 1].fact.end : found[at].fact.start]))

    at = found.index(item)
    while at and found[at - 1].shares_column(item) and not separated(at):
        at -= 1
    if at == 0:
        return item.shares_column(found[1]) and separated(1)
    return separated(at) and any(item.shares_column(other) for other in found[:at])


def _mixed_sentences(found: list[Located]) -> Mismatch | None:
    """Finds a year and a name taken from two similar sentences, each with its own year and name."""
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
        return Mismatch(name, year)
    return None


def _are_alike(one: Line, other: Line) -> bool:
    first, second = (
        {word for word in WORD.findall(line.text) if word.islower() and not is_function_word(word)}
        for line in (one, other)
    )
    return 2 * len(first & second) >= max(1, min(len(first), len(second)))


def mismatch_in_row(found: list[Located]) -> Mismatch | None:
    """Finds a cell that does not belong with the rest of a typed row.

    It starts from the source line with most of the row's facts. Every other fact must be linked to that line
    by the row's key, which is its first name, year or date.
    """
    if len(found) < 2:
        return None
    best = best_line(found)
    keys = [item for item in found if item.fact.kind in ("name", "year", "date") and not item.context_of]
    key = (keys or found)[0]
    for item in found:
        held = best in item.lines or best.source in item.context_of
        if not held and not any(_joins(line, item, key, best, found) for line in item.lines):
            return Mismatch(item, next(other for other in [key, *found] if best in other.lines))
    return None


def _joins(line: Line, item: Located, key: Located, best: Line, found: list[Located]) -> bool:
    """Whether the line that holds `item` is about the same thing as the row's best line."""
    if line.role in ("context", "label") or line.source in key.context_of:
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


def _continues(line: Line, keyed: Line, key: Located, found: list[Located]) -> bool:
    """Whether a sentence that lacks the row's key is still about it, rather than about something else."""
    if key.fact.kind != "name":
        used = sum(line in item.lines and item.fact.kind == key.fact.kind for item in found)
        return sum(fact.kind == key.fact.kind for fact in line.figures) <= used
    if line.id != keyed.id and line.id not in key.ids:
        return False
    first = WORD.search(line.text)
    ours = {word for item in found for word in WORD.findall(item.fact.spelling)}
    if not first or first[0] in ours or phrases.PRONOUN.match(first[0]):
        return True
    # It is about something else if it has a name, and the key's sentence has an unused figure of that kind.
    kinds = {item.fact.kind for item in found if line in item.lines and keyed not in item.lines}
    unused = Counter(fact.kind for fact in keyed.figures)
    unused.subtract(item.fact.kind for item in found if keyed in item.lines)
    return not (line.has("name") and any(unused[kind] > 0 for kind in kinds))
