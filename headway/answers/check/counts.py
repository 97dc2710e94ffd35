"""Recognises small numbers that the writer got by counting, which no source has to state."""

from collections import Counter

from headway.answers.check.facts import Fact
from headway.answers.check.findings import Located
from headway.answers.check.lines import Line
from headway.answers.check.words import WORD, is_function_word, word_key

_MAX_UNSOURCED_WORD = 12


def own_counts(text: str, found: list[Located], lines: list[Line]) -> set[Located]:
    """The facts that may be the writer's own counts of rows, listed items or years."""
    counts = [item for item in found if item.fact.is_count]
    if not counts:
        return set()
    others = [item for item in found if not item.fact.is_count]
    rows = set(Counter(line.source for line in lines if line.role == "row").values())
    countable = rows | _things_listed(others) | _differences(others)
    if rows and len(counts) <= 2 and not _singles_out_a_row(others):
        countable |= set(range(1, max(rows)))  # the rows that meet some condition
    countable |= _rows_beside(others, lines)
    stated = _things_counted(lines)
    return {
        item
        for item in counts
        if item.fact.optional
        or (item.fact.values[0] in countable and (not item.locations or _counted(text, item.fact.end)))
        or (
            item.fact.spelled_out  # "two reasons" needs no source, unless a source counts reasons
            and item.fact.values[0] <= _MAX_UNSOURCED_WORD
            and _counted(text, item.fact.end) not in stated
        )
    }


def is_own_count(text: str, fact: Fact, lines: list[Line]) -> bool:
    """Whether a number counts something that no source counts: "the 30 years", "3 reasons"."""
    return _counted(text, fact.end) not in {"", *_things_counted(lines)}


def _things_listed(found: list[Located]) -> set[float]:
    """How many names or years the sentence lists, and how many rows hold each name."""
    listed = Counter(item.fact.kind for item in found if item.fact.kind in ("name", "year")).values()
    countable: set[float] = {count for count in listed if count > 1}
    countable |= set(Counter(column for item in found for column in item.columns).values()) - {1}
    return countable.union(*map(row_counts, found))


def row_counts(name: Located) -> set[int]:
    """How often a name occurs in each column, and in all columns together."""
    cells = [(line.source, column) for line, column in name.locations if line.role == "row"]
    return {*Counter(cells).values(), len(cells)} if cells and name.fact.kind == "name" else set()


def _differences(found: list[Located]) -> set[float]:
    """The differences between the years that are named, and the sum and difference of each score."""
    years = [item.fact.values[0] for item in found if item.fact.kind == "year"][:20]
    pairs = [item.fact.values for item in found if item.fact.kind == "pair"]
    spans = {late - early + ends for early in years for late in years if late > early for ends in (0, 1)}
    return spans | {goals for first, second in pairs for goals in (first + second, abs(first - second))}


def _rows_beside(found: list[Located], lines: list[Line]) -> set[float]:
    """How many rows come before and after the one that is named: "4 games before they met Bristol"."""
    named = [item for item in found if item.columns and item.fact.kind == "name"]
    rows = [line for line in lines if line.role == "row" and named and line.source in dict(named[0].columns)]
    at = next((at for at, row in enumerate(rows) if row in named[0].lines), None)
    return set() if at is None else {at, len(rows) - at - 1}


def _singles_out_a_row(found: list[Located]) -> bool:
    in_rows = [item for item in found if item.columns]
    return len(in_rows) == 1 or any(item.fact.kind == "name" for item in in_rows)


def _things_counted(lines: list[Line]) -> set[str]:
    """The words that follow a number in prose, and those that head a column."""
    things = {
        _counted(line.text, fact.end) for line in lines if line.role == "sentence" for fact in line.figures
    }
    headings = {heading for line in lines for heading in line.header}
    return (things | {word_key(word) for heading in headings for word in WORD.findall(heading)}) - {""}


def _counted(text: str, end: int) -> str:
    """What the number that ends here counts: the next word, or a counter such as 回."""
    if text[end : end + 1].isalpha() and not text[end].isascii():
        return text[end]
    word = WORD.match(text, end + 1)
    return word_key(word[0]) if word and not is_function_word(word[0]) else ""
