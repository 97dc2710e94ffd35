"""The tables that one query reads, and their way into its database."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from headway.reading.data.columns import TOTALS_SUFFIX, surveyed
from headway.reading.data.files import all_rows, current, direct_sql
from headway.reading.data.identifiers import quoted, spelled, unique
from headway.reading.data.ingest.profile import TableProfile, parts
from headway.reading.data.ingest.type_inference import ColumnType
from headway.reading.data.query.scope import Cells, Field
from headway.reading.data.query.syntax import QueryError
from headway.reading.table import Table
from headway.reading.unreadable import Unreadable

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class Entry:
    name: str  # as the query writes it
    table: Table
    survey: TableProfile
    totals: bool  # it stands for the table's total rows

    @property
    def types(self) -> dict[str, ColumnType]:
        types = self.survey.types
        if self.totals:  # a sum may have more digits than any of its terms
            types = [replace(column, digits=column.digits + 9, plain=False, misfits=0) for column in types]
        return dict(zip(unique(self.table.columns), types, strict=True))

    @property
    def file(self) -> Path | None:
        """The file that DuckDB has to be allowed to read."""
        return Path(self.table.path) if self.survey.direct and not self.totals else None

    @property
    def columns(self) -> str:
        return f"Columns of {self.name}: {', '.join(map(spelled, self.types))}."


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
            raise QueryError(str(error)) from error
        return Entry(name, table, surveyed(table), totals=own is None)


def load(entry: Entry, database: "DuckDBPyConnection", *, with_rowid: bool) -> None:
    """Every column is text. A file that DuckDB can read itself is only copied if its rows need numbers."""
    name = quoted(entry.name)
    if entry.file:
        sql = direct_sql(entry.file, entry.survey)
        database.execute(f"CREATE {'TABLE' if with_rowid else 'VIEW'} {name} AS {sql}").fetchall()
        return
    columns = ", ".join(f"{quoted(column)} VARCHAR" for column in entry.types)
    database.execute(f"CREATE TABLE {name} ({columns})").fetchall()
    cells = ", ".join(f"cells[{index + 1}]" for index in range(len(entry.table.columns)))
    insert = f"""INSERT INTO {name} SELECT {cells} FROM unnest(from_json(?, '[["VARCHAR"]]')) t(cells)"""
    for batch in parts(entry.table.columns, all_rows(entry.table), entry.survey, totals=entry.totals):
        database.execute(insert, [json.dumps(batch)]).fetchall()


def _folded(name: str) -> str:
    """DuckDB ignores the case of ASCII letters only."""
    return "".join(char.lower() if char.isascii() else char for char in name)
