"""Extends a search of the documents to the rows of large tables, of which the index holds only the first."""

from dataclasses import replace

from headway.reading import row_search
from headway.reading.corpus import Corpus
from headway.tools.tool import Context, Outcome


def with_large_tables(outcome: Outcome, corpus: Corpus, query: str, within: str, context: Context) -> Outcome:
    """With no model, search all their rows. A model is told to use SQL, which is faster and more exact."""
    large = list(filter(row_search.stays_in_file, corpus.tables))
    if large and within:
        chosen = {listing.url for listing in corpus.listings(within)}
        large = [table for table in large if table.url in chosen]
    if not large:
        return outcome
    if context.has_model:
        hint = "Of large tables only the first rows were searched; sql reaches all."
        return replace(outcome, detail=f"{outcome.detail} {hint}".lstrip())
    found = [rows for table in large if (rows := row_search.best_rows(table, query, context.budget))]
    caveats = [*outcome.caveats, *(caveat for table in large for caveat in row_search.unsearched(table))]
    if not found:
        return replace(outcome, caveats=caveats)
    others = [each for each in outcome.passages if each.table not in {rows.table for rows in found}]
    documents = [*outcome.documents, *(corpus.open(rows.url) for rows in found)]
    return Outcome("ok", passages=[*found, *others], documents=documents, caveats=caveats)
