"""Searches the rows of tables that are too large to hold in memory or in the index."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from headway.caveats import Caveat
from headway.evidence import Passage
from headway.reading import exact_search
from headway.reading.document import Document
from headway.reading.exact_search import Occurrences, comparable
from headway.reading.render import line
from headway.reading.table import Table
from headway.reading.terms import keywords

MOST_ROWS = 1_000_000  # that are searched in one table
ROWS_KEPT = 200
_BATCH = 2000
_RELEVANT = 0.5  # a row needs this share of the best row's score


def stays_in_file(table: Table) -> bool:
    return table.row_count > len(table.rows)


def batches(table: Table) -> Iterator[list[list[str]]]:
    """The rows that are searched, some at a time."""
    from headway.reading.data.files import all_rows, refreshed  # This is slow to import.

    rows = islice(all_rows(refreshed(table)), MOST_ROWS)
    while batch := list(islice(rows, _BATCH)):
        yield batch


def unsearched(table: Table) -> list[Caveat]:
    """A caveat, if the table has more rows than are searched."""
    text = f"Only the first {MOST_ROWS:,} of the {table.row_count:,} rows of {table.title} were searched."
    return [Caveat(kind="cut", source=table.url, text=text)] if table.row_count > MOST_ROWS else []


def count(document: Document, term: str) -> Occurrences:
    """Count a term as `exact_search.count` does, and in the rows that stay in the file too."""
    large = list(filter(stays_in_file, document.tables))
    held = [
        replace(b, rows=[], row_count=0) if b in large and isinstance(b, Table) else b
        for b in document.blocks
    ]
    texts = (Passage(" | ".join(map(line, batch)), "", "") for table in large for batch in batches(table))
    counts = [exact_search.count(replace(document, blocks=held), term)]
    counts += [exact_search.count(Document("", "", [text]), term) for text in texts]
    return Occurrences(
        sum(each.whole for each in counts),
        sum(each.inside for each in counts),
        next((each.example for each in counts if each.inside), ""),
        counts[0].is_exhaustive and not any(map(unsearched, large)),
    )


def best_rows(table: Table, question: str, budget: int) -> Passage | None:
    """The rows that have the question's rarest words, or None if no row has any."""
    words = sorted({word for each in keywords(question) if (word := comparable(each))}, key=len, reverse=True)
    if not words:
        return None
    pattern = re.compile(f"(?<![a-z0-9])(?:{'|'.join(map(re.escape, words))})(?![a-z0-9])")
    groups: dict[frozenset[str], list[list[str]]] = {}
    frequency: Counter[str] = Counter()
    for batch in batches(table):
        if not pattern.search(comparable(" ".join(map(line, batch)))):
            continue
        for row in batch:
            if found := frozenset(pattern.findall(comparable(line(row)))):
                frequency.update(found)
                if len(rows := groups.setdefault(found, [])) < ROWS_KEPT:
                    rows.append(row)
    if not groups:
        return None
    scores = {found: sum(math.log1p(table.row_count / frequency[word]) for word in found) for found in groups}
    ranked = sorted(scores, key=lambda found: -scores[found])
    best = [
        row for found in ranked if scores[found] >= _RELEVANT * scores[ranked[0]] for row in groups[found]
    ]
    return Document(table.title, table.url, [replace(table, rows=best[:ROWS_KEPT])]).read_on(0, budget)[0][0]
