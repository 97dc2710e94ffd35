"""Finds values that a text puts together and a table keeps in different rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from headway.answers.check.figures import Figure
from headway.answers.check.index import Index, Place, Table
from headway.answers.check.lookup import Findings, Lookup
from headway.answers.check.wording import Span, spelling, stem, word_spans, words_in
from headway.text.patterns import blank_out

_LONGEST_CELL = 8  # in words, when looking for cells in a sentence
_MOST_VALUES = 40  # a text with more is a list of several rows
_BARE_WORDS = 2  # "Brazil won in 2010" has no room for a denial or a comparison


@dataclass(frozen=True)
class Value:
    """A part of the text, and the table cells that have it."""

    text: str
    places: frozenset[Place]
    headed: bool = False  # the text has it under the source's own heading

    @property
    def rows(self) -> set[tuple[str, int]]:
        return {(place.id, place.row) for place in self.places}

    @property
    def columns(self) -> set[int]:
        return {place.column for place in self.places}


def check_row(lookup: Lookup, cells: Sequence[str], header: Sequence[str], findings: Findings) -> None:
    """Looks up the cells of a typed row, and vetoes it if they come from different rows of one table."""
    index = lookup.index
    headings = [*header, *[""] * len(cells)]
    found = [lookup.text(cell, findings, heading) for cell, heading in zip(cells, headings, strict=False)]
    values = [_cell(index, *each, findings) for each in zip(cells, headings, found, strict=False)]
    counts = lookup.row_counts(findings.ids).union(*(_occurrences(value) for value in values))
    ranks = _own_ranks(_tables(index, findings), header[0]) if header else range(0)
    kept = []
    for at, (value, figures) in enumerate(zip(values, found, strict=True)):
        count = figures[0][0].count if len(figures) == 1 and value.text.isdigit() else None
        is_own = (at == 0 and count in ranks) or (count in counts and not value.headed)
        for figure, places in figures:
            lookup.figure(figure, places, findings, "it may be a count or a rank" if is_own else "")
        if value.places and not is_own:
            kept.append(value)
            findings.facts += [] if figures else [{place.id for place in value.places}]
    # A cell that prose has too may come from there, so its row in a table is only grounds for a hint.
    copies = [Value(cell, frozenset(_copies(index, spelling(cell), findings))) for cell in cells]
    certain = _mixed(index, kept)
    for mixed in certain or _mixed(index, [each for each in copies if each.places and len(each.text) > 3]):
        if not set.intersection(*(value.columns for value in mixed)):  # else the table is turned on its side
            _record(index, mixed, findings, certain=bool(certain) and not _may_gather_rows(mixed))


def check_sentence(
    index: Index, text: str, figures: Sequence[tuple[Figure, set[Place]]], findings: Findings
) -> None:
    """Notes cells from different rows. A sentence may deny or compare, so only a bare one is vetoed."""
    if not index.tables:
        return
    cells = _cells_named(index, text, findings)
    rest = blank_out(text, [span for span, _ in cells])
    stated = [(each, places) for each, places in figures if not each.optional and rest[each.start] != "\0"]
    values = [value for _, value in cells if not _in_prose(index, value.text, findings)]
    values += [Value(figure.text, frozenset(places)) for figure, places in stated if _only_cells(places)]
    other_words = len(words_in(blank_out(rest, [figure for figure, _ in stated])))
    for mixed in _mixed(index, values):
        if not _shares_a_column(mixed):
            rows = sum(len(table.rows) for table in _tables(index, findings))
            may_count = any(each.count is not None and each.count <= rows for each, _ in stated)
            is_bare = other_words <= _BARE_WORDS and len(mixed) == len(values) and text.endswith(".")
            _record(index, mixed, findings, certain=is_bare and not may_count)


def _tables(index: Index, findings: Findings) -> list[Table]:
    return [index.tables[id] for id in findings.ids if id in index.tables]


def _own_ranks(tables: Sequence[Table], heading: str) -> range:
    """The numbers by which the writer may number the rows, in a first column with this heading."""
    if not (name := spelling(heading)) or not tables:
        return range(1, 1000)
    is_copied = any(name in table.header for table in tables)
    return range(0) if is_copied else range(1, sum(len(table.rows) for table in tables) + 1)


def _cell(
    index: Index, cell: str, heading: str, figures: Sequence[tuple[Figure, set[Place]]], findings: Findings
) -> Value:
    """Where a typed cell comes from. It has no places if prose or a heading may be its source."""
    places = _copies(index, spelling(cell), findings)
    if not places and len(figures) == 1 and len(words_in(blank_out(cell, [figures[0][0]]))) <= 1:
        places = {place for place in figures[0][1] if place.row >= 0}
    name = spelling(heading)
    if name and (under := {p for p in places if index.tables[p.id].header[p.column :][:1] == [name]}):
        return Value(cell, frozenset(under), headed=True)
    if figures:
        places |= figures[0][1] if len(figures) == 1 and places else set()
    elif _in_prose(index, cell, findings) or _is_yes_or_no(index, cell, places):
        places = set()
    return Value(cell, frozenset(places if _only_cells(places) else ()))


def _cells_named(index: Index, text: str, findings: Findings) -> list[tuple[Span, Value]]:
    """The cells with a name that a sentence repeats, taking the longest that starts at each word."""
    words = word_spans(text)
    folded = [spelling(text[word.start : word.end]) for word in words]
    found: list[tuple[Span, Value]] = []
    for at, first in enumerate(words):
        if found and first.start < found[-1][0].end:
            continue
        for end in range(min(len(words), at + _LONGEST_CELL), at, -1):
            span = Span(first.start, words[end - 1].end)
            name = text[span.start : span.end]
            places = _copies(index, " ".join(folded[at:end]), findings)
            if places and not name.islower() and sum(map(str.isalpha, name)) > 1:
                found.append((span, Value(name, frozenset(places))))
                break
    return found


def _copies(index: Index, spelt: str, findings: Findings) -> set[Place]:
    return {place for place in index.cells.get(spelt, ()) if place.id in findings.ids} if spelt else set()


def _only_cells(places: set[Place]) -> bool:
    return bool(places) and all(place.row >= 0 for place in places)


def _in_prose(index: Index, text: str, findings: Findings) -> bool:
    """Whether one passage has all the words outside a table's rows: in prose, a title or a heading."""
    return bool(findings.ids.intersection(*(index.prose.get(stem(word), ()) for word in words_in(text))))


