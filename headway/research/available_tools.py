"""The tools of a turn: the session's, and those that work on what the run has gathered."""

from headway.guard import Counts, withdrawn_tools
from headway.reading.document import Document
from headway.reading.table import Table
from headway.reading.unreadable import Unreadable
from headway.research.node_context import NodeContext
from headway.tools.builtin.sql_query import sql_tool
from headway.tools.builtin.working_files import file_tools
from headway.tools.tool import Tool
from headway.tools.web.pages import WebPage


def tools_of(ctx: NodeContext) -> dict[str, Tool]:
    handle = ctx.handle
    sql = sql_tool(lambda name: find_table(ctx, name), ctx.settings.tool_timeout)
    files = file_tools(handle.folder, lambda: ctx.journal.drafts)
    return handle.tools | {tool.name: tool for tool in [sql, *files] if tool.name not in handle.tools}


def has_tables(ctx: NodeContext) -> bool:
    return bool(ctx.journal.tables or ctx.handle.corpus)


def offered(ctx: NodeContext, counts: Counts) -> list[Tool]:
    unusable = withdrawn_tools(counts) + ([] if has_tables(ctx) else ["sql"])
    return [tool for tool in tools_of(ctx).values() if tool.name not in unusable]


def find_document(ctx: NodeContext, url: str) -> Document | None:
    stored = ctx.handle.run_store.document(url) if url in ctx.journal.documents else None
    if not stored:
        return None
    # Pages stored by version 0.1.0 have no time, but the passages taken from them do.
    times = (passage.read_at for passage in ctx.journal.evidence.values() if passage.url == url)
    document, fetched_at = Document.from_json(stored), stored.get("fetched_at") or min(times, default="")
    return WebPage.of(document, fetched_at) if fetched_at else document


def find_table(ctx: NodeContext, name: str) -> Table | None:
    corpus = ctx.handle.corpus
    if corpus and (table := corpus.table(name)):
        return table
    url = ctx.journal.tables.get(name, "")
    try:
        document = corpus.open(url) if corpus and url.startswith("file:") else find_document(ctx, url)
    except Unreadable:  # the file has gone since it was read, and so has its table
        return None
    return next((table for table in document.tables if table.name == name), None) if document else None
