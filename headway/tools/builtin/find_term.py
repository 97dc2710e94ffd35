"""The `read` tool's search for an exact term. Its count covers the whole source, and can be cited."""

import sys
from dataclasses import replace

from headway.caveats import Caveat
from headway.evidence import Passage, text_size
from headway.reading import exact_search, row_search
from headway.reading.document import Document
from headway.reading.exact_search import Occurrences
from headway.reading.render import line
from headway.reading.table import Table
from headway.reading.unreadable import Unreadable
from headway.state import Kind
from headway.tools.tool import Outcome

LONGEST_TERM = 200


def find_term(document: Document, term: str, budget: int) -> Outcome:
    """Return a statement of how often the term occurs, and then the first passages and rows that have it."""
    if not exact_search.comparable(term) or len(term) > LONGEST_TERM:
        return Outcome("bad_arguments", f"find takes a word or phrase of up to {LONGEST_TERM} characters.")
    large = [table for table in document.tables if row_search.stays_in_file(table)]
    held = [
        replace(b, rows=[], row_count=0) if b in large and isinstance(b, Table) else b
        for b in document.blocks
    ]
    counts = [exact_search.count(replace(document, blocks=held), term)]
    try:
        blocks = [
            _matching(b, term, counts) if isinstance(b, Table) and b in large else b for b in document.blocks
        ]
    except Unreadable as error:
        return Outcome(error.kind, str(error))
    caveats = [caveat for table in large for caveat in row_search.unsearched(table)]
    statement = _statement(document, term, counts, is_whole=counts[0].is_exhaustive and not caveats)

    searched = replace(document, blocks=blocks)
    passages = searched.find(term, max(budget - len(statement), budget // 2))
    if text_size(passages) < text_size(searched.find(term, sys.maxsize)) or any(
        len(table.rows) > row_search.ROWS_KEPT for table in searched.tables if table.path
    ):
        text = f"All matches of {term!r} in {document.title} were counted, but only the first were shown."
        caveats.append(Caveat(kind="cut", source=document.url, text=text))
    counted = Passage(statement, document.title, document.url, "result")
    is_found = bool(passages) or any(each.whole or each.inside for each in counts)
    kind: Kind = "ok" if is_found else "empty"
    return Outcome(kind, passages=[counted, *passages], documents=[document], caveats=caveats)


def _matching(table: Table, term: str, counts: list[Occurrences]) -> Table:
    """The table with the first of its file's rows that have the term. Their counts are added to `counts`."""
    wanted = exact_search.comparable(term)
    whole: list[list[str]] = []
    inside: list[list[str]] = []
    for batch in row_search.batches(table):
        text = Passage(" | ".join(map(line, batch)), "", "")
        counts.append(found := exact_search.count(Document("", "", [text]), term))
        rows = whole if found.whole else inside
        if (found.whole or found.inside) and len(rows) <= row_search.ROWS_KEPT:
            rows += [row for row in batch if wanted in exact_search.comparable(line(row))]
    return replace(table, rows=whole or inside)


def _statement(document: Document, term: str, counts: list[Occurrences], *, is_whole: bool) -> str:
    whole, inside = sum(each.whole for each in counts), sum(each.inside for each in counts)
    where = "the whole text of" if is_whole else "only the part that could be searched of"
    text = f"Searched {where} {document.title or document.url} for {term!r}, ignoring case: {_matches(whole)}"
    if example := next((each.example for each in counts if each.inside), ""):
        return f"{text} as a whole word, and {inside:,} inside longer words, such as {example!r}."
    return f"{text}."


def _matches(count: int) -> str:
    return "1 match" if count == 1 else f"{count:,} matches"
