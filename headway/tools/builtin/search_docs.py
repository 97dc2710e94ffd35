"""The `search_docs` tool: searches the user's own documents."""

from typing import Any

from pydantic import Field

from headway.background import in_thread
from headway.reading.corpus import Corpus
from headway.tools.arguments import Arguments
from headway.tools.tool import Context, Outcome, Tool


class SearchArguments(Arguments):
    query: str = Field(min_length=1)


def search_docs_tool(corpus: Corpus) -> Tool:
    async def search_docs(args: dict[str, Any], context: Context) -> Outcome:
        passages, documents = await in_thread(
            corpus.search, SearchArguments.model_validate(args).query, context.budget
        )
        if not passages:
            return Outcome("empty", "No document has these words. Try others, in the documents' language.")
        return Outcome("ok", passages=passages, documents=documents)

    description = "The best passages and tables in the user's documents, by keyword."
    return Tool("search_docs", description, SearchArguments.terse_schema(), search_docs)
