"""The `search_docs` tool: searches the user's own documents."""

from functools import partial
from typing import Any

from pydantic import Field

from headway.background import in_thread
from headway.reading.corpus import Corpus
from headway.reading.unreadable import Unreadable
from headway.tools.arguments import Arguments
from headway.tools.builtin.large_tables import with_large_tables
from headway.tools.tool import Context, Outcome, Tool


class SearchArguments(Arguments):
    query: str = Field(min_length=1)
    document: str = Field("", max_length=2000, description="only in those with this name, title or year")


def search_docs_tool(corpus: Corpus) -> Tool:
    async def search_docs(args: dict[str, Any], context: Context) -> Outcome:
        given = SearchArguments.model_validate(args)
        search = partial(corpus.search, given.query, context.budget, given.document, focused=context.focused)
        try:
            passages, documents = await in_thread(search)
        except Unreadable as error:
            return Outcome(error.kind, str(error))
        caveats = [caveat for document in documents for caveat in document.caveats]
        outcome = Outcome("ok", passages=passages, documents=documents, caveats=caveats)
        if not passages:
            which = "No such document" if given.document else "No document"
            outcome = Outcome("empty", f"{which} has these words. Try others, in the documents' language.")
        return await in_thread(with_large_tables, outcome, corpus, given.query, given.document, context)

    description = "The best passages and tables in the user's documents, by keyword."
    return Tool("search_docs", description, SearchArguments.terse_schema(), search_docs)
