"""The tables that one query reads, and their way into its database."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from headway.reading.data.columns import TOTALS_SUFFIX, surveyed
from headway.reading.data.files import all_rows, current, direct_sql
from headway.reading.data.kinds import ColumnType
from headway.reading.data.names import quoted, spelled, unique
from headway.reading.data.scope import Cells, Field
from headway.reading.data.survey import Survey, parts
from headway.reading.data.syntax import QueryError
from headway.reading.failure import Unreadable
from headway.reading.table import Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class Entry:
    name: str  # as the query writes it
    table: Table
    survey: Survey
    totals: bool  # it stands for the table's total rows

    @property
    def types(self) -> dict[str, ColumnType]:
        types = self.survey.types
        if self.totals:  # a sum may have more digits than any of its terms
            types = [replace(column, digits=column.digits + 9, plain=False, misfits=0) for column in types]
        return dict(zip(unique(self.table.columns), types, strict=True))


class Catalog:
    def __init__(self, find: Callable[[str], Table | None]) -> None:
        self._find = find
        self.entries: dict[str, Entry] = {}

    def fields(self, name: str) -> list[Field]:
        key = _folded(name)
        if key not in self.entries:
            self.entries[key] = self._entry(name)
        return [
            Field(column.lower(), Cells(found, frozenset({(key, column)})))
            for column, found in self.entries[key].types.items()
        ]

    def _entry(self, name: str) -> Entry:
        own = self._find(name.lower())
        table = own or self._find(name.lower().removesuffix(TOTALS_SUFFIX))
        if table is None:
            raise QueryError(f"There is no table named {name}. Use a table's name as the evidence gives it.")
        try:
            table = current(table)
        except Unreadable as error:
            raise QueryError(f"{table.title} can no longer be read. {error}") from error
        return Entry(name, table, surveyed(table), totals=own is None)

    def files(self) -> list[Path]:
        return [Path(entry.table.path) for entry in self.entries.values() if entry.survey.direct]

    def columns(self) -> str:
        """For an error message."""
        return " ".join(
            f"Columns of {entry.name}: {', '.join(map(spelled, entry.types))}."
            for entry in self.entries.values()
        )

    def load(self, database: "DuckDBPyConnection", *, with_rowid: bool) -> None:
        for entry in self.entries.values():
            name = quoted(entry.name)
            if not entry.totals and (sql := direct_sql(entry.table, entry.survey)):
                database.execute(f"CREATE {'TABLE' if with_rowid else 'VIEW'} {name} AS {sql}").fetchall()
                continue
            columns = list(entry.types)
            database.execute(f"CREATE TABLE {name} ({', '.join(f'{quoted(c)} VARCHAR' for c in columns)})")
            cells = ", ".join(f"cells[{index + 1}]" for index in range(len(columns)))
            insert = (
                f"""INSERT INTO {name} SELECT {cells} FROM unnest(from_json(?, '[["VARCHAR"]]')) t(cells)"""
            )
            for batch in parts(entry.table.columns, all_rows(entry.table), entry.survey, totals=entry.totals):
                database.execute(insert, [json.dumps(batch)]).fetchall()


def _folded(name: str) -> str:
    """DuckDB ignores the case of ASCII letters only."""
    return "".join(char.lower() if char.isascii() else char for char in name)
