"""The `sql` tool: runs one SELECT over the tables that a run has read."""

from collections.abc import Callable
from itertools import chain
from textwrap import shorten
from typing import Any

from pydantic import Field

from headway.background import in_thread
from headway.caveats import Caveat
from headway.evidence import Passage
from headway.reading.data.sql import QueryError, Selection, query
from headway.reading.table import Table
from headway.tools.arguments import Arguments
from headway.tools.tool import Context, Outcome, Tool

MOST_ROWS = 100_000  # of a result that the model only looks at; an answer's table has all its rows

FindTable = Callable[[str], Table | None]


class SelectArguments(Arguments):
    query: str = Field(min_length=1)


def _lines(selection: Selection, budget: int) -> tuple[list[str], str]:
    """The header and the rows that fit, and what that leaves out. Only a first row is ever cut short."""
    lines: list[str] = []
    for row in chain([selection.columns], selection.rows):
        text = " | ".join(" ".join(cell.replace("|", "¦").split()) for cell in row)
        if len(text) > budget and len(lines) > 1:
            break
        lines.append(
            text if len(text) <= max(budget, 200) else shorten(text, max(budget, 200), placeholder=" …")
        )
        budget -= len(text) + 1
    shown, count = len(lines) - 1, len(selection.rows)
    cuts = [
        f"{shown} of {'over ' * selection.truncated}{count} rows shown" * (shown < count),
        "a row is cut short" * (budget < -1 and lines[-1].endswith("…")),
    ]
    return lines, "; ".join(filter(None, cuts))


def as_passage(sql: str, selection: Selection, budget: int) -> Passage:
    lines, size = _lines(selection, budget)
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
            selection = await in_thread(lambda: query(text, find, seconds=seconds, most_rows=MOST_ROWS))
        except QueryError as error:
            return Outcome("bad_arguments", str(error))
        if not selection.rows:
            return Outcome("empty", "No row matches.", caveats=selection.caveats)
        passage, caveats = as_passage(text, selection, context.budget), selection.caveats
        if cut := _lines(selection, context.budget)[1]:
            said = f"The model saw only part of a query's result ({cut}): {text}"
            caveats = [*caveats, Caveat(kind="cut", source=passage.url, text=said)]
        return Outcome("ok", passages=[passage], caveats=caveats)

    description = "One SELECT over all rows of named tables: for sums, and for whatever needs rows not shown."
    return Tool("sql", description, SelectArguments.terse_schema(), sql, keeps_time=True)
