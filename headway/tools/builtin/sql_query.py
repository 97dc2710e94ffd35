"""The `sql` tool: runs one SELECT over the tables that a run has read."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from headway.background import in_thread
from headway.evidence import Passage
from headway.reading.data.sql import QueryError, Selection, query
from headway.reading.table import Table
from headway.tools.arguments import Arguments
from headway.tools.tool import Context, Outcome, Tool

FindTable = Callable[[str], Table | None]


class SelectArguments(Arguments):
    query: str = Field(min_length=1)


def as_passage(sql: str, selection: Selection, budget: int) -> Passage:
    lines = []
    for row in [selection.columns, *selection.rows]:
        lines.append(" | ".join(" ".join(cell.replace("|", "¦").split()) for cell in row)[: max(budget, 200)])
        if (budget := budget - len(lines[-1]) - 1) <= 0:
            break
    shown, count = len(lines) - 1, len(selection.rows)
    size = f"{shown} of {'over ' * selection.truncated}{count} rows shown" if shown < count else ""
    first = selection.tables[0] if selection.tables else None
    return Passage(
        "\n".join(lines),
        first.title if first else "SQL",
        first.url if first else "tool:sql",
        "computation",
        page=first.page if first else None,
        about="; ".join(filter(None, [f"result of {sql}", size, *selection.notes])),
        computation=sql,
        typed=selection.typed,
        inputs=[(table.title, table.url) for table in selection.tables],
    )


def sql_tool(find: FindTable, seconds: float) -> Tool:
    async def sql(args: dict[str, Any], context: Context) -> Outcome:
        text = SelectArguments.model_validate(args).query
        try:
            selection = await in_thread(lambda: query(text, find, seconds=seconds))
        except QueryError as error:
            return Outcome("bad_arguments", str(error))
        if not selection.rows:
            return Outcome("empty", "No row matches.")
        return Outcome(
            "ok", passages=[as_passage(text, selection, context.budget)], caveats=selection.caveats
        )

    description = "One SELECT over all rows of named tables: for sums, and for whatever needs rows not shown."
    return Tool("sql", description, SelectArguments.terse_schema(), sql, keeps_time=True)