def _is_yes_or_no(index: Index, cell: str, places: set[Place]) -> bool:
    """Whether a short word is from a column of two values, and so may answer a question of the writer's."""
    return len(cell) < 5 and any(
        len({row[column] for row in index.tables[id].rows if any(row[column : column + 1])}) <= 2
        for id, column in {(place.id, place.column) for place in places}
    )


def _occurrences(value: Value) -> set[int]:
    """How often a name occurs in each column, and in all of them."""
    if not value.places or not any(map(str.isalpha, value.text)):
        return set()
    return {len(value.places), *Counter(place.column for place in value.places).values()}


def _mixed(index: Index, values: Sequence[Value]) -> list[list[Value]]:
    """For each table, the values that must come from it, if none of its rows has them all.

    Those are the values that no other table has, and the first value, by which tables are joined.
    """
    by_table: dict[tuple[str, ...], list[Value]] = defaultdict(list)
    for at, value in enumerate(values if len(values) <= _MOST_VALUES else ()):
        tables: dict[tuple[str, ...], set[Place]] = defaultdict(set)
        for place in value.places:
            tables[index.tables[place.id].key].add(place)
        for key, places in tables.items() if at == 0 or len(tables) == 1 else ():
            by_table[key].append(Value(value.text, frozenset(places), value.headed))
    return [group for group in by_table.values() if not set.intersection(*(value.rows for value in group))]


def _shares_a_column(values: Sequence[Value]) -> bool:
    return any(one.columns & other.columns for one, other in combinations(values, 2))


def _may_gather_rows(values: Sequence[Value]) -> bool:
    """Whether a row may rightly hold several rows that share its first value, such as a year's winners."""
    key, *rest = values
    return all(value.rows & key.rows for value in rest) and _shares_a_column(rest)


def _record(index: Index, values: Sequence[Value], findings: Findings, *, certain: bool) -> None:
    """Names two values that do not belong together, and shows the row that has the most of the others."""
    counts = Counter(row for value in values for row in sorted(value.rows))
    id, number = best = max(counts, key=counts.__getitem__)
    stray = next(value for value in values if best not in value.rows)
    anchor = min((value for value in values if best in value.rows), key=lambda v: len(v.rows & stray.rows))
    row = " | ".join(index.tables[id].rows[number])
    said = f'"{stray.text[:80]}" and "{anchor.text[:80]}" are not in the same row; {id} has: {row[:200]}'
    if certain:
        findings.problems.append(f"{said}; copy from one row, or cite a query that brings them together")
    else:
        findings.hints.append(said)
