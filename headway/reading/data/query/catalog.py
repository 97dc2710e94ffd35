"""Finds the tables that one query reads, and loads them into its database."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from headway.reading.data.columns import SUFFIXES, profile_of
from headway.reading.data.files import all_rows, direct_sql, refreshed
from headway.reading.data.identifiers import quoted, quoted_if_needed, unique
from headway.reading.data.ingest.profile import Part, TableProfile, selected_batches
from headway.reading.data.ingest.type_inference import ColumnType
from headway.reading.data.query.scope import Cells, Field
from headway.reading.data.query.syntax import QueryError
from headway.reading.table import Table
from headway.reading.unreadable import Unreadable

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class CatalogEntry:
    name: str  # as the query writes it
    table: Table
    profile: TableProfile
    part: Part  # the rows that it stands for

    @property
    def types(self) -> dict[str, ColumnType]:
        types = self.profile.types
        if self.part != "data":  # a sum may have more digits than any of its terms
            types = [
                replace(
                    column,
                    digits=column.digits + 9,
                    plain=False,
                    scale_words=True,
                    misfits=column.misfits * (self.part == "all"),
                )
                for column in types
            ]
        return dict(zip(unique(self.table.columns), types, strict=True))

    @property
    def file(self) -> Path | None:
        """The file that DuckDB has to be allowed to read."""
        return Path(self.table.path) if self.profile.direct and self.part == "data" else None

    @property
    def columns(self) -> str:
        return f"Columns of {self.name}: {', '.join(map(quoted_if_needed, self.types))}."


class Catalog:
    def __init__(self, find: Callable[[str], Table | None]) -> None:
        self._find = find
        self.entries: dict[str, CatalogEntry] = {}

    def fields(self, name: str) -> list[Field]:
        key = _name_key(name)
        if key not in self.entries:
            self.entries[key] = self._entry(name)
        return [
            Field(column.lower(), Cells(found, frozenset({(key, column)})))
            for column, found in self.entries[key].types.items()
        ]

    def _entry(self, name: str) -> CatalogEntry:
        for part, suffix in SUFFIXES.items():
            if name.lower().endswith(suffix) and (table := self._find(name.lower().removesuffix(suffix))):
                try:
                    table = refreshed(table)
                except Unreadable as error:
                    raise QueryError(str(error)) from error
                return CatalogEntry(name, table, profile_of(table), part)
        raise QueryError(f"There is no table named {name}. Use a table's name as the evidence gives it.")


def load(entry: CatalogEntry, database: "DuckDBPyConnection", *, with_rowid: bool) -> None:
    """Loads a table with every column as text. A file that DuckDB can read is copied only for rowid."""
    name = quoted(entry.name)
    if entry.file:
        sql = direct_sql(entry.file, entry.profile)
        database.execute(f"CREATE {'TABLE' if with_rowid else 'VIEW'} {name} AS {sql}").fetchall()
        return
    columns = ", ".join(f"{quoted(column)} VARCHAR" for column in entry.types)
    database.execute(f"CREATE TABLE {name} ({columns})").fetchall()
    cells = ", ".join(f"cells[{index + 1}]" for index in range(len(entry.table.columns)))
    insert = f"""INSERT INTO {name} SELECT {cells} FROM unnest(from_json(?, '[["VARCHAR"]]')) t(cells)"""
    for batch in selected_batches(entry.table.columns, all_rows(entry.table), entry.profile, entry.part):
        database.execute(insert, [json.dumps(batch)]).fetchall()


def _name_key(name: str) -> str:
    """The name as DuckDB compares it, ignoring the case of ASCII letters only."""
    return "".join(char.lower() if char.isascii() else char for char in name)
