"""A list of local documents for the planner."""

from collections.abc import Iterator

from headway.reading.render import line
from headway.reading.table import Table

_LONGEST_LINE = 600


def overview(count: int, tables: list[tuple[str, Table]], others: list[str], budget: int) -> str:
    """Data files come first, as the planner cannot write SQL without them. The rest keep a third."""
    top = f"{count:,} local {'document' if count == 1 else 'documents'}:"
    names = [f"- {name}" for name in others]
    room = budget - len(top)
    kept = min(room // 3, _size(names))
    lines = list(_within([_outline(name, table) for name, table in tables], room - kept, "tables"))
    lines += _within(names, room - _size(lines), "documents")
    return "\n".join([top, *lines])[: max(budget, 0)]


def _size(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def _outline(name: str, table: Table) -> str:
    lines = [
        f"- {name}: table {table.name}, {table.row_count:,} rows",
        f"  columns: {line(table.columns)}",
    ]
    lines += [f"  first row: {line(row)}" for row in table.rows[:1]]
    return "\n".join(text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…" for text in lines)


def _within(items: list[str], room: int, noun: str) -> Iterator[str]:
    """As many as fit, and then how many did not."""
    for shown, item in enumerate(items):
        rest = f"- and {len(items) - shown:,} more {noun}"
        room -= len(item) + 1
        if room < (0 if shown == len(items) - 1 else len(rest) + 1):
            yield rest
            return
        yield item
