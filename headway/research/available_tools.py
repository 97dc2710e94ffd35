"""The tools of a turn: the session's, and those that work on what the run has gathered."""

from headway.guard import Counts, withdrawn_tools
from headway.reading.document import Document
from headway.reading.table import Table
from headway.reading.unreadable import Unreadable
from headway.research.node_context import Turn
from headway.tools.builtin.sql_query import sql_tool
from headway.tools.builtin.working_files import file_tools
from headway.tools.tool import Tool


def tools_of(turn: Turn) -> dict[str, Tool]:
    session = turn.session
    sql = sql_tool(lambda name: find_table(turn, name), turn.settings.tool_timeout)
    files = file_tools(session.folder, lambda: turn.journal.drafts)
    return session.tools | {tool.name: tool for tool in [sql, *files] if tool.name not in session.tools}


def has_tables(turn: Turn) -> bool:
    return bool(turn.journal.tables or turn.session.library)


def offered(turn: Turn, counts: Counts) -> list[Tool]:
    unusable = withdrawn_tools(counts) + ([] if has_tables(turn) else ["sql"])
    return [tool for tool in tools_of(turn).values() if tool.name not in unusable]


def find_document(turn: Turn, url: str) -> Document | None:
    stored = turn.session.shelf.document(url) if url in turn.journal.documents else None
    return Document.from_json(stored) if stored else None


def find_table(turn: Turn, name: str) -> Table | None:
    library = turn.session.library
    if library and (table := library.table(name)):
        return table
    url = turn.journal.tables.get(name, "")
    try:
        document = library.open(url) if library and url.startswith("file:") else find_document(turn, url)
    except Unreadable:  # the file has gone since it was read, and so has its table
        return None
    return next((table for table in document.tables if table.name == name), None) if document else None
